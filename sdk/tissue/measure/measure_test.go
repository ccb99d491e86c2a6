package measure

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/tissue"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestStatisticsMatchAFullSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draws := []func() float64{
		random.NormFloat64,
		func() float64 { return float64(random.IntN(3)) },
		func() float64 { return math.Exp(9 * random.NormFloat64()) },
		func() float64 { return (2*random.Float64() - 1) * math.MaxFloat32 },
		func() float64 { return float64(random.IntN(9)) * math.SmallestNonzeroFloat32 },
	}
	var s summariser
	for trial := range 1000 {
		values := make([]float32, 1+random.IntN(1+trial))
		if trial == 0 {
			values = make([]float32, 70_000)
		}
		for i := range values {
			values[i] = float32(draws[trial%len(draws)]())
		}
		got, sorted := make([]float32, len(statistics)), slices.Sorted(slices.Values(values))
		s.summarise(got, append(values, []float32{float32(math.NaN()), float32(math.Inf(-1))}[:trial%3]...))
		for i, q := range quantiles {
			place := q * float64(len(sorted)-1)
			low, high := float64(sorted[int(place)]), float64(sorted[int(math.Ceil(place))])
			if want := low + (high-low)*(place-math.Floor(place)); math.Abs(float64(got[2+i])-want) > 1e-6*(high-low+math.Abs(want))+1e-44 {
				t.Fatalf("%s of %v is %v; want %v", statistics[2+i], values, got[2+i], want)
			}
		}
	}
}

// slide has square cells whose ids are in no order. The squares past the distinct ones are distant pieces of others.
func slide(side, channels, distinct int) (*tissue.Image, *tissue.Mask, *tissue.Mask) {
	random := rand.New(rand.NewPCG(2, 2))
	planes, ids, nuclei := make([][]float32, channels), make([]int, side*side), make([]uint8, side*side)
	for i := range ids {
		x, y := i%side, i/side
		ids[i] = (y/15*(side/15)+x/15)*7919%distinct*1_000_003 + 2
		nuclei[i] = uint8(min(x%15/8, y%15/8))
		for c := range planes {
			planes[c] = append(planes[c], float32(random.ExpFloat64()))
		}
	}
	return must(tissue.NewImage(side, side, nil, planes)), must(tissue.NewMask(side, side, ids)), must(tissue.NewMask(side, side, nuclei))
}

func TestResultDependsOnNeitherThreadsNorBudgetNorTiles(t *testing.T) {
	img, mask, nuclei := slide(600, 2, 1499)
	want, located, err := Table(t.Context(), img, mask, nil, Options{Nuclei: nuclei, Threads: 1})
	if err != nil || len(located) != 1499 {
		t.Fatalf("found %d cells, %v; want 1499", len(located), err)
	}
	got, _, err := Table(t.Context(), img, mask, nil, Options{Nuclei: nuclei, Threads: 4, budget: 40_000})
	if err != nil || !slices.Equal(got.Values, want.Values) {
		t.Errorf("four threads and a small budget change the table (%v)", err)
	}
	img.Block = image.Pt(600, 600)
	if got, _, err = Table(t.Context(), img, mask, nil, Options{Nuclei: nuclei}); err != nil {
		t.Fatal(err)
	}
	for i, v := range got.Values {
		if !(math.Abs(float64(v-want.Values[i])) <= 1e-6*float64(v)) {
			t.Fatalf("%s is %v in one window and %v in four", got.Features[i%len(got.Features)], v, want.Values[i])
		}
	}
}

func TestPlanKeepsScatteredCellsWithinTheBudget(t *testing.T) {
	img, _, _ := slide(600, 1, 1499)
	all := slices.Repeat([]tissue.Cell{{Area: 900, Bounds: img.Bounds()}}, 400)
	if count, _ := plan(all, img.Windows(), 1, 1, 40_000); count > 50 {
		t.Errorf("one sweep takes %d cells of 7 kB each", count)
	}
	if count, needed := plan([]tissue.Cell{{Area: 1, Bounds: image.Rect(599, 0, 600, 1)}}, img.Windows(), 1, 1, 40_000); count != 1 || len(needed) != 1 {
		t.Errorf("one pixel needs %d windows", len(needed))
	}
}

func TestEmptyCompartmentsRepeatTheCell(t *testing.T) {
	img := must(tissue.NewImage(3, 1, []string{"CD3"}, [][]int{{4, 0, 9}}))
	mask, nuclei := must(tissue.NewMask(3, 1, []int{1, 0, 2})), must(tissue.NewMask(3, 1, []int{7, 7, 0}))
	features := []string{"cd3 cytoplasm p50", "CD3 nucleus mean", "nucleus area", "eccentricity", "solidity"}
	table, _, err := Table(t.Context(), img, mask, features, Options{Nuclei: nuclei})
	if want := []float32{4, 4, 1, 0, 1, 9, 9, 0, 0, 1}; err != nil || !slices.Equal(table.Values, want) {
		t.Errorf("got %v, %v; want %v", table, err, want)
	}
	if _, _, err := Table(t.Context(), img, mask, features, Options{}); !errors.Is(err, ErrNoNuclei) {
		t.Errorf("without nuclei the error is %v", err)
	}
	if _, _, err := Table(t.Context(), img, mask, []string{"CD4 mean"}, Options{}); err == nil || !strings.Contains(err.Error(), `"CD3 mean"`) {
		t.Errorf("an unknown feature gives %v", err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, _, err := Table(stopped, img, mask, nil, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func BenchmarkTable(b *testing.B) {
	img, mask, _ := slide(1024, 8, 1<<31-1)
	for b.Loop() {
		if _, _, err := Table(b.Context(), img, mask, nil, Options{Threads: 1}); err != nil {
			b.Fatal(err)
		}
	}
}
