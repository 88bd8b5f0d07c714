package learn_test

import (
	"fmt"
	"log"
	"math"

	"github.com/labquake/streamd/model/lab/learn"
)

// A simulated rig fails every 10 s, and grows louder as it is loaded.
func Example() {
	l, err := learn.New(learn.Config{Inputs: []string{"variance"}})
	if err != nil {
		log.Fatal(err)
	}
	for row := range 500 {
		now := float64(row) / 10
		if row%100 == 0 {
			l.Mark(now)
		}
		variance := math.Exp(math.Mod(now, 10))
		e := l.Step(learn.Row{Time: now, Inputs: []float64{variance}, Amplitude: math.NaN(), Outside: learn.NoCountdown()})
		if row%100 == 40 && e.Basis != "" {
			fmt.Printf("at %.0f s: %.0f s to go (%s)\n", now, e.TTF, e.Basis)
		}
	}
	// Output:
	// at 14 s: 6 s to go (clock)
	// at 24 s: 6 s to go (clock)
	// at 34 s: 6 s to go (learned)
	// at 44 s: 6 s to go (learned)
}
