package trees

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// History is a run's learning curve: the weighted mean of Params.Metric after
// each round, including the rounds that early stopping dropped.
type History struct {
	Train []float64 // empty unless Params.TrainCurve is set
	Valid []float64 // empty without validation data
	Best  int       // the number of trees with the least Valid, or all of them
}

// Train bins train and fits a model to it by gradient boosting. valid may be nil.
//
// With G and H the sums of the loss's first and second derivatives over a leaf's rows, the leaf's
// value is -LearningRate·G/(H+Lambda), and a split's gain is the rise in the sum of G²/(H+Lambda).
// Under the L1 loss the value is LearningRate times the median residual.
func Train(train Data, valid *Data, p Params) (*Model, History, error) {
	s, err := Bin(train, p)
	if err != nil {
		return nil, History{}, err
	}
	return s.Train(valid, p)
}

// Train fits a model to the dataset. valid may be nil.
func (s *Dataset) Train(valid *Data, p Params) (*Model, History, error) {
	if err := s.checkRun(valid, &p); err != nil {
		return nil, History{}, err
	}
	b := newBooster(s, valid, &p)
	var (
		forest  []tree
		history History
		leaves  int
	)
	for len(forest) < p.Rounds {
		t := b.round()
		forest = append(forest, t)
		if leaves += len(t.leaves); leaves > maxLeaves {
			return nil, History{}, fmt.Errorf("the model passed the limit of %d leaves: use fewer or smaller trees", maxLeaves)
		}
		if err := t.checkValues(); err != nil {
			return nil, History{}, fmt.Errorf("training diverged in round %d (%w): raise Lambda or MinChildWeight", len(forest), err)
		}
		b.record(&history, len(forest))
		if p.EarlyStopping > 0 && len(forest)-history.Best >= p.EarlyStopping {
			break
		}
	}
	if p.EarlyStopping > 0 {
		forest = slices.Clone(forest[:history.Best])
	}
	forest[0].shift(b.start)
	return newModel(forest, s.names, objectiveOf[p.Loss]), history, nil
}

func (s *Dataset) checkRun(valid *Data, p *Params) error {
	if err := p.check(); err != nil {
		return err
	}
	if err := p.checkLabels(s.labels); err != nil {
		return fmt.Errorf("training data: %w", err)
	}
	if valid != nil {
		if err := cmp.Or(valid.check(len(s.names)), p.checkLabels(valid.Y)); err != nil {
			return fmt.Errorf("validation data: %w", err)
		}
	} else if p.EarlyStopping > 0 {
		return errors.New("early stopping needs validation data")
	}
	return nil
}
