package labtrain

import (
	"errors"
	"fmt"

	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/lab/scan"
)

// Evaluate scores a bundle, loaded as m, on series that were read with m.
func Evaluate(series []*scan.Series, bundle *model.Bundle, m *lab.Model) (*Result, error) {
	result := &Result{Bundle: bundle}
	for _, s := range series {
		channel, err := evaluateChannel(s, m.Predictor(s.Channel))
		if err != nil {
			return nil, channelError(series, s, err)
		}
		result.Channels = append(result.Channels, channel)
	}
	result.Rig = scoreJoint(result.Channels)
	return result, nil
}

func evaluateChannel(s *scan.Series, p *sensor.Predictor) (*ChannelResult, error) {
	d, err := newDataset(s)
	switch {
	case err != nil:
		return nil, err
	case len(d.cycles) == 0:
		return nil, ErrNoLabels
	case p == nil:
		return nil, errors.New(d.Windows[0].Result.Hint)
	}
	outcomes := d.follow(p, d.allCycles(), false)
	scores := score("every labelled window, which is a fair test only if the model was not trained on them", outcomes)
	if last := &outcomes[len(outcomes)-1].Message; scores.Unanswered == len(outcomes) {
		return nil, fmt.Errorf("the model answers no window; the last is %s. %s", last.Status, last.Hint)
	}
	return &ChannelResult{Channel: s.Channel, LabScores: scores, data: d, predictor: p, Outcomes: outcomes}, nil
}
