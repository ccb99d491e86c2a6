package tables

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestEachSampleGetsAllItsRowsInAnyOrder(t *testing.T) {
	defer func(limit int) { maxHeldValues = limit }(maxHeldValues)
	maxHeldValues = 50_000
	const rows, samples = 30_000, 5
	for order, sampleOf := range map[string]func(row int) int{
		"together":  func(row int) int { return row * samples / rows },
		"scattered": func(row int) int { return row % samples },
		"two runs":  func(row int) int { return row * 2 * samples / rows % samples },
	} {
		var text strings.Builder
		text.WriteString("image,arm,x,y,type,CD3\n")
		want := make([][]float32, samples)
		for row := range rows {
			s := sampleOf(row)
			want[s] = append(want[s], float32(row))
			fmt.Fprintf(&text, "i%d,%s,%d,1,%s,%d\n", s, []string{"Drug", "drug "}[row/7%2], row, []string{"T cell", "t cell", "T cell", "NA", "B"}[row/5%5], row/5%5)
		}
		path := filepath.Join(t.TempDir(), "cells.csv")
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		stream, err := OpenStream(t.Context(), []string{path}, Options{Threads: 3})
		if err != nil {
			t.Fatal(err)
		}
		var lock sync.Mutex
		got := make([][]float32, samples)
		names, classes, err := stream.EachSample(t.Context(), Selection{Keys: []string{"image", "arm"}, Labels: []string{"type"}, Features: []string{"CD3"}}, func(c *SampleCells) error {
			for i, class := range c.SubsampleLabels {
				if class != []int32{0, 0, 0, -1, 1}[int(c.Subsample[i])] {
					return fmt.Errorf("the cell with CD3 %v has the class %d", c.Subsample[i], class)
				}
			}
			lock.Lock()
			defer lock.Unlock()
			got[c.Index] = slices.Clone(c.X)
			return nil
		})
		stream.Close()
		if err != nil || fmt.Sprint(names, classes) != "[i0 i1 i2 i3 i4] [[T cell B]]" || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: got the samples %q and classes %q, or other rows than the file's (%v)", order, names, classes, err)
		}
	}
}
