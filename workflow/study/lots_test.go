package study

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var lots = flag.Int("lots", 40, "how many times each design is drawn by lot")

// TestGroupsDrawnByLot deals the samples of real cohorts to patients and groups at random.
func TestGroupsDrawnByLot(t *testing.T) {
	data := os.Getenv("ESCELL_DATA")
	if data == "" {
		t.Skip("needs real data: set ESCELL_DATA")
	}
	type lot struct {
		sizes  []int
		images int
		paired bool
	}
	for path, designs := range map[string][]lot{
		"cohorts/tnbc_mibi.csv.gz": {
			{[]int{17, 17}, 1, false}, {[]int{3, 31}, 1, false}, {[]int{6, 20}, 1, false}, {[]int{4, 4}, 1, false}, {[]int{3, 4}, 1, false},
			{[]int{4, 7}, 3, false}, {[]int{4, 10, 20}, 1, false}, {[]int{12, 12}, 1, true}, {[]int{6, 6}, 1, true},
		},
		"cells/spectre_mouse_cns_flow.csv": {{[]int{6, 6}, 1, false}, {[]int{3, 9}, 1, false}, {[]int{3, 3}, 2, false}, {[]int{6, 6}, 1, true}},
		"cohorts/multicentre_cytof.csv.gz": {{[]int{8, 8}, 1, false}, {[]int{4, 12}, 1, false}, {[]int{3, 3}, 1, false}},
	} {
		s := &study{Options: Options{Paths: []string{filepath.Join(data, path)}, By: "sample"}}
		if err := s.read(t.Context()); err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(1, 1))
		for _, d := range designs {
			alarms := 0
			for range *lots {
				random.Shuffle(len(s.samples), func(a, b int) { s.samples[a], s.samples[b] = s.samples[b], s.samples[a] })
				s.design, s.Tests = design{groups: make([]string, len(d.sizes)), paired: d.paired, testable: true}, nil
				for patient := range slices.Max(d.sizes) {
					for g, size := range d.sizes {
						if patient < size {
							s.units = append(s.units, &unit{group: g, samples: s.samples[len(s.units)*d.images:][:d.images]})
						}
					}
				}
				if err := s.test(t.Context()); err != nil {
					t.Fatal(err)
				}
				if slices.ContainsFunc(s.Tests, Test.Found) {
					alarms++
				}
			}
			outcome, n := fmt.Sprintf("%s, %+v: %d of %d lots have a finding", path, d, alarms, *lots), float64(*lots)
			if t.Log(outcome); float64(alarms) > alpha*n+3*math.Sqrt(alpha*n) {
				t.Errorf("%s, want 5%% at most", outcome)
			}
		}
	}
}
