//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/labquake/streamd/model/network"
	"github.com/labquake/streamd/model/trees"
)

// friedman returns rows of uniform features, and Friedman's first function of five of them.
func friedman(rows, features int) (x [][]float64, y []float64) {
	rng := rand.New(rand.NewPCG(1, 0))
	cells := make([]float64, rows*features)
	for i := range cells {
		cells[i] = rng.Float64()
	}
	for u := range slices.Chunk(cells, features) {
		x = append(x, u)
		y = append(y, 10*math.Sin(math.Pi*u[0]*u[1])+20*(u[2]-0.5)*(u[2]-0.5)+10*u[3]+5*u[4]+2*rng.NormFloat64())
	}
	return x, y
}

// writeRows stores the labels, then the features row by row.
func (b *bench) writeRows(x [][]float64, y []float64) string {
	return b.writeArrays(fmt.Sprintf("rows%dx%d.bin", len(x), len(x[0])), y, slices.Concat(x...))
}

// trainTrees times binning and 100 rounds, with the settings of each of the two methods.
func (b *bench) trainTrees() {
	lab, region := trees.LightGBMDefaults(), trees.XGBoostDefaults()
	lab.Loss, lab.MaxLeaves, lab.MinRowsInLeaf, lab.MaxBins = trees.Fair, 4, 5, 500
	lab.LearningRate, lab.Subsample, lab.FeatureFraction = 0.01, 0.5, 0.9
	region.Loss, region.MaxDepth, region.LearningRate = trees.Logistic, 5, 0.1
	for _, rows := range []int{4000, 500_000} {
		b.raceTrees("lab", lab, b.sized(rows), 9)
		b.raceTrees("catalogue", region, b.sized(rows), 60)
	}
}

func (b *bench) raceTrees(method string, p trees.Params, rows, features int) {
	x, y := friedman(rows, features)
	if p.Loss == trees.Logistic {
		for i := range y {
			y[i] = min(max(math.Ceil(y[i]-14), 0), 1)
		}
	}
	args := arguments{"path": b.writeRows(x, y), "rows": rows, "settings": p}
	work := fmt.Sprintf("training %s trees, %d rows of %d", method, rows, features)
	for _, p.Threads = range []int{1, 2} {
		ours := onThreads(p.Threads, func() {
			_, _, err := trees.Train(trees.Data{X: x, Y: y}, nil, p)
			check(err)
		})
		t := b.alternate(3, 1, ours, b.peer("lightgbm", p.Threads, args), b.peer("xgboost", p.Threads, args))
		faster := "LightGBM"
		if t[2] < t[1] {
			faster = "XGBoost"
		}
		b.compare(work, t[0], faster, min(t[1], t[2]))
		work = "… on two threads"
	}
}

func (b *bench) trainNetwork() {
	const rows, held, features = 4096, 512, 30
	x, y := friedman(rows, features)
	train, valid := network.Data{X: x[held:], TTF: y[held:], TSF: y[held:]}, network.Data{X: x[:held], TTF: y[:held], TSF: y[:held]}
	for i := range y {
		y[i] = max(y[i], 0) / 3 // seconds, as on the LANL rig
	}
	for _, architecture := range []network.Architecture{network.NN1D, network.NN2D} {
		c := network.DefaultConfig(architecture)
		c.MaxEpochs = b.sized(20)
		c.Patience, c.Plateau, c.BatchSize = c.MaxEpochs, c.MaxEpochs, 256 // as in the peer
		ours := onThreads(1, func() {
			_, _, err := network.Train(train, valid, c)
			check(err)
		})
		t := b.alternate(3, c.MaxEpochs, ours, b.peer("train_network", 1, arguments{
			"path": b.writeRows(x, y), "rows": rows, "held": held, "epochs": c.MaxEpochs, "two_d": architecture == network.NN2D,
		}))
		b.compare(fmt.Sprintf("training `%s`, an epoch of %d rows", architecture, rows-held), t[0], "PyTorch", t[1])
	}
}

func (b *bench) trainLab() {
	table := must(filepath.Abs(sharedPath("data/lab/train_features.csv")))
	seconds := math.NaN() // without the real data
	if _, err := os.Stat(table); err == nil {
		seconds = b.onOneCore(b.streamd(), "train", "lab", table, "--out=lanl.zip")()
	}
	b.costs.add("CPU time of `train lab` on the LANL table, with default flags", duration(seconds))
}
