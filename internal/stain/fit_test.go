package stain

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/testenv"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

// Most of this table's 22 markers are zero in most cells, so their gains are uncertain.
func TestOtherCellsOfTheTrainingSlideAreNotCorrected(t *testing.T) {
	table, _, err := tables.Read(t.Context(), []string{testenv.Data(t, "cells", "risom_dcis_mibi.csv")}, tables.Options{Label: "label"})
	if err != nil {
		t.Fatal(err)
	}
	const training, slide = 40_000, 3000
	for _, seed := range []uint64{2, 42} {
		rows := numbers.As[int32](rand.New(rand.NewPCG(seed, 2)).Perm(table.Len()))
		r := Learn(table, rows[:training], table.LabelsOf(rows[:training]), false, 0)
		for first := training; first+slide <= len(rows); first += slide {
			values := table.Pick(rows[first:][:slide]).Values
			if correction := r.Fit(values).Correction; len(correction) > 0 {
				t.Errorf("seed %d: the cells from %d on are corrected by %v", seed, first, correction)
			}
			for i := 0; i < len(values); i += len(table.Features) {
				values[i] *= 2
			}
			if correction := r.Fit(values).Correction; len(correction) == 0 || correction[0].Feature != 0 || correction[0].Gain > 0.6 {
				t.Errorf("seed %d: with twice their first marker, the cells from %d on are corrected by %v", seed, first, correction)
			}
		}
	}
}

// The six cells of the rare class are all needed to see that a threshold made the labels.
func TestARareClassDoesNotHideAThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	table := &cells.Table{Features: []string{"CD3", "CD8"}, Classes: []string{"Other", "T"}, SampleNames: []string{"a", "b"}}
	for row := range 12_000 {
		label := int32(0)
		if row%2000 == 1 {
			label = 1
		}
		table.Values = append(table.Values, random.Float32()+2*float32(label), random.Float32())
		table.Labels, table.Samples = append(table.Labels, label), append(table.Samples, int32(row/6000))
	}
	if policy := Learn(table, numbers.Span[int32](0, table.Len()), table.Labels, false, 0).Policy; policy != GainOnly {
		t.Errorf("the policy is %s, want %s", policy, GainOnly)
	}
}

// Accepted, these negative cells would be counted as T cells.
func TestASampleOfAnUnseenTypeIsRefusedWithThatCause(t *testing.T) {
	table, _, err := tables.Read(t.Context(), []string{testenv.Data(t, "cells", "halo_tma_tcells.csv")}, tables.Options{Label: "label"})
	if err != nil {
		t.Fatal(err)
	}
	negative := int32(slices.Index(table.Classes, "Negative"))
	rows := slices.DeleteFunc(numbers.Span[int32](0, table.Len()), func(row int32) bool { return table.Labels[row] == negative })
	c := Checker{table.Features, cells.NewProfile(table, rows), Learn(table, rows, table.LabelsOf(rows), false, 0)}
	_, err = EachSample(table, 0, func(values []float32) (cells.Correction, error) { return c.Check(values, false) })
	if !errors.Is(err, ErrScale) || !strings.Contains(err.Error(), "a type that training lacked") {
		t.Errorf("got %v", err)
	}
}
