package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/labquake/streamd/model"
)

// cycleTable writes 10 simulated cycles of about 2 s, with the given columns and then the label, the stress and a slip.
// values is given each row's number and its time to failure.
func cycleTable(t *testing.T, columns string, values func(row int, ttf float64) string) string {
	t.Helper()
	var text strings.Builder
	text.WriteString(columns + ",time_to_failure,shear_stress,slip\n")
	row := 0
	for _, rows := range []int{30, 50, 62, 44, 58, 40, 66, 52, 46, 60, 55, 10} {
		for left := rows; left > 0; left-- {
			ttf := (float64(left) - 0.5) * 0.0375
			fmt.Fprintf(&text, "%s,%.5f,%.5f,%.5f\n", values(row, ttf), ttf, 5-ttf, ttf*ttf)
			row++
		}
	}
	return saveLabFile(t, "table.csv", text.String())
}

func cycleFeatures(t *testing.T, signal float64) string {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	return cycleTable(t, "window,num_peaks_2_denoise_simple,percentile_roll50_std_20,mfcc_mean4,mfcc_mean18,std", func(row int, ttf float64) string {
		noise := func() float64 { return 0.05 * random.NormFloat64() }
		return fmt.Sprintf("%d,%g,%g,%g,%g,%g", row, 50+noise(), 9-signal*ttf+noise(), noise(), noise(), 10+noise())
	})
}

func channelScores(t *testing.T, args ...string) *model.LabScores {
	t.Helper()
	var result struct{ Channels []*model.LabScores }
	if err := json.Unmarshal([]byte(mustRun(t, append(args, "--json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return result.Channels[0]
}

func checkTargets(t *testing.T, scores *model.LabScores) {
	t.Helper()
	if got := scores.Targets; len(got) != 2 || got[0].Name != "slip" || got[1].Name != "stress" || *got[0].R2 < 0.85 || *got[1].R2 < 0.9 {
		t.Errorf("got %v, want good estimates of the slip and the stress", scores.Findings())
	}
}

func TestTrainSaysWhenAModelHasLearnedNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("trains an ensemble")
	}
	out := mustRun(t, "train", "lab", cycleFeatures(t, 0), "--out", filepath.Join(t.TempDir(), "m.zip"), "--quick", "--folds", "2")
	if !strings.Contains(out, "beat the constant") || !strings.Contains(out, "does not beat the rolling clock") {
		t.Errorf("trained on noise, it printed\n%s", out)
	}
}

func TestTrainFitsTargetsOnAPartOfARun(t *testing.T) {
	if testing.Short() {
		t.Skip("trains an ensemble")
	}
	table, bundle := cycleFeatures(t, 1), filepath.Join(t.TempDir(), "m.zip")
	// The first eight stretches hold 402 windows, which end at 15.075 s.
	scores := channelScores(t, "train", "lab", table, "--out", bundle, "--quick", "--folds", "2", "--target", "slip", "--to", "15.1")
	tracked, _ := scores.Find("tracked")
	// The noise in the one feature that tells the time gives a single window an error of 0.04 s.
	if scores.Cycles != 7 || strings.Contains(fmt.Sprint(scores.Verdict), "does not") || tracked.MAE > 0.05 || scores.Alert.Missed > 1 {
		t.Errorf("got %+v", scores)
	}
	later := channelScores(t, "evaluate", "lab", table, "--model", bundle, "--target", "slip", "--from", "15.1")
	if checkTargets(t, later); later.Windows != 171 {
		t.Errorf("%d windows were scored, want the last 171", later.Windows)
	}
	if out := mustRun(t, "predict", "lab", table, "--model", bundle); !strings.Contains(out, `"slip_estimate":`) || !strings.Contains(out, `"stress_estimate":`) {
		t.Errorf("the predictions lack the targets: %.400s", out)
	}
}

func TestTrainAndEvaluateOnTheLabsOwnInputs(t *testing.T) {
	table := cycleTable(t, "time,level", func(row int, ttf float64) string { return fmt.Sprintf("%g,%g", float64(row)*0.0375, math.Exp(-ttf)) })
	dir := t.TempDir()
	bundle := filepath.Join(dir, "m.zip")
	trained := channelScores(t, "train", "lab", table, "--inputs", "level", "--target", "slip", "--out", bundle, "--report", dir)
	played := channelScores(t, "evaluate", "lab", table, "--inputs", "level", "--target", "slip", "--learn")
	learned, _ := played.Find("learned")
	if clock, _ := played.Find("rolling clock"); fmt.Sprint(trained.Findings()) != fmt.Sprint(played.Findings()) || played.Cycles != 5 || learned.MAE > 0.6*clock.MAE {
		t.Errorf("train gives %+v, and evaluate %+v", trained, played)
	}
	if page, err := os.ReadFile(filepath.Join(dir, "index.html")); err != nil || !strings.Contains(string(page), "rolling clock") {
		t.Errorf("the report has no rolling clock: %v", err)
	}
	checkTargets(t, channelScores(t, "evaluate", "lab", table, "--inputs", "level", "--target", "slip", "--model", bundle))
	if part := channelScores(t, "evaluate", "lab", table, "--inputs", "level", "--model", bundle, "--from", "5", "--to", "14"); part.Cycles != 4 {
		t.Errorf("%d cycles lie between --from and --to, want 4", part.Cycles)
	}
	for want, args := range map[string][]string{
		"at least 4 are needed": {"--to", "6"}, "nothing lies within": {"--from", "100"}, "absent": {"--target", "absent"},
	} {
		args = append([]string{"train", "lab", table, "--inputs", "level", "--out", bundle}, args...)
		if _, _, err := streamd(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args[7:], err, want)
		}
	}
}
