package phenotypes

import (
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// Novelty returns a function from raw cells [N, F] to their "novelty" [N]: the squared distance to the nearest of
// some 64 prototypes, each with its own spread along each feature. Groups holds the training rows of each kind of
// cell; each gets its own prototypes, so that a rare kind is not taken for a new one, unless it has fewer
// than [cells.MinDescribed] cells. The unit is the distance that
// 99% of the held-out rows stay within, so a cell above 1 is novel.
func Novelty(table *cells.Table, groups [][]int32, heldOut []int32) (graph.Function, error) {
	const prototypes, maxGroups, maxCells, cellsForOne, rounds = 64, 256, 8000, 32, 5
	// A prototype's few cells understate its spread, so half the typical one is added.
	const pooling, minVariance, usual = 0.5, 0.02, 0.99
	all := slices.Concat(groups...)
	if groups = slices.DeleteFunc(slices.Clone(groups), func(rows []int32) bool { return len(rows) < cells.MinDescribed }); len(groups) == 0 {
		groups = [][]int32{all} // Its mean says no more than the model's scaling does.
	}
	slices.SortStableFunc(groups, func(a, b []int32) int { return len(b) - len(a) })
	groups = groups[:min(len(groups), maxGroups)]
	scaling, width := cells.FitScaling(table, cells.Thin(slices.Concat(groups...), typicalCells)), len(table.Features)

	var centres, variances []float32
	pooled, random := make([]float32, width), fixedRand()
	for _, rows := range groups {
		sample := scale(table, cells.Thin(rows, max(min(maxCells, 1<<22/width)/len(groups), cellsForOne)), scaling)
		p := cluster.KMeans(sample, nil, max(min(max(prototypes/len(groups), 2), sample.Len()/cellsForOne), 1), rounds, random)
		p = p.MergeSmall(sample, nil, 1) // It makes each centre the mean of the cells that it has now.
		each, within := p.Variances(sample)
		for f, variance := range within {
			pooled[f] += variance / float32(len(groups))
		}
		for j, size := range p.Sizes {
			// A centre that a few stray cells drew away would reveal them, and make others like them look familiar.
			if size >= min(cells.MinDescribed, sample.Len()) {
				centres, variances = append(centres, p.Centres.Row(j)...), append(variances, each.Row(j)...)
			}
		}
	}

	// Minus the distance is -x²/v + 2xc/v - c²/v: two products for all the prototypes.
	k := len(centres) / width
	squares, linear, bias := make([]float32, width*k), make([]float32, width*k), make([]float32, k)
	for i, centre := range centres {
		j, f := i/width, i%width
		precision := 1 / (variances[i] + pooling*pooled[f] + minVariance)
		squares[f*k+j], linear[f*k+j] = -precision, 2*centre*precision
		bias[j] -= centre * centre * precision
	}
	raw := graph.Input("raw", graph.Float, graph.N, width)
	x := scaling.Function().Apply("scaled", raw)
	nearness := graph.Add(graph.MatMul(graph.Concat(-1, graph.Mul(x, x), x), graph.Const(slices.Concat(squares, linear), 2*width, k)), graph.Const(bias))
	distance := graph.Relu(graph.Neg(graph.Largest(nearness, -1)))

	runner, err := graph.NewFunction(raw).With("distance", distance).Compile(0)
	if err != nil {
		return graph.Function{}, err
	}
	outputs, err := runner.Run(cluster.Matrix{Values: table.Values, Width: width}.Pick(cells.Thin(heldOut, maxCells)).Values)
	if err != nil {
		return graph.Function{}, err
	}
	unit := 1.0
	if distances := slices.Sorted(slices.Values(outputs[0])); len(distances) > 0 {
		unit = max(float64(distances[int(usual*float64(len(distances)))]), unit)
	}
	return graph.NewFunction(raw).With("novelty", graph.Scale(distance, 1/unit)), nil
}
