package wire

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// DefaultPrefix starts every subject unless the settings name another.
const DefaultPrefix Subjects = "streamd"

// The kinds of stream, as they appear in subjects.
const (
	Lab     = "lab"
	Rig     = "rig"
	Catalog = "catalog"
)

// The branches under the prefix, as [Subjects.Split] returns them.
const (
	BranchSamples     = "samples"
	BranchInputs      = "inputs"
	BranchFailures    = "failures"
	BranchStress      = "stress"
	BranchEvents      = "events"
	BranchPredictions = "predictions"
	BranchStatus      = "status"
	BranchAlerts      = "alerts"
	BranchFeatures    = "features"
	BranchMarks       = "marks"
)

// The requests that [Subjects.API] takes.
const (
	RequestStreams = "streams" // answered with [Streams]
	RequestLatest  = "latest"  // answered with the stream's newest prediction
	RequestHistory = "history" // takes a [HistoryRequest], and is answered with [History]
	RequestEvents  = "events"  // answered with [Events]
	RequestLearned = "learned" // answered with [Learned]
	RequestMap     = "map"     // takes a [MapRequest], and is answered with [Map]
	RequestChart   = "chart"   // takes a [ChartRequest], and is answered with [LabChart] or [CatalogChart]
	RequestAlerts  = "alerts"  // answered with [Alerts]
	RequestWatch   = "watch"   // asks for a channel's [Scope] messages, and is answered with [Ack]
)

// Subjects is a subject prefix. Its methods take names that passed CheckName, or wildcards.
type Subjects string

func (s Subjects) join(branch string, names ...string) string {
	return strings.Join(append([]string{string(s), branch}, names...), ".")
}

// Samples takes a rig and a channel, or a rig alone for interleaved channels.
func (s Subjects) Samples(names ...string) string { return s.join(BranchSamples, names...) }

// Inputs is where a rig sends its own measurements in place of samples. It takes a rig and a channel.
func (s Subjects) Inputs(names ...string) string { return s.join(BranchInputs, names...) }

// Failures is where a rig marks its failures.
func (s Subjects) Failures(rig string) string { return s.join(BranchFailures, rig) }

// Stress is where a rig sends its shear stress.
func (s Subjects) Stress(rig string) string { return s.join(BranchStress, rig) }

// Events is where a feed sends earthquakes.
func (s Subjects) Events(feed string) string { return s.join(BranchEvents, feed) }

// Predictions takes a stream's path: Lab, rig and channel; Rig and rig; or Catalog and region.
func (s Subjects) Predictions(path ...string) string { return s.join(BranchPredictions, path...) }

// Status takes a stream's path.
func (s Subjects) Status(path ...string) string { return s.join(BranchStatus, path...) }

// Alerts takes a stream's path.
func (s Subjects) Alerts(path ...string) string { return s.join(BranchAlerts, path...) }

// Features takes a stream's path.
func (s Subjects) Features(path ...string) string { return s.join(BranchFeatures, path...) }

// Marks is where the daemon tells of a rig's failures.
func (s Subjects) Marks(rig string) string { return s.join(BranchMarks, rig) }

// Scope takes a rig and a channel, whose waveform it carries while someone watches.
func (s Subjects) Scope(names ...string) string { return s.join("scope", names...) }

// Truth takes Rig and a rig, or Catalog and a region.
func (s Subjects) Truth(path ...string) string { return s.join("truth", path...) }

// API takes a request's name, then a stream's path if it needs one.
func (s Subjects) API(path ...string) string { return s.join("api", path...) }

// Reload is where an admin asks every instance to read its settings again. See [Reloaded].
func (s Subjects) Reload() string { return s.join("admin", "reload") }

// Store is the daemon's own branch, which JetStream captures.
func (s Subjects) Store(path ...string) string { return s.join("store", path...) }

// Split returns the branch of a subject under the prefix ("samples", "api", …) and the tokens after it.
func (s Subjects) Split(subject string) (branch string, path []string) {
	tokens := strings.Split(strings.TrimPrefix(subject, string(s)+"."), ".")
	return tokens[0], tokens[1:]
}

// MaxNameLength is the most bytes in the name of a rig, channel, feed or region.
const MaxNameLength = 64

// CheckName reports why name cannot be one token of a subject. what is "rig", "channel" and so on.
func CheckName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("the %s name is empty", what)
	case len(name) > MaxNameLength:
		return fmt.Errorf("the %s name %.20q… has %d bytes; the limit is %d", what, name, len(name), MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, breaksSubject):
		return fmt.Errorf("the %s name %q must be printable text without spaces, '.', '*' or '>'", what, name)
	}
	return nil
}

func breaksSubject(r rune) bool {
	return !unicode.IsPrint(r) || strings.ContainsRune(" .*>", r)
}
