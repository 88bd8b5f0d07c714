package channels

import (
	"fmt"
	"math"
	"time"

	"github.com/labquake/streamd/ingest"
	"github.com/labquake/streamd/model/lab"
	"github.com/labquake/streamd/wire"
)

// receiveInputs queues a message's rows for their channel. If any row is malformed, it takes none.
func (r *rig) receiveInputs(data []byte, name string, answer *answer, now time.Time) error {
	rows, err := wire.ParseInputs(data)
	for i := 0; err == nil && i < len(rows); i++ {
		err = checkDate("a row", rows[i].Time, now)
	}
	if err != nil {
		r.reject([]string{name}, err, false)
		return refusal(wire.CodeBadRequest, err)
	}
	channels, err := r.channelsNamed([]string{name})
	if err != nil {
		return err
	}
	for _, row := range rows {
		if !math.IsNaN(row.Stress) {
			_ = r.takeStress(wire.StressSample{Time: row.Time, Value: row.Stress}) // it is on the clock of its own row
		}
		answer.expect()
		channels[0].submit(task{row: &lab.Row{Run: row.Run, Time: row.Time, Names: row.Names, Values: row.Values}, answer: answer})
	}
	return nil
}

// checkDate refuses a time that cannot be true yet, as a chunk's is refused.
func checkDate(what string, date, now time.Time) error {
	if date.Sub(now) > ingest.MaxClockLead {
		return fmt.Errorf("%s is dated %s, more than a day after its receipt: set the rig's clock", what, date.Format(time.RFC3339))
	}
	return nil
}

// cadence is how often a channel's rows come, which may be far less often than stale_after allows for.
type cadence struct {
	lastRow  time.Time
	interval time.Duration
}

func (c *channel) takeRow(worker *lab.Worker, row *lab.Row) error {
	if err := c.pipeline.PushRow(worker, *row); err != nil {
		return err
	}
	// Rows may come in batches, so the wait before a batch is remembered while its rows are taken.
	now := time.Now()
	wait := now.Sub(*c.heard.Swap(&now))
	if wait > c.cadence.interval/10 {
		c.cadence.interval = min(wait, 2*max(c.cadence.interval, row.Time.Sub(c.cadence.lastRow), time.Second))
	}
	c.cadence.lastRow = row.Time
	return nil
}

// staleAfter returns how long the channel may be silent.
func (c *channel) staleAfter() time.Duration {
	return max(c.settings.StaleAfter, 3*c.cadence.interval)
}
