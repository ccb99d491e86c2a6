package convert

import (
	"maps"
	"slices"

	"github.com/escell/escell/sdk/graph"
)

// expansions holds the ops of one output, and layers those of several. They are filled once, in init, because some
// rows refer back to them.
var (
	expansions = map[string]func(Call) value{}
	layers     map[string]func(Call) []value
)

// floatOnly lists the ops that ONNX also has for integers, and escell computes on floats.
var floatOnly = map[string]bool{}

func init() {
	for _, rows := range []map[string]func(Call) value{activations(), arithmetic(), logic(), reductions(), {
		"Gemm":   gemm,
		"MatMul": matMul,
		"Einsum": einsum,

		"BatchNormalization":    batchNorm,
		"GroupNormalization":    groupNorm,
		"InstanceNormalization": instanceNorm,
		"LayerNormalization":    layerNorm,
		"RMSNormalization":      layerNorm,

		"Bernoulli":         func(c Call) value { return bernoulli(c.arg(0), c.arg(0)) },
		"Dropout":           dropout,
		"RandomNormal":      random,
		"RandomNormalLike":  random,
		"RandomUniform":     random,
		"RandomUniformLike": random,

		"Conv":              conv,
		"ConvTranspose":     convTranspose,
		"MaxPool":           maxPool,
		"AveragePool":       averagePool,
		"GlobalAveragePool": func(c Call) value { return reduce("ReduceMean", c.arg(0), span(2, len(c.arg(0).Shape())), 1) },
		"GlobalMaxPool":     func(c Call) value { return reduce("ReduceMax", c.arg(0), span(2, len(c.arg(0).Shape())), 1) },
		"Resize":            resize,

		"Concat":          concat,
		"Constant":        constant,
		"ConstantOfShape": constantOfShape,
		"DepthToSpace":    depthToSpace,
		"Expand":          func(c Call) value { return c.expand(c.arg(0), 1) },
		"Flatten":         flatten,
		"Range":           rangeOf,
		"Reshape":         reshape,
		"Shape":           shapeOf,
		"Size":            func(c Call) value { return graph.Cast(graph.Scalar(float64(product(c.arg(0).Shape()))), graph.Index) },
		"SpaceToDepth":    spaceToDepth,
		"Squeeze":         squeeze,
		"Tile":            tile,
		"Transpose":       transpose,
		"Unsqueeze":       unsqueeze,

		"GatherElements":  gatherElements,
		"GatherND":        gatherND,
		"OneHot":          oneHot,
		"Pad":             pad,
		"ScatterElements": scatterElements,
		"ScatterND":       scatterND,
		"Slice":           slice,
		"Trilu":           trilu,
	}} {
		maps.Copy(expansions, rows)
	}
	layers = map[string]func(Call) []value{"Split": split, "SplitToSequence": splitToSequence, "TopK": topK, "RNN": recurrent, "GRU": recurrent, "LSTM": recurrent}
	for _, op := range slices.Concat(slices.Collect(maps.Keys(reductions())), []string{"Abs", "Clip", "Div", "Max", "Min", "Mod", "Neg", "Pow", "Sign", "Trilu"}) {
		floatOnly[op] = true
	}
}
