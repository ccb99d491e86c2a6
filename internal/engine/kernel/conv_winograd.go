package kernel

import "math"

// Winograd's filtering gets 4x4 results of a 3x3 convolution from 36 multiplications in place of 144. Each patch of
// 6x6 pixels becomes 36 sums, each sum has a matrix product of its own over the channels, and sums of those products
// are the results. The sums evaluate polynomials at 0, ±near, ±far and infinity. These points keep the rounding
// errors within a few times those of the direct sum.
const (
	nearPoint, farPoint  = 1 / math.Sqrt2, math.Sqrt2
	patchSide, blockSide = 6, 4
)

// WinogradSide is the side of the square of sums that a filter becomes.
const WinogradSide = patchSide

// WinogradMix returns the matrix [WinogradSide², 9] that turns the taps of a filter into its sums.
func WinogradMix() []float32 {
	at := func(p, scale float64) [3]float64 { return [3]float64{1 / scale, p / scale, p * p / scale} }
	line := [patchSide][3]float64{at(0, 1), at(nearPoint, -1.5), at(-nearPoint, -1.5), at(farPoint, 6), at(-farPoint, 6), {0, 0, 1}}
	var mix []float32
	for term := range patchSide * patchSide {
		for tap := range 9 {
			mix = append(mix, float32(line[term/patchSide][tap/3]*line[term%patchSide][tap%3]))
		}
	}
	return mix
}

// SuitsWinograd reports whether Winograd can compute the convolution, and saves enough to repay its sums.
func (c Conv) SuitsWinograd() bool {
	fits := func(a Axis) bool { return a.Taps == 3 && a.Stride == 1 && a.Dilation == 1 }
	terms := divUp(c.Y.Places(), blockSide) * divUp(c.X.Places(), blockSide) * patchSide * patchSide
	return fits(c.Y) && fits(c.X) && min(c.Channels, c.Filters) >= 16 && 2*terms <= c.Places()*c.Taps()
}

// patchJob describes the images and the sums of some patches. Strides are in floats.
type patchJob struct {
	cols, line  int     // the channels of a pixel, and the distance between rows of pixels
	term, patch int     // from one of the sums to the next, and from one patch's to the next
	floor       float32 // of the results: 0 for a Relu
}

// heldPatches is the number of patches, from one image or several, that are multiplied together.
const heldPatches = 16

// patchesOf returns the job for a padded image, the corners of its patches, and room for their sums.
func patchesOf(w Window) (job *patchJob, corners []int, sums []float32) {
	corners, _ = w.offsets()
	term := roundUp(w.Channels, 16)
	// The extra cache line keeps the patches from fighting over the same sets of the cache.
	job = &patchJob{cols: w.Channels, line: w.line(), term: term, patch: patchSide*patchSide*term + 16}
	return job, corners, aligned(heldPatches * job.patch)
}

// Winograd is Forward for weights that WinogradMix has turned into [term][channel][filter].
func (c Conv) Winograd(relu bool) func(y, x, weights, bias []float32) {
	// The result is rounded up to whole blocks, and then cropped.
	extra := func(a Axis) int { return roundUp(a.Places(), blockSide) - a.Places() }
	patch := func(a Axis) Axis { return Axis{a.Size, patchSide, blockSide, 1, a.Before, a.After + extra(a)} }
	block := func(a Axis) Axis { return Axis{a.Places(), blockSide, blockSide, 1, 0, extra(a)} }
	in, out := newFrame(Window{patch(c.Y), patch(c.X), c.Channels}, 0), newFrame(Window{block(c.Y), block(c.X), c.Filters}, 0)
	spread, inCorners, sums := patchesOf(in.Window)
	collect, outCorners, products := patchesOf(out.Window)
	if !relu {
		collect.floor = float32(math.Inf(-1))
	}
	calls := tileCall{job: tileJob{
		count: patchSide * patchSide, aStep: spread.term, bStep: c.Channels * c.Filters, cStep: collect.term,
		k: c.Channels, aRow: spread.patch, aK: 1, bK: c.Filters, cRow: collect.patch,
	}}.cover(heldPatches, c.Filters)

	// byImage cuts a run of patches where one image ends and the next begins.
	each, zeros := len(inCorners), make([]float32, c.Filters)
	byImage := func(run span, visit func(n, held int, own span)) {
		for n := run.from / each; n*each < run.to; n++ {
			own := span{max(run.from-n*each, 0), min(run.to-n*each, each)}
			visit(n, n*each+own.from-run.from, own)
		}
	}
	return func(y, x, weights, bias []float32) {
		if len(bias) == 0 {
			bias = zeros
		}
		need(weights, patchSide*patchSide*c.Channels*c.Filters)
		need(bias, c.Filters)
		var image []float32
		for from, total := 0, len(y)/c.result()*each; from < total; from += heldPatches {
			run := span{from, min(from+heldPatches, total)}
			byImage(run, func(n, held int, own span) {
				if own.from == 0 {
					image = in.pad(x, n)
				}
				spreadPatches(spread, sums[held*spread.patch:], image, inCorners[own.from:own.to])
			})
			runTiles(calls, products, sums, weights, nil)
			byImage(run, func(n, held int, own span) {
				collectPatches(collect, out.target(y, n), products[held*collect.patch:], bias, outCorners[own.from:own.to])
				if own.to == each {
					out.crop(y, n)
				}
			})
		}
	}
}

// spreadLine turns six pixels, a step apart, into their sums.
func spreadLine(sums []float32, term int, x []float32, step int) {
	a, b, c, d, e, f := x[0], x[step], x[2*step], x[3*step], x[4*step], x[5*step]
	nearEven, nearOdd, farEven, farOdd := e-2*c, nearPoint*(d-2*b), e-c/2, farPoint*(d-b/2)
	for i, sum := range [...]float32{a + e - 2.5*c, nearEven + nearOdd, nearEven - nearOdd, farEven + farOdd, farEven - farOdd, b + f - 2.5*d} {
		sums[i*term] = sum
	}
}

// collectLine turns six products, a term apart, into four pixels.
func collectLine(y []float32, step int, p []float32, term int) {
	nearEven, nearOdd := p[term]+p[2*term], nearPoint*(p[term]-p[2*term])
	farEven, farOdd := p[3*term]+p[4*term], farPoint*(p[3*term]-p[4*term])
	for i, pixel := range [...]float32{p[0] + nearEven + farEven, nearOdd + farOdd, nearEven/2 + 2*farEven, p[5*term] + nearOdd/2 + 2*farOdd} {
		y[i*step] = pixel
	}
}

// spreadPatchesGo turns the pixels at each corner into their sums: first down the columns, then along the rows.
func spreadPatchesGo(j *patchJob, sums, x []float32, corners []int) {
	for p, corner := range corners {
		for channel := range j.cols {
			own := sums[p*j.patch+channel:]
			for col := range patchSide {
				spreadLine(own[col*j.term:], patchSide*j.term, x[corner+col*j.cols+channel:], j.line)
			}
			for row := range patchSide {
				line := own[row*patchSide*j.term:]
				spreadLine(line, j.term, line, j.term)
			}
		}
	}
}

// collectPatchesGo turns the products of each patch, which it overwrites, into the pixels at its corner.
func collectPatchesGo(j *patchJob, y, products, bias []float32, corners []int) {
	for p, corner := range corners {
		for filter := range j.cols {
			own := products[p*j.patch+filter:]
			for col := range patchSide {
				collectLine(own[col*j.term:], patchSide*j.term, own[col*j.term:], patchSide*j.term)
			}
			for row := range blockSide {
				pixels := y[corner+row*j.line+filter:]
				collectLine(pixels, j.cols, own[row*patchSide*j.term:], j.term)
				for col := range blockSide {
					pixels[col*j.cols] = max(pixels[col*j.cols]+bias[filter], j.floor)
				}
			}
		}
	}
}
