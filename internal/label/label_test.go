package label_test

import (
	"slices"
	"testing"

	"github.com/escell/escell/internal/label"
)

func TestCanonical(t *testing.T) {
	for given, want := range map[string]string{
		"1": "1", "1.0": "1", "-2.00": "-2", "1.200000e+01": "12", "0.000e+00": "0", "1e+05": "100000", "1.2E+07": "12000000", "Nai\u0308ve": "Naïve",
		"007": "007", "1.10": "1.10", "1.": "1.", "v1.0": "v1.0", "1.5e+00": "1.5e+00", "1.23E+15": "1.23E+15", "1e5": "1e5", "": "",
	} {
		if got := label.Canonical(given); got != want {
			t.Errorf("Canonical(%q) = %q, want %q", given, got, want)
		}
	}
}

func TestMatch(t *testing.T) {
	classes := []string{"1.0", "Nai\u0308ve T", "CD4+ CD8-", "b", "B", "7"}
	got := label.Match([]string{"1", "naïve  t ", "CD4+CD8−", "B", "CD4+ CD8+", "007"}, classes)
	if want := []int{0, 1, 2, 4, -1, -1}; !slices.Equal(got, want) {
		t.Errorf("Match gave %v, want %v", got, want)
	}
}
