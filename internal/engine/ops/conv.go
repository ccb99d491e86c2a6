package ops

import (
	"errors"
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// convRows holds Conv and what the engine derives from it. There the weights are [height, width, channels, filters].
func convRows() []Op {
	attrs := windowAttrs(dilations, Attr{"group", IntAttr, []int{1}})
	fused, shaped := append(slices.Clone(attrs), Attr{"relu", IntAttr, []int{0}}), append(slices.Clone(attrs), Attr{"shape", ListAttr, nil})
	return []Op{
		{Name: "Conv", Types: "ff*>f", Attrs: attrs, Shape: ruleOf(convShape), Lower: lowerConv},
		{Name: "ConvLast", Role: Engine, Types: "ff*>f", Attrs: fused, Shape: convShape, Kernel: convKernel, Grad: convGrad},
		{Name: "ConvWinograd", Role: Engine, Types: "ff*>f", Attrs: fused, Shape: winogradShape, Kernel: convKernel},
		{Name: "ConvInputGrad", Role: Engine, Types: "ff>f", Attrs: shaped, Shape: givenShape, Kernel: convInputGradKernel},
		{Name: "ConvWeightGrad", Role: Engine, Types: "ff*>f", Attrs: append(slices.Clone(shaped), Attr{"pool", ListAttr, []int{}}), Shape: givenShape, Kernel: convWeightGradKernel},
	}
}

func lowerConv(n *Node) *Node {
	w := n.In[1]
	w = transpose(reshape(w, slices.Concat(w.Shape[:2], w.Shape[len(w.Shape)-2:])...), 2, 3, 1, 0)
	return channelsFirst(twin("ConvLast", n, append([]*Node{w}, n.In[2:]...)...))
}

func convShape(a Attrs, in []Shape) (Shape, error) {
	x, weights := in[0], in[1]
	switch taps := a["kernel_shape"]; {
	case a.Int("group") != 1:
		return nil, errors.New("only a group of 1 is supported")
	case weights[2] != x.last():
		return nil, errors.New("the weights must have as many channels as the images")
	case len(taps) > 0 && !slices.Equal(taps, weights[:2]):
		return nil, errors.New("kernel_shape must be that of the weights")
	case len(in) > 3 || len(in) == 3 && !slices.Equal(in[2], weights[3:]):
		return nil, errors.New("the bias must be one number for each filter")
	}
	w, err := windowOf(a, x, weights[:2])
	if err != nil {
		return nil, err
	}
	return slid(x, w, weights[3]), nil
}

// convOf is for settings that the shape rule has accepted.
func convOf(a Attrs, images, taps Shape, filters int) kernel.Conv {
	w, _ := windowOf(a, images, taps)
	return kernel.Conv{Window: w, Filters: filters}
}

func convKernel(n *Node, b Buffers) Task {
	taps, plan := n.In[1].Shape[:2], kernel.Conv.Forward
	if n.Is("ConvWinograd") {
		taps, plan = Shape{3, 3}, kernel.Conv.Winograd
	}
	c := convOf(n.Attrs, n.In[0].Shape, taps, n.Shape.last())
	var bias []float32
	if len(b.In) > 2 {
		bias = b.In[2]
	}
	return imageTask(n.In[0].Shape, func(_ int, own func([]float32) []float32) func() {
		run, y, x := plan(c, n.Attrs.Int("relu") == 1), own(b.Out), own(b.In[0])
		return func() { run(y, x, b.In[1], bias) }
	})
}

// convGrad never meets a Relu, which is fused in after the gradients are known. Each part of the batch sums
// a gradient of the weights of its own, so the bits do not depend on the threads.
func convGrad(n, g *Node) []*Node {
	x, weights := n.In[0], n.In[1]
	shaped := func(shape Shape) Attrs {
		attrs := maps.Clone(n.Attrs)
		delete(attrs, "relu")
		attrs["shape"] = shape
		return attrs
	}
	_, parts := shares(x.Shape)
	attrs, in, total := shaped(slices.Concat(Shape{parts}, weights.Shape)), []*Node{x, g}, g
	if g.Is("MaxPoolGrad") {
		total = g.In[2] // The same sum, from fewer numbers.
		c := convOf(n.Attrs, x.Shape, weights.Shape[:2], n.Shape.last())
		if pool := poolOf(g.Attrs, n.Shape); g.In[0] == n && c.SuitsPooled(pool) {
			attrs["pool"] = []int{pool.Y.Taps, pool.X.Taps, pool.Y.Stride, pool.X.Stride, pool.Y.Dilation, pool.X.Dilation}
			in = append([]*Node{x}, g.In...)
		}
	}
	grads := []*Node{
		Apply("ConvInputGrad", shaped(x.Shape), g, transpose(weights, 0, 1, 3, 2)),
		sumTo(Apply("ConvWeightGrad", attrs, in...), weights.Shape),
	}
	if len(n.In) > 2 {
		grads = append(grads, sumTo(Apply("ReduceSum", Attrs{"axes": {-3, -2}}, total), n.In[2].Shape))
	}
	return grads
}

func convInputGradKernel(n *Node, b Buffers) Task {
	c := convOf(n.Attrs, n.Shape, n.In[1].Shape[:2], n.In[0].Shape.last())
	return imageTask(n.Shape, func(_ int, own func([]float32) []float32) func() {
		run, dst, grad := c.InputGrad(), own(b.Out), own(b.In[0])
		return func() { run(dst, grad, b.In[1]) }
	})
}

// convWeightGradKernel takes the images and the result's gradient. With the setting "pool", which is the taps,
// strides and dilations of a max pooling, it takes the inputs of that pooling's gradient in place of the latter.
func convWeightGradKernel(n *Node, b Buffers) Task {
	c, p := convOf(n.Attrs, n.In[0].Shape, n.Shape[1:3], n.Shape[4]), n.Attrs["pool"]
	return imageTask(n.In[0].Shape, func(part int, own func([]float32) []float32) func() {
		dst, x := b.Out[part*n.Shape[1:].Size():], own(b.In[0])
		if len(p) == 0 {
			run, grad := c.WeightGrad(), own(b.In[1])
			return func() { run(dst, x, grad) }
		}
		pool := poolOf(Attrs{"kernel_shape": p[:2], "strides": p[2:4], "dilations": p[4:]}, n.In[1].Shape)
		run, y, pooled, grad := c.PooledWeightGrad(pool), own(b.In[1]), own(b.In[2]), own(b.In[3])
		return func() { run(dst, x, y, pooled, grad) }
	})
}

// UseWinograd has Winograd's method compute the convolutions that suit it, and the gradients of their images.
func UseWinograd(roots []*Node) ([]*Node, error) {
	return Rewrite(roots, func(n, _ *Node) *Node {
		if n.Is("ConvInputGrad") {
			n = reversedConv(n)
		}
		if n == nil || !n.Is("ConvLast") {
			return nil
		}
		in, weights := slices.Clone(n.In), n.In[1]
		if !convOf(n.Attrs, in[0].Shape, weights.Shape[:2], n.Shape.last()).SuitsWinograd() {
			return nil
		}
		const side = kernel.WinogradSide
		mix := Const(Float, kernel.WinogradMix(), side*side, 9)
		in[1] = reshape(product(mix, reshape(weights, 9, -1), false, false), slices.Concat(Shape{side, side}, weights.Shape[2:])...)
		return Apply("ConvWinograd", n.Attrs, in...)
	})
}

func winogradShape(a Attrs, in []Shape) (Shape, error) {
	return convShape(a, []Shape{in[0], slices.Concat(Shape{3, 3}, in[1][2:])})
}

// reversedConv states the gradient of a convolution's images as a convolution with its taps in reverse order.
// It returns nil if there is a stride.
func reversedConv(n *Node) *Node {
	weights := n.In[1]
	w, _ := windowOf(n.Attrs, n.Shape, weights.Shape[:2])
	if w.Y.Stride > 1 || w.X.Stride > 1 {
		return nil
	}
	order := make([]float32, w.Taps())
	for i := range order {
		order[i] = float32(len(order) - 1 - i)
	}
	reversed := do("Gather", reshape(weights, len(order), -1), Const(Index, order, len(order)))
	y, x := w.Y.Reach()-1, w.X.Reach()-1
	attrs := Attrs{"dilations": n.Attrs["dilations"], "pads": {y - w.Y.Before, x - w.X.Before, y - w.Y.After, x - w.X.After}}
	return Apply("ConvLast", attrs, n.In[0], reshape(reversed, weights.Shape...))
}
