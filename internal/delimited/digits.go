package delimited

import (
	"math"
	"slices"
	"strconv"

	"github.com/labquake/streamd/internal/delimited/internal/kernel"
)

// appendRounded appends each value to 12 significant digits, give or take one in the last, and
// a comma after it. NaN is left blank. [strconv.AppendFloat] takes several times as long.
func appendRounded(dst []byte, values []float64) []byte {
	for {
		dst = slices.Grow(dst, kernel.Room*len(values))
		written, done := kernel.PutRounded(dst[len(dst):cap(dst)], values)
		if dst = dst[:len(dst)+written]; done == len(values) {
			return dst
		}
		if v := values[done]; !math.IsNaN(v) {
			dst = strconv.AppendFloat(dst, v, 'g', 12, 64)
		}
		dst, values = append(dst, ','), values[done+1:]
	}
}
