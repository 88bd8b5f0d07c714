package trees

import (
	"errors"
	"fmt"
	"math"

	"github.com/labquake/streamd/model/internal/num"
)

// The limits on a model, trained or read.
const (
	// MaxFileSize is the most bytes that ParseLightGBM and ParseXGBoost read.
	MaxFileSize = 256 << 20

	maxTrees    = 200_000
	maxLeaves   = 2_000_000 // in all trees together
	maxDepth    = 256
	maxFeatures = 100_000
)

// tree is laid out as in LightGBM: node 0 is the root, and there is one more leaf than nodes.
type tree struct {
	nodes  []node
	leaves []leaf
}

type node struct {
	threshold, gain float64
	feature         int32
	left, right     child
	rule            rule
}

type leaf struct {
	value float64
	count float64 // training rows, or a whole number in proportion to their weight
}

// child is a node's number, or the complement of a leaf's.
type child int32

func leafChild(leaf int) child { return ^child(leaf) }
func (c child) isLeaf() bool   { return c < 0 }
func (c child) leaf() int      { return int(^c) }

// rule is LightGBM's decision_type. With neither zeroIsMissing nor nanIsMissing, NaN counts as 0.
type rule uint8

const (
	categorical rule = 1 << iota
	missingGoLeft
	zeroIsMissing
	nanIsMissing
)

func nanRule(left bool) rule { return nanIsMissing | missingGoLeft*rule(oneIf(left)) }

// goesLeft decides as the leaves library does.
func (n *node) goesLeft(v float64) bool {
	if math.IsNaN(v) {
		if n.rule&nanIsMissing != 0 {
			return n.rule&missingGoLeft != 0
		}
		v = 0
	}
	if n.rule&zeroIsMissing != 0 && v > -1e-35 && v <= 1e-35 {
		return n.rule&missingGoLeft != 0
	}
	return v <= n.threshold
}

func (t *tree) root() child {
	if len(t.nodes) == 0 {
		return leafChild(0)
	}
	return 0
}

func (t *tree) shift(by float64) {
	for i := range t.leaves {
		t.leaves[i].value += by
	}
}

// summary describes the leaves under a node.
type summary struct {
	count, mean float64
	leftShare   float64 // of count
	height      int
}

// summarise fills dst, by node, for everything from at down.
func (t *tree) summarise(dst []summary, at child) summary {
	if at.isLeaf() {
		return summary{count: t.leaves[at.leaf()].count, mean: t.leaves[at.leaf()].value}
	}
	left, right := t.summarise(dst, t.nodes[at].left), t.summarise(dst, t.nodes[at].right)
	s := summary{count: left.count + right.count, leftShare: 0.5, height: 1 + max(left.height, right.height)}
	if s.count > 0 {
		s.leftShare = left.count / s.count
	}
	s.mean = s.leftShare*left.mean + (1-s.leftShare)*right.mean
	dst[at] = s
	return s
}

// check finds whatever would make the leaves library panic, hang or answer wrongly.
func (t *tree) check(features int) error {
	for i, n := range t.nodes {
		switch {
		case n.rule&categorical != 0:
			return errCategorical
		case n.rule >= nanIsMissing|zeroIsMissing:
			return fmt.Errorf("node %d has the unknown decision type %d", i, n.rule)
		case n.feature < 0 || int(n.feature) >= features:
			return fmt.Errorf("node %d splits on feature %d, and the model has %d", i, n.feature, features)
		case math.IsNaN(n.threshold):
			return fmt.Errorf("node %d has the threshold NaN", i)
		case !num.Finite(n.gain):
			return fmt.Errorf("node %d has the gain %v", i, n.gain)
		}
	}
	seen := make([]bool, len(t.leaves)+len(t.nodes))
	if err := t.checkLinks(t.root(), 0, seen); err != nil {
		return err
	}
	for _, reached := range seen {
		if !reached {
			return errors.New("some nodes or leaves cannot be reached from the root")
		}
	}
	return t.checkValues()
}

var (
	errCategorical = errors.New("categorical splits are not supported: train on numeric features only")
	errTooDeep     = fmt.Errorf("the depth is over the limit of %d", maxDepth)
)

func (t *tree) checkLinks(at child, depth int, seen []bool) error {
	place := int(at) + len(t.leaves)
	switch {
	case place < 0 || place >= len(seen):
		return fmt.Errorf("the child %d does not exist", at)
	case seen[place]:
		return fmt.Errorf("the child %d is reached twice", at)
	case depth > maxDepth:
		return errTooDeep
	}
	seen[place] = true
	if at.isLeaf() {
		return nil
	}
	if err := t.checkLinks(t.nodes[at].left, depth+1, seen); err != nil {
		return err
	}
	return t.checkLinks(t.nodes[at].right, depth+1, seen)
}

func (t *tree) checkValues() error {
	total := 0.0
	for i, l := range t.leaves {
		if !(math.Abs(l.value) <= maxMagnitude*maxMagnitude) {
			return fmt.Errorf("leaf %d has the value %v", i, l.value)
		}
		if total += l.count; l.count < 0 || total > math.MaxInt32 {
			return fmt.Errorf("leaf %d has the count %v", i, l.count)
		}
	}
	return nil
}

// checkForest checks a model that was made elsewhere.
func checkForest(forest []tree, names []string) error {
	if len(forest) == 0 {
		return errors.New("the model has no trees")
	}
	leaves := 0
	for i := range forest {
		if leaves += len(forest[i].leaves); leaves > maxLeaves {
			return errTooManyLeaves
		}
		if err := forest[i].check(len(names)); err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return checkNames(names)
}

var (
	errTooManyLeaves = fmt.Errorf("the model is over the limit of %d leaves", maxLeaves)
	errTooManyTrees  = fmt.Errorf("the model is over the limit of %d trees", maxTrees)
	errTooLarge      = fmt.Errorf("the file is over the limit of %d MiB", MaxFileSize>>20)
)
