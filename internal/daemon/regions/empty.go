package regions

import (
	"fmt"
	"strings"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/wire"
)

// countLeftOut sets the count of the feed's events that are not the region's. If those are all
// that it has had, the hint gives the reasons.
func countLeftOut(status *wire.CatalogStatus, r *forecast.Region, m *forecast.Model) {
	var reasons []string
	for reason := catalog.OutsideArea; reason <= catalog.BelowMc; reason++ {
		count := r.Excluded(reason)
		if status.LeftOut += count; count > 0 && status.Events == 0 {
			reasons = append(reasons, fmt.Sprintf("%d %v", count, reason))
		}
	}
	if len(reasons) > 0 {
		status.Hint = fmt.Sprintf("has left out all of the feed's events (%s): its model takes %v", strings.Join(reasons, ", "), m.Region())
	}
}

// emptyHint says why a region has no events although some were sent, or returns "".
func emptyHint(status *wire.CatalogStatus) string {
	switch {
	case status.Events > 0:
		return ""
	case status.LeftOut > 0:
		return status.Hint
	case status.Rejected > 0:
		return "has refused all that its feed has sent: " + status.LastRejection
	}
	return ""
}
