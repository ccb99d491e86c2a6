package kernel

// span is the numbers from one up to, but without, another.
type span struct{ from, to int }

func (s span) size() int { return s.to - s.from }

// pieces cuts s into spans of the given size and a shorter last one.
func (s span) pieces(size int) []span {
	var all []span
	for from := s.from; from < s.to; from += size {
		all = append(all, span{from, min(from+size, s.to)})
	}
	return all
}

// evenly cuts s into at most n like spans, at multiples of unit.
func (s span) evenly(n, unit int) []span { return s.pieces(roundUp(divUp(s.size(), n), unit)) }

func divUp(a, b int) int   { return (a + b - 1) / b }
func roundUp(a, b int) int { return divUp(a, b) * b }

// share is the piece of C that a part computes.
type share struct{ products, rows, cols span }

// method is a way to compute a product.
type method int

const (
	byTiles        method = iota // vectors run along the rows of C
	byFlippedTiles               // vectors run down the columns of C, for a narrow C and TransA
	byDots                       // vectors run along k, for a narrow C
)

func (s Shape) method() method {
	lanes := active.lanes()
	switch {
	case s.TransA && s.M > 1:
		// Flipping costs a transpose of C, about as much as eight values of k.
		direct, flipped := s.M*divUp(s.N, lanes)*s.K, s.N*divUp(s.M, lanes)*(s.K+8*min(s.N-1, 1))
		if 4*flipped < 3*direct {
			return byFlippedTiles
		}
	case s.TransA || active == plain:
	case s.N == 1 && s.K > 2, 2*s.N <= lanes && s.K >= 8*s.N, s.TransB && s.N < 8 && s.K >= 32*s.N:
		return byDots
	case s.TransB && !s.ConstB && s.M <= 2 && s.K >= 16*s.N:
		return byDots // transposing B would cost more than the product
	}
	return byTiles
}

// partWork is the fewest multiplications that are worth a part.
const partWork = 1 << 15

func (s Shape) split(parts int) []share {
	whole := share{span{0, s.Batch}, span{0, s.M}, span{0, s.N}}
	parts = min(parts, s.Batch*s.M*s.N*s.K/partWork)
	if parts <= 1 {
		return []share{whole}
	}
	piece := whole
	axis, unit := &piece.rows, 8
	switch panel := familyFor(s.N).widest; {
	case s.Batch >= parts:
		axis, unit = &piece.products, 1
	case s.method() == byTiles && s.N > 4*s.M:
		axis, unit = &piece.cols, panel // no two parts pack the same columns
	}
	var shares []share
	for _, *axis = range axis.evenly(parts, unit) {
		shares = append(shares, piece)
	}
	return shares
}

// planner lists the steps of one part.
type planner struct {
	Shape
	share
	steps []step
	// fused is how many members of the batch each step covers; the kernels then do the looping.
	fused int
}

func (s Shape) plan(own share) part {
	p := planner{Shape: s, share: own, fused: 1}
	if own.rows.size() < s.M && s.Batch == 1 && !s.Add {
		p.do(func(c, _, _, _ []float32) { Claim(c[own.rows.from*s.N : own.rows.to*s.N]) })
	}
	switch method := s.method(); {
	case s.M == 0 || s.N == 0:
	case s.K == 0:
		p.do(func(c, _, _, _ []float32) { clear(c[:s.M*s.N]) })
		p.finish()
	case method == byDots:
		p.dots()
	case method == byFlippedTiles:
		p.flippedTiles()
	default:
		p.tiles()
	}
	own.products.to -= p.fused - 1
	return part{products: own.products, steps: p.steps}
}

func (p *planner) do(run func(c, a, b, bias []float32)) { p.steps = append(p.steps, step{run: run}) }

func (p *planner) pack(run func(b []float32)) {
	p.steps = append(p.steps, step{packs: true, run: func(_, _, b, _ []float32) { run(b) }})
}

// finish adds the bias and activation, for the methods whose kernels do not.
func (p *planner) finish() {
	n, from, rows, relu := p.N, p.rows.from*p.N, p.fused*p.rows.size(), p.Relu
	p.do(func(c, _, _, bias []float32) {
		c = c[from:][:rows*n]
		if len(bias) > 0 {
			Binary(Add, c, rows, n, dense(c, n), dense(bias, 0))
		}
		if relu {
			Relu(c, c)
		}
	})
}
