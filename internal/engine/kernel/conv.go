package kernel

// A convolution is a sum of matrix products, one for each run of taps that lie side by side in memory. The tiles
// of the product read those runs in the image itself, so no pixel is copied for each window that holds it.
//
// Each function here plans the work for one image and returns a function that does it for any number of images.
// That function has scratch of its own, and is for one goroutine at a time.

// Conv is a 2-D cross-correlation. Its weights are stored as [tap][channel][filter].
type Conv struct {
	Window
	Filters int
}

// tileCall is one call of a tile kernel, with the places in its operands at which it starts.
type tileCall struct {
	tile          tileFunc
	job           tileJob
	c, a, b, bias int
	biased        bool
}

// cover returns the calls that carry out one for a C of any size.
func (t tileCall) cover(rows, cols int) []tileCall {
	var calls []tileCall
	for _, panel := range singly(panelsOf(span{0, cols})) {
		for _, strip := range panel.strips(span{0, rows}) {
			call, col := t, panel.from
			call.tile = panel.byHeight[strip.height-1]
			call.job.tiles, call.job.height, call.job.width = strip.size()/strip.height, strip.height, panel.width
			call.c, call.a, call.b, call.bias = t.c+strip.from*t.job.cRow+col, t.a+strip.from*t.job.aRow, t.b+col, col
			calls = append(calls, call)
		}
	}
	return calls
}

func runTiles(calls []tileCall, c, a, b, bias []float32) {
	for i := range calls {
		t := &calls[i]
		var own []float32
		if t.biased && len(bias) > 0 {
			own = bias[t.bias:]
		}
		t.tile(&t.job, c[t.c:], a[t.a:], b[t.b:], own)
	}
}

// together is the number of taps that lie side by side.
func (c Conv) together() int {
	if c.X.Dilation == 1 {
		return c.X.Taps
	}
	return 1
}

func (c Conv) weights() int { return c.Taps() * c.Channels * c.Filters }
func (c Conv) result() int  { return c.Places() * c.Filters }

// Forward plans y = act(x * weights + bias). Bias may be nil.
func (c Conv) Forward(relu bool) func(y, x, weights, bias []float32) {
	var calls []tileCall
	for tap := 0; tap < c.Taps(); tap += c.together() {
		last := tap+c.together() == c.Taps()
		calls = append(calls, tileCall{a: c.tap(tap), b: tap * c.Channels * c.Filters, biased: last, job: tileJob{
			count: c.Y.Places(), aStep: c.Y.Stride * c.line(), cStep: c.X.Places() * c.Filters,
			k: c.together() * c.Channels, aRow: c.X.Stride * c.Channels, aK: 1, bK: c.Filters, cRow: c.Filters,
			resume: tap > 0, relu: relu && last,
		}}.cover(c.X.Places(), c.Filters)...)
	}
	in := newFrame(c.Window, 0)
	return func(y, x, weights, bias []float32) {
		if need(weights, c.weights()); len(bias) > 0 {
			need(bias, c.Filters)
		}
		for n := range len(y) / c.result() {
			runTiles(calls, nth(y, n, c.result()), in.pad(x, n), weights, bias)
		}
	}
}

// WeightGrad plans the gradient of the weights, summed over the images in order.
func (c Conv) WeightGrad() func(dst, x, grad []float32) {
	var calls []tileCall
	for tap := 0; tap < c.Taps(); tap += c.together() {
		calls = append(calls, tileCall{a: c.tap(tap), c: tap * c.Channels * c.Filters, job: tileJob{
			count: c.Y.Places(), aStep: c.Y.Stride * c.line(), bStep: c.X.Places() * c.Filters,
			k: c.X.Places(), aRow: 1, aK: c.X.Stride * c.Channels, bK: c.Filters, cRow: c.Filters, resume: true,
		}}.cover(c.together()*c.Channels, c.Filters)...)
	}
	in := newFrame(c.Window, 0)
	return func(dst, x, grad []float32) {
		clear(nth(dst, 0, c.weights()))
		for n := range len(x) / c.Floats() {
			runTiles(calls, dst, in.pad(x, n), nth(grad, n, c.result()), nil)
		}
	}
}

// InputGrad plans the gradient of the images. It takes the weights as [tap][filter][channel].
func (c Conv) InputGrad() func(dst, grad, weights []float32) {
	var calls []tileCall
	for tap := range c.Taps() {
		calls = append(calls, tileCall{c: c.tap(tap), b: tap * c.Filters * c.Channels, job: tileJob{
			count: c.Y.Places(), aStep: c.X.Places() * c.Filters, cStep: c.Y.Stride * c.line(),
			k: c.Filters, aRow: c.Filters, aK: 1, bK: c.Channels, cRow: c.X.Stride * c.Channels, resume: true,
		}}.cover(c.X.Places(), c.Channels)...)
	}
	out := newFrame(c.Window, 0)
	return func(dst, grad, weights []float32) {
		need(weights, c.weights())
		for n := range len(dst) / c.Floats() {
			runTiles(calls, out.blank(dst, n), nth(grad, n, c.result()), weights, nil)
			out.crop(dst, n)
		}
	}
}
