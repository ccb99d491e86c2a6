package kernel

// Operand is a matrix that is read at Data[r*Row + c*Col], where Col is 0 or 1. So {d, 0, 0} is a
// scalar, {d, 0, 1} one row for all rows, and {d, 1, 0} a column.
type Operand struct {
	Data     []float32
	Row, Col int
}

func dense(x []float32, cols int) Operand { return Operand{x, cols, 1} }
func column(x []float32) Operand          { return Operand{x, 1, 0} }

// check panics unless o covers a matrix of that shape. It reports whether o can also be read as
// one long row, which spares narrow matrices a short vector in every row.
func (o *Operand) check(rows, cols int) (flat bool) {
	if o.Col&^1 != 0 {
		panic("kernel: an operand's Col must be 0 or 1")
	}
	needRows(o.Data, o.Row, rows, (cols-1)*o.Col+1)
	if cols == 1 && o.Row <= 1 {
		o.Col = o.Row
	}
	return o.Row == cols*o.Col
}

// Op is a function of two values, a and b.
type Op int

// The functions that Binary applies.
const (
	Add         Op = iota // a + b
	Sub                   // a - b
	Mul                   // a * b
	Div                   // a / b
	Max                   // the larger, or NaN if either is
	Min                   // the smaller, or NaN if either is
	Less                  // 1 where a < b, else 0
	Equal                 // 1 where a == b, else 0
	First                 // a: a broadcast or strided copy, which ignores b
	ReluGrad              // a where b > 0, else 0
	SigmoidGrad           // a * b * (1-b)
	TanhGrad              // a * (1 - b*b)
)

// Binary fills the dense matrix dst with op of a and b. Dst may be a full-size operand.
func Binary(op Op, dst []float32, rows, cols int, a, b Operand) {
	if rows == 0 || cols == 0 {
		return
	}
	needRows(dst, cols, rows, cols)
	flatA, flatB := a.check(rows, cols), op == First || b.check(rows, cols)
	if flatA && flatB {
		rows, cols = 1, rows*cols
	}
	switch op {
	case Add:
		add(dst, cols, rows, cols, a, b)
	case Sub:
		sub(dst, cols, rows, cols, a, b)
	case Mul:
		mul(dst, cols, rows, cols, a, b)
	case Div:
		div(dst, cols, rows, cols, a, b)
	case Max:
		maximum(dst, cols, rows, cols, a, b)
	case Min:
		minimum(dst, cols, rows, cols, a, b)
	case Less:
		less(dst, cols, rows, cols, a, b)
	case Equal:
		equal(dst, cols, rows, cols, a, b)
	case First:
		first(dst, cols, rows, cols, a)
	case ReluGrad:
		reluGrad(dst, cols, rows, cols, a, b)
	case SigmoidGrad:
		sigmoidGrad(dst, cols, rows, cols, a, b)
	case TanhGrad:
		tanhGrad(dst, cols, rows, cols, a, b)
	default:
		panic("kernel: unknown Op")
	}
}

// OfProduct fills the dense matrix dst with op of x*y and the dense matrix b, with the bits that Mul and then op
// would give. The op is Add, SigmoidGrad or TanhGrad. Dst may be a full-size operand.
func OfProduct(op Op, dst []float32, rows, cols int, x, y Operand, b []float32) {
	if rows == 0 || cols == 0 {
		return
	}
	need(dst, rows*cols)
	need(b, rows*cols)
	if flatX, flatY := x.check(rows, cols), y.check(rows, cols); flatX && flatY {
		rows, cols = 1, rows*cols
	}
	switch op {
	case Add:
		addOfProduct(dst, cols, rows, cols, x, y, dense(b, cols))
	case SigmoidGrad:
		sigmoidGradOfProduct(dst, cols, rows, cols, x, y, dense(b, cols))
	case TanhGrad:
		tanhGradOfProduct(dst, cols, rows, cols, x, y, dense(b, cols))
	default:
		panic("kernel: that Op cannot follow a product")
	}
}

// Select fills the dense matrix dst with a where cond is not zero, and with b elsewhere.
func Select(dst []float32, rows, cols int, cond, a, b Operand) {
	if rows == 0 || cols == 0 {
		return
	}
	needRows(dst, cols, rows, cols)
	flatCond, flatA, flatB := cond.check(rows, cols), a.check(rows, cols), b.check(rows, cols)
	if flatCond && flatA && flatB {
		rows, cols = 1, rows*cols
	}
	choose(dst, cols, rows, cols, cond, a, b)
}

// AddTo adds x to all of dst.
func AddTo(dst, x []float32) {
	if covers(x, dst) {
		add(dst, 0, 1, len(dst), dense(dst, 0), dense(x, 0))
	}
}
