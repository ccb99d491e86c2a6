package tables

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFCSCompensation(t *testing.T) {
	const events, spill = 200, "SPILL/2,FITC-A,PE-A,1,0.5,0,1"
	keywords := strings.Replace(twoFloats, "$TOT/2", "$TOT/200", 1)
	random := rand.New(rand.NewPCG(5, 6))
	var dyes, raw, small []float32
	for i := range events {
		a, b := float32(2*random.IntN(20)+2000*(i%2)), float32(random.IntN(40))
		dyes, raw, small = append(dyes, a, b), append(raw, a, b+a/2), append(small, a/512, b/512)
	}
	for name, c := range map[string]struct {
		keywords, flag string
		stored, want   []float32
	}{
		"raw":                         {spill, "", raw, dyes},
		"raw, on request":             {spill, "no", raw, raw},
		"raw, through flowCore":       {spill + "/transformation/applied", "", raw, dyes},
		"compensated by flowCore":     {spill + "/transformation/applied", "", dyes, dyes},
		"transformed by flowCore":     {spill + "/transformation/custom/$P1G/2", "", raw, raw},
		"flowCore's, on request":      {spill + "/transformation/custom", "yes", raw, dyes},
		"transformed without a mark":  {spill, "", small, small},
		"a detector that was cut out": {"SPILL/3,FITC-A,APC-A,PE-A,1,0.1,0.5,0,1,0.2,0,0,1", "", raw, dyes},
		"none of the detectors":       {"SPILL/1,APC-A,1", "", raw, raw},
	} {
		table, _ := mustRead(t, Options{Compensate: c.flag}, save(t, "a.fcs", fcsFile(keywords+c.keywords, binary.BigEndian, c.stored)))
		if !slices.Equal(table.Values, c.want) {
			t.Errorf("%s: got %v, want %v", name, table.Values[:4], c.want[:4])
		}
	}
	missing := float32(math.NaN())
	table, layout := mustRead(t, Options{}, save(t, "a.fcs", fcsFile(twoFloats+spill, binary.BigEndian, []float32{missing, 7, missing, 4})))
	same(t, "beside an empty channel", []any{table.Features, table.Values}, "[[PE-A] [7 4]]")
	wantNote(t, layout, `also has ["FITC-A"]`)
	table, _ = mustRead(t, Options{}, save(t, "a.fcs", fcsFile(twoFloats+spill, binary.BigEndian, []float32{10, missing, 2, 4})))
	same(t, "beside a missing value", table.Values, "[10 NaN 2 3]")
	wantError(t, readError(t, Options{Compensate: "yes"}, save(t, "a.fcs", fcsFile(twoFloats+"$X/y", binary.BigEndian, raw[:4]))), "no spillover matrix")
}

func TestFCSLogarithmicFloats(t *testing.T) {
	for want, stored := range map[string][]float32{"[100 1 1000 2]": {512, 1, 768, 2}, "[512 1 9000 2]": {512, 1, 9000, 2}, "[3 1 20 2]": {3, 1, 20, 2}} {
		table, _ := mustRead(t, Options{}, save(t, "a.fcs", fcsFile(twoFloats+"$P1E/4,1/$P1R/1024", binary.BigEndian, stored)))
		same(t, "values", table.Values, want)
	}
}
