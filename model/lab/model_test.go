package lab_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/wire"
)

func TestDamagedBundleIsRefusedWithItsCause(t *testing.T) {
	for cause, damage := range map[string]func(*model.Bundle, *model.LabChannel){
		"catalogue":   func(b *model.Bundle, _ *model.LabChannel) { b.Lab = nil },
		"rate":        func(b *model.Bundle, _ *model.LabChannel) { b.Lab.Rate = 0 },
		"no channels": func(b *model.Bundle, _ *model.LabChannel) { b.Lab.Channels = nil },
		"mode":        func(b *model.Bundle, _ *model.LabChannel) { b.Lab.Deviation = "mode" },
		"trees.txt":   func(b *model.Bundle, _ *model.LabChannel) { delete(b.Files, "channel-0/trees.txt") },
		"network 3":   func(_ *model.Bundle, c *model.LabChannel) { c.Networks = 1 << 40 },
		"scale":       func(_ *model.Bundle, c *model.LabChannel) { c.Scale = -1 },
		"missing":     func(_ *model.Bundle, c *model.LabChannel) { c.Features = c.Features[1:] },
		"inputs":      func(_ *model.Bundle, c *model.LabChannel) { c.NetworkFeatures = nil },
		"weights":     func(_ *model.Bundle, c *model.LabChannel) { c.Stack.Weights = nil },
		"1e+308":      func(_ *model.Bundle, c *model.LabChannel) { c.Stack.Weights[0] = 1e308 },
		"matrix":      func(_ *model.Bundle, c *model.LabChannel) { c.Range.Precision = []float64{1} },
		"bands":       func(_ *model.Bundle, c *model.LabChannel) { c.Tracker.Bands = nil },
	} {
		bundle, err := builtin.Open("lanl")
		if err != nil {
			t.Fatal(err)
		}
		damage(bundle, &bundle.Lab.Channels[0])
		if _, err := lab.NewModel(bundle); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

// These packages do not import each other, and meet here.
func TestStagesAgreeOnTheirConstants(t *testing.T) {
	if ingest.DefaultWindow != dsp.WindowSize {
		t.Error("files are cut into other windows than the features are defined for")
	}
	if network.ImminentSeconds != tracker.ImminentSeconds {
		t.Error("p_imminent changes its meaning when the tracker takes over from the network")
	}
}

func TestRigBundleKnowsItsChannelsByName(t *testing.T) {
	lanl := loadModel(t, "lanl")
	left, right := *lanl.Predictor(""), *lanl.Predictor("")
	left.Spec.Name, right.Spec.Name, right.Spec.Scale = "left", "c", 0.05
	send := func(predictors ...*sensor.Predictor) wire.LabPrediction {
		bundle, err := sensor.NewBundle("rig", model.LabManifest{Rate: 4e6}, predictors)
		if err != nil {
			t.Fatal(err)
		}
		m, err := lab.NewModel(bundle)
		if err != nil {
			t.Fatal(err)
		}
		return newBench(t, m, 0).send(amplified(simulated().windows[0], 20, 1e9))
	}
	if p := send(&left, &right); p.Status != wire.OK {
		t.Errorf("with its own scale: %v. %s", p.Status, p.Hint)
	}
	right.Spec.Name = "right"
	if p := send(&left, &right); p.Status != wire.Mismatch || !strings.Contains(p.Hint, "left, right") {
		t.Errorf("an unknown channel: %v. %s", p.Status, p.Hint)
	}
}

func TestOtherTargetsAreStoredAndGetTheirOwnKeys(t *testing.T) {
	p := *loadModel(t, "lanl").Predictor("")
	if err := p.AddTarget(model.LabTarget{Name: "slip"}, p.Trees); err != nil {
		t.Fatal(err)
	}
	bundle, err := sensor.NewBundle("rig", model.LabManifest{Rate: 4e6}, []*sensor.Predictor{&p})
	if err != nil {
		t.Fatal(err)
	}
	m, err := lab.NewModel(bundle)
	if err != nil {
		t.Fatal(err)
	}
	prediction := newBench(t, m, 0).send(simulated().windows[0])
	text, _ := json.Marshal(prediction.Message())
	var keys map[string]any
	if err := json.Unmarshal(text, &keys); err != nil || keys["slip_estimate"] != *prediction.TreesTTF {
		t.Errorf("%s, %v; want slip_estimate to equal trees_ttf_s, as both come from the same trees", text, err)
	}
}
