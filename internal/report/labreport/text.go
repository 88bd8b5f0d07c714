package labreport

import (
	"fmt"
	"io"

	"github.com/labquake/streamd/internal/report"
	"github.com/labquake/streamd/model"
	"github.com/labquake/streamd/model/lab/labtrain"
)

// WriteText writes the scores as tables, beside the paper's own if they were made by its protocol.
func WriteText(w io.Writer, r *labtrain.Result) error {
	r.WriteText(w)
	for _, c := range r.Channels {
		if c.LabScores != nil && c.Protocol == labtrain.PaperProtocol {
			fmt.Fprintln(w)
			if err := paperTable(c.LabScores).WriteText(w); err != nil {
				return err
			}
		}
	}
	return nil
}

// paperTable sets scores beside the Train-MAE columns of the paper's Table 2
// (without the mel features) and Table 3 (with them).
func paperTable(scores *model.LabScores) *report.Table {
	table := &report.Table{Title: "Train-MAE", Header: []string{"model", "core features", "Table 2, published", "Table 3, published"}}
	_, hasMel := scores.Find(labtrain.TreesName + labtrain.WithoutMel)
	if hasMel {
		table.Header = []string{"model", "without mel", "with mel", "Table 2, published", "Table 3, published"}
	}
	for _, row := range []struct{ label, name, table2, table3 string }{
		{"LGB", labtrain.TreesName, "1.89379", "1.89362"},
		{"NN-1D", labtrain.NN1DName, "1.86133", "1.85528"},
		{"NN-2D", labtrain.NN2DName, "1.86481", "1.86463"},
		{"Stacking", labtrain.StackName, "1.85483", "1.85374"},
	} {
		cells := []string{row.label}
		for _, name := range []string{row.name + labtrain.WithoutMel, row.name} {
			if s, ok := scores.Find(name); ok {
				cells = append(cells, report.Number(s.MAE, 5))
			}
		}
		table.Add(append(cells, row.table2, row.table3)...)
	}
	return table
}
