package labtrain

import (
	"cmp"
	"context"
	"errors"
	"math"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/labquake/streamd/dsp"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/internal/num"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/model/lab/internal/sensor"
	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/stack"
	"github.com/labquake/streamd/model/tracker"
	"github.com/labquake/streamd/model/trees"
	"github.com/labquake/streamd/wire"
)

// innerFolds is the number of members in an ensemble. Each trains on all the
// folds but one, stops early on that one, and predicts it for the stack.
const innerFolds = 3

// fitter trains ensembles on one channel, a core to a member.
type fitter struct {
	*dataset
	settings dsp.Settings
	seed     uint64
	networks func(network.Architecture) network.Config
	cores    chan struct{}
	progress model.Stage
}

// Member is the models of one inner fold.
type Member struct {
	trees        *trees.Model
	nn1d, nn2d   *network.Network
	TreeCurve    trees.History
	NetworkCurve network.History
}

// ensemble is the members of one fit, with what each predicted for its fold.
type ensemble struct {
	recipe  recipe
	Members []Member
	rows    []int
	// outOfFold is indexed by window.
	outOfFold []outOfFold
	stack     stack.Linear
}

type outOfFold struct{ trees, nn1d, nn2d float64 }

func (e *ensemble) stacked(window int) float64 {
	o := e.outOfFold[window]
	return max(e.stack.Predict([]float64{o.trees, o.nn2d}), 0)
}

// fit trains an ensemble on folds of windows. NN-1D is only ever compared.
func (f *fitter) fit(ctx context.Context, r recipe, folds [][]int, withNN1D bool) (*ensemble, error) {
	e := &ensemble{recipe: r, Members: make([]Member, len(folds)), outOfFold: make([]outOfFold, len(f.Windows))}
	group, ctx := errgroup.WithContext(ctx)
	for _, fold := range folds {
		if len(fold) == 0 {
			return nil, errors.New("too few cycles have usable windows; `streamd predict lab` shows each window's status")
		}
		e.rows = append(e.rows, fold...)
	}
	for k := range folds {
		group.Go(func() error {
			f.cores <- struct{}{}
			defer func() { <-f.cores }()
			if err := ctx.Err(); err != nil {
				return err
			}
			defer f.progress.Add(1)
			return f.fitMember(e, k, allBut(folds, k), folds[k], withNN1D)
		})
	}
	err := group.Wait()
	if err != nil {
		return nil, err
	}
	inputs := gather(e.rows, func(i int) []float64 { return []float64{e.outOfFold[i].trees, e.outOfFold[i].nn2d} })
	e.stack, err = stack.FitLinear(inputs, f.labels(e.rows))
	return e, err
}

func (f *fitter) fitMember(e *ensemble, k int, train, valid []int, withNN1D bool) (err error) {
	m, seed := &e.Members[k], f.seed*innerFolds+uint64(k)

	treeTrain, treeValid := f.treeData(train, e.recipe.trees), f.treeData(valid, e.recipe.trees)
	params := treeParams(stat.Mean(treeTrain.Y, nil), seed)
	params.TrainCurve = true
	if m.trees, m.TreeCurve, err = trees.Train(treeTrain, &treeValid, params); err != nil {
		return err
	}

	netTrain, netValid := f.networkData(train, e.recipe.network), f.networkData(valid, e.recipe.network)
	fitNetwork := func(a network.Architecture) (*network.Network, network.History, error) {
		config := f.networks(a)
		config.Seed = seed
		return network.Train(netTrain, netValid, config)
	}
	if m.nn2d, m.NetworkCurve, err = fitNetwork(network.NN2D); err != nil {
		return err
	}
	if withNN1D {
		if m.nn1d, _, err = fitNetwork(network.NN1D); err != nil {
			return err
		}
	}

	var scratch network.Scratch
	for j, i := range valid {
		o := &e.outOfFold[i]
		o.trees, o.nn2d = max(m.trees.Predict(treeValid.X[j]), 0), m.nn2d.Predict(&scratch, netValid.X[j]).TTF
		if withNN1D {
			o.nn1d = m.nn1d.Predict(&scratch, netValid.X[j]).TTF
		}
	}
	return nil
}

func (d *dataset) matrix(rows []int, names []string) [][]float64 {
	columns, _ := sensor.Columns(d.names, names) // recipes are drawn from d.names
	return gather(rows, func(i int) []float64 {
		return num.Pick(nil, d.Windows[i].Result.Features, columns)
	})
}

func (d *dataset) treeData(rows []int, names []string) trees.Data {
	return trees.Data{X: d.matrix(rows, names), Y: d.labels(rows), Names: names}
}

func (d *dataset) networkData(rows []int, names []string) network.Data {
	return network.Data{X: d.matrix(rows, names), TTF: d.labels(rows), TSF: gather(rows, func(i int) float64 { return d.tsf[i] })}
}

// spec describes a model of these windows, as yet without its own parts.
func (d *dataset) spec(rows []int) model.LabChannel {
	results := gather(rows, func(i int) *lab.WindowResult { return &d.Windows[i].Result })
	return model.LabChannel{
		Name: d.Channel, Scale: d.scale, Features: d.names, Range: sensor.FitRange(d.names, results),
		Windows: len(rows), MedianTTF: num.Median(d.labels(rows)),
	}
}

// predictor joins the members into the model that is served. It has no tracker.
func (f *fitter) predictor(e *ensemble) (*sensor.Predictor, error) {
	spec := f.spec(e.rows)
	spec.NetworkFeatures, spec.Stack = e.recipe.network, e.stack
	var forests []*trees.Model
	var networks []*network.Network
	for _, m := range e.Members {
		forests, networks = append(forests, m.trees), append(networks, m.nn2d)
	}
	return sensor.NewPredictor(spec, f.settings, trees.Average(forests...), networks)
}

// fitCycles trains everything that is served on some cycles, and on no others.
func (f *fitter) fitCycles(ctx context.Context, r recipe, cycles []int, withNN1D bool) (*sensor.Predictor, *ensemble, error) {
	folds := deal(f.longestFirst(cycles), innerFolds)
	for k := range folds {
		folds[k] = f.rows(folds[k])
	}
	e, err := f.fit(ctx, r, folds, withNN1D)
	if err != nil {
		return nil, nil, err
	}
	p, err := f.predictor(e)
	if err != nil {
		return nil, nil, err
	}
	return p, e, cmp.Or(f.fitTracker(&p.Spec, cycles, e.stacked), f.fitTargets(p, e.rows))
}

// fitTracker adds a tracker to spec. A run is cut wherever a cycle is left
// out, so that not even its length is seen.
func (d *dataset) fitTracker(spec *model.LabChannel, cycles []int, estimate func(window int) float64) (err error) {
	var runs [][]tracker.Sample
	for j, number := range cycles {
		c := d.cycles[number]
		if j == 0 || cycles[j-1] != number-1 || math.IsNaN(d.tsf[c.from]) {
			runs = append(runs, nil)
		}
		for i := c.from; i < c.to; i++ {
			w, s := &d.Windows[i], d.sample(i)
			switch {
			case math.IsNaN(w.TTF):
				continue
			case w.Result.Status == wire.OK:
				s.WindowTTF = estimate(i)
			case w.Result.Status != wire.Clipped:
				continue
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], s)
		}
	}
	spec.Tracker, err = tracker.Fit(runs)
	return err
}
