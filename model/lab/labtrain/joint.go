package labtrain

import (
	"cmp"
	"slices"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/internal/joint"
	"github.com/labquake/streamd/wire"
)

// scoreJoint scores the countdown that a rig makes of its channels' scored predictions.
// It returns nil for a lone channel, whose countdown is the rig's, and if there are no countdowns.
func scoreJoint(channels []*ChannelResult) *model.LabScores {
	if first := channels[0]; len(channels) == 1 || first.LabScores == nil || first.Protocol == PaperProtocol {
		return nil
	}
	// Put the channels' outcomes in the order in which a live rig would have given them.
	var all []Outcome
	for _, c := range channels {
		all = append(all, c.Outcomes...)
	}
	slices.SortStableFunc(all, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.Message.Run, b.Message.Run), cmp.Compare(a.Message.Index, b.Message.Index))
	})
	countdown := joint.New("")
	var outcomes []Outcome
	for _, o := range all {
		if p, complete := countdown.Observe(&o.Message); complete {
			rig := Outcome{Cycle: o.Cycle, Truth: o.Truth, Values: map[string]float64{}}
			rig.Message.Envelope, rig.Message.Countdown = p.Envelope, p.Countdown
			rig.set(JointName, wire.Value(p.TTF))
			for _, baseline := range baselines {
				if value, ok := o.Values[baseline.name]; ok {
					rig.set(baseline.name, value)
				}
			}
			outcomes = append(outcomes, rig)
		}
	}
	return score(channels[0].Protocol, outcomes)
}
