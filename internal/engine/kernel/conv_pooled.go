package kernel

import "slices"

// The gradient that comes back through a max pooling is zero except at the winner of each of its windows. So it
// pays to take each filter alone, and to add up only the pixels under its winners.

// pooledSide is the side of the convolutions that pooledSum serves. The sums of all their taps fit in registers.
const pooledSide = 3

// pooledJob asks for the sums over one vector of channels, for every filter. Strides are in floats.
type pooledJob struct{ filters, xTap, yTap int }

// SuitsPooled reports whether PooledWeightGrad can follow the convolution through a pooling, and gains by it.
func (c Conv) SuitsPooled(pool Window) bool {
	return active != plain && c.Y.Taps == pooledSide && c.X.Taps == pooledSide && 3*c.Channels > active.lanes() &&
		!pool.Padded() && 4*pool.Places() <= c.Places()
}

// PooledWeightGrad is WeightGrad for a result y that went into a max pooling. It takes what the pooling made of y,
// and the gradient of that.
func (c Conv) PooledWeightGrad(pool Window) func(dst, x, y, pooled, grad []float32) {
	// A slab is one vector of each pixel's channels. Its vectors are aligned, and it fits the first-level cache.
	lanes, slab := active.lanes(), c.Window
	slab.Channels = lanes
	job := &pooledJob{c.Filters, slab.tap(1), slab.tap(pooledSide)}
	pixels := aligned(slab.Y.padded() * slab.line())
	inside := pixels[slab.Y.Before*slab.line()+slab.X.Before*lanes:]

	// The pooling's corners and taps are places of the convolution, each of which has its corner in the slab.
	corners, taps := pool.offsets()
	slices.Reverse(taps) // so that the first of equals wins
	places, _ := slab.offsets()
	inSlab := func(offsets []int) (found []int32) {
		for _, offset := range offsets {
			found = append(found, int32(places[offset/c.Filters]))
		}
		return found
	}
	starts, marks, size := inSlab(corners), inSlab(taps), len(corners)*c.Filters
	winners, each := make([]int32, size), c.Taps()*lanes
	slabs := span{0, c.Channels}.pieces(lanes)
	sums := aligned(len(slabs) * c.Filters * each)
	image := aligned(c.Floats())

	return func(dst, x, y, pooled, grad []float32) {
		need(dst, c.weights())
		clear(sums)
		for n := range len(x) / c.Floats() {
			markWinners(winners, nth(y, n, c.result()), nth(pooled, n, size), marks, c.Filters, corners, taps)
			// One pass in order brings the image into the cache sooner than the slabs' strides would.
			copy(image, nth(x, n, c.Floats()))
			for i, channels := range slabs {
				for row := range c.Y.Size {
					from := nth(image, row, c.X.Size*c.Channels)[channels.from:]
					first(inside[row*slab.line():], lanes, c.X.Size, channels.size(), dense(from, c.Channels))
				}
				pooledSum(job, sums[i*c.Filters*each:], pixels, nth(grad, n, size), starts, winners)
			}
		}
		for i, channels := range slabs {
			for tap := range c.Taps() {
				to := dst[(tap*c.Channels+channels.from)*c.Filters:]
				TransposeRows(to, c.Filters, sums[i*c.Filters*each+tap*lanes:], each, c.Filters, channels.size())
			}
		}
	}
}

// markWinnersGo gives each window and channel the mark of the last tap that holds its value in y, or else 0.
func markWinnersGo(dst []int32, x, y []float32, marks []int32, cols int, corners, taps []int) {
	for i := range len(corners) * cols {
		dst[i] = 0
		for t, tap := range taps {
			if x[corners[i/cols]+tap+i%cols] == y[i] {
				dst[i] = marks[t]
			}
		}
	}
}

// pooledSumGo adds to sums, which are [filter][tap][lane], the pixels under each winner times its gradient.
func pooledSumGo(j *pooledJob, sums, x, grad []float32, starts, winners []int32) {
	lanes := active.lanes()
	for i := range len(starts) * j.filters {
		window := x[starts[i/j.filters]+winners[i]:]
		for tap := range pooledSide * pooledSide {
			own := nth(sums, i%j.filters*pooledSide*pooledSide+tap, lanes)
			for lane, pixel := range window[tap/pooledSide*j.yTap+tap%pooledSide*j.xTap:][:lanes] {
				own[lane] += grad[i] * pixel
			}
		}
	}
}
