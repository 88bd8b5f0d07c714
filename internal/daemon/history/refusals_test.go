package history

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestRefusalsAreCountedBoundedAndForgotten(t *testing.T) {
	var r Refusals
	now := fromEpoch(start)
	for i := range 100 {
		r.Add(fmt.Sprint(i, strings.Repeat("x", 4000)), errors.New("once"), now)
		r.Add("steady", fmt.Errorf("cause %d", i), now)
	}
	got := r.List(now)
	if len(got) != keptRefusals || got[0].Count != 100 || got[0].Cause != "cause 99" || len(got[1].Subject) != maxSubjectText {
		t.Errorf("got %+v", got)
	}
	if got := r.List(now.Add(refusalLifetime)); got != nil {
		t.Errorf("later: got %+v", got)
	}
}
