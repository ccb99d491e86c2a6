package phenotypes

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells"
)

func TestMarker(t *testing.T) {
	for column, want := range map[string]string{
		"Nucleus CD8 (Opal 540) Mean": "CD8", "Entire Cell FoxP3 (Opal 570) Std Dev (Normalized Counts, Total Weighting)": "FoxP3",
		"CD3_Cytoplasm": "CD3", "NK11_asinh": "NK11", "NK1/1": "NK1/1", "Cell: HLA-DR mean": "HLA-DR", "CD3: Membrane: Max": "CD3",
		"Intensity_MeanIntensity_DNA": "DNA", "CD45_cellMask": "CD45", "142Nd_CD19": "CD19", "CD3 p99": "CD3", "channel 1 mean": "channel 1",
		"P63": "P63", "p53 mean": "p53", "p53 p75": "p53", "Ki67": "Ki67", "Ir191Di": "Ir191Di", "Total": "Total", "E-Cadherin": "E-Cadherin",
	} {
		if got := Marker(column); got != want {
			t.Errorf("Marker(%q) = %q, want %q", column, got, want)
		}
	}
}

// tissue has four kinds of cell, in the shares 80, 10, 8 and 2: negative, CD3+, CD3+ with bright CD8, and CD3+ FoxP3+.
func tissue(seed uint64) (*cells.Table, []int64) {
	const rows = 4000
	random, kinds := rand.New(rand.NewPCG(seed, 2)), make([]int64, rows)
	for row := range kinds {
		kind, _ := slices.BinarySearch([]int{79, 89, 97}, row%100)
		kinds[row] = int64(kind)
	}
	levels := [][]float64{{1, 1, 1, 1, 50}, {12, 1, 1, 1, 50}, {12, 20, 30, 1, 50}, {12, 1, 1, 15, 90}}
	t := simulated(rows, 5, func(row, f int) float64 { return levels[kinds[row]][f] * math.Exp(0.25*random.NormFloat64()) })
	t.Features = []string{"Cell: CD3 mean", "Cell: CD8 mean", "Cell: CD8 max", "Nucleus: FoxP3 mean", "Cell: Area"}
	return t, kinds
}

func TestGlossesNameTheMarkers(t *testing.T) {
	table, kinds := tissue(0)
	glosses := NewStrata(table, allRows(table), kinds, 5).Glosses()
	for symbol, want := range []Gloss{{"CD3- CD8- FoxP3-", "Negative"}, {"CD3+ CD8- FoxP3-", "CD3+"}, {"CD3+ CD8+ FoxP3-", "CD3+ CD8+"}, {"CD3+ CD8- FoxP3+", "CD3+ FoxP3+"}, {}} {
		terms := strings.Fields(glosses[symbol].Text)
		if slices.Sort(terms); strings.Join(terms, " ") != want.Text || glosses[symbol].Name != want.Name {
			t.Errorf("symbol %d is %q, want %q", symbol, glosses[symbol], want)
		}
	}
}

func TestRulesMeasureWhatTheyPrint(t *testing.T) {
	table, symbols := tissue(1)
	for row := range symbols {
		// A fifth symbol that no threshold can pick out, and some missing values.
		if row%7 == 0 && symbols[row] == 0 {
			symbols[row] = 4
		}
		if row%31 == 0 {
			table.Row(row)[0] = float32(math.NaN())
		}
	}
	rows := allRows(table)
	rules := NewStrata(table, rows[:3000], symbols[:3000], 6).Rules(rows[3000:], symbols[3000:])
	for symbol, rule := range rules[:5] {
		var inside, both, own float64
		for row := 3000; row < len(rows) && rule != nil; row++ {
			passes := !slices.ContainsFunc(rule.Gates, func(g Gate) bool {
				x := table.Row(row)[slices.Index(table.Features, g.Feature)]
				return !(g.Above && x > g.Threshold || !g.Above && x <= g.Threshold)
			})
			mine := symbols[row] == int64(symbol)
			for counter, counts := range map[*float64]bool{&inside: passes, &own: mine, &both: passes && mine} {
				if counts {
					*counter++
				}
			}
		}
		if rule == nil || math.Abs(*rule.Precision-both/inside) > 1e-3 || math.Abs(*rule.Recall-both/own) > 1e-3 || rule.Cells != int(own) {
			t.Fatalf("symbol %d: the rule %q does not state the precision %v and recall %v", symbol, rule, both/inside, both/own)
		}
		if good := *rule.Precision > 0.8 && *rule.Recall > 0.85; good != (symbol < 4) {
			t.Errorf("symbol %d: %q has the precision %v and recall %v", symbol, rule, *rule.Precision, *rule.Recall)
		}
	}
	if rules[5] != nil {
		t.Errorf("a symbol without cells has the rule %q", rules[5])
	}
}

func TestGuideLabelsByMarkers(t *testing.T) {
	names := []string{"Other", "T", "Tc", "Treg"}
	for form, types := range map[string][]Type{
		"flat": {{Name: "T", All: []string{"cd3"}}, {Name: "Tc", All: []string{"CD3", "CD8"}}, {Name: "Treg", All: []string{"CD3", "FOX-P3"}}},
		"steps": {
			{Name: "T", Any: []string{"CD3", "CD8"}}, {Name: "Tc", Parent: "T", All: []string{"Cell: CD8 max"}},
			{Name: "Treg", Parent: "T", Leftover: true, All: []string{"FoxP3"}, NotAll: []string{"CD3", "CD8"}, None: []string{"CD8"}},
		},
	} {
		table, kinds := tissue(2)
		if _, err := (Guide{Types: types, Rest: "Other"}).Label(table); err != nil {
			t.Fatal(err)
		}
		wrong := 0
		for row, kind := range kinds {
			if table.Classes[table.Labels[row]] != names[kind] {
				wrong++
			}
		}
		if wrong > len(kinds)/50 {
			t.Errorf("%s: %d of %d cells got the wrong type", form, wrong, len(kinds))
		}
	}
	cd3 := []string{"CD3"}
	for want, types := range map[string][]Type{
		`"FoxP3"`:               {{Name: "Treg", All: []string{"FoxP4"}}},
		"no marker":             {{Name: "T"}},
		"no other row leads to": {{Name: "T", All: cd3}, {Name: "Tc", Parent: "T cell", All: cd3}},
		"own ancestor":          {{Name: "T", All: cd3}, {Name: "T", Parent: "T", All: cd3}},
		"of one type":           {{Name: "T", All: cd3, None: cd3}},
	} {
		table, _ := tissue(2)
		if _, err := (Guide{Types: types, Rest: "Other"}).Label(table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestPseudoLabelInfersLabelsFromThreeOfEachClass(t *testing.T) {
	table, kinds := tissue(3)
	table.Classes, table.Labels = []string{"a", "b", "c", "d", "never seen"}, slices.Repeat([]int32{cells.Unlabelled}, len(kinds))
	var given [4]int
	for row, kind := range kinds {
		if given[kind]++; given[kind] <= 3 {
			table.Labels[row] = int32(kind)
		}
	}
	check := func(maxWrong int) {
		t.Helper()
		wrong := 0
		labels, _ := PseudoLabel(table, allRows(table))
		for row, label := range labels {
			if given := table.Labels[row]; given >= 0 && label != given {
				t.Errorf("row %d lost its label", row)
			} else if label != int32(kinds[row]) {
				wrong++
			}
		}
		if wrong > maxWrong || table.Labels[501] != cells.Unlabelled {
			t.Errorf("%d labels are wrong, want at most %d; the table's row 501 has %d", wrong, maxWrong, table.Labels[501])
		}
	}
	check(20)
	table.Labels[500] = 3 // One of this class's four labels is now wrong. It is the user's to keep.
	check(120)
}

func TestNoveltyMarksAnUnseenKindAndNotARareOne(t *testing.T) {
	table, kinds := tissue(4)
	groups, heldOut := make([][]int32, 4), []int32{}
	for row, kind := range kinds {
		switch {
		case kind == 2:
		case row < 3000:
			groups[kind] = append(groups[kind], int32(row))
		default:
			heldOut = append(heldOut, int32(row))
		}
	}
	f, err := Novelty(table, groups, heldOut)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := f.Compile(0)
	if err != nil {
		t.Fatal(err)
	}
	fresh, _ := tissue(5)
	outputs, err := runner.Run(fresh.Values)
	if err != nil {
		t.Fatal(err)
	}
	var novel, all [4]float64
	for row, novelty := range outputs[0] {
		if all[kinds[row]]++; novelty > 1 {
			novel[kinds[row]]++
		}
	}
	for kind, most := range []float64{0.03, 0.05, 1, 0.1} {
		if share := novel[kind] / all[kind]; share > most || kind == 2 && share < 0.99 {
			t.Errorf("%.3f of kind %d are novel", share, kind)
		}
	}
}

func TestWorthLabellingSpreadsOut(t *testing.T) {
	table, kinds := tissue(6)
	// Nearly all the doubt is about one kind.
	doubts := make([]float32, len(kinds))
	for row, kind := range kinds {
		doubts[row] = []float32{0.01, 0.1, 1, 0.1}[kind]
	}
	picks, byKind := WorthLabelling(table, allRows(table), doubts, 20), make([]int, 4)
	for _, row := range picks {
		byKind[kinds[row]]++
	}
	if kinds[picks[0]] != 2 || slices.Min(byKind) == 0 || len(slices.Compact(slices.Sorted(slices.Values(picks)))) != 20 {
		t.Errorf("the picks %v are of the kinds %v; want every kind, and the doubtful one first", picks, byKind)
	}
}
