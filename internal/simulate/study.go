package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/escell/escell/sdk/cells"
)

// The classes of the study. Each but the last has a marker of the same number.
const (
	studyTumour = iota
	studyT
	studyB
	studyMacrophage
	studyStroma
)

// Study returns a simulated study of 16 patients, with two images of a tumour nest for each. The table's groups are
// the patients, and every second one responds. Two differences are planted: responders have three times as many B cells,
// and their T cells enter the tumour. CD68 is four times too bright in the first image.
func Study(seed uint64) (table *cells.Table, responds []bool) {
	const patients, images, side, spacing = 16, 2, 20, 10
	random := rand.New(rand.NewPCG(seed, 0x57d))
	spread := func(sd float64) float64 { return math.Exp(sd * random.NormFloat64()) }
	table = &cells.Table{Features: []string{"PanCK", "CD3", "CD20", "CD68"}, Classes: []string{"Tumour", "T cell", "B cell", "Macrophage", "Stroma"}}
	for patient := range patients {
		responder := patient%2 == 1
		table.GroupNames, responds = append(table.GroupNames, fmt.Sprintf("P%02d", patient+1)), append(responds, responder)
		t, b, macrophage := 0.2*spread(0.25), 0.08*spread(0.25), 0.12*spread(0.25)
		// These are the weights of the classes in the nest and around it.
		weights := [2][5]float64{{1, 0.1 * t, 0.1 * b, macrophage, 0.05}, {0, 1.9 * t, 1.9 * b, macrophage, 0.6}}
		if responder {
			weights[0][studyT], weights[1][studyT] = t, t
			weights[0][studyB], weights[1][studyB] = 0.3*b, 5.7*b
		}
		for image := range images {
			sample := int32(len(table.SampleNames))
			table.SampleNames = append(table.SampleNames, fmt.Sprintf("P%02d-%d", patient+1, image+1))
			gains := [studyStroma]float64{spread(0.08), spread(0.08), spread(0.08), spread(0.08)}
			if sample == 0 {
				gains[studyMacrophage] *= 4
			}
			centreX, centreY := side*(0.4+0.2*random.Float64()), side*(0.4+0.2*random.Float64())
			for i := range side * side {
				x, y := float64(i%side)+0.7*random.Float64(), float64(i/side)+0.7*random.Float64()
				class := drawClass(random, weights[min(int(math.Hypot(x-centreX, y-centreY)/(0.38*side)), 1)])
				table.Labels, table.Samples, table.Groups = append(table.Labels, class), append(table.Samples, sample), append(table.Groups, int32(patient))
				table.X, table.Y = append(table.X, float32(math.Round(x*spacing))), append(table.Y, float32(math.Round(y*spacing)))
				for marker, gain := range gains {
					if int32(marker) == class {
						gain *= 8
					}
					table.Values = append(table.Values, float32(math.Round(100*gain*spread(0.35))))
				}
			}
		}
	}
	return table, responds
}

func drawClass(random *rand.Rand, weights [5]float64) int32 {
	class, total := 0, 0.0
	for i, weight := range weights {
		if total += weight; random.Float64()*total < weight {
			class = i
		}
	}
	return int32(class)
}
