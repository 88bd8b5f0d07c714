package playback

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// transcript is a sink that writes down what it is given.
type transcript struct{ strings.Builder }

func seconds(t time.Time) float64 { return t.Sub(recording.Epoch).Seconds() }

func (s *transcript) note(format string, values ...any) error {
	_, err := fmt.Fprintf(s, format+" ", values...)
	return err
}

func (s *transcript) Chunk(c ingest.Chunk) error { return s.note("samples@%d", c.Index) }
func (s *transcript) Row(r *recording.Row) error { return s.note("row@%g", seconds(r.Time)) }

func (s *transcript) Stress(x wire.StressSample) error {
	return s.note("stress%g@%g", x.Value, seconds(x.Time))
}

func (s *transcript) Mark(f wire.Failure) error {
	if f.HasIndex {
		return s.note("mark#%d", f.Index)
	}
	return s.note("mark@%g", seconds(f.Time))
}

func TestMarksAndStressComeJustBeforeWhatPassesThem(t *testing.T) {
	at := func(s float64) time.Time { return recording.Epoch.Add(time.Duration(s * 1e9)) }
	const table = "time,a,time_to_failure,shear_stress\n1,0,1.5,7\n2,0,0.5,\n3,0,9,8\n"
	for name, c := range map[string]struct {
		logs Logs
		want string
	}{
		"the file's own": {Logs{}, "stress7@1 row@1 row@2 mark@2.5 stress8@3 row@3"},
		"a log of failures, some outside the file": {
			Logs{Marks: []wire.Failure{{Time: at(0.5)}, {Time: at(1.5)}, {Time: at(3.05)}, {Time: at(9)}}},
			"stress7@1 row@1 mark@1.5 row@2 stress8@3 row@3 mark@3.05",
		},
		"a log by index, with another run's": {
			Logs{Marks: []wire.Failure{{Run: "other", Index: 1, HasIndex: true}, {Index: 2, HasIndex: true}}},
			"stress7@1 row@1 mark#2 row@2 stress8@3 row@3",
		},
		"a log of stress": {
			Logs{Stress: []wire.StressSample{{Time: at(0), Value: 1}, {Time: at(1.5), Value: 2}, {Time: at(4), Value: 3}}},
			"row@1 stress2@1.5 row@2 row@3",
		},
	} {
		file, err := recording.Open("-", recording.Options{Stdin: strings.NewReader(table), Inputs: []string{"a"}})
		if err != nil {
			t.Fatal(err)
		}
		var got transcript
		if err := Play(t.Context(), file, c.logs, &got); err != nil || strings.TrimSpace(got.String()) != c.want {
			t.Errorf("%s: %v\ngot  %s\nwant %s", name, err, got.String(), c.want)
		}
		file.Close()
	}
}
