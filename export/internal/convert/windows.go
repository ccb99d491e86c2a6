package convert

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk/graph"
)

// window is how a kernel slides along one spatial axis.
type window struct{ size, taps, stride, dilation, before, after int }

// reach is the distance from the first tap to the last, inclusive.
func (w window) reach() int { return (w.taps-1)*w.dilation + 1 }

func (w window) places() int { return (w.before+w.size+w.after-w.reach())/w.stride + 1 }

// overhang is the further padding at the end with which ceil_mode fits a last window. That window must not
// start in the padding.
func (w window) overhang() int {
	start := w.places() * w.stride
	if (w.before+w.size+w.after-w.reach())%w.stride == 0 || start >= w.before+w.size {
		return 0
	}
	return start + w.reach() - (w.before + w.size + w.after)
}

// windows reads the attributes of each spatial axis, with ONNX's defaults.
func (c Call) windows(x value, taps []int) []window {
	axes := len(taps)
	strides, dilations, pads := c.ints("strides", axes, 1), c.ints("dilations", axes, 1), c.ints("pads", 2*axes, 0)
	all := make([]window, axes)
	for i := range all {
		w := window{x.Shape()[2+i], taps[i], strides[i], dilations[i], pads[i], pads[axes+i]}
		if mode := c.text("auto_pad", "NOTSET"); mode == "SAME_UPPER" || mode == "SAME_LOWER" {
			total := max((w.size-1)/w.stride*w.stride+w.reach()-w.size, 0)
			if w.before, w.after = total/2, total-total/2; mode == "SAME_LOWER" {
				w.before, w.after = w.after, w.before
			}
		}
		all[i] = w
	}
	return all
}

// slide applies one of the op table's ops on windows. It takes a sequence for an image of one row.
func slide(op string, windows []window, attrs ops.Attrs, x value, weights ...value) value {
	if len(windows) == 1 {
		if len(weights) > 0 {
			weights[0] = withAxes(weights[0], 2)
		}
		return withoutAxes(slide(op, []window{{1, 1, 1, 1, 0, 0}, windows[0]}, attrs, withAxes(x, 2), weights...), 2)
	}
	var after []int
	for _, w := range windows {
		attrs["kernel_shape"], attrs["strides"] = append(attrs["kernel_shape"], w.taps), append(attrs["strides"], w.stride)
		attrs["pads"], after = append(attrs["pads"], w.before), append(after, w.after)
	}
	attrs["pads"] = append(attrs["pads"], after...)
	if slices.ContainsFunc(windows, func(w window) bool { return w.dilation != 1 }) {
		for _, w := range windows {
			attrs["dilations"] = append(attrs["dilations"], w.dilation)
		}
	}
	return apply(op, attrs, append([]value{x}, weights...)...)
}

func conv(c Call) value {
	x, weights := c.arg(0), c.arg(1)
	return c.convolve(x, c.ungrouped(weights), c.windows(x, weights.Shape()[2:]))
}

func (c Call) convolve(x, weights value, windows []window) value {
	// The kernels take only padding that is narrower than the window.
	for i, w := range windows {
		if min(w.before, w.after) < 0 || max(w.before, w.after) >= w.reach() {
			x, windows[i].before, windows[i].after = padded(x, 2+i, w.before, w.after, graph.Scalar(0)), 0, 0
		}
	}
	if c.has(2) {
		return slide("Conv", windows, ops.Attrs{}, x, weights, c.arg(2))
	}
	return slide("Conv", windows, ops.Attrs{}, x, weights)
}

// ungrouped spreads the weights [a, b/groups, taps...] of a grouped convolution over the block diagonal
// of [a, b, taps...].
func (c Call) ungrouped(weights value) value {
	groups, shape := c.int("group", 1), weights.Shape()
	if groups == 1 {
		return weights
	}
	if groups > maxGenerated/groups {
		return c.tooLarge()
	}
	diagonal := graph.Reshape(graph.OneHot(graph.Range(groups), groups), groups, 1, groups, 1)
	shape[1] *= groups
	return graph.Reshape(graph.Mul(graph.Reshape(weights, groups, shape[0]/groups, 1, -1), diagonal), shape...)
}

// convTranspose puts zeros between the pixels, and convolves them with the mirrored weights.
func convTranspose(c Call) value {
	if c.text("auto_pad", "NOTSET") != "NOTSET" || c.Attrs["output_shape"] != nil {
		return c.errorf("give it pads, and not auto_pad or output_shape")
	}
	x, weights := c.arg(0), c.ungrouped(c.arg(1))
	windows := c.windows(x, c.arg(1).Shape()[2:])
	extra := c.ints("output_padding", len(windows), 0)
	weights = graph.Transpose(weights, slices.Concat([]int{1, 0}, span(2, 2+len(windows)))...)
	for i, w := range windows {
		weights = c.lookUp(weights, 2+i, w.taps, func(to int) int { return w.taps - 1 - to })
		x = c.lookUp(padded(x, 2+i, 0, 1, graph.Scalar(0)), 2+i, (w.size-1)*w.stride+1, func(to int) int {
			if to%w.stride != 0 {
				return w.size
			}
			return to / w.stride
		})
		windows[i].stride, windows[i].before, windows[i].after = 1, w.reach()-1-w.before, w.reach()-1-w.after+extra[i]
	}
	return c.convolve(x, weights, windows)
}

func maxPool(c Call) value {
	windows := c.windows(c.arg(0), c.ints("kernel_shape", 0, 0))
	for i, w := range windows {
		if c.int("ceil_mode", 0) != 0 {
			windows[i].after += w.overhang()
		}
	}
	return slide("MaxPool", windows, ops.Attrs{}, c.arg(0))
}

// averagePool uses the op table's kernel where it can, and otherwise averages along one axis at a time.
func averagePool(c Call) value {
	x, roundsUp, countsPadding := c.arg(0), c.int("ceil_mode", 0) != 0, c.int("count_include_pad", 0)
	windows := c.windows(x, c.ints("kernel_shape", 0, 0))
	if !roundsUp || !slices.ContainsFunc(windows, func(w window) bool { return w.overhang() > 0 }) {
		if pooled := slide("AveragePool", windows, ops.Attrs{"count_include_pad": {countsPadding}}, x); pooled.Err() == nil {
			return pooled
		}
	}
	for i, w := range windows {
		places := w.places()
		if w.reach() > maxGenerated/max(places, 1) {
			return c.tooLarge()
		}
		if roundsUp && w.overhang() > 0 {
			places++
		}
		x = c.mix(x, 2+i, places, func(to int, weights []float32) {
			count := 0
			for tap := range w.taps {
				switch from := to*w.stride + tap*w.dilation - w.before; {
				case from >= 0 && from < w.size:
					weights[from], count = 1, count+1
				case countsPadding != 0 && from < w.size+w.after:
					count++
				}
			}
			for from := range weights {
				weights[from] /= float32(count)
			}
		})
	}
	return x
}

// resize interpolates along one axis at a time.
func resize(c Call) value {
	x, mode := c.arg(0), c.text("mode", "nearest")
	scales, scalesOK := c.constant(2)
	sizes, sizesOK := c.list("", 3)
	if !scalesOK || !sizesOK {
		return c.notConstant("the size")
	}
	source, nearest := coordinates[c.text("coordinate_transformation_mode", "half_pixel")], roundings[c.text("nearest_mode", "round_prefer_floor")]
	if source == nil || nearest == nil || mode == "cubic" || c.int("antialias", 0) != 0 || c.text("keep_aspect_ratio_policy", "stretch") != "stretch" {
		return c.errorf("only nearest and linear interpolation are supported, without antialiasing or cropping")
	}
	axes := c.ints("axes", 0, 0)
	if len(axes) == 0 {
		axes = span(0, len(x.Shape()))
	}
	for i, axis := range axes {
		old := float64(x.Dim(axis))
		var size, scale float64
		if len(sizes) > 0 {
			size, scale = float64(sizes[i]), float64(sizes[i])/old
		} else {
			size, scale = math.Floor(old*float64(scales[i])), float64(scales[i])
		}
		if scale == 1 {
			continue
		}
		x = c.mix(x, axisOf(axis, len(x.Shape())), int(size), func(to int, weights []float32) {
			from := min(max(source(float64(to), scale, old, size), 0), old-1)
			if mode == "nearest" {
				from = nearest(from)
			}
			whole, fraction := math.Modf(from)
			weights[int(whole)] = float32(1 - fraction)
			if fraction > 0 {
				weights[int(whole)+1] = float32(fraction)
			}
		})
	}
	return x
}

// coordinates holds Resize's ways to find the old position of a new one.
var coordinates = map[string]func(to, scale, old, size float64) float64{
	"half_pixel":    func(to, scale, _, _ float64) float64 { return (to+0.5)/scale - 0.5 },
	"asymmetric":    func(to, scale, _, _ float64) float64 { return to/scale + 1e-9 }, // A whole quotient must not round down.
	"align_corners": func(to, _, old, size float64) float64 { return to * (old - 1) / max(size-1, 1) },
	"pytorch_half_pixel": func(to, scale, _, size float64) float64 {
		return min(size-1, 1) * ((to+0.5)/scale - 0.5)
	},
}

var roundings = map[string]func(float64) float64{
	"floor": math.Floor, "round_prefer_ceil": math.Round,
	"ceil":               func(x float64) float64 { return math.Ceil(x - 1e-8) },
	"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5 - 1e-8) },
}
