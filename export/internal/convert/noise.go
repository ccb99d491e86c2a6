package convert

import (
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// Noise acts only in training. Afterwards each draw is replaced by its mean, so that a cell has one symbol.

func dropout(c Call) value {
	active, _ := c.constant(2)
	if !c.Training || !slices.Equal(active, []float32{1}) {
		return c.arg(0)
	}
	share := 0.5
	if given, _ := c.constant(1); len(given) == 1 {
		share = float64(given[0])
	}
	return graph.Dropout(c.arg(0), share)
}

func random(c Call) value {
	if !c.Training {
		return c.errorf("only an agent in training may draw noise")
	}
	like := c.arg(0)
	if !strings.HasSuffix(c.Op, "Like") {
		like = graph.Expand(graph.Scalar(0), c.ints("shape", 0, 0)...)
	}
	if strings.HasPrefix(c.Op, "RandomNormal") {
		return plus(graph.Scale(graph.Training(graph.Normal(like), filledLike(like, graph.Scalar(0))), c.float("scale", 1)), c.float("mean", 0))
	}
	low, high := c.float("low", 0), c.float("high", 1)
	noise := graph.Training(graph.Uniform(like), filledLike(like, graph.Scalar(0.5)))
	if low == 0 {
		return graph.Scale(noise, high)
	}
	return plus(graph.Scale(noise, high-low), low)
}

func isUniformNoise(n *ops.Node) bool { return n.Is("Training") && n.In[0].Is("Uniform") }

// bernoulli draws 1 with the given probability, and otherwise 0. It is the mask of Dropout2d and its like.
func bernoulli(like, probability value) value {
	return graph.Training(graph.Cast(graph.Less(graph.Uniform(like), probability), graph.Float), filledLike(like, probability))
}

func filledLike(like, fill value) value {
	like = cast(like, graph.Float)
	return graph.Add(graph.Cast(graph.Less(like, like), graph.Float), fill)
}
