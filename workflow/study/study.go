// Package study compares groups of samples: their composition, the contacts between their cells, and their staining.
//
// The patient is the replicate. [Compare] reads one sample at a time, so a cohort need not fit in memory.
package study

import (
	"context"
	"image/color"

	"github.com/escell/escell/sdk/cells/tables"
)

// Options describes a study. Only Paths and By are required.
type Options struct {
	// Paths names the tables of cells, and Table says how to read them. Without Table.Label, the labels are the
	// phenotypes and words that encode wrote, or else the column whose name says that it holds classes.
	Paths []string       `json:"paths"`
	Table tables.Options `json:"table"`
	// By is the column of groups. Reference is the group that effects are measured from: by default one with a name
	// such as "control", or else the first in order.
	By        string `json:"by"`
	Reference string `json:"reference"`
	// Samples names a table with a row for each sample or patient, which may hold By and Patient.
	Samples string `json:"samples"`
	// Patient is the column of replicates: by default one with a name such as "patient" or "mouse", or else the sample's.
	Patient string `json:"patient"`
	// Niche is the column of niches: by default "niche", if there is one.
	Niche string `json:"niche"`
	// Touch is the greatest distance between the centres of touching cells. 0 lets each sample's spacing decide.
	Touch float64 `json:"touch"`
	// Measurements names the tables from which Paths were encoded, for the samples' staining.
	// Run names the run that encoded them, for its corrections.
	Measurements []string `json:"measurements"`
	Run          string   `json:"run"`
	// Out, if set, is the folder to write. Force allows it to hold files of the same names that are not a study's.
	Out   string `json:"out"`
	Force bool   `json:"force"`
	// Title heads the report in place of the tables' names, and Simulated marks the cells as simulated.
	Title     string `json:"title"`
	Simulated bool   `json:"simulated"`
}

// Result is what a study found.
type Result struct {
	// Design says in a sentence what was compared, and Notes are further things that the user must know.
	Design string
	Notes  []string
	// Tests has the smallest p-value first. It is empty if there are too few patients.
	Tests []Test
	// Tables holds the tables of the folder, by their names without ".csv".
	Tables map[string]tables.Frame
}

// Test is the comparison of one label, or of one pair of labels, between the groups.
type Test struct {
	// Kind is "abundance", "contact" or "niche". Column is the one that holds Label and, for a contact, Other.
	Kind, Column, Label, Other string
	// Effect is the log2 fold change from Reference to Group, and Low to High its 95% interval. Of three groups or
	// more, those two differ most. A share's change is relative to that of the median label.
	Group, Reference  string
	Effect, Low, High float64
	// Q is P corrected for all the tests. ShareP is the p-value of the share alone, and NaN for a contact.
	P, Q, ShareP float64
	Patients     int

	values []float64 // of each unit: a share, or the log2 of contacts over chance
}

// Found reports whether the groups differ, at a false discovery rate of 5%.
func (t Test) Found() bool { return t.Q <= alpha }

// Name returns the label, or the two of a contact.
func (t Test) Name() string {
	if t.Kind == kindContact {
		return t.Label + " with " + t.Other
	}
	return t.Label
}

// study is the state of one comparison.
type study struct {
	Options
	Result
	columns
	sheet   *sheet
	samples []*sample
	design
	quality
	// hues holds the colour of each group in the report.
	hues []color.NRGBA
}

// Compare carries out a study. Too few patients are no error: the result then has a note and no tests.
func Compare(ctx context.Context, o Options) (*Result, error) {
	s := &study{Options: o}
	for _, step := range []func(context.Context) error{s.checkOut, s.read, s.assign, s.test, s.judgeQuality, s.write} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &s.Result, nil
}
