package agents

import (
	"math"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/thresholds"
)

// scoreVariants returns each cell's scores within each family, as [..., Families, variants]. The layer starts as
// a k-means partition of the class: the game alone prefers variants of equal size, and would seldom spend one
// on a rare population. Trust, from 0 to 1, says how firm that start is.
func scoreVariants(spec sdk.Spec, x graph.Value, noise float64, trust float32) graph.Value {
	const usualWidth = 30
	features, variants := x.Dim(-1), spec.Symbols/spec.Families
	if x.Err() != nil || features*spec.Symbols > maxWeights {
		return graph.Errorf("%v is too wide for %d symbols; use fewer features or symbols", x, spec.Symbols)
	}
	type variantsOf struct {
		features, symbols, families int
		trust                       float32
	}
	start := sdk.Once(spec.Examples, variantsOf{features, spec.Symbols, spec.Families, trust}, func() partition { return newPartition(spec, features, trust) })
	weights, means, biases := start.weights, start.means, start.biases
	x = graph.Noise(graph.Mul(x, graph.Const(start.relevance)), noise)
	// The change is a vector, which weight decay spares: the biases do not decay, so outer variants would fall out
	// of use. Each step moves every weight, and a wide table's are slowed or its borders would never settle.
	change := graph.Scale(graph.Weights("variants.change", 0, len(weights)), min(1, usualWidth/float64(features)))
	w := graph.Reshape(graph.Add(graph.Const(weights), change), features, spec.Symbols)
	// Measured from the class's mean, a change of weight turns a border without shifting it out of the class.
	bias := graph.Sub(graph.WeightsFrom("variants.bias", biases, spec.Symbols), graph.Sum(graph.Mul(w, graph.Const(means, features, spec.Symbols)), 0))
	return graph.Split(graph.Add(graph.MatMul(x, w), bias), spec.Families, variants)
}

// partition is a layer that scores each class's k-means centres, and the class's mean under each weight. It takes
// the features times their relevance.
type partition struct{ weights, means, biases, relevance []float32 }

// relevanceOf weighs each feature by how well it tells the known classes apart (Fisher's ratio). A population that is
// hidden in one of them most likely differs in such markers too.
func relevanceOf(classes [][][]float32, features int) []float32 {
	const floor, ceiling, minVariance = 0.2, 2, 0.05
	relevance := slices.Repeat([]float32{1}, features)
	classes = slices.DeleteFunc(slices.Clone(classes), func(rows [][]float32) bool { return len(rows) < cells.MinDescribed })
	if len(classes) < 3 { // Two classes show only one of the ways in which cells differ.
		return relevance
	}
	width := len(classes[0][0])
	means, within := cluster.NewMatrix(len(classes), width), make([]float32, width)
	for class, rows := range classes {
		mean, variance := moments(cluster.Matrix{Values: slices.Concat(cells.Thin(rows, 500)...), Width: width})
		copy(means.Row(class), mean)
		for f, v := range variance {
			within[f] += v / float32(len(classes))
		}
	}
	_, between := moments(means)
	for f := range within {
		relevance[f] = float32(math.Sqrt(float64(min(floor+between[f]/(within[f]+minVariance), ceiling))))
	}
	return relevance
}

func moments(rows cluster.Matrix) (mean, variance []float32) {
	whole := cluster.KMeans(rows, nil, 1, 1, fixedRand())
	_, variance = whole.Variances(rows)
	return whole.Centres.Values, variance
}

func newPartition(spec sdk.Spec, features int, trust float32) partition {
	const (
		maxValues = 1 << 16 // of a class, for k-means
		minRows   = 500
		rounds    = 10
		firmness  = 2   // times the log likelihoods of a mixture of round Gaussians
		minSpread = 0.1 // keeps the scores finite when a class has few distinct cells
	)
	variants := spec.Symbols / spec.Families
	weights, means := make([]float32, features*spec.Symbols), make([]float32, features*spec.Symbols)
	biases, random := make([]float32, spec.Symbols), fixedRand()
	classes := thresholds.Classes(spec.Examples, features)
	relevance := relevanceOf(classes, features)
	for family, rows := range classes {
		if len(rows) < cells.MinDescribed || family >= spec.Families {
			continue
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		rows = rows[:min(len(rows), max(maxValues/features, minRows))]
		class := cluster.Matrix{Values: slices.Concat(rows...), Width: len(rows[0])}
		for i := range class.Values {
			class.Values[i] *= relevance[i%class.Width]
		}
		mean, clusters := cluster.KMeans(class, nil, 1, 1, random).Centres, cluster.KMeans(class, nil, variants, rounds, random)
		centres := clusters.MergeSmall(class, nil, cells.MinDescribed).Repeat(variants, random)
		precision := trust * firmness / (clusters.Spread + minSpread)
		for variant := range variants {
			symbol, centre := family*variants+variant, centres.Row(variant)
			for f, middle := range mean.Values {
				offset := centre[f] - middle
				weights[f*spec.Symbols+symbol], means[f*spec.Symbols+symbol] = precision*offset, middle
				biases[symbol] -= precision * offset * offset / 2
			}
		}
	}
	return partition{weights, means, biases, relevance}
}

// maxWeights bounds a layer that is filled in before the graph can check its size.
const maxWeights = 1 << 26
