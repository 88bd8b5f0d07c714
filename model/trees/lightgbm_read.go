package trees

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
)

// leadingSpace is what an editor may put before a model.
const leadingSpace = "\ufeff \t\r\n"

// ParseLightGBM reads a model saved by [Model.Text], or by save_model in
// LightGBM 3 or 4. It takes boosted trees with one output and numeric splits.
//
// The format has no best iteration: after early stopping, save_model itself leaves out the later trees.
func ParseLightGBM(text []byte) (*Model, error) {
	m, err := parseLightGBM(text)
	if err != nil {
		return nil, fmt.Errorf("LightGBM model: %w", err)
	}
	return m, nil
}

func parseLightGBM(data []byte) (*Model, error) {
	if len(data) > MaxFileSize {
		return nil, errTooLarge
	}
	text := strings.TrimLeft(string(data), leadingSpace)
	if !strings.HasPrefix(text, "tree") {
		return nil, fmt.Errorf("the file starts with %.20q, not \"tree\": save it with Booster.save_model", text)
	}
	text, _, whole := strings.Cut(text, "\nend of trees")
	if !whole {
		return nil, errors.New("the line \"end of trees\" is missing: the file is cut off or was edited")
	}
	if strings.Count(text, "\nTree=") > maxTrees {
		return nil, errTooManyTrees
	}
	sections := strings.Split(text, "\nTree=")
	header, sections := newSection().read(sections[0]), sections[1:]
	if err := header.checkHeader(len(sections)); err != nil {
		return nil, err
	}
	names, err := header.names()
	if err != nil {
		return nil, err
	}
	forest := make([]tree, len(sections))
	body, room := newSection(), maxLeaves
	for i, s := range sections {
		if forest[i], err = body.read(s).tree(room); err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		room -= len(forest[i].leaves)
	}
	if err := checkForest(forest, names); err != nil {
		return nil, err
	}
	return newModel(forest, names, strings.Clone(header.values["objective"])), nil
}

// section is a run of key=value lines. It remembers the first error in reading them.
type section struct {
	values map[string]string
	err    error
}

func newSection() *section { return &section{values: map[string]string{}} }

// read replaces the section's lines.
func (s *section) read(text string) *section {
	const maxKeys = 100 // LightGBM writes about 20
	clear(s.values)
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if _, repeated := s.values[key]; repeated && key != "" {
			s.err = fmt.Errorf("%.40q is given twice", key)
			break
		}
		if s.values[key] = value; len(s.values) > maxKeys {
			s.err = fmt.Errorf("there are over %d keys", maxKeys)
			break
		}
	}
	return s
}

// list parses the n items under a key. After an error it returns nil.
func list[T any](s *section, key string, n int, parse func(string) (T, error)) []T {
	if s.err != nil {
		return nil
	}
	items := make([]T, 0, min(n, len(s.values[key])))
	for word := range strings.FieldsFuncSeq(s.values[key], func(r rune) bool { return r == ' ' }) {
		if len(items) == n {
			s.err = fmt.Errorf("%s has more than %d values", key, n)
			return nil
		}
		item, err := parse(word)
		if err != nil {
			s.err = fmt.Errorf("%s has the bad value %.40q", key, word)
			return nil
		}
		items = append(items, item)
	}
	if len(items) < n {
		s.err = fmt.Errorf("%s has %d values, not %d", key, len(items), n)
		return nil
	}
	return items
}

func (s *section) integer(key string, lo, hi int) int {
	v, err := strconv.Atoi(s.values[key])
	if s.err == nil && (err != nil || v < lo || v > hi) {
		s.err = fmt.Errorf("%s is %.40q: it must be %d to %d", key, s.values[key], lo, hi)
	}
	return v
}

func parseFloat(word string) (float64, error) { return strconv.ParseFloat(word, 64) }
func parseInt(word string) (int64, error)     { return strconv.ParseInt(word, 10, 32) }
func parseByte(word string) (uint64, error)   { return strconv.ParseUint(word, 10, 8) }

func (s *section) checkHeader(trees int) error {
	objective := s.values["objective"]
	_, forest := s.values["average_output"]
	switch version := s.values["version"]; {
	case s.err != nil:
		return s.err
	case version != "v3" && version != "v4":
		return fmt.Errorf("the format version is %.20q: only v3 and v4 can be read", version)
	case s.values["num_class"] != "1" || s.values["num_tree_per_iteration"] != "1":
		return fmt.Errorf("num_class is %.20q: only models with one output are supported", s.values["num_class"])
	case forest:
		return errors.New("random forests (average_output) are not supported: train with boosting=gbdt")
	case strings.HasSuffix(objective, " sqrt"):
		return errors.New("a model of the label's square root is not supported: train without reg_sqrt")
	case links[objective] == "":
		return fmt.Errorf("the objective %.40q is not supported: use a built-in regression objective, or binary with sigmoid=1", objective)
	}
	if _, ok := s.values["tree_sizes"]; ok { // it shows whether a whole tree was lost
		list(s, "tree_sizes", trees, parseInt)
	}
	return s.err
}

func (s *section) names() ([]string, error) {
	parse := func(name string) (string, error) { return name, nil }
	if s.values[escapedNames] == "1" {
		parse = url.QueryUnescape
	}
	names := list(s, "feature_names", s.integer("max_feature_idx", 0, maxFeatures-1)+1, parse)
	for i, name := range names {
		names[i] = strings.Clone(name) // otherwise the name would keep the whole file in memory
	}
	return names, s.err
}

// tree reads a tree of at most room leaves, which is what the limit on the whole model has left.
func (s *section) tree(room int) (tree, error) {
	n := s.integer("num_leaves", 1, math.MaxInt32)
	switch linear := s.values["is_linear"]; {
	case s.err != nil:
		return tree{}, s.err
	case n > room:
		return tree{}, errTooManyLeaves
	case linear != "" && linear != "0":
		return tree{}, errors.New("linear trees are not supported: train without linear_tree")
	}
	values := list(s, "leaf_value", n, parseFloat)
	counts := []int64{1} // LightGBM may give a lone leaf no count
	if n > 1 || s.values["leaf_count"] != "" {
		counts = list(s, "leaf_count", n, parseInt)
	}
	features, rules := list(s, "split_feature", n-1, parseInt), list(s, "decision_type", n-1, parseByte)
	thresholds, gains := list(s, "threshold", n-1, parseFloat), list(s, "split_gain", n-1, parseFloat)
	lefts, rights := list(s, "left_child", n-1, parseInt), list(s, "right_child", n-1, parseInt)
	if s.err != nil {
		return tree{}, s.err
	}
	t := tree{nodes: make([]node, n-1), leaves: make([]leaf, n)}
	for i := range t.nodes {
		t.nodes[i] = node{
			feature: int32(features[i]), threshold: thresholds[i], gain: gains[i], rule: rule(rules[i]),
			left: child(lefts[i]), right: child(rights[i]),
		}
	}
	for i := range t.leaves {
		t.leaves[i] = leaf{value: values[i], count: float64(counts[i])}
	}
	return t, nil
}
