package kernel

// Winograd's inner product trades multiplications for additions:
//
//	a0*b0 + a1*b1 = (a0+b1)*(a1+b0) - a0*a1 - b0*b1
//
// The last two terms depend on one side alone, so a matrix product computes them once for each row and column.
// AMD's cores have adders beside their multipliers. Taking most values of k in such pairs, and the rest as they
// are, keeps both busy, and a product then runs faster than a loop of nothing but multiply-adds.
//
// The sums a0+b1 would swallow the smaller side, so each row of A and each column of B is first scaled to a length
// of 1. An element of C is then wrong by less than 3 millionths of the product of those two lengths. A row or column
// whose values are all below 1e-19 may count as zeros, and one that is longer than 1e19 gives no finite result.

// panelLines is the number of rows of A, or columns of B, that lie side by side.
const panelLines = 16

// pairGroup is the number of values of k that are taken together: some pairs, and then a single one.
func pairGroup() int {
	if active == avx2 {
		return 5
	}
	return 3
}

// pairedTile returns the size of a tile of C, and how many times as fast as a plain one it runs.
func pairedTile() (rows, cols int, speed float64) {
	if active == avx2 {
		return 4, 16, 1.2
	}
	return 8, 32, 1.38
}

// Panels describes one side of a paired product: some lines, which are the rows of A or the columns of B.
type Panels struct {
	Lines, K int
	ByLine   bool // the matrix is stored as [Lines,K], and not as [K,Lines]
}

// Count is the number of panels.
func (p Panels) Count() int { return roundUp(divUp(p.Lines, panelLines), 2) }

// Floats is the size of a panel: the scaled lines, the sum over each one's pairs, and each one's length.
func (p Panels) Floats() int { return (roundUp(p.K, pairGroup()) + 2) * panelLines }

// Pack fills the panels of dst, from one up to another, with the lines of x.
func (p Panels) Pack(dst, x []float32, from, to int) {
	need(x, p.Lines*p.K)
	for i := from; i < to; i++ {
		panel, line := nth(dst, i, p.Floats()), i*panelLines
		lines := min(p.Lines-line, panelLines)
		if lines < panelLines {
			clear(panel)
		}
		switch clear(panel[p.K*panelLines:]); {
		case lines < 1:
		case p.ByLine:
			TransposeRows(panel, panelLines, x[line*p.K:], p.K, lines, p.K)
		default:
			first(panel, panelLines, p.K, lines, dense(x[line:], p.Lines))
		}
		scalePanel(panel, divUp(p.K, pairGroup()))
	}
}

// PairedGain estimates the share of a product's time that Paired saves, if each of its sides is packed for so
// many products. It is at most 0 where the processor or the shape does not suit.
func (s Shape) PairedGain(usesOfA, usesOfB int) float64 {
	const (
		finish   = 6    // multiply-adds that take as long as undoing the scaling of one element of C
		deepest  = 2048 // beyond which the panels of a tile leave the second-level cache
		smallest = 1 << 17
	)
	if !spareAdders || active < avx2 || s.Batch > 1 || s.K > deepest || s.M*s.N*s.K < smallest {
		return 0
	}
	rows, cols, speed := pairedTile()
	packing := 3 * active.lanes() / 4 // multiply-adds that take as long as packing one float
	tiles := float64(roundUp(s.M, rows)*roundUp(s.N, cols)*(roundUp(s.K, pairGroup())+finish)) / speed
	packs := float64(packing * s.K * (roundUp(s.M, 2*panelLines)/usesOfA + s.N/usesOfB))
	return 1 - (tiles+packs)/float64(s.M*s.N*s.K)
}

// pairedJob asks for a column of tiles of C. Strides are in floats.
type pairedJob struct {
	rows, groups int
	widths       [2]int // the columns in use in each half of a tile
	second       int    // from the first half's columns of B to the second's
	panel, cRow  int
	next, ahead  int // from B to the panels of the next call, and the bytes of them to fetch for each group
	add, relu    bool
}

// Paired plans a product of one matrix by another, both of them Panels. It returns the number of parts, which may
// run concurrently and have no bearing on the bits of C, and a function that runs one. Bias may be nil.
func (s Shape) Paired(parts int) (int, func(part int, c, a, b, bias []float32)) {
	const cached = 3 << 15
	tall, width, _ := pairedTile()
	left, right := Panels{Lines: s.M, K: s.K}, Panels{Lines: s.N, K: s.K}
	shares, size := span{0, s.M}.evenly(max(min(parts, s.M*s.N*s.K/partWork), 1), panelLines), left.Floats()
	height := max(cached/size, 1) * panelLines
	half := width / 2
	second := half/panelLines*size + half%panelLines
	return len(shares), func(part int, c, a, b, bias []float32) {
		need(c, s.M*s.N)
		need(a, left.Count()*size)
		if need(b, right.Count()*size); len(bias) > 0 {
			need(bias, s.N)
		}
		if len(shares) > 1 && !s.Add {
			Claim(c[shares[part].from*s.N : shares[part].to*s.N])
		}
		job := pairedJob{groups: divUp(s.K, pairGroup()), second: second, panel: size, cRow: s.N, add: s.Add, relu: s.Relu}
		for row, end := shares[part].from, shares[part].to; row < end; row += height {
			for col := 0; col < s.N; col += width {
				job.rows, job.widths = min(height, end-row), [2]int{min(half, s.N-col), min(half, max(s.N-col-half, 0))}
				job.next, job.ahead = width/panelLines*size, min(divUp(4*pairGroup()*width, divUp(job.rows, tall)), 64)
				pairedTiles(&job, c[row*s.N+col:], a[row/panelLines*size:], b[col/panelLines*size:], bias[min(col, len(bias)):])
			}
		}
	}
}

// scalePanelGo scales each line of a panel, and fills in the two rows at its end.
func scalePanelGo(panel []float32, groups int) {
	depth := groups * pairGroup()
	for line := range panelLines {
		var squares, pairs float32
		for k := range depth {
			squares += panel[k*panelLines+line] * panel[k*panelLines+line]
		}
		length := root(squares)
		scale := 1 / max(length, minLength)
		for k := range depth {
			if panel[k*panelLines+line] *= scale; k%pairGroup()%2 == 1 {
				pairs += panel[(k-1)*panelLines+line] * panel[k*panelLines+line]
			}
		}
		panel[depth*panelLines+line], panel[(depth+1)*panelLines+line] = pairs, length
	}
}

const minLength = 1e-30

func pairedTilesGo(j *pairedJob, c, a, b, bias []float32) {
	const next = panelLines
	for row := range j.rows {
		out := c[row*j.cRow:][:j.widths[0]+j.widths[1]]
		for col := range out {
			x, y := a[row/next*j.panel+row%next:], b[col/j.widths[0]*j.second+col%j.widths[0]:]
			var sum float32
			for range j.groups {
				for range pairGroup() / 2 {
					sum += (x[0] + y[next]) * (x[next] + y[0])
					x, y = x[2*next:], y[2*next:]
				}
				sum += x[0] * y[0]
				x, y = x[next:], y[next:]
			}
			if sum = (sum - (y[0] + x[0])) * (y[next] * x[next]); j.add {
				sum += out[col]
			}
			out[col] = sum
		}
		if len(bias) > 0 {
			AddTo(out, bias)
		}
		if j.relu {
			Relu(out, out)
		}
	}
}
