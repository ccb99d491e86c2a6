package agents

import (
	"math"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Conv is a convolutional sender, and with weights of its own a receiver. It sees patches whose last plane marks
// the cell's own pixels. Over those pixels it averages the channels and the last layer's filters, and the
// gated network takes these as its features.
type Conv struct {
	Filters []int `json:"filters" help:"the filters of each layer, which is a 3x3 convolution, a 2x2 max pooling and a Relu"`
	Head    Gated `json:"head"`
}

// Send implements sdk.Sender.
func (c Conv) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	ofMeans, x := c.look(spec, spec.Seen, seen)
	if x.Err() != nil {
		return x
	}
	if spec.Examples.Labels != nil || spec.Context > 0 {
		return c.Head.Send(ofMeans, x)
	}
	return c.cluster(ofMeans, x, trustInMeans(spec.Examples.Values, spec.Seen.Shape))
}

// Receive implements sdk.Receiver.
func (c Conv) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	if spec.Classifies {
		// The receiver starts with firm opinions, for the sender to fall in with. Faint ones would fade before
		// the convolutions had anything to say, and then neither agent would have a reason to begin.
		const firmness = 2
		return graph.MatMul(message, graph.Weights("answer.weight", firmness, spec.Symbols, spec.Outputs))
	}
	if spec.Outputs > 0 {
		return answer(spec, graph.Flatten(message, 1), candidates)
	}
	ofMeans, x := c.look(spec, spec.Candidate, candidates)
	if x.Err() != nil {
		return x
	}
	if spec.Examples.Labels != nil {
		return c.Head.Receive(ofMeans, message, x)
	}
	if spec.Symbols > maxWeights/spec.Symbols {
		return graph.Errorf("conv cannot tell %d symbols apart without labels; use fewer", spec.Symbols)
	}
	// The receiver learns how its own symbol for a patch goes with the sender's. If it took them to be equal,
	// each difference would cost so much that both agents would settle on a single symbol.
	const agreement = 2
	start := make([]float32, spec.Symbols*spec.Symbols)
	for symbol := range spec.Symbols {
		start[symbol*(spec.Symbols+1)] = agreement
	}
	confusion := graph.Softmax(graph.WeightsFrom("confusion", start, spec.Symbols, spec.Symbols))
	own := c.cluster(ofMeans, x, trustInMeans(spec.Examples.Values, spec.Candidate.Shape))
	return graph.Match(message, graph.Log(graph.MatMul(graph.Softmax(own), confusion)))
}

// cluster scores the symbols where there are no labels. They start as the variants of one family.
func (c Conv) cluster(spec sdk.Spec, x graph.Value, trust float32) graph.Value {
	rows := len(spec.Examples.Rows)
	spec.Families, spec.Examples.Labels, spec.Examples.Counts = 1, make([]int32, rows), []int{rows}
	scores := scoreVariants(spec, x, c.Head.Noise, trust)
	return graph.Flatten(scores, len(x.Shape())-1)
}

// look turns patches [..., planes, side, side] into features, and the spec's examples into the first of those.
func (c Conv) look(spec sdk.Spec, item sdk.Item, patches graph.Value) (sdk.Spec, graph.Value) {
	switch {
	case len(item.Shape) != 3 || item.Shape[0] < 2:
		return spec, graph.Errorf("conv looks at pixels, and was given a table; train on the image, as in: escell train IMAGE --mask MASK --labels FILE --label COLUMN --out RUN")
	case len(c.Filters) == 0 || slices.Min(c.Filters) < 1 || item.Shape[1]>>len(c.Filters) < 1:
		return spec, graph.Errorf("conv needs at least one layer of at least one filter, and each layer halves the patch; it has %v for %d pixels", c.Filters, item.Shape[1])
	}
	gains := gainsOf(spec.Examples.Values, item.Shape)
	spec.Examples.Values = ownMeans(spec.Examples.Values, item.Shape, 0, item.Shape[1])
	channels, axis := item.Shape[0]-1, len(patches.Shape())-3
	own := graph.Slice(patches, axis, channels, channels+1)
	// A tiny area keeps the weights finite where a patch holds none of its cell, as a blank one does.
	area := graph.Add(graph.Sum(own, -2, -1), graph.Scalar(minArea))
	own = graph.Div(own, graph.Column(graph.Column(area)))
	means := graph.Slice(graph.Match(graph.Flatten(own, axis), graph.Flatten(patches, axis+1)), axis, 0, channels)

	swap := func(x graph.Value) graph.Value {
		if axis == 1 {
			return x
		}
		return graph.Transpose(x, []int{0, 2, 1, 3, 4}[:len(x.Shape())]...)
	}
	x, own, half := swap(patches), swap(own), graph.Window{Size: 2}
	for i, filters := range c.Filters {
		const side = 3
		name, planes := layer("conv", i), x.Dim(1)
		weights := graph.Weights(name+".weight", 1/math.Sqrt(float64(planes*side*side)), filters, planes, side, side)
		if i == 0 {
			weights = graph.Mul(weights, graph.Const(gains, planes, 1, 1))
		}
		x = graph.Convolve(x, weights, graph.Weights(name+".bias", 0, filters), graph.Window{Size: side, Pad: 1})
		x = graph.Relu(graph.MaxPool(x, half))
	}
	shrunk := 1 << len(c.Filters)
	own = graph.Scale(graph.AveragePool(own, graph.Window{Size: shrunk}), float64(shrunk*shrunk))
	return spec, graph.Concat(-1, means, swap(graph.Sum(graph.Mul(x, own), -2, -1)))
}
