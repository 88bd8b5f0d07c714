package catalog

import "time"

// maxUndatedMove is the furthest that a revision with no time of update may move an origin.
const maxUndatedMove = 24 * time.Hour

// idsAscend is a quick way to see that serial numbers are all different.
func idsAscend(events []Event) bool {
	for i := 1; i < len(events); i++ {
		if compareKeys(events[i-1].ID, events[i].ID) >= 0 {
			return false
		}
	}
	return true
}

// DropReusedIDs takes the id from events that share it, have no time of update, and span
// more than a day. Such events are not versions of one: their id is a placeholder. If
// several ids are so, the ids start again from time to time, and no shared id is believed.
// It returns the number of events that lost their id.
func DropReusedIDs(events []Event) (dropped int) {
	isUndated := func(e *Event) bool { return e.ID != "" && e.Updated.IsZero() && !e.Deleted }
	if idsAscend(events) {
		return 0
	}
	var first map[string]int32
	shared, reused := map[string]bool{}, map[string]bool{}
	for i := range events {
		e := &events[i]
		if !isUndated(e) {
			continue
		}
		if first == nil {
			first = make(map[string]int32, len(events)-i)
		}
		if j, ok := first[e.ID]; !ok {
			first[e.ID] = int32(i)
		} else if shared[e.ID] = true; e.Time.Sub(events[j].Time).Abs() > maxUndatedMove {
			reused[e.ID] = true
		}
	}
	if len(reused) > 1 {
		reused = shared
	}
	for i := 0; i < len(events) && len(reused) > 0; i++ {
		if e := &events[i]; isUndated(e) && reused[e.ID] {
			e.ID, e.IDs = "", nil
			dropped++
		}
	}
	return dropped
}
