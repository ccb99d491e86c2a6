package phenotypes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/metrics"
)

// simulated returns a table whose values come from a function of the row and the feature.
func simulated(rows, features int, value func(row, feature int) float64) *cells.Table {
	t := &cells.Table{Values: make([]float32, rows*features)}
	for f := range features {
		t.Features = append(t.Features, fmt.Sprintf("M%d", f))
	}
	for i := range t.Values {
		t.Values[i] = float32(value(i/features, i%features))
	}
	return t
}

func allRows(t *cells.Table) []int32 {
	rows := make([]int32, t.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// sliced gives the cells eight symbols by k-means, as a game's start does.
func sliced(t *cells.Table, seed uint64) []int64 {
	rows := allRows(t)
	symbols := make([]int64, len(rows))
	for i, owner := range cluster.KMeans(scale(t, rows, cells.FitScaling(t, rows)), nil, 8, 10, rand.New(rand.NewPCG(seed, 0))).Owners {
		symbols[i] = int64(owner)
	}
	return symbols
}

var wholeFamily = Family{Symbols: []int64{0, 1, 2, 3, 4, 5, 6, 7}, Class: -1}

func TestOneCloudYieldsNoFinding(t *testing.T) {
	var random *rand.Rand
	var shared float64
	clouds := map[string]func(row, feature int) float64{
		"normal around zero": func(int, int) float64 { return random.NormFloat64() },
		"normal":             func(int, int) float64 { return 5 + random.NormFloat64() },
		"log-normal":         func(int, int) float64 { return math.Exp(1.2 * random.NormFloat64()) },
		"uniform":            func(int, int) float64 { return random.Float64() },
		"exponential":        func(int, int) float64 { return random.ExpFloat64() },
		"counts":             func(int, int) float64 { return math.Floor(random.ExpFloat64()) },
		"clipped at zero":    func(int, int) float64 { return max(0.5+random.NormFloat64(), 0) },
		"heavy tails": func(int, int) float64 {
			return 20 + random.NormFloat64()/math.Sqrt((random.ExpFloat64()+random.ExpFloat64())/2)
		},
		"cells of many sizes": func(_, feature int) float64 {
			if feature == 0 {
				shared = random.NormFloat64()
			}
			return math.Exp(0.6*shared + 0.2*random.NormFloat64())
		},
	}
	for name, value := range clouds {
		for seed, size := range [][2]int{{80, 40}, {400, 2}, {3000, 1}, {3000, 4}, {6000, 12}} {
			random = rand.New(rand.NewPCG(uint64(seed), 1))
			table := simulated(size[0], size[1], value)
			if found := NewStrata(table, allRows(table), sliced(table, 0), 8).Populations(wholeFamily); found != nil {
				t.Errorf("%s, %d cells of %d features: found %v with a gap of %v (shelf %v)", name, size[0], size[1], found[1].Symbols, found[1].Gap, found[1].Shelf)
			}
		}
	}
}

// planted has 3,000 cells in three samples. The first 150 are bright for M2, and the next 150, which are all in
// the sample "b", for M4.
func planted() *cells.Table {
	random := rand.New(rand.NewPCG(3, 1))
	t := simulated(3000, 6, func(row, feature int) float64 {
		x := math.Exp(0.3 * random.NormFloat64())
		if row/150 == 0 && feature == 2 || row/150 == 1 && feature == 4 {
			x *= 12
		}
		return x
	})
	t.SampleNames = []string{"a", "b", "c"}
	for row := range int32(3000) {
		if t.Samples = append(t.Samples, row%3); row/150 == 1 {
			t.Samples[row] = 1
		}
	}
	return t
}

func TestPlantedPopulationsComeBack(t *testing.T) {
	table := planted()
	symbols := sliced(table, 0)
	strata := NewStrata(table, allRows(table), symbols, 8)
	found := strata.Populations(wholeFamily)
	if len(found) != 3 || math.Abs(found[0].Share-0.9) > 0.01 {
		t.Fatalf("got %+v, want the bulk and two populations", found)
	}
	summary, err := metrics.Summarise(metrics.Record{Table: table, Symbols: symbols})
	if err != nil {
		t.Fatal(err)
	}
	findings := Findings{Populations: found}
	findings.Count(summary)
	// Cells that are dealt out by lot are no populations.
	random, dealt := rand.New(rand.NewPCG(1, 1)), []Population{{Symbols: []int64{0, 1}}, {Symbols: []int64{2}}}
	for i := range strata.Rows {
		own := &dealt[random.IntN(10)/9]
		own.members = append(own.members, i)
	}
	for range 2 {
		strata.Replay(found, random)
		strata.Replay(dealt, random)
	}
	if dealt[1].Recurrent() {
		t.Errorf("a random tenth of the cells recurs in %d of %d replays", dealt[1].Recurs, dealt[1].Replays)
	}
	for row, want := range map[int]struct {
		marker string
		Presence
	}{0: {"M2", Presence{3, 3, ""}}, 150: {"M4", Presence{1, 3, "b"}}} {
		p := found[slices.IndexFunc(found, func(p Population) bool { return slices.Contains(p.Symbols, symbols[row]) })]
		if len(p.Markers) != 1 || p.Markers[0].Marker != want.marker || p.Markers[0].Shift < 4 || p.Presence != want.Presence || p.Share != 0.05 {
			t.Errorf("the population of row %d is %+v %+v with a share of %v, want %+v", row, p.Markers, p.Presence, p.Share, want)
		}
		if p.Recurs != 2 || p.Replays != 2 {
			t.Errorf("the population of row %d recurs in %d of %d replays, want in both of two", row, p.Recurs, p.Replays)
		}
	}
	if got, want := findings.SlideSymbols, []sampleSymbol{{symbols[150], "b"}}; !slices.Equal(got, want) {
		t.Errorf("the symbols of one slide are %v, want %v", got, want)
	}
}

func TestCellsOfAnotherLabelAreNoPopulation(t *testing.T) {
	table := planted()
	table.Classes, table.Labels = []string{"ours", "theirs"}, make([]int32, table.Len())
	for row := range 300 {
		table.Labels[row] = 1
	}
	if found := NewStrata(table, allRows(table), sliced(table, 0), 8).Populations(Family{"ours", wholeFamily.Symbols, 0}); found != nil {
		t.Errorf("got %+v, want no finding", found)
	}
}
