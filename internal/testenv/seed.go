package testenv

import (
	"cmp"
	"flag"
)

// SeedProperties makes the property tests draw the same cases in every run. Call it from
// TestMain. On the command line, -rapid.seed=0 draws fresh cases.
func SeedProperties() {
	if err := cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}
