package ops

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
)

// Graphs hold images as ONNX does, as [N, C, H, W]. The kernels want the channels last. So each op on windows
// is lowered to a twin between two transposes, and those cancel wherever only ops on single elements lie between.
//
// A stack of images for each row is [N, C, K, H, W] under a window of depth 1, since no Reshape could part N and K
// again. The twins take any leading axes as their batch, and their settings are always those of two axes.

func toLast(rank int) []int  { return append([]int{0, 2, 3, 4}[:rank-1], 1) }
func toFirst(rank int) []int { return []int{0, rank - 1, 1, 2, 3}[:rank] }

func channelsLast(x *Node) *Node  { return transpose(x, toLast(max(len(x.Shape), 4))...) }
func channelsFirst(x *Node) *Node { return transpose(x, toFirst(max(len(x.Shape), 4))...) }

// images returns the number of images in a shape whose channels are last, and the size of each.
func (s Shape) images() (count, floats int) { return s[:len(s)-3].Size(), s[len(s)-3:].Size() }

// planar returns the settings without their depth, for images of the given rank.
func planar(a Attrs, rank int) (Attrs, error) {
	if rank == 4 {
		return a, nil
	}
	flat := maps.Clone(a)
	for _, name := range []string{"kernel_shape", "strides", "dilations", "pads"} {
		switch v := a[name]; {
		case len(v) == 0:
		case name != "pads" && len(v) == 3 && v[0] == 1:
			flat[name] = v[1:]
		case name == "pads" && len(v) == 6 && v[0] == 0 && v[3] == 0:
			flat[name] = []int{v[1], v[2], v[4], v[5]}
		default:
			return nil, errors.New("a window over three axes must have a depth of 1")
		}
	}
	return flat, nil
}

// twin applies an op's twin to n's images, and to any further inputs. The result's channels are last.
func twin(op string, n *Node, more ...*Node) *Node {
	attrs, _ := planar(n.Attrs, len(n.Shape))
	return Apply(op, attrs, append([]*Node{channelsLast(n.In[0])}, more...)...)
}

func transpose(x *Node, perm ...int) *Node { return Apply("Transpose", Attrs{"perm": perm}, x) }

// windowAttrs are the settings of every op on windows.
func windowAttrs(more ...Attr) []Attr {
	return append([]Attr{{"kernel_shape", ListAttr, []int{}}, {"strides", ListAttr, []int{}}, {"pads", ListAttr, []int{}}}, more...)
}

var dilations = Attr{"dilations", ListAttr, []int{}}

// windowOf checks the settings for images whose channels are last.
func windowOf(a Attrs, images Shape, taps []int) (w kernel.Window, err error) {
	const most = 1 << 12
	setting := func(name string, given []int, count, least int) []int {
		if len(given) == 0 && name != "kernel_shape" {
			return slices.Repeat([]int{least}, count)
		}
		if len(given) != count || slices.Min(given) < least || slices.Max(given) > most {
			err = fmt.Errorf("%s needs %d numbers from %d to %d", name, count, least, most)
		}
		return given
	}
	taps = setting("kernel_shape", taps, 2, 1)
	strides, apart, pads := setting("strides", a["strides"], 2, 1), setting("dilations", a["dilations"], 2, 1), setting("pads", a["pads"], 4, 0)
	if err != nil {
		return w, err
	}
	images = images[len(images)-3:]
	w.Channels = images[2]
	for i, axis := range []*kernel.Axis{&w.Y, &w.X} {
		*axis = kernel.Axis{Size: images[i], Taps: taps[i], Stride: strides[i], Dilation: apart[i], Before: pads[i], After: pads[2+i]}
		if axis.Reach() > axis.Before+axis.Size+axis.After {
			return w, errors.New("the window is larger than the image; use larger patches or fewer layers")
		}
		if max(axis.Before, axis.After) >= axis.Reach() {
			return w, errors.New("the padding must be narrower than the window")
		}
	}
	return w, Shape{w.Y.Before + w.Y.Size + w.Y.After, w.X.Before + w.X.Size + w.X.After, w.Channels}.check()
}

// slid returns the shape that a window leaves of some images.
func slid(images Shape, w kernel.Window, channels int) Shape {
	return slices.Concat(images[:len(images)-3], Shape{w.Y.Places(), w.X.Places(), channels})
}

// ruleOf turns the shape rule of an op's twin into the op's own.
func ruleOf(twin func(Attrs, []Shape) (Shape, error)) func(Attrs, []Shape) (Shape, error) {
	return func(a Attrs, in []Shape) (out Shape, err error) {
		in, rank := slices.Clone(in), len(in[0])
		if rank != 4 && rank != 5 || len(in) > 1 && (len(in[1]) != rank || in[1][2:rank-2].Size() != 1) {
			return nil, errors.New("images must be [N, channels, height, width], and weights [filters, channels, height, width]")
		}
		if in[0] = permuted(in[0], toLast(rank)); len(in) > 1 {
			in[1] = Shape{in[1][rank-2], in[1][rank-1], in[1][1], in[1][0]}
		}
		if a, err = planar(a, rank); err != nil {
			return nil, err
		}
		if out, err = twin(a, in); err != nil {
			return nil, err
		}
		return permuted(out, toFirst(rank)), nil
	}
}

// fromLast reports whether x only moves the channels of some images to the front.
func fromLast(x *Node) bool {
	rank := len(x.Shape)
	return x.Is("Transpose") && (rank == 4 || rank == 5) && slices.Equal(x.Attrs["perm"], toFirst(rank))
}

// lowerElements applies an op on single elements while the channels are still last.
func lowerElements(n *Node) *Node {
	if !slices.ContainsFunc(n.In, func(x *Node) bool { return fromLast(x) && slices.Equal(x.Shape, n.Shape) }) {
		return nil
	}
	in := make([]*Node, len(n.In))
	for i, x := range n.In {
		in[i] = channelsLast(reshape(x, x.Shape.padded(len(n.Shape))...))
	}
	return channelsFirst(n.With(in...))
}

// lowerImageReduce reduces over whole images while the channels are still last.
func lowerImageReduce(n *Node) *Node {
	x, rank := n.In[0], len(n.In[0].Shape)
	if marks, _ := reduced(n.Attrs, x.Shape); fromLast(x) && slices.Index(marks, true) == rank-2 && marks[rank-1] {
		return reshape(channelsFirst(Apply(n.Op.Name, Attrs{"axes": {-3, -2}}, x.In[0])), n.Shape...)
	}
	return lowerReduce(n)
}

// shares cuts a batch of images into at most eight parts that are worth a thread each, by its size alone.
// It returns the images in a part, and the number of parts.
func shares(batch Shape) (each, parts int) {
	const most, grain = 8, 1 << 14
	images, floats := batch.images()
	each = max((images+most-1)/most, grain/floats, 1)
	return each, (images + each - 1) / each
}

// imageTask has plan bind each part of a batch. Its argument cuts a value for the whole batch down to that part.
func imageTask(batch Shape, plan func(part int, own func([]float32) []float32) func()) Task {
	images, _ := batch.images()
	each, parts := shares(batch)
	runs := make([]func(), parts)
	for part := range runs {
		runs[part] = plan(part, func(x []float32) []float32 {
			size := len(x) / images
			return x[part*each*size : min((part+1)*each, images)*size]
		})
	}
	return Task{parts, func(part int) { runs[part]() }}
}
