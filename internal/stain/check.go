package stain

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/reservoir"
	"github.com/escell/escell/sdk/cells"
)

// ErrScale is wrapped by every refusal of a sample.
var ErrScale = errors.New("the values are on plainly another scale than the training cells'")

// Checker corrects new samples, and refuses those that no correction can mend.
type Checker struct {
	Features []string
	Profile  cells.Profile
	// Reference is nil in a model that has none. Nothing is corrected then.
	Reference *Reference
}

// Check returns the correction of a sample, from the subsample that package reservoir takes. With asIs there is none,
// and the values must suit the model as they are.
func (c Checker) Check(values []float32, asIs bool) (cells.Correction, error) {
	var fit Fit
	mismatches := c.Profile.Mismatches(values)
	if r := c.Reference; r != nil && (!asIs && r.Policy != Never || len(mismatches) > 0 || len(r.constant(values)) > 0) {
		fit = r.Fit(values)
	}
	if err := fit.Err(); err != nil {
		return nil, err
	}
	asIs = asIs || c.Reference == nil || c.Reference.Policy == Never
	// The profile knows nothing of composition, so populations that are in their places overrule it.
	mended := fit.Familiar && (len(fit.Correction) == 0 || !asIs && !slices.ContainsFunc(mismatches, func(m cells.Mismatch) bool { return m.Transformed }))
	if mended {
		mismatches = slices.DeleteFunc(mismatches, func(m cells.Mismatch) bool { return !math.IsNaN(float64(m.Given)) })
	}
	if len(mismatches) > 0 {
		return nil, c.scaleError(mismatches)
	}
	if asIs {
		return nil, nil
	}
	return fit.Correction, nil
}

func (c Checker) scaleError(mismatches []cells.Mismatch) error {
	const shown = 5
	var columns []string
	for _, off := range mismatches[:min(len(mismatches), shown)] {
		given := fmt.Sprintf("about %.3g", off.Given)
		if missing(off.Given) {
			given = "empty"
		}
		columns = append(columns, fmt.Sprintf("%q is %s and was about %.3g", c.Features[off.Feature], given, off.Trained))
	}
	if len(mismatches) > shown {
		columns = append(columns, fmt.Sprintf("and %d more columns", len(mismatches)-shown))
	}
	return fmt.Errorf("%w (%s); give them the units and the transform that training had, or, if most of these cells are of a type that training lacked, train with that type too", ErrScale, strings.Join(columns, ", "))
}

// deadError names the markers that a sample lacks.
type deadError []string

func (e deadError) Unwrap() error { return ErrScale }

func (e deadError) Error() string {
	return fmt.Sprintf("the marker %s is empty or has one value in every cell, so its cell types would vanish; leave out the sample, or train without the marker",
		strings.Join(e, ", and the marker "))
}

// Err returns an error if the sample has a dead marker.
func (f Fit) Err() error {
	if len(f.Dead) == 0 {
		return nil
	}
	return deadError(f.Dead)
}

// EachSample calls fit, side by side, with the subsample of each sample of a table. It returns the corrections in the
// order of the table's samples, or the first error with its sample's name.
func EachSample(table *cells.Table, threads int, fit func(values []float32) (cells.Correction, error)) ([]cells.Correction, error) {
	width := len(table.Features)
	if table.Samples == nil {
		correction, err := fit(reservoir.Of(table.Values, width))
		return []cells.Correction{correction}, err
	}
	samples := numbers.Groups(table.Samples, len(table.SampleNames))
	corrections, errs := make([]cells.Correction, len(samples)), make([]error, len(samples))
	cores.Each(threads, len(samples), func(i int) {
		subsample := reservoir.New(width)
		subsample.Grow(len(samples[i]))
		for _, row := range samples[i] {
			subsample.Add(table.Row(int(row)))
		}
		corrections[i], errs[i] = fit(subsample.Values)
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, fmt.Errorf("sample %q: %w", table.SampleNames[i], errs[i])
	}
	return corrections, nil
}

// Apply corrects rows of the given width in place. Samples holds each row's place among the corrections, or is nil if there is one.
func Apply(corrections []cells.Correction, samples []int32, values []float32, width int) {
	if samples == nil {
		corrections[0].Apply(values, width)
	}
	for start, end := 0, 0; start < len(samples); start = end {
		for end < len(samples) && samples[end] == samples[start] {
			end++
		}
		corrections[samples[start]].Apply(values[start*width:end*width], width)
	}
}
