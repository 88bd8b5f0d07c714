package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// MaxInputs is the most measurements in one row.
const MaxInputs = 64

// InputRow is one row of a rig's own measurements. In JSON it is a flat object with the keys
// "time", optionally "run" and "shear_stress", and one for each input.
type InputRow struct {
	Time time.Time
	Run  string
	// Stress is the shear stress, or NaN. It is what the inputs are used to estimate, and is not one of them.
	Stress float64
	Names  []string
	Values []float64 // NaN for null
}

// MarshalJSON writes a row that [ParseInputs] reads.
func (r InputRow) MarshalJSON() ([]byte, error) {
	object := map[string]any{"time": r.Time.UTC()}
	for i, name := range r.Names {
		object[name] = Number(r.Values[i])
	}
	if r.Run != "" {
		object["run"] = r.Run
	}
	if stress := Number(r.Stress); stress != nil {
		object["shear_stress"] = stress
	}
	return json.Marshal(object)
}

// ParseInputs reads one row, or an array of rows. If any is bad, it returns none.
func ParseInputs(data []byte) ([]InputRow, error) {
	if data = bytes.TrimSpace(data); !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var objects []map[string]json.RawMessage
	if err := json.Unmarshal(data, &objects); err != nil || len(objects) == 0 {
		const want = `inputs must be a JSON object such as {"time":12.5,"var1":3047.4}, or an array of them`
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s, with null for NaN: %w", want, syntax)
		}
		return nil, errors.New(want)
	}
	rows := make([]InputRow, len(objects))
	for i, object := range objects {
		if err := rows[i].parse(object); err != nil {
			return nil, fmt.Errorf("row %d of the inputs: %w", i+1, err)
		}
	}
	return rows, nil
}

func (r *InputRow) parse(object map[string]json.RawMessage) error {
	r.Stress = math.NaN()
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := r.set(key, object[key]); err != nil {
			return err
		}
	}
	switch {
	case r.Time.IsZero():
		return errors.New(`a "time" is needed`)
	case len(r.Names) == 0 || len(r.Names) > MaxInputs:
		return fmt.Errorf("there are %d measurements, and 1 to %d are needed", len(r.Names), MaxInputs)
	}
	return nil
}

func (r *InputRow) set(key string, text json.RawMessage) error {
	switch key {
	case "time":
		var s stamp
		err := s.UnmarshalJSON(text)
		r.Time = s.Time
		return err
	case "run":
		if json.Unmarshal(text, &r.Run) != nil || !ValidRun(r.Run) {
			return fmt.Errorf(`the "run" must be printable text of at most %d bytes`, MaxRunLength)
		}
		return nil
	case "time_to_failure", "index":
		return fmt.Errorf("%q is not a measurement: leave it out", key)
	}
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case key == "" || !ValidRun(key):
		return fmt.Errorf("the name %.60q must be printable text of 1 to %d bytes", key, MaxRunLength)
	case string(text) == "null":
		value = math.NaN()
	case err != nil:
		return fmt.Errorf("%q is %.60s: it must be a number or null", key, text)
	}
	if key == "shear_stress" {
		r.Stress = value
	} else {
		r.Names, r.Values = append(r.Names, key), append(r.Values, value)
	}
	return nil
}
