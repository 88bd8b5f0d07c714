package lab_test

import (
	"fmt"
	"log"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// From samples to a countdown, with the built-in model of the Los Alamos rig.
func Example() {
	bundle, err := builtin.Open("lanl")
	if err != nil {
		log.Fatal(err)
	}
	model, err := lab.NewModel(bundle)
	if err != nil {
		log.Fatal(err)
	}
	rig, err := lab.NewRig(lab.Config{Name: "rig1", Model: model, OnRig: func(p wire.RigPrediction) {
		fmt.Printf("%s: failure in %.2f s\n", p.Status, wire.Value(p.TTF))
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, samples := range simulatedBurst() { // your digitiser's blocks, of any length, at 4 MHz
		data, format := ingest.Encode(samples)
		if err := rig.Push(ingest.Chunk{Data: data, Format: format}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// ok: failure in 0.29 s
	// ok: failure in 0.25 s
}

func simulatedBurst() [][]float32 { return simulated().windows[simulated().burst:][:2] }
