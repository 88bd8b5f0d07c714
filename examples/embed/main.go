// Command embed uses streamd as a library, with no daemon and no NATS. It takes simulated
// samples to a countdown and simulated earthquakes to a forecast, with the built-in models.
package main

import (
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/builtin"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

const sampleRate = 4_000_000

func main() {
	rng := rand.New(rand.NewPCG(1, 2))
	printCountdown(rng)
	printForecast(rng)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func printCountdown(rng *rand.Rand) {
	bundle, err := builtin.Open("lanl")
	check(err)
	model, err := lab.NewModel(bundle)
	check(err)
	var newest wire.RigPrediction
	rig, err := lab.NewRig(lab.Config{Name: "simulated", Model: model, OnRig: func(p wire.RigPrediction) { newest = p }})
	check(err)

	fmt.Println("The countdown of a simulated rig, as its load rises:")
	const seconds = 6
	for second := 1; second <= seconds; second++ {
		data, format := ingest.Encode(simulateSecond(rng, float64(second)/seconds))
		check(rig.Push(ingest.Chunk{Data: data, Format: format}))
		fmt.Printf("  after %d s: %s, failure in %.1f s (80%% interval %.1f to %.1f s)\n",
			second, newest.Status, wire.Value(newest.TTF), wire.Value(newest.TTFLow), wire.Value(newest.TTFHigh))
	}
}

func printForecast(rng *rand.Rand) {
	bundle, err := builtin.Open("chile")
	check(err)
	model, err := forecast.NewModel(bundle)
	check(err)
	region := forecast.NewRegion(model)

	fmt.Printf("The forecast of %s, from simulated earthquakes in central Chile:\n", bundle.Catalog.Question())
	events := simulateEvents(rng, 100)
	large := catalog.Event{Time: events[len(events)-1].Time.Add(time.Hour), Latitude: -34, Longitude: -72, Depth: 25, Mag: 7.5}
	for _, batch := range [][]catalog.Event{events, {large}} {
		check(region.Apply(catalog.Batch{Events: batch}, time.Now(), nil))
		result := region.Forecast()
		fmt.Printf("  after %d events, the newest an M%.1f: probability %.2f\n", result.Events, result.Newest.Mag, result.Probability)
	}
}

// simulateSecond imitates the sensor that the model lanl was trained on: an amplifier's noise, and
// small cracks that make the sensor ring. They grow louder as the load rises from 0 to 1.
func simulateSecond(rng *rand.Rand, load float64) []int16 {
	const offset, resonanceHertz = 4.4, 182e3
	step := cmplx.Rect(0.995, 2*math.Pi*resonanceHertz/sampleRate)
	var noise float64
	var ringing complex128
	samples := make([]int16, sampleRate)
	for i := range samples {
		if rng.IntN(100) == 0 {
			ringing += complex((1+2*load)*rng.ExpFloat64(), 0)
		}
		ringing *= step
		noise = 0.3*noise + 2.45*rng.NormFloat64()
		samples[i] = int16(math.Round(offset + noise + imag(ringing)))
	}
	return samples
}

// simulateEvents returns earthquakes at random times and places, about ten days apart.
func simulateEvents(rng *rand.Rand, count int) []catalog.Event {
	events := make([]catalog.Event, count)
	at := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range events {
		at = at.Add(time.Duration(rng.ExpFloat64() * 240 * float64(time.Hour)))
		events[i] = catalog.Event{
			Time: at, Latitude: -36 + 3.5*rng.Float64(), Longitude: -72.5 + 2.5*rng.Float64(), Depth: 25,
			Mag: 4.4 + rng.ExpFloat64()/math.Ln10, // the Gutenberg-Richter law, with a b-value of 1
		}
	}
	return events
}
