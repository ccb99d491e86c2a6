package kernel

import "math"

// The functions here fill all of dst, which may be x. NaN gives NaN.

// Neg sets dst to -x.
func Neg(dst, x []float32) {
	if covers(x, dst) {
		neg(dst, x)
	}
}

// Abs sets dst to |x|.
func Abs(dst, x []float32) {
	if covers(x, dst) {
		abs(dst, x)
	}
}

// Relu sets dst to max(x, 0).
func Relu(dst, x []float32) {
	if covers(x, dst) {
		relu(dst, x)
	}
}

// Sqrt sets dst to the square root of x.
func Sqrt(dst, x []float32) {
	if covers(x, dst) {
		sqrt(dst, x)
	}
}

// Exp sets dst to e^x, or to zero where x is below -86.
func Exp(dst, x []float32) {
	if covers(x, dst) {
		exp(dst, x)
	}
}

// Log sets dst to the natural logarithm of x.
func Log(dst, x []float32) {
	if covers(x, dst) {
		log(dst, x)
	}
}

// Sigmoid sets dst to 1/(1+e^-x), or to zero where x is below -86.
func Sigmoid(dst, x []float32) {
	if covers(x, dst) {
		sigmoid(dst, x)
	}
}

// Tanh sets dst to the hyperbolic tangent of x.
func Tanh(dst, x []float32) {
	if covers(x, dst) {
		tanh(dst, x)
	}
}

// Asinh sets dst to the inverse hyperbolic sine of x.
func Asinh(dst, x []float32) {
	if covers(x, dst) {
		asinh(dst, x)
	}
}

// Softplus sets dst to log(1+e^x).
func Softplus(dst, x []float32) {
	if covers(x, dst) {
		softplus(dst, x)
	}
}

// Erf sets dst to the error function of x.
func Erf(dst, x []float32) {
	if covers(x, dst) {
		erf(dst, x)
	}
}

// Sin sets dst to the sine of x. It is not vectorised.
func Sin(dst, x []float32) { each(dst, x, math.Sin) }

// Cos sets dst to the cosine of x. It is not vectorised.
func Cos(dst, x []float32) { each(dst, x, math.Cos) }

// covers checks that x is as long as dst, and reports whether there is anything to do.
func covers(x, dst []float32) bool {
	need(x, len(dst))
	return len(dst) > 0
}

func negGo(dst, x []float32)     { each(dst, x, func(v float64) float64 { return -v }) }
func absGo(dst, x []float32)     { each(dst, x, math.Abs) }
func reluGo(dst, x []float32)    { each(dst, x, func(v float64) float64 { return max(v, 0) }) }
func sqrtGo(dst, x []float32)    { each(dst, x, math.Sqrt) }
func expGo(dst, x []float32)     { each(dst, x, flushedExp) }
func logGo(dst, x []float32)     { each(dst, x, math.Log) }
func sigmoidGo(dst, x []float32) { each(dst, x, logistic) }
func tanhGo(dst, x []float32)    { each(dst, x, math.Tanh) }
func asinhGo(dst, x []float32)   { each(dst, x, math.Asinh) }
func erfGo(dst, x []float32)     { each(dst, x, math.Erf) }
func softplusGo(dst, x []float32) {
	each(dst, x, func(v float64) float64 { return max(v, 0) + math.Log1p(flushedExp(-math.Abs(v))) })
}

func each(dst, x []float32, f func(float64) float64) {
	for i := range dst {
		dst[i] = float32(f(float64(x[i])))
	}
}

// expFloor keeps powers of e clear of denormal numbers, which are slow on many processors.
const expFloor = -86

func flushedExp(v float64) float64 {
	if v < expFloor {
		return 0
	}
	return math.Exp(v)
}

func logistic(v float64) float64 {
	if v < expFloor {
		return 0
	}
	return 1 / (1 + math.Exp(-v))
}

// flush gives zero for a value so small that arithmetic on it would soon be denormal.
func flush(v float32) float32 {
	if math.Abs(float64(v)) < float64(float32(1e-30)) {
		return 0
	}
	return v
}
