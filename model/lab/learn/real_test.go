package learn_test

import "testing"

// Each run is played once from no model. The rolling clock's errors were measured apart from this code.
func TestRealRunsBeatTheRollingClock(t *testing.T) {
	skipIfShort(t)
	fast, slow := pennState(t, "p4581"), pennState(t, "p5198")
	joined := slow.then(fast)
	joinedEstimates := joined.play(newLearner(t, joined.config()))
	for _, c := range []struct {
		name                      string
		score                     score
		clockErr, ratio, stressR2 float64
	}{
		{"p4581", fast.learned(t), 0.965, 0.85, 0.90},
		{"p5198", joined.score(joinedEstimates, 5, 47), 0.220, 0.55, 0.98},
		{"p5198, then p4581", joined.score(joinedEstimates, 5, 77), 0.684, 0.80, 0.90},
		{"LANL", lanl(t).learned(t), 2.51, 0.85, 0},
	} {
		s := c.score
		t.Logf("%s: %+v", c.name, s)
		if s.clockErr < 0.99*c.clockErr || s.clockErr > 1.01*c.clockErr {
			t.Errorf("%s: the rolling clock errs by %.3f s, want %.3f", c.name, s.clockErr, c.clockErr)
		}
		if s.ratio > c.ratio || s.coverage < 0.75 || s.coverage > 0.85 || s.stressR2 < c.stressR2 || s.unanswered > 0 {
			t.Errorf("%s: got %+v, want a ratio under %v, coverage near 80%% and a stress R² over %v", c.name, s, c.ratio, c.stressR2)
		}
	}
}
