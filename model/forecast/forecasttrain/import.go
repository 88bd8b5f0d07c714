package forecasttrain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/forecast"
	"github.com/labquake/streamd/model/trees"
)

// Imported is a tree model trained elsewhere, on features of Window events.
type Imported struct {
	Trees  *trees.Model
	Window int
	// TrainedTo is the end of the trees' training data. Their weight
	// is fitted only to later forecasts; if it is zero, they get none.
	TrainedTo time.Time
	// EstimateMc says that the data holds every magnitude.
	EstimateMc bool
}

// Import fits the rate model and the trees' weight to d, around trees that stay as they are.
func Import(ctx context.Context, d *Data, t Target, in Imported) (*model.Bundle, error) {
	names, err := in.features()
	if err != nil {
		return nil, err
	}
	d = d.prepared(t, in.EstimateMc, len(d.times))
	if err := errors.Join(forecast.CheckWindow(in.Window), t.check(d, in.Window+minFitRows)); err != nil {
		return nil, err
	}
	r := &treesRecipe{window: in.Window, features: names, seen: math.Inf(1)}
	r.fit = func(trees.Data) (*trees.Model, error) { return in.Trees, nil }
	if !in.TrainedTo.IsZero() {
		r.seen = catalog.Days(in.TrainedTo) + t.HorizonDays // their labels reach this far
	}
	f, err := newDraft(ctx, d, t)
	if err != nil {
		return nil, err
	}
	return f.bundle(ctx, r, nil)
}

// features returns the trees' inputs. Trees with no names must take a whole set,
// in the order in which it is printed.
func (in Imported) features() ([]string, error) {
	if link := in.Trees.Link(); link != trees.Sigmoid {
		return nil, fmt.Errorf("the trees do not give a probability (their link is %s): train them with the objective binary:logistic", link)
	}
	names := in.Trees.Names()
	if in.Trees.HasNames() {
		return names, nil
	}
	for _, set := range []string{"ssf", "generic", "all"} {
		if all, _ := forecast.FeatureSet(set); len(all) == len(names) {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%w, and %d unnamed features are not a whole feature set", ErrUnnamedFeatures, len(names))
}
