package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/cells/tables"
)

// What a sweep writes in its folder.
const (
	TableFile    = "results.csv"
	PageFile     = "report.html"
	bestFile     = "best.toml"
	trialsFile   = "trials.csv"
	trialsFolder = "trials"
)

// CheckFolder returns an error if a sweep cannot write to out, or would replace its own file or a table of its own.
// Unless force is set, it also refuses to replace what a sweep did not write.
func (p *Plan) CheckFolder(out, file string, force bool) error {
	inputs, table, best := []string{file}, filepath.Join(out, TableFile), filepath.Join(out, bestFile)
	for _, path := range p.Tables {
		inputs = append(inputs, p.within(path))
	}
	_, noTable := os.Stat(table)
	_, noBest := os.Stat(best)
	if noBest == nil && noTable != nil && !force { // Settings look the same whoever wrote them.
		return fmt.Errorf("%s holds a %s that is not a sweep's; choose another folder, or replace it with --force", out, bestFile)
	}
	return cmp.Or(
		output.SweepPoints.Check(table, force, inputs...), output.SweepTrials.Check(filepath.Join(out, trialsFile), force, inputs...),
		output.SweepPage.Check(filepath.Join(out, PageFile), force), atomicfile.Distinct(best, file), atomicfile.Writable(best),
	)
}

// Write puts the tables, the page and the best point's settings into out.
func (r *Results) Write(out, title string) error {
	best := r.Changes(r.Points[0].Index, 0)
	delete(best, "seed")
	toml, err := config.FormatTOML(best)
	if err != nil {
		return err
	}
	return errors.Join(
		r.writePoints(filepath.Join(out, TableFile)), r.writeTrials(filepath.Join(out, trialsFile)),
		atomicfile.WriteBytes(filepath.Join(out, bestFile), []byte(toml)), atomicfile.Write(filepath.Join(out, PageFile), r.page(title).Write),
	)
}

func (r *Results) writePoints(path string) error {
	names := slices.Concat([]string{"rank"}, r.Keys, []string{"seeds", "failed"})
	for _, f := range r.Figures {
		names = append(names, f.column(), f.column()+"_low", f.column()+"_high")
	}
	return tables.Write(path, names, func(w *tables.Writer) error {
		for rank, point := range r.Points {
			row := append(r.leading(rank), count(len(r.Seeds)-point.Failures()), count(point.Failures()))
			for _, f := range r.Figures {
				e := point.estimate(f)
				row = append(row, number(e.Value), number(e.Low), number(e.High))
			}
			if err := w.Append(row...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Results) writeTrials(path string) error {
	names := slices.Concat([]string{"rank"}, r.Keys, []string{"seed"})
	for _, f := range r.Figures {
		names = append(names, f.column())
	}
	return tables.Write(path, append(names, "run", "error"), func(w *tables.Writer) error {
		for rank, point := range r.Points {
			for i, t := range point.trials {
				row := append(r.leading(rank), text(fmt.Sprint(r.Seeds[i])))
				for _, f := range r.Figures {
					row = append(row, number(t.value(f)))
				}
				if err := w.Append(append(row, text(trialsFolder+"/"+filepath.Base(t.Output)), text(t.Failure()))...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// leading returns the cells that start a point's rows: its rank and its settings.
func (r *Results) leading(rank int) []tables.Values {
	row := []tables.Values{count(rank + 1)}
	for _, value := range r.formatPoint(rank) {
		row = append(row, text(value))
	}
	return row
}

// formatPoint returns the values that set a point apart.
func (r *Results) formatPoint(rank int) (values []string) {
	for _, value := range r.Values[r.Points[rank].Index] {
		values = append(values, formatValue(value))
	}
	return values
}

func (f figure) column() string { return f.part + "_" + f.name }

func count(n int) tables.Values       { return tables.Values{Ints: []int64{int64(n)}} }
func number(x float64) tables.Values  { return tables.Values{Floats: []float32{float32(x)}} }
func text(words string) tables.Values { return tables.Values{Texts: []string{words}} }

// Summary ranks the best points, and says where in out the rest are.
func (r *Results) Summary(out string) string {
	const shown = 10
	w := new(strings.Builder)
	fmt.Fprintf(w, "By %s, as means over the seeds with 95%% intervals:\n", r.Ranking())
	for rank, point := range r.Points[:min(len(r.Points), shown)] {
		fmt.Fprintf(w, "%3d. %-17s %s", rank+1, Format(r.Score(point)), r.Describe(point.Index))
		if failed := point.Failures(); failed > 0 {
			fmt.Fprintf(w, " (%d failed)", failed)
		}
		fmt.Fprintln(w)
	}
	if verdict := r.Verdict(); verdict != "" {
		fmt.Fprintln(w, "The first is the best.", verdict)
	}
	fmt.Fprintf(w, "Wrote %s; open %s\n", filepath.Join(out, TableFile), filepath.Join(out, PageFile))
	return w.String()
}
