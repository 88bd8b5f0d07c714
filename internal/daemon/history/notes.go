package history

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/labquake/streamd/wire"
)

const (
	keptNotes = 50
	// A problem that comes again within sameProblem seconds adds to its note.
	sameProblem = 10.0
	// maxText is the most characters that are kept of a hint or an error, which may quote a rig's input.
	maxText = 400
)

// counters are those of a channel's status whose rise is a problem. Each sentence takes the count.
var counters = [...]struct {
	key, sentence string
	read          func(*wire.LabStatus) int64
}{
	{"lost_samples", "Samples that never came: %d.", func(s *wire.LabStatus) int64 { return s.LostSamples }},
	{"duplicate_samples", "Samples that came twice: %d.", func(s *wire.LabStatus) int64 { return s.DuplicateSamples }},
	{"skipped_windows", "Windows skipped because the daemon was overloaded: %d.", func(s *wire.LabStatus) int64 { return s.SkippedWindows }},
	{rejectedKey, "Messages rejected: %d. The last cause: ", func(s *wire.LabStatus) int64 { return s.Rejected }},
}

const rejectedKey = "rejected"

// notes lists a stream's problems in the order of their beginnings.
type notes []note

type note struct {
	From, Until float64
	Cause, Text string
	Count       int64
}

// recent returns the note of a problem that still goes on at a time, or nil.
func (n notes) recent(cause string, at float64) *note {
	for i := len(n) - 1; i >= 0; i-- {
		if n[i].Cause == cause && at-n[i].Until < sameProblem {
			return &n[i]
		}
	}
	return nil
}

func (n *notes) add(from, until float64, cause string, count int64, text string) {
	*n = append(newest(*n, keptNotes-1), note{From: from, Until: until, Cause: cause, Count: count, Text: text})
}

// extend sets the end of the newest note of a cause.
func (n notes) extend(cause string, until float64) {
	for i := len(n) - 1; i >= 0; i-- {
		if n[i].Cause == cause {
			n[i].Until = until
			return
		}
	}
}

func (n *notes) addStatus(at float64, status, hint string) {
	if earlier := n.recent(status, at); earlier != nil {
		earlier.Until = at
		return
	}
	n.add(at, at, status, 0, fmt.Sprintf("%s: %.*s", strings.ReplaceAll(status, "_", " "), maxText, hint))
}

func (n *notes) addCount(at float64, key string, count int64, cause string) {
	if n.recent(key, at) == nil {
		n.add(at, at, key, 0, "")
	}
	current := n.recent(key, at)
	if current == nil { // the time is not a number
		return
	}
	current.Until, current.Count = at, current.Count+count
	for _, counter := range counters {
		if counter.key == key {
			current.Text = message.NewPrinter(language.English).Sprintf(counter.sentence, current.Count) + fmt.Sprintf("%.*s", maxText, cause)
		}
	}
}

func (n notes) list() []wire.Note {
	listed := []wire.Note{}
	for _, note := range slices.Backward(n) {
		listed = append(listed, wire.Note{Time: fromEpoch(note.From), Until: fromEpoch(note.Until), Cause: note.Cause, Count: note.Count, Text: note.Text})
	}
	return listed
}
