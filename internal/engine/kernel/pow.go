package kernel

import "math"

// Pow sets dst, which may be neither input, to x to the power y. A finite positive base takes the vectorised
// exp(y log x), whose relative error grows with the size of that product. The others take math.Pow.
func Pow(dst, x, y []float32) {
	Log(dst, x)
	for i := range dst {
		dst[i] *= y[i]
	}
	Exp(dst, dst)
	for i, power := range dst {
		if !(x[i] > 0) || power != power {
			dst[i] = float32(math.Pow(float64(x[i]), float64(y[i])))
		}
	}
}
