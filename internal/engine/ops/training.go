package ops

import (
	"errors"
	"fmt"
	"slices"
)

// trainingRows lists the ops with which a graph asks something of the trainer, which resolves them when it links
// the graphs. ReduceMean is here because it is how such a graph divides by the size of the batch.
func trainingRows() []Op {
	return []Op{
		{Name: "Updated", Role: Training, Types: "tff>t", Shape: updatedShape},
		{Name: "Measured", Role: Training, Types: "t?>t", Shape: sameShape},
		{Name: "Watch", Role: Training, Types: "t>t", Shape: sameShape},
		{Name: "Sample", Role: Training, Types: "f>i", Shape: sampleShape},
		{Name: "ReduceMean", Types: "f>f", Attrs: []Attr{{"axes", ListAttr, []int{}}, {"keepdims", IntAttr, []int{1}}}, Shape: reduceShape, Lower: lowerMean},
	}
}

func updatedShape(_ Attrs, in []Shape) (Shape, error) {
	if !slices.Equal(in[1], in[2]) {
		return nil, errors.New("the next value must have the shape of the state")
	}
	return in[0], nil
}

func sampleShape(_ Attrs, in []Shape) (Shape, error) {
	if len(in[0]) < 2 {
		return nil, fmt.Errorf("the scores need an axis of rows and an axis of choices, and have %d axes", len(in[0]))
	}
	return slices.Clone(in[0][:len(in[0])-1]), nil
}

func lowerMean(n *Node) *Node {
	count := n.In[0].Shape.Size() / n.Shape.Size()
	return do("Mul", Apply("ReduceSum", n.Attrs, n.In[0]), Scalar(float32(1/float64(count))))
}
