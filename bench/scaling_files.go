//go:build linux

package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/catalog/format"
	"github.com/labquake/streamd/dsp"
)

func (b *bench) scaleRecordings() {
	b.scale(30, "windows", func(windows int) []step {
		n := windows * dsp.WindowSize
		b.simulateSamples(n)
		read := func(remark string, args ...string) step {
			return b.step(", "+remark, append([]string{"features", "lab", "--set=core"}, args...)...)
		}
		wav := []any{[]byte("RIFF"), uint32(36 + 2*n), []byte("WAVEfmt "),
			[]uint32{16, 1<<16 | 1, sampleRate, 2 * sampleRate, 16<<16 | 2}, []byte("data"), uint32(2 * n), b.samples}
		check(os.MkdirAll(b.path("segments"), 0o700))
		for i := range windows {
			b.write(fmt.Sprint("segments/", i, ".npy"), npyOf(b.samples[i*dsp.WindowSize:][:dsp.WindowSize], 1, "i2"))
		}
		return []step{
			read("raw int16", b.writeSamples(1), "--format=int16le"),
			read("raw float32", b.writeArrays("floats.bin", asFloats(b.samples)), "--format=float32le"),
			read("three interleaved channels", b.writeSamples(1), "--format=int16le", "--channels=3"),
			read(".npy", b.write("samples.npy", npyOf(b.samples, 1, "i2"))),
			read("TDMS", b.write("samples.tdms", tdmsOf(b.samples[:n-n%tdmsBlock], 1, 0))),
			read("a file for each window", "segments"),
			read("WAV", b.writeArrays("samples.wav", wav...)),
			read("CSV", b.write("samples.csv", func(w io.Writer) { writeContestCSV(w, b.samples) })),
			read(".lvm, two channels", b.write("samples.lvm", textOf(lvmHead, asFloats(b.samples), false, "\t"))),
			read("gzipped CSV", b.write("samples.csv.gz", func(w io.Writer) {
				packed := must(gzip.NewWriterLevel(w, gzip.BestSpeed))
				must(packed.Write(must(os.ReadFile(b.path("samples.csv")))))
				check(packed.Close())
			})),
		}
	})
}

func (b *bench) scaleLab() {
	b.scale(10, "s of samples", func(seconds int) []step {
		return []step{
			b.step("", "simulate", "lab", "--force", "--out=rig.srec", fmt.Sprint("--seconds=", seconds)),
			b.step("", "features", "lab", "rig.srec"),
			b.step("", "predict", "lab", "rig.srec"),
			b.step(", hop 15,000", "predict", "lab", "rig.srec", "--hop=15000"),
		}
	})
	b.scale(5, "cycles", func(cycles int) []step {
		b.step("", "simulate", "lab", "--force", "--out=rig.srec", "--cycle-length=3", fmt.Sprint("--cycles=", max(cycles, 5)))
		return []step{
			b.step(", learning", "predict", "lab", "rig.srec", "--learn"),
			{"`failures`", b.step("", "failures", "rig.srec").usage},
			b.step(", with a report", "train", "lab", "rig.srec", "--folds=5", "--set=core", "--out=rig.zip", "--report=report"),
			b.step(", with a report", "evaluate", "lab", "rig.srec", "--model=lanl", "--report=report"),
		}
	})
}

func (b *bench) scaleCatalogues() {
	b.scale(50_000, "events", func(n int) []step {
		csv := b.simulateCatalog(n, ".csv")
		events := must(format.ReadFile(csv, format.Options{})).Events
		read := func(remark, path string) step { return b.step(", "+remark, "features", "catalog", path, "--mc=4.4") }
		return []step{
			read("CSV", csv),
			read("JSON lines", b.simulateCatalog(n, ".jsonl")),
			read("GeoJSON", b.writeEvents("events.geojson", events, `{"type":"FeatureCollection","features":[`, ",", "]}",
				`{"type":"Feature","id":"%[1]s","properties":{"time":"%[2]s","mag":%[5]g},"geometry":{"type":"Point","coordinates":[%[4]g,%[3]g,10]}}`)),
			read("QuakeML", b.writeEvents("events.xml", events, "<quakeml><eventParameters>", "\n", "</eventParameters></quakeml>",
				`<event publicID="%s"><origin><time><value>%s</value></time><latitude><value>%g</value></latitude>`+
					`<longitude><value>%g</value></longitude></origin><magnitude><mag><value>%g</value></mag></magnitude></event>`)),
		}
	})
}

// writeEvents fills a layout with each event's id, time, latitude, longitude and magnitude.
func (b *bench) writeEvents(name string, events []catalog.Event, head, separator, tail, layout string) string {
	records := make([]string, len(events))
	for i, e := range events {
		records[i] = fmt.Sprintf(layout, e.ID, e.Time.Format(time.RFC3339Nano), e.Latitude, e.Longitude, e.Mag)
	}
	return b.writeArrays(name, []byte(head+strings.Join(records, separator)+tail))
}

func (b *bench) scaleForecast() {
	b.scale(5000, "events", func(n int) []step {
		path := b.simulateCatalog(n, ".csv")
		return []step{
			b.step("", "predict", "catalog", path, "--model=chile"),
			b.step(", daily", "predict", "catalog", path, "--model=chile", "--daily"),
			b.step(", with a report", "evaluate", "catalog", path, "--model=chile", "--report=report"),
			b.step(", with a report", "train", "catalog", path, "--mc=4.4", "--magnitude=6.5", "--out=region.zip", "--report=report"),
		}
	})
}
