package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/labquake/streamd/internal/delimited"
)

func newTable(width, capacity int) *Table {
	return &Table{Values: make([]float64, width*capacity), Width: width, Capacity: capacity, Delimiter: ',', Point: '.'}
}

func sameBits(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

func TestEveryLayoutAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= 3; width++ {
		const rows = 5000
		table, want := newTable(width, rows), make([]float64, width*rows)
		var text []byte
		for i := range want {
			field := []byte(strconv.FormatInt(1e18+random.Int64N(1e18), 10)[1:][:3+random.IntN(delimited.MaxPlainLength-2)])
			if random.IntN(4) > 0 {
				field[random.IntN(len(field))] = '.'
			} else {
				field = field[random.IntN(len(field)):]
			}
			if len(field) > 1 && random.IntN(2) == 0 {
				field[0] = '-'
			}
			want[i%width*rows+i/width], _ = strconv.ParseFloat(string(field), 64)
			if text = append(append(text, field...), ','); i%width == width-1 {
				text = append(text[:len(text)-1], "\r\n"[random.IntN(2):]...)
			}
		}
		more := strings.Repeat("1\n", 100)
		if at := table.Scan(append(text, more...), 0); at != len(text) || table.Row != rows || !slices.EqualFunc(table.Values, want, sameBits) {
			t.Errorf("width %d: stopped at byte %d of %d, row %d, or a value differs", width, at, len(text), table.Row)
		}
	}
}

func TestExponentsAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		field := strconv.FormatFloat((random.Float64()+1)*math.Pow10(random.IntN(32)-10), "eE"[random.IntN(2)], random.IntN(13), 64)
		want, _ := strconv.ParseFloat(field, 64)
		if table := newTable(1, 1); table.Scan([]byte(field+"\n"), 0) == 0 || table.Values[0] != want {
			t.Fatalf("%s gave %v", field, table.Values[0])
		}
	}
}

func TestScanStopsAtAnythingElse(t *testing.T) {
	good := strings.Repeat("1.5,-2\n", 30)
	for _, row := range []string{"", "-", ".", "-.", "\r", "1e3", "1e+23", "0.1e-22", "1e+001", "+1", " 1", "1 ", "1.2.3", "1-2", "--1", "nan", "1,2", "1\r2", "1:", "/", "1234567890123456", strings.Repeat("1", 200)} {
		table := newTable(2, 100)
		if at := table.Scan([]byte(good+"7,"+row+"\n"+good), 0); at != len(good)+2 || table.Row != 30 || table.Column != 1 {
			t.Errorf("%q: stopped at byte %d, row %d, column %d", row, at, table.Row, table.Column)
		}
	}
	if at := newTable(2, 100).Scan([]byte(good+"7\n"+good), 0); at != len(good) {
		t.Errorf("a short row: stopped at byte %d", at)
	}
}

func TestAnEmptyFieldBeforeTheLastIsNaN(t *testing.T) {
	table, text := newTable(3, 40), strings.Repeat(",,7\n", 40)
	if at := table.Scan([]byte(text), 0); at != len(text) || slices.ContainsFunc(table.Values[:80], func(v float64) bool { return !math.IsNaN(v) }) || table.Values[80] != 7 {
		t.Errorf("stopped at byte %d, with %v", at, table.Values)
	}
	table = newTable(2, 40)
	if table.Delimiter = ' '; table.Scan([]byte(strings.Repeat(" 7\n", 40)), 0) != 0 {
		t.Error("a leading space was taken for an empty field")
	}
}

func FuzzVectorAgreesWithPlain(f *testing.F) {
	f.Add([]byte(strings.Repeat("12,-1.4690999832\r\n.5,7.\n", 8)), uint8(1))
	f.Add([]byte(strings.Repeat(",1,2\n3,,4\n", 9)), uint8(2))
	f.Fuzz(func(t *testing.T, text []byte, width uint8) {
		both, plain := newTable(1+int(width%3), 20), newTable(1+int(width%3), 20)
		if both.Scan(text, 0) != plain.scanPlain(text, 0) || both.Row != plain.Row || both.Column != plain.Column ||
			!slices.EqualFunc(both.Values, plain.Values, sameBits) {
			t.Fatalf("got %+v, and from the plain loop %+v", both, plain)
		}
	})
}
