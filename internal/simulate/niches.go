package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk/cells"
)

// nicheTypes are the cell types of [Niches], and nicheMixes their shares in each niche.
var (
	nicheTypes = []string{"B cell", "FDC", "T cell", "fibroblast", "macrophage", "neutrophil", "tumour", "vessel"}
	nicheMixes = [][]float64{
		{0.03, 0, 0.10, 0.55, 0.15, 0.02, 0.03, 0.12}, // stroma
		{0.01, 0, 0.05, 0.08, 0.08, 0.01, 0.75, 0.02}, // tumour
		{0.65, 0.12, 0.15, 0.04, 0.02, 0, 0, 0.02},    // follicle
		{0.10, 0, 0.65, 0.10, 0.10, 0.01, 0.01, 0.03}, // T zone
		{0.01, 0, 0.04, 0.10, 0.30, 0.50, 0.03, 0.02}, // abscess
	}
)

// Niches returns square samples of simulated cells that have only a type and a position, and each cell's true niche.
// There are from 1 to 5 niches, each made of a few patches in every sample. The table's one feature is x.
func Niches(niches, samples, cellsEach int, seed uint64) (table *cells.Table, truth []int32) {
	const cellsInPatch, rareTypes, rareShare = 1200, 12, 0.15
	random, side := rand.New(rand.NewPCG(seed, 16)), 10*math.Sqrt(float64(cellsEach))
	table = &cells.Table{Features: []string{"x"}, Classes: slices.Clone(nicheTypes)}
	for i := range rareTypes {
		table.Classes = append(table.Classes, fmt.Sprintf("rare %d", i+1))
	}
	for sample := range samples {
		table.SampleNames = append(table.SampleNames, fmt.Sprintf("slide%d", sample+1))
		centres := make([][2]float64, max(cellsEach/cellsInPatch, niches))
		for i := range centres {
			centres[i] = [2]float64{side * random.Float64(), side * random.Float64()}
		}
		for range cellsEach {
			x, y, patch := side*random.Float64(), side*random.Float64(), 0
			for i, c := range centres {
				if math.Hypot(x-c[0], y-c[1]) < math.Hypot(x-centres[patch][0], y-centres[patch][1]) {
					patch = i
				}
			}
			kind, mix := 0, nicheMixes[patch%niches]
			for left := random.Float64() - mix[0]; left > 0 && kind+1 < len(mix); left -= mix[kind] {
				kind++
			}
			if random.Float64() < rareShare { // These lie anywhere.
				kind = len(nicheTypes) + random.IntN(rareTypes)
			}
			table.X, table.Y = append(table.X, float32(x)), append(table.Y, float32(y))
			table.Labels, table.Samples, truth = append(table.Labels, int32(kind)), append(table.Samples, int32(sample)), append(truth, int32(patch%niches))
		}
	}
	table.Values = table.X
	return table, truth
}
