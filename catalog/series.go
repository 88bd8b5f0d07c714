package catalog

import "slices"

// series keeps a region's events in time order, in flat slices. Changes that
// would move other events wait until the next read, so that a catalogue loaded
// in any order costs one sort, and a late event one move of what follows it.
type series struct {
	versions    []*version
	times, mags []float64

	late  []*version // to be merged in
	holes []int      // positions of versions to be taken out
}

// position returns where v is or belongs, ignoring the changes that wait.
func (s *series) position(v *version) int {
	return searchSeries(s.versions, s.times, v)
}

// searchSeries looks through the flat times first, which stay in cache.
func searchSeries(versions []*version, times []float64, v *version) int {
	days := v.days()
	i, tied := slices.BinarySearch(times, days)
	if tied {
		offset, _ := slices.BinarySearchFunc(versions[i:], v, compareInSeries)
		i += offset
	}
	return i
}

// add returns a position before which nothing changes, and whether v is known
// to be the newest event.
func (s *series) add(v *version) (position int, newest bool) {
	if v.replaced { // it has been taken out before, and that change may still be waiting
		s.applyPending()
		v.replaced = false
	}
	n := len(s.versions)
	if n > 0 && compareInSeries(s.versions[n-1], v) >= 0 {
		s.late = append(s.late, v)
		return s.position(v), false
	}
	s.versions, s.times, s.mags = append(s.versions, v), append(s.times, v.days()), append(s.mags, v.mag)
	return n, true
}

// remove returns a position before which nothing changes.
func (s *series) remove(v *version) int {
	v.replaced = true
	i := s.position(v)
	if s.holds(i, v) {
		s.holes = append(s.holes, i)
	}
	return i
}

// replace returns a position before which nothing changes.
func (s *series) replace(old, v *version) int {
	if i := s.position(old); compareInSeries(old, v) == 0 && s.holds(i, old) {
		s.set(i, v)
		return i
	}
	removed := s.remove(old)
	added, _ := s.add(v)
	return min(removed, added)
}

func (s *series) holds(i int, v *version) bool { return i < len(s.versions) && s.versions[i] == v }

func (s *series) set(i int, v *version) { s.versions[i], s.times[i], s.mags[i] = v, v.days(), v.mag }

// move copies the events in [from, end) to position to.
func (s *series) move(to, from, end int) {
	copy(s.versions[to:], s.versions[from:end])
	copy(s.times[to:], s.times[from:end])
	copy(s.mags[to:], s.mags[from:end])
}

// reserve makes room for so many events in an empty series.
func (s *series) reserve(n int) {
	s.versions, s.times, s.mags = make([]*version, 0, n), make([]float64, 0, n), make([]float64, 0, n)
}

func (s *series) resize(n int) {
	s.versions, s.times, s.mags = resized(s.versions, n), resized(s.times, n), resized(s.mags, n)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s, max(0, n-len(s)))[:n] }

// applyPending carries out the changes that are waiting.
func (s *series) applyPending() {
	if len(s.holes) > 0 {
		s.closeHoles()
	}
	if len(s.late) > 0 {
		s.mergeLate()
	}
}

func (s *series) closeHoles() {
	slices.Sort(s.holes)
	bounds := append(s.holes, len(s.versions)) //nolint:gocritic // holes is dropped below
	for k, hole := range s.holes {
		s.move(hole-k, hole+1, bounds[k+1])
	}
	s.resize(len(s.versions) - len(s.holes))
	s.holes = nil
}

func (s *series) mergeLate() {
	late := slices.DeleteFunc(s.late, func(v *version) bool { return v.replaced })
	slices.SortFunc(late, compareInSeries)
	end := len(s.versions)
	s.resize(end + len(late))
	for k, v := range slices.Backward(late) {
		i := searchSeries(s.versions[:end], s.times[:end], v)
		s.move(i+k+1, i, end)
		s.set(i+k, v)
		end = i
	}
	s.late = nil
}
