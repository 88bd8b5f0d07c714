package delimited

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplitWithoutQuotesCutsAtEachDelimiterAndTrims(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]string{",", "\t", ";", "|"}).Draw(t, "delimiter")
		pieces := []string{delimiter, delimiter, "-", "12.5", "abcdefgh", " ", "!", "#", "\u00a0", "\xac", "é"}
		record := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		want := strings.Split(record, delimiter)
		for i := range want {
			want[i] = strings.TrimSpace(want[i])
		}
		if got, _ := split(nil, record, delimiter[0]); !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, want %q", record, got, want)
		}
	})
}
