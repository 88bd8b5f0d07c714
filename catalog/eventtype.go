package catalog

import (
	"slices"
	"strings"
)

// otherSourceWords occur in the QuakeML event types that are not earthquakes.
var otherSourceWords = []string{
	"blast", "explosi", "quarry", "nuclear", "not existing", "duplicate", "other event",
	"collapse", "slide", "avalanche", "debris", "rockfall", "rock burst", "rockburst", "mining",
	"sonic", "acoustic", "thunder", "atmospheric", "meteor", "crash", "road cut", "ice quake",
	"icequake", "eruption", "anthropogenic",
	"not locatable", "outside of network interest", // SeisComP's own, which its QuakeML calls "other event"
}

// otherSourceCodes are the short types for the same sources.
var otherSourceCodes = []string{
	"qb", "ex", "nt", "sh", "sn", "th", "bc", "ls", "rs", "mi", "ot", // ANSS networks
	"kh", "km", "sm", "kn", "kx", "sx", "kr", "sr", // ISC and EMSC: known or suspected
	"other", // SeisComP
}

// IsEarthquake reports whether an event of this type counts. Only types known
// to be something else are left out: agencies have many words for an
// earthquake, and most unclassified events are one.
func IsEarthquake(eventType string) bool {
	if eventType == "" || eventType == "earthquake" || eventType == "eq" {
		return true
	}
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(eventType)), "_", " ")
	return !slices.Contains(otherSourceCodes, name) &&
		!slices.ContainsFunc(otherSourceWords, func(word string) bool { return strings.Contains(name, word) })
}
