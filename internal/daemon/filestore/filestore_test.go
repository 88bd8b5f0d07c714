package filestore

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/labquake/streamd/internal/testenv/natstest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t testing.TB, dir string) (js jetstream.JetStream, stop func()) {
	t.Helper()
	s := natstest.Start(t, func(o *server.Options) { o.StoreDir = dir })
	js, err := jetstream.New(natstest.Connect(t, s.ClientURL()))
	must(t, err)
	return js, func() {
		js.Conn().Close()
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// written returns a stream that a real server has filled with n messages of one size.
func written(t testing.TB, n, size int) (dir string, stream Stream) {
	t.Helper()
	dir = t.TempDir()
	js, stop := serve(t, dir)
	defer stop()
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "s", MaxBytes: 1 << 30})
	must(t, err)
	for i := range n {
		_, err := js.Publish(t.Context(), "s", bytes.Repeat([]byte{byte(i + 1)}, size), jetstream.WithMsgID(fmt.Sprintf("%03d", i)))
		must(t, err)
	}
	return dir, Stream(filepath.Join(dir, "jetstream", "$G", "streams", "s"))
}

func firstBlock(t testing.TB, records int) []byte {
	t.Helper()
	_, stream := written(t, records, 20)
	data, err := os.ReadFile(stream.blockFile(1))
	must(t, err)
	return data
}

func TestEveryFlippedBitCostsExactlyItsOwnRecord(t *testing.T) {
	t.Parallel()
	data, h := firstBlock(t, 4), newHash("s-1")
	size := len(data) / 4
	for bit := range 8 * len(data) {
		damaged := slices.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		start := bit / 8 / size * size
		b := readBlock(h, damaged, true)
		if !bytes.Equal(slices.Concat(b.whole...), slices.Concat(data[:start], data[start+size:])) || len(b.damaged) != 1 {
			t.Fatalf("bit %d of byte %d: %d bytes are kept, and %d stretches are damaged", bit%8, bit/8, len(slices.Concat(b.whole...)), len(b.damaged))
		}
	}
}

func TestUnfinishedWriteIsDamageOnlyInAnOlderBlock(t *testing.T) {
	t.Parallel()
	data, h := firstBlock(t, 2), newHash("s-1")
	for cut := len(data)/2 + 1; cut <= len(data)-checksumBytes; cut++ {
		for _, torn := range [][]byte{data[:cut], slices.Concat(data[:cut], make([]byte, len(data)-cut))} {
			if b := readBlock(h, torn, true); len(b.damaged) > 0 || b.lastSequence != 1 || len(readBlock(h, torn, false).damaged) != 1 {
				t.Fatalf("cut at %d of %d bytes: got %+v", cut, len(torn), b)
			}
		}
	}
}

func repair(t *testing.T, stream Stream) (findings []string) {
	t.Helper()
	must(t, stream.Repair(func(d Damage) error {
		findings = append(findings, d.Description)
		return nil
	}))
	return findings
}

func TestServerReadsEveryOtherMessageAfterARepair(t *testing.T) {
	t.Parallel()
	const messages, size = 40, 500_000 // three blocks
	dir, stream := written(t, messages, size)
	js, stop := serve(t, dir)
	opened, err := js.Stream(t.Context(), "s")
	must(t, err)
	must(t, opened.DeleteMsg(t.Context(), 5))
	must(t, opened.SecureDeleteMsg(t.Context(), messages))
	stop()
	if findings := repair(t, stream); findings != nil {
		t.Fatalf("deleted messages were taken for damage: %q", findings)
	}

	data, err := os.ReadFile(stream.blockFile(1))
	must(t, err)
	data[size+size/2] ^= 1
	must(t, os.WriteFile(stream.blockFile(1), data, 0o600))
	if findings := repair(t, stream); len(findings) != 1 || repair(t, stream) != nil {
		t.Errorf("got the findings %q, want one, and none the second time", findings)
	}
	js, _ = serve(t, dir)
	opened, err = js.Stream(t.Context(), "s")
	must(t, err)
	for sequence := uint64(1); sequence <= messages; sequence++ {
		msg, err := opened.GetMsg(t.Context(), sequence)
		if gone := sequence == 2 || sequence == 5 || sequence == messages; gone != (err != nil) || !gone && msg.Data[0] != byte(sequence) {
			t.Errorf("message %d: %v", sequence, err)
		}
	}
}

func TestIndexShowsThatTheEndIsMissing(t *testing.T) {
	t.Parallel()
	_, stream := written(t, 10, 20)
	size, err := stream.Size()
	must(t, err)
	must(t, os.Truncate(stream.blockFile(1), size/2))
	if got := strings.Join(repair(t, stream), "; "); got != "its messages 6 to 10 are missing" {
		t.Errorf("got %q", got)
	}
}

func FuzzReadBlock(f *testing.F) {
	f.Add(firstBlock(f, 3))
	f.Fuzz(func(t *testing.T, data []byte) {
		h := newHash("s-1")
		indexedSequence(h, data)
		readBlock(h, data, true)
		b := readBlock(h, data, false)
		whole := slices.Concat(b.whole...)
		if len(whole)+len(slices.Concat(b.damaged...)) != len(data) || len(readBlock(h, whole, false).damaged) > 0 {
			t.Errorf("the block was split into %+v", b)
		}
	})
}
