package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/workflow/internal/batch"
)

// Results sums up a sweep.
type Results struct {
	*Plan
	// Points is sorted by the validation figure, best first. Those with a failed trial come after the rest,
	// because their mean leaves out their worst seeds.
	Points []Point
	// Figures names the figures of the tables: the one that ranks, those on test data, and those on training data.
	Figures []figure
	Failed  []batch.Task
}

// Point is one choice of settings, with a trial for each seed.
type Point struct {
	Index  int // in the plan
	trials []trial
}

// trial is a task, with the figures in its run.json. One that failed has none.
type trial struct {
	batch.Task
	figures map[figure]float64
}

// figure is a measure on one part of the data. Those on the training data are the parts' own, and the metrics of a run
// that held nothing out.
type figure struct{ part, name string }

const training, validation, test = "training", "validation", "test"

// headlines are the figures that may pick the best point by default, in order of preference.
var headlines = []string{"macro_f1", "balanced_accuracy", "identification", "mrr", "reconstruction", "accuracy"}

// Collect reads the finished trials.
func (p *Plan) Collect(tasks []batch.Task) (*Results, error) {
	r, names := &Results{Plan: p}, map[string]map[string]bool{training: {}, validation: {}, test: {}}
	for seeds := range slices.Chunk(tasks, len(p.Seeds)) {
		point := Point{Index: len(r.Points)}
		for _, task := range seeds {
			figures, err := readFigures(task)
			if err != nil {
				return nil, err
			}
			if point.trials = append(point.trials, trial{task, figures}); figures == nil {
				r.Failed = append(r.Failed, task)
			}
			for f := range figures {
				names[f.part][f.name] = true
			}
		}
		r.Points = append(r.Points, point)
	}
	if len(r.Failed) == len(tasks) {
		return nil, fmt.Errorf("every trial failed; the first, %s: %s", tasks[0].Name, tasks[0].Failure())
	}
	if err := r.chooseMetric(names); err != nil {
		return nil, err
	}
	headlinesFirst := func(a, b string) int { // As a uint, the -1 of any other name is the largest.
		return cmp.Or(cmp.Compare(uint(slices.Index(headlines, a)), uint(slices.Index(headlines, b))), cmp.Compare(a, b))
	}
	for _, part := range []string{test, training} {
		for _, name := range slices.SortedFunc(maps.Keys(names[part]), headlinesFirst) {
			if f := (figure{part, name}); f != r.Figures[0] {
				r.Figures = append(r.Figures, f)
			}
		}
	}
	slices.SortStableFunc(r.Points, func(a, b Point) int { // A NaN compares as the lowest.
		return cmp.Or(cmp.Compare(a.Failures(), b.Failures()), cmp.Compare(r.Score(b).Value, r.Score(a).Value))
	})
	return r, nil
}

// readFigures reads any kind of run.json. It returns nil for a task that is not done.
func readFigures(task batch.Task) (map[figure]float64, error) {
	if !task.Done() {
		return nil, nil
	}
	var record struct {
		ScoredOn   string             `json:"scored_on"`
		Metrics    map[string]any     `json:"metrics"`
		Validation map[string]any     `json:"validation"`
		Figures    map[string]float64 `json:"figures"`
	}
	if err := runfolder.ReadRecord(task.Output, &record); err != nil {
		return nil, err
	}
	figures, scored := map[figure]float64{}, map[string]map[string]any{record.ScoredOn: record.Metrics}
	for name, value := range record.Figures {
		figures[figure{training, name}] = value
	}
	scored[validation] = record.Validation
	for part, values := range scored {
		for name, value := range values {
			if number, ok := value.(float64); ok {
				figures[figure{part, name}] = number
			}
		}
	}
	return figures, nil
}

// chooseMetric sets the figure that ranks. It is one on the validation data or, if the trials have none of that
// name, on the training data. Test figures never rank.
func (r *Results) chooseMetric(names map[string]map[string]bool) error {
	candidates := slices.Concat(headlines, []string{"game/accuracy"})
	if r.Metric != "" {
		candidates = []string{r.Metric}
	}
	for _, part := range []string{validation, training} {
		if i := slices.IndexFunc(candidates, func(name string) bool { return names[part][name] }); i >= 0 {
			r.Metric, r.Figures = candidates[i], []figure{{part, candidates[i]}}
			return nil
		}
	}
	known := slices.Concat(slices.Sorted(maps.Keys(names[validation])), slices.Sorted(maps.Keys(names[training])))
	if r.Metric == "" {
		return fmt.Errorf("the trials are kept, but they have none of the usual figures to pick by; set metric to one of %q", known)
	}
	return fmt.Errorf("the trials are kept, but %w", suggest.Unknown("metric", r.Metric, known))
}

// Ranking names the figure that ranks, as in "validation accuracy".
func (r *Results) Ranking() string { return r.Figures[0].part + " " + r.Metric }

// Failures returns the number of the point's trials that failed.
func (p Point) Failures() (count int) {
	for _, t := range p.trials {
		if t.figures == nil {
			count++
		}
	}
	return count
}

// Score returns the figure that ranks a point.
func (r *Results) Score(p Point) metrics.Estimate { return p.estimate(r.Figures[0]) }

// value is NaN if the trial lacks the figure.
func (t trial) value(f figure) float64 {
	if value, ok := t.figures[f]; ok {
		return value
	}
	return math.NaN()
}

func (p Point) estimate(f figure) metrics.Estimate {
	values := make([]float64, len(p.trials))
	for i, t := range p.trials {
		values[i] = t.value(f)
	}
	return estimate(values)
}

// rivals counts the other points that the seeds do not show to be worse than the best. A seed gives every point
// the same split, so the interval is that of the differences, seed by seed.
func (r *Results) rivals() (count int) {
	for _, point := range r.Points[1:] {
		leads := make([]float64, len(point.trials))
		for i, t := range point.trials {
			leads[i] = r.Points[0].trials[i].value(r.Figures[0]) - t.value(r.Figures[0])
		}
		if estimate(leads).Low <= 0 {
			count++
		}
	}
	return count
}

// estimate returns the mean of the values that are not NaN, with Student's 95% interval. Either is NaN if there are too few.
func estimate(values []float64) metrics.Estimate {
	values = slices.DeleteFunc(values, math.IsNaN)
	mean, spread := stat.MeanStdDev(values, nil)
	half := math.NaN()
	if n := float64(len(values)); n > 1 {
		half = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * spread / math.Sqrt(n)
	}
	return metrics.Estimate{Value: mean, Low: mean - half, High: mean + half}
}
