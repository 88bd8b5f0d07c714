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

// last returns the newest note of a cause, or nil.
func (n notes) last(cause string) *note {
	for i := range slices.Backward(n) {
		if n[i].Cause == cause {
			return &n[i]
		}
	}
	return nil
}

func (n *notes) add(from, until float64, cause, text string) {
	*n = append(newest(*n, keptNotes-1), note{From: from, Until: until, Cause: cause, Text: text})
}

// extend sets the end of the newest note of a cause.
func (n notes) extend(cause string, until float64) {
	if last := n.last(cause); last != nil {
		last.Until = until
	}
}

// ongoing returns the note of a problem that is seen at a time. It is a new one unless the problem was seen just before.
func (n *notes) ongoing(cause string, at float64) *note {
	if last := n.last(cause); last == nil || at-last.Until >= sameProblem {
		n.add(at, at, cause, "")
	}
	n.extend(cause, at)
	return n.last(cause)
}

func (n *notes) addStatus(at float64, status, hint string) {
	if current := n.ongoing(status, at); current.Text == "" {
		current.Text = fmt.Sprintf("%s: %.*s", strings.ReplaceAll(status, "_", " "), maxText, hint)
	}
}

func (n *notes) addCount(at float64, key string, count int64, cause string) {
	current := n.ongoing(key, at)
	current.Count += count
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
