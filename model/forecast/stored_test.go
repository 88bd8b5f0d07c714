package forecast

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/labquake/streamd/model"
)

// The command's tests hold this bundle's manifest and forecasts, in which the background hardly shows.
func TestTheBackgroundOfFormat2IsReadWhole(t *testing.T) {
	bundle, err := model.ReadFile("../../cmd/streamd/testdata/bundle_format2/catalog.zip")
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(bundle.Files[model.CatalogBackgroundFile]))
	decoder.DisallowUnknownFields()
	var kept background
	if err := decoder.Decode(&kept); err != nil || len(kept.Tallies) == 0 || len(kept.Sources) == 0 {
		t.Errorf("got %d tallies and %d sources, and %v", len(kept.Tallies), len(kept.Sources), err)
	}
}
