package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestARegionHasAnAreaOrAModel(t *testing.T) {
	c := mustLoad(t, "regions: {chile: {box: [-36, -32, -73, -70], mc: 0}, alps: {polygon: alps.json, depth: [0, 30]}, japan: {}}", Overrides{})
	if r := c.Regions; r["chile"].Model != "" || *r["chile"].Mc != 0 || !filepath.IsAbs(r["alps"].Polygon) || r["japan"].Model != "japan" {
		t.Errorf("got the regions %+v", r)
	}
	if again := mustLoad(t, printed(t, c), Overrides{}); !reflect.DeepEqual(again.Regions, c.Regions) {
		t.Errorf("printed and read again, the regions are %+v", again.Regions)
	}
	for text, want := range map[string]string{
		"regions: {a: {model: chile, circle: [0, 0, 50]}}": "either the model or",
		"regions: {chile: {mc: 3}}":                        "only with a box",
	} {
		if _, err := load(t, text, Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}
