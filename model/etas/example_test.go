package etas_test

import (
	"fmt"
	"log"

	"github.com/labquake/streamd/model/etas"
)

// With no data to fit to, the generic model answers a large earthquake.
func Example() {
	process, err := etas.NewProcess(etas.Generic(3), nil)
	if err != nil {
		log.Fatal(err)
	}
	history := process.NewHistory()
	history.Append(etas.Event{Day: 0, Mag: 7})

	count := history.Outlook(0).Count(5, 7)
	low, high := count.Range()
	fmt.Printf("M5 within a week: chance %.1f, from %d to %d events\n", count.Probability, low, high)
	// Output: M5 within a week: chance 0.8, from 0 to 16 events
}
