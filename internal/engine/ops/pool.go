package ops

import (
	"errors"

	"github.com/escell/escell/internal/engine/kernel"
)

// poolRows holds MaxPool, AveragePool and what the engine derives from them.
func poolRows() []Op {
	floor, shape := Attr{"ceil_mode", IntAttr, []int{0}}, Attr{"shape", ListAttr, nil}
	largest, average := windowAttrs(floor, dilations), windowAttrs(floor, Attr{"count_include_pad", IntAttr, []int{0}})
	return []Op{
		{Name: "MaxPool", Types: "f>f", Attrs: largest, Shape: ruleOf(poolShape), Lower: func(n *Node) *Node {
			return channelsFirst(twin("MaxPoolLast", n))
		}},
		{Name: "AveragePool", Types: "f>f", Attrs: average, Shape: ruleOf(poolShape), Lower: lowerAveragePool},
		{Name: "MaxPoolLast", Role: Engine, Types: "f>f", Attrs: largest, Shape: poolShape, Lower: lowerMaxPool, Kernel: poolKernel(kernel.Window.MaxPool), Grad: func(n, g *Node) []*Node {
			return []*Node{Apply("MaxPoolGrad", n.Attrs, n.In[0], n, g)}
		}},
		{Name: "SumPool", Role: Engine, Types: "f>f", Attrs: average, Shape: poolShape, Kernel: poolKernel(kernel.Window.SumPool), Grad: func(n, g *Node) []*Node {
			a := n.Attrs
			return []*Node{Apply("SumPoolGrad", Attrs{"kernel_shape": a["kernel_shape"], "strides": a["strides"], "pads": a["pads"], "shape": n.In[0].Shape}, g)}
		}},
		{Name: "MaxPoolGrad", Role: Engine, Types: "fff>f", Attrs: largest, Shape: sameShape, Kernel: maxPoolGradKernel},
		{Name: "SumPoolGrad", Role: Engine, Types: "f>f", Attrs: windowAttrs(shape), Shape: givenShape, Kernel: sumPoolGradKernel},
	}
}

func poolShape(a Attrs, in []Shape) (Shape, error) {
	if a.Int("ceil_mode") != 0 {
		return nil, errors.New("ceil_mode is not supported; pad the images instead")
	}
	w, err := windowOf(a, in[0], a["kernel_shape"])
	if err != nil {
		return nil, err
	}
	return slid(in[0], w, w.Channels), nil
}

// poolOf is for settings that the shape rule has accepted.
func poolOf(a Attrs, images Shape) kernel.Window {
	w, _ := windowOf(a, images, a["kernel_shape"])
	return w
}

// lowerMaxPool moves a Relu behind the pooling, where it has fewer values and does not hide the winners.
func lowerMaxPool(n *Node) *Node {
	if x := n.In[0]; x.Is("Relu") {
		return x.With(n.With(x.In[0]))
	}
	return nil
}

// lowerAveragePool divides each window's sum by its taps or, unless the padding counts, by those inside the image.
func lowerAveragePool(n *Node) *Node {
	sums := twin("SumPool", n)
	w := poolOf(sums.Attrs, sums.In[0].Shape)
	taps := Scalar(float32(w.Taps()))
	if n.Attrs.Int("count_include_pad") == 0 && w.Padded() {
		taps = sums.With(expand(Scalar(1), Shape{w.Y.Size, w.X.Size, 1}))
	}
	return channelsFirst(do("Div", sums, taps))
}

func poolKernel(plan func(kernel.Window) func(y, x []float32)) func(*Node, Buffers) Task {
	return func(n *Node, b Buffers) Task {
		w := poolOf(n.Attrs, n.In[0].Shape)
		return imageTask(n.In[0].Shape, func(_ int, own func([]float32) []float32) func() {
			run, y, x := plan(w), own(b.Out), own(b.In[0])
			return func() { run(y, x) }
		})
	}
}

func maxPoolGradKernel(n *Node, b Buffers) Task {
	w := poolOf(n.Attrs, n.Shape)
	return imageTask(n.Shape, func(_ int, own func([]float32) []float32) func() {
		run, dst, x, y, grad := w.MaxPoolGrad(), own(b.Out), own(b.In[0]), own(b.In[1]), own(b.In[2])
		return func() { run(dst, grad, x, y) }
	})
}

func sumPoolGradKernel(n *Node, b Buffers) Task {
	w := poolOf(n.Attrs, n.Shape)
	return imageTask(n.Shape, func(_ int, own func([]float32) []float32) func() {
		run, dst, grad := w.SumPoolGrad(), own(b.Out), own(b.In[0])
		return func() { run(dst, grad) }
	})
}
