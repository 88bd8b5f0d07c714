package client

import (
	"cmp"
	"math"
	"slices"

	"github.com/labquake/streamd/ingest/recording"
	"github.com/labquake/streamd/wire"
)

// rowsInAMessage is how many rows of inputs are sent together when the replay is not paced.
const rowsInAMessage = 100

// Row sends a row of inputs.
func (r *labReplayer) Row(row *recording.Row) error {
	channel := cmp.Or(r.Channel, row.Channel)
	if _, err := r.stream([]string{row.Channel}); err != nil {
		return err
	}
	if channel != r.rowChannel {
		if err := r.sendRows(); err != nil {
			return err
		}
	}
	r.firstRow = cmp.Or(r.firstRow, row.Time)
	r.played, r.reached, r.unsettled = row.Time.Sub(r.firstRow), row.Time, true
	r.rowChannel = channel
	r.rows = append(r.rows, wire.InputRow{Time: row.Time, Run: r.runName(row.Run), Stress: math.NaN(), Names: r.inputs, Values: slices.Clone(row.Values)})
	if r.Speed == 0 && len(r.rows) < rowsInAMessage {
		return nil
	}
	return cmp.Or(r.pace(), r.sendRows())
}

func (r *labReplayer) sendRows() error {
	rows := r.rows
	if r.rows = rows[:0]; len(rows) == 0 {
		return nil
	}
	r.samples += int64(len(rows))
	return cmp.Or(r.sendHeldStress(), r.request(r.Prefix.Inputs(r.Rig, r.rowChannel), rows))
}
