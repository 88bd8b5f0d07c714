package wire_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/labquake/streamd/wire"
)

// A subscriber builds its subject from the prefix, and decodes each message into the type for that subject.
func Example() {
	subject := wire.DefaultPrefix.Predictions(wire.Catalog, "chile")
	data := []byte(`{"schema":1,"status":"ok","region":"chile","magnitude":5,"horizon_days":15,"probability":0.31}`)

	var forecast wire.CatalogPrediction
	if err := json.Unmarshal(data, &forecast); err != nil {
		log.Fatal(err)
	}
	if forecast.Status == wire.OK { // with any other status there is no probability, and Hint says why
		fmt.Printf("%s: M%g+ within %g days: %g\n", subject, forecast.Magnitude, forecast.HorizonDays, *forecast.Probability)
	}
	// Output: streamd.predictions.catalog.chile: M5+ within 15 days: 0.31
}
