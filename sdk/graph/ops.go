package graph

import "github.com/escell/escell/internal/engine/ops"

func apply(op string, attrs ops.Attrs, in ...Value) Value {
	return wrap(ops.Apply(op, attrs, ops.NodesOf(in)...))
}

// Neg returns -x.
func Neg(x Value) Value { return apply("Neg", nil, x) }

// Abs returns the magnitude of x.
func Abs(x Value) Value { return apply("Abs", nil, x) }

// Sqrt returns the square root of x.
func Sqrt(x Value) Value { return apply("Sqrt", nil, x) }

// Exp returns e to the power x.
func Exp(x Value) Value { return apply("Exp", nil, x) }

// Log returns the natural logarithm of x.
func Log(x Value) Value { return apply("Log", nil, x) }

// Relu returns max(x, 0).
func Relu(x Value) Value { return apply("Relu", nil, x) }

// Sigmoid returns 1 / (1 + exp(-x)).
func Sigmoid(x Value) Value { return apply("Sigmoid", nil, x) }

// Tanh returns the hyperbolic tangent of x.
func Tanh(x Value) Value { return apply("Tanh", nil, x) }

// Softplus returns log(1 + exp(x)).
func Softplus(x Value) Value { return apply("Softplus", nil, x) }

// Asinh returns the inverse hyperbolic sine of x.
func Asinh(x Value) Value { return apply("Asinh", nil, x) }

// Erf returns the error function of x.
func Erf(x Value) Value { return apply("Erf", nil, x) }

// Gelu returns x times the standard normal distribution function of x (Hendrycks and Gimpel, 2016).
func Gelu(x Value) Value { return apply("Gelu", nil, x) }

// Sin returns the sine of x.
func Sin(x Value) Value { return apply("Sin", nil, x) }

// Cos returns the cosine of x.
func Cos(x Value) Value { return apply("Cos", nil, x) }

// Cast converts x to another type. No gradient passes through a change of type.
func Cast(x Value, to Type) Value { return apply("Cast", ops.Attrs{"to": {int(to)}}, x) }

// Add returns a + b. A bias is fused into the matrix product before it when it is b.
func Add(a, b Value) Value { return apply("Add", nil, a, b) }

// Sub returns a - b.
func Sub(a, b Value) Value { return apply("Sub", nil, a, b) }

// Mul returns a * b.
func Mul(a, b Value) Value { return apply("Mul", nil, a, b) }

// Div returns a / b.
func Div(a, b Value) Value { return apply("Div", nil, a, b) }

// Pow returns a to the power b. It is NaN where a is negative and b is not a whole number.
func Pow(a, b Value) Value { return apply("Pow", nil, a, b) }

// Max returns the larger of a and b.
func Max(a, b Value) Value { return apply("Max", nil, a, b) }

// Min returns the smaller of a and b.
func Min(a, b Value) Value { return apply("Min", nil, a, b) }

// Less returns a < b, as Bool.
func Less(a, b Value) Value { return apply("Less", nil, a, b) }

// Equal returns a == b, as Bool.
func Equal(a, b Value) Value { return apply("Equal", nil, a, b) }

// Where returns a where cond is true and b elsewhere.
func Where(cond, a, b Value) Value { return apply("Where", nil, cond, a, b) }

// MatMul multiplies [..., M, K] by [..., K, N]. The leading axes broadcast.
func MatMul(a, b Value) Value { return apply("MatMul", nil, a, b) }

// Softmax turns the last axis into probabilities.
func Softmax(x Value) Value { return apply("Softmax", nil, x) }

// LogSoftmax turns the last axis into the logarithms of probabilities.
func LogSoftmax(x Value) Value { return apply("LogSoftmax", nil, x) }

// Sum adds along the given axes, or along all, and removes them.
func Sum(x Value, axes ...int) Value {
	return apply("ReduceSum", ops.Attrs{"axes": axes, "keepdims": {0}}, x)
}

// Largest takes the maximum along the given axes, or along all, and removes them.
func Largest(x Value, axes ...int) Value {
	return apply("ReduceMax", ops.Attrs{"axes": axes, "keepdims": {0}}, x)
}

// ArgMax returns the index of the first largest element along the last axis, and removes that axis.
func ArgMax(x Value) Value {
	return apply("ArgMax", ops.Attrs{"axis": {len(x.Shape()) - 1}, "keepdims": {0}}, x)
}

// Reshape gives the elements another shape. A 0 keeps that axis of x, and one -1 takes what is left,
// which is how a free axis is carried along.
func Reshape(x Value, shape ...int) Value { return apply("Reshape", ops.Attrs{"shape": shape}, x) }

// Expand broadcasts x against a shape.
func Expand(x Value, shape ...int) Value { return apply("Expand", ops.Attrs{"shape": shape}, x) }

// Transpose puts the axes in the given order.
func Transpose(x Value, order ...int) Value { return apply("Transpose", ops.Attrs{"perm": order}, x) }

// Concat joins values along an axis.
func Concat(axis int, values ...Value) Value {
	return apply("Concat", ops.Attrs{"axis": {axis}}, values...)
}

// Slice keeps the positions from start up to end along an axis.
func Slice(x Value, axis, start, end int) Value {
	return apply("Slice", ops.Attrs{"axes": {axis}, "starts": {start}, "ends": {end}}, x)
}

// Gather looks up positions along an axis. The shape of the indices takes that axis's place.
func Gather(x Value, axis int, indices Value) Value {
	return apply("Gather", ops.Attrs{"axis": {axis}}, x, indices)
}

// GatherElements looks up, for each row, its own positions along an axis. The result has the shape of the indices.
func GatherElements(x Value, axis int, indices Value) Value {
	return apply("GatherElements", ops.Attrs{"axis": {axis}}, x, indices)
}

// AddAt undoes [GatherElements]: it returns x with each value added at its index along an axis.
// An export that uses it is of opset 16.
func AddAt(x Value, axis int, indices, values Value) Value {
	return apply("ScatterElements", ops.Attrs{"axis": {axis}}, x, indices, values)
}

// StopGradient returns x, but lets no gradient back to it.
func StopGradient(x Value) Value { return apply("StopGradient", nil, x) }

// Training returns during while the agents train, and after in evaluation and in exports.
func Training(during, after Value) Value { return apply("Training", nil, during, after) }

// Penalized returns x, and adds the sum of penalty to the loss of any step that uses the result. The game's
// loss is a mean over the rounds, so pass the [Mean] of a cost that each round has.
func Penalized(x, penalty Value) Value { return apply("Penalized", nil, x, penalty) }

// Progress returns how far training has come, from 0 towards 1. Use it inside [Training].
func Progress() Value { return apply("Progress", nil) }

// Uniform draws noise between 0 and 1 in the shape of like, afresh in each step. Use it inside [Training].
func Uniform(like Value) Value { return apply("Uniform", nil, like) }

// Normal is [Uniform] for standard normal noise.
func Normal(like Value) Value { return apply("Normal", nil, like) }

// Gumbel is [Uniform] for standard Gumbel noise.
func Gumbel(like Value) Value { return apply("Gumbel", nil, like) }
