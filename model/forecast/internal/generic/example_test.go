package generic_test

import (
	"fmt"
	"slices"

	"github.com/labquake/streamd/model/forecast/internal/generic"
)

func Example() {
	magnitudes := []float64{4.1, 4.6, 4.0, 5.2, 4.3, 4.3, 4.8, 4.0}
	features := make([]float64, generic.Count)
	generic.NewExtractor(len(magnitudes)).Extract(features, magnitudes)
	for _, name := range []string{"median", "number_peaks__n_1", "autocorrelation__lag_9"} {
		fmt.Println(name, features[slices.Index(generic.Names(), name)])
	}
	// Output:
	// median 4.3
	// number_peaks__n_1 3
	// autocorrelation__lag_9 NaN
}
