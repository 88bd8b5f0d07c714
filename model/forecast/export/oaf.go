package export

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/labquake/streamd/catalog"
	"github.com/labquake/streamd/model"
)

// The USGS's operational aftershock forecast is the file forecast.json. These types follow the
// program that writes it, USGS_AftershockForecast.java in opensha-oaf. Times are Unix milliseconds.
type (
	oafDocument struct {
		CreationTime      int64            `json:"creationTime"`
		ExpireTime        int64            `json:"expireTime"`
		AdvisoryTimeFrame string           `json:"advisoryTimeFrame"`
		Template          string           `json:"template"`
		InjectableText    string           `json:"injectableText"`
		Observations      []oafObservation `json:"observations"`
		Model             oafModel         `json:"model"`
		Forecast          []oafPeriod      `json:"forecast"`
		NextForecastTime  int64            `json:"nextForecastTime"`
	}
	oafObservation struct {
		Magnitude float64 `json:"magnitude"`
		Count     int     `json:"count"`
	}
	oafModel struct {
		Name       string             `json:"name"`
		Reference  string             `json:"reference"`
		Parameters map[string]float64 `json:"parameters"`
	}
	oafPeriod struct {
		TimeStart         int64     `json:"timeStart"`
		TimeEnd           int64     `json:"timeEnd"`
		Label             string    `json:"label"`
		Bins              []oafBin  `json:"bins"`
		AboveMainshockMag oafChance `json:"aboveMainshockMag"`
	}
	oafChance struct {
		Magnitude   float64 `json:"magnitude"`
		Probability float64 `json:"probability"`
	}
	oafBin struct {
		oafChance
		Median  int `json:"median"`
		Minimum int `json:"p95minimum"`
		Maximum int `json:"p95maximum"`
	}
)

var (
	oafMagnitudes = []float64{3, 4, 5, 6, 7}
	oafPeriods    = []struct {
		label string
		days  float64
	}{{"1 Day", 1}, {"1 Week", 7}, {"1 Month", 30}, {"1 Year", 365}}
)

const (
	// oafNoNextForecast says that the forecast will not be updated.
	oafNoNextForecast = -1
	// oafRounding counts an M4.95 as an M5, as the USGS does in its observations.
	oafRounding = 0.05
)

func (f *Forecast) writeOAF(w io.Writer) error {
	observed, err := f.observed()
	if err != nil {
		return err
	}
	day, mag, template, err := f.oafEvent(observed)
	if err != nil {
		return err
	}
	m := f.Outlook.Model()
	document := oafDocument{
		CreationTime: f.Time.UnixMilli(), AdvisoryTimeFrame: "1 Week", Template: template, NextForecastTime: oafNoNextForecast,
		InjectableText: model.ForecastCaveat + " They count all the earthquakes in the region: " + f.Model.Region().String() + ".",
		Model: oafModel{Name: "streamd space-time ETAS (" + f.Model.Name() + ")", Reference: "#url", Parameters: map[string]float64{
			"magMain": mag, "b": m.Magnitudes.B, "p": m.P, "c": m.C, "alpha": m.Alpha, "k": m.K, "mu": m.Mu, "Mc": m.Mc,
		}},
	}
	for _, least := range oafMagnitudes {
		seen := oafObservation{Magnitude: least}
		for i, size := range observed.Mags() {
			if observed.Times()[i] > day && size >= least-oafRounding-catalog.Tolerance {
				seen.Count++
			}
		}
		document.Observations = append(document.Observations, seen)
	}
	for _, p := range oafPeriods {
		period := oafPeriod{
			TimeStart: f.Time.UnixMilli(), TimeEnd: f.after(p.days).UnixMilli(), Label: p.label,
			AboveMainshockMag: oafChance{mag, f.Outlook.Probability(mag, p.days)},
		}
		for _, least := range oafMagnitudes {
			count := f.Outlook.Count(least, p.days)
			period.Bins = append(period.Bins, oafBin{oafChance{least, count.Probability}, count.Quantile(0.5), count.Quantile(0.025), count.Quantile(0.975)})
		}
		document.Forecast, document.ExpireTime = append(document.Forecast, period), period.TimeEnd
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(document)
}

// oafRecentDays is the time, up to the newest event, whose largest one is of interest.
const oafRecentDays = 30

// observed returns the area's events of every magnitude, from before any that a forecast can be about.
func (f *Forecast) observed() (*catalog.Store, error) {
	area, events := f.Model.Region(), f.Received
	area.Mc = catalog.MinMagnitude
	if n := len(f.newest); n > 0 {
		since := catalog.Days(f.newest[n-1].Time)
		if mainshock, found := f.Outlook.Mainshock(); found {
			since = min(since, mainshock.Day)
		}
		from := catalog.FromDays(since - oafRecentDays)
		// A deletion need not give the event's time.
		events = slices.DeleteFunc(slices.Clone(events), func(e catalog.Event) bool { return !e.Deleted && e.Time.Before(from) })
	}
	return catalog.Load(area, events)
}

// oafEvent returns the event that an aftershock forecast is about: the mainshock of the sequence
// under way. Without one, it is the largest of the recent events.
func (f *Forecast) oafEvent(observed *catalog.Store) (day, mag float64, template string, err error) {
	if mainshock, found := f.Outlook.Mainshock(); found {
		return mainshock.Day, mainshock.Mag, "Mainshock", nil
	}
	days, mags := observed.Times(), observed.Mags()
	if len(days) == 0 {
		return 0, 0, "", errors.New("an aftershock forecast needs an earthquake, and the region has none")
	}
	first := sort.SearchFloat64s(days, days[len(days)-1]-oafRecentDays)
	largest := first + floats.MaxIdx(mags[first:])
	return days[largest], mags[largest], "Earthquake of Interest", nil
}
