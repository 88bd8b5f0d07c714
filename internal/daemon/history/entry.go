package history

// The places of a window's values.
const (
	ttf = iota
	ttfLow
	ttfHigh
	signalTTF
	treesTTF
	networkTTF
	clockTTF
	stressEstimate
	stress
	valueCount
)

var valueNames = [valueCount]string{
	"ttf_s", "ttf_low_s", "ttf_high_s", "signal_ttf_s", "trees_ttf_s", "network_ttf_s", "clock_ttf_s", "stress_estimate", "stress",
}

// The columns of inputs and of other targets have a prefix, since the rig chooses their names.
const (
	inputPrefix    = "input:"
	estimatePrefix = "estimate:"
)

type entryKind uint8

const (
	windowEntry entryKind = iota
	failuresEntry
	staleEntry
	counterEntry
)

// entry is one thing that happened to a stream. A track is wholly made of its entries, so that it
// can be saved as a copy of it and the entries since.
type entry struct {
	Kind entryKind
	Wall float64 // by the daemon's clock

	// Time is a window's on the stream's clock. Seconds is the same within its run, as are Failures.
	Time, Seconds float64
	NewRun        bool
	Failures      []float64
	Status        string
	Hint, Basis   string
	Cycle         float32
	Values        [valueCount]float32
	Extras        []extra

	// The counter named by Status has risen by Count.
	Count int64
}

type extra struct {
	Name  string
	Value float32
}
