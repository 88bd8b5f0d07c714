package catalog

import (
	"cmp"
	"slices"
)

// Sort puts a batch's events in the order in which a store should be given them: by origin
// time, as [Compare] has it. If an id has an undated version, its versions keep their order among
// themselves, whatever their times, since that order says which is the newest.
func Sort(events []Event) {
	if slices.IsSortedFunc(events, Compare) {
		return
	}
	order := make([]int, len(events)) // cheaper to move than events
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(Compare(events[a], events[b]), a-b) })
	keepRevisionOrder(order, events)
	unsorted := slices.Clone(events)
	for i, from := range order {
		events[i] = unsorted[from]
	}
}

func keepRevisionOrder(order []int, events []Event) {
	arrivals := map[string][]int{}
	for i := range events {
		if e := &events[i]; e.ID != "" && e.Updated.IsZero() {
			arrivals[e.ID] = nil
		}
	}
	for i := range events {
		if earlier, hasUndated := arrivals[events[i].ID]; hasUndated {
			arrivals[events[i].ID] = append(earlier, i)
		}
	}
	for i, from := range order {
		if next := arrivals[events[from].ID]; len(next) > 0 {
			order[i], arrivals[events[from].ID] = next[0], next[1:]
		}
	}
}
