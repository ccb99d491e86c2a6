//go:build cgo

package main

import "testing"

func TestReword(t *testing.T) {
	for message, want := range map[string]string{
		"run holds a run; choose another, or replace it with --force":      "run holds a run; choose another, or replace it with `force`",
		`--ignore: unknown column "a --force"`:                             "`table.ignore`: unknown column \"a --force\"",
		"it is 9 (--any-scale accepts it); see --labels and --label":       "it is 9 (`any_scale` accepts it); see `table.labels` and `table.label`",
		`unknown game "x"; did you mean "y"?; list them with --slurm too`:  `unknown game "x"; did you mean "y"?`,
		"cannot read my --old.csv or a--force.csv; check that they exist.": "cannot read my --old.csv or a--force.csv; check that they exist.",
	} {
		if got := reword(message); got != want {
			t.Errorf("reword(%q) = %q, want %q", message, got, want)
		}
	}
}
