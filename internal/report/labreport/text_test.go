package labreport

import (
	"strings"
	"testing"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/labtrain"
)

func TestPaperProtocolIsShownBesideThePapersTables(t *testing.T) {
	scores := &model.LabScores{Protocol: labtrain.PaperProtocol}
	for _, name := range []string{labtrain.TreesName, labtrain.NN1DName, labtrain.NN2DName, labtrain.StackName} {
		scores.Predictors = append(scores.Predictors, model.LabScore{Predictor: name, MAE: 1}, model.LabScore{Predictor: name + labtrain.WithoutMel, MAE: 2})
	}
	var text strings.Builder
	if err := WriteText(&text, &labtrain.Result{Channels: []*labtrain.ChannelResult{{LabScores: scores}}}); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{"flatters", "without mel with mel", "Stacking 2.00000 1.00000 1.85483 1.85374"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}
