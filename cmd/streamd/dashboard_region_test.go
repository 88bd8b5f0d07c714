//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/labquake/streamd/internal/testenv/natstest"
	"github.com/labquake/streamd/wire"
)

func (s *site) sendEvents(t *testing.T, feed string, lines ...string) {
	t.Helper()
	if ack := natstest.Ask[wire.EventsAck](t, s.conn, wire.DefaultPrefix.Events(feed), []byte(strings.Join(lines, "\n"))); !ack.OK || ack.Rejected > 0 {
		t.Fatalf("the events were answered with %+v", ack)
	}
}

// quake is an event in the middle of the model chile's area.
func quake(id string, at time.Time, mag float64) string {
	return fmt.Sprintf(`{"id":%q,"time":%q,"latitude":-34.25,"longitude":-71.25,"depth":20,"mag":%g}`, id, at.Format(time.RFC3339), mag)
}

func dayOf(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (s *site) datesAnOldForecast(t *testing.T) {
	b := s.open(t, "")
	b.awaitText(".tile", "past")
	_, events := simulatedEvents(t, 2)
	mustRun(t, "replay", "catalog", events, "--feed=past", "--nats", s.daemon.natsURL)
	b.awaitText(`.tile.idle[href$="past"]`, `○ past.*As of 2019-12-\d\d \S+ UTC, \d+ years ago`)
	b.awaitValues(`.tile[href$="past"]`, `^2019-01.*forecast [\d.]+%.*2019-12-\S+ \S+ forecast`)
	b.awaitNoText(".empty", "No rig is sending")

	b.click(`.tile[href$="past"]`)
	b.awaitText(".summary.idle", "○ past.*As of 2019-12")
	s.sendEvents(t, "past", quake("later", dayOf(2021, time.June, 1), 4.2))
	b.awaitText(".as-of", "2021-06-01")
	b.awaitValues(".main", `^(2020-\S+ \S+ no value\n)+(2021-\S+ \S+ no value\n)+2021-06-01 00:00 forecast [^\n]*$`)
	b.choose(".main select", "5 years")
	b.do(chromedp.Reload())
	b.awaitValues(".main", `2018-\S+ \S+ forecast.*2020-06-\S+ \S+ no value`)
	b.awaitPhoneFit()
}

func (s *site) keepsLargeEventsThroughAftershocks(t *testing.T) {
	mainshock := dayOf(2011, time.March, 11)
	lines := []string{
		quake("first", dayOf(2010, time.June, 1), 4), // a region gives no forecast in its first 30 days
		quake("before", dayOf(2010, time.August, 18), 4), quake("early", dayOf(2010, time.September, 1), 5.5), quake("main", mainshock, 8),
	}
	for i := range 1100 {
		lines = append(lines, quake(fmt.Sprint("after", i), mainshock.Add(time.Duration(i+1)*time.Minute), 4.1))
	}
	s.sendEvents(t, "aftershocks", lines...)
	b := s.open(t, "catalog.aftershocks")
	b.awaitText(".summary", "Events1,104")
	b.awaitValues(".main", `2010-08-18 00:00 forecast[^\n]* M5\+ followed 2010-09-01`)
	b.awaitValues(".map", `2011-03-11 00:00 M8 34.25°S 71.25°W id main M5\+ within 15 days, in this cell [\d.]+ expected`)
	b.awaitText(".map-figures", `\d%chance of one above M8 within 7 days`)

	b.choose(`[name="magnitude"]`, "M7+")
	b.choose(`[name="horizon"]`, "within 7 days")
	b.awaitText(".map-figures", `\d%chance of M7\+ within 7 days`)
	b.awaitValues(".map", `M7\+ within 7 days, in this cell`)

	s.sendEvents(t, "aftershocks", strings.Replace(quake("early", dayOf(2010, time.September, 1), 4.5), "{", `{"updated":"2012-01-01T00:00:00Z",`, 1))
	b.awaitValues(".main", `^(?!.*followed 2010-09-01).*2010-08-18 00:00 forecast`)
}

func (s *site) keepsAYearOfHeartbeats(t *testing.T) {
	b := s.open(t, "catalog.aftershocks")
	b.awaitText(".as-of", "2011-03-11")
	b.setHidden(true)
	for minute := range 1441 {
		heartbeat := dayOf(2011, time.March, 12).Add(time.Duration(minute) * time.Minute)
		s.sendEvents(t, "aftershocks", fmt.Sprintf(`{"heartbeat":%q}`, heartbeat.Format(time.RFC3339)))
	}
	b.setHidden(false)
	b.awaitValues(".main", `2010-09-01 00:00 forecast.*2011-03-13 00:00 forecast`)
	b.choose(".main select", "1 week")
	b.awaitValues(".main", `2011-03-11 \S+ forecast >99%.*(\n2011-03-12 \S+ forecast[^\n]*){5}`)
}

func (s *site) keepsAStaleRegionsAlert(t *testing.T) {
	s.sendEvents(t, "alarmed", quake("large", time.Now().Add(-time.Minute), 7.5))
	natstest.Collect[wire.CatalogStatus](t, s.conn, "streamd.status.catalog.alarmed").Find("a stale alert",
		func(status wire.CatalogStatus) bool { return status.Alert && status.Status == wire.Stale })
	b := s.open(t, "")
	b.awaitText(`.tile.alarm[href$="alarmed"]`, "▲ alert○ stale")
	b.awaitText("#alerts", `\d alert`)
	b.awaitText(".alerts li", `^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d▲ Raised: alarmed, \S+% likely`)
}

func (s *site) drawsOnlyThePresentModel(t *testing.T) {
	s.sendEvents(t, "changing", quake("a", dayOf(2015, time.January, 1), 6.5), quake("b", dayOf(2015, time.March, 1), 4.5), quake("c", dayOf(2015, time.May, 1), 4.5))
	b := s.open(t, "catalog.changing")
	b.awaitValues(".main", `2015-03-01 00:00 forecast`)
	s.configure(t, "box: [-36, -32.5, -72.5, -70], mc: 4, magnitude: 6")
	mustRun(t, "reload", "--nats", s.daemon.natsURL)
	b.awaitText(".summary", `M6\+ within 15 days`)
	b.awaitText(".earlier", `model chile for M5\+ within 15 days`)
	b.awaitValues(".main", `^(?!.*2015-03-01 00:00 forecast).*2015-05-01 00:00 forecast`)
}

func (s *site) mapsTheWholeWorld(t *testing.T) {
	s.sendEvents(t, "world", quake("a", dayOf(2015, time.January, 1), 6.5))
	b := s.open(t, "catalog.world")
	b.awaitText(".horizons tr", `^M4\+\S+%`)
	b.awaitValues(".map", `^(nothing\n)?\S+ 17\d[.\d]*°W M4\+ within 15 days.*\S+ 17\d[.\d]*°E M4\+[^\n]*(\nnothing)?$`)
	b.await("land, and nothing above 90°N", `((canvas) => {
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(canvas, 0, 0);
		const colours = (y) => new Set(new Uint32Array(copy.getImageData(0, y, canvas.width, 1).data.buffer)).size;
		return colours(2) === 1 && colours(canvas.height / 2 - 9) > 20;
	})(document.querySelector(".map canvas"))`)
}
