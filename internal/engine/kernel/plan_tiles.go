package kernel

import "unsafe"

// A block of B stays in the second-level cache while blocks of rows of A pass over it.
const (
	blockDepth  = 256      // values of k
	blockB      = 64 << 10 // floats
	blockHeight = 192      // rows of A
)

// packRows is the fewest rows of A that repay a plain copy of B.
const packRows = 48

// aligned makes scratch that starts on a cache line.
func aligned(n int) []float32 {
	x := make([]float32, n+15)
	skip := -uintptr(unsafe.Pointer(&x[0])) % 64 / 4
	return x[skip:][:n]
}

// panels is a run of equally wide strips of columns.
type panels struct {
	tileFamily
	from, width, count int
}

func panelsOf(cols span) []panels {
	var all []panels
	for cols.size() > 0 {
		family, lanes := familyFor(cols.size()), active.lanes()
		width := min(family.widest, cols.size())
		run := panels{family, cols.from, width, cols.size() / width}
		// A last panel of one vector would wait for its loads, so it borrows a vector from the one before.
		if rest := cols.size() % width; active == avx512 && rest > 0 && rest <= lanes {
			if run.count--; run.count == 0 {
				run = panels{familyFor(width - lanes), cols.from, width - lanes, 1}
			}
		}
		all = append(all, run)
		cols.from += run.count * run.width
	}
	return all
}

// singly makes each panel a run of its own.
func singly(runs []panels) []panels {
	var all []panels
	for _, run := range runs {
		for i := range run.count {
			all = append(all, panels{run.tileFamily, run.from + i*run.width, run.width, 1})
		}
	}
	return all
}

// packsB reports whether to copy B into panels first. That must be done for a transposed B.
// Otherwise it pays when many rows use a panel whose own rows lie far apart.
func (p *planner) packsB() bool {
	if p.TransB && p.N > 1 && p.K > 1 {
		return true
	}
	wide := active != plain && p.N > familyFor(p.N).widest
	return wide && (p.ConstB && p.Batch == 1 || p.rows.size() >= packRows && p.K*p.N > 8<<10)
}

// tiles plans the product as blocks of tiles.
func (p *planner) tiles() {
	depths := span{0, p.K}.evenly(divUp(p.K, blockDepth), 1)
	depth, widest := depths[0].size(), familyFor(p.N).widest
	blocks := p.cols.pieces(max(blockB/depth/widest, 1) * widest)
	packs := p.packsB()
	if !packs && panelsOf(p.cols)[0].count <= p.products.size() && len(blocks) == 1 {
		p.fused = p.products.size()
	}
	var scratch []float32
	room := roundUp(depth*(blocks[0].size()+2*active.lanes()), 16)
	if packs && p.ConstB {
		scratch = aligned(room * len(blocks) * len(depths)) // The blocks lie in the order of their use.
	} else if packs {
		scratch = aligned(room)
	}
	for _, cols := range blocks {
		for _, ks := range depths {
			if rest := p.block(cols, ks, scratch); p.ConstB {
				scratch = rest
			}
		}
	}
}

// block plans the work on one block of B, which it packs into scratch unless that is nil.
// It returns the scratch that is left.
func (p *planner) block(cols, ks span, scratch []float32) []float32 {
	runs := panelsOf(cols)
	if p.fused > 1 { // A tile kernel counts either the panels or the members of the batch.
		runs = singly(runs)
	}
	packed := make([][]float32, len(runs))
	if scratch != nil {
		for i, run := range runs {
			size := run.count * ks.size() * run.stride()
			packed[i], scratch = scratch[:size], scratch[size:]
			p.packPanels(packed[i], run, ks)
		}
	}
	for _, rows := range p.rows.pieces(blockHeight) {
		for i, run := range runs {
			for _, strip := range run.strips(rows) {
				p.strip(run, strip.span, strip.height, ks, packed[i])
			}
		}
	}
	return scratch
}

// strip is some rows that tiles of one height cover.
type strip struct {
	span
	height int
}

// strips covers rows with tiles of nearly equal height, since a short one would wait on its own sums.
func (f tileFamily) strips(rows span) []strip {
	tiles := divUp(rows.size(), len(f.byHeight))
	height, taller := rows.size()/tiles, rows.size()%tiles
	middle := rows.from + taller*(height+1)
	both := []strip{{span{rows.from, middle}, height + 1}, {span{middle, rows.to}, height}}
	if taller == 0 {
		return both[1:]
	}
	return both
}

// stride is the distance between the rows of a packed panel.
func (run panels) stride() int {
	if active == plain {
		return run.width
	}
	return run.widest
}

func (p *planner) packPanels(dst []float32, run panels, ks span) {
	n, k, depth, stride, transposed := p.N, p.K, ks.size(), run.stride(), p.TransB
	p.pack(func(b []float32) {
		for i := range run.count {
			panel, col := dst[i*depth*stride:], run.from+i*run.width
			if transposed {
				TransposeRows(panel, stride, b[col*k+ks.from:], k, run.width, depth)
			} else {
				first(panel, stride, depth, run.width, dense(b[ks.from*n+col:], n))
			}
		}
	})
}

// strip plans one call of a tile kernel.
func (p *planner) strip(run panels, rows span, height int, ks span, packed []float32) {
	last := ks.to == p.K
	job := &tileJob{
		count: run.count, tiles: rows.size() / height, height: height, width: run.width, k: ks.size(),
		aRow: p.K, aK: 1, bK: p.N, cRow: p.N,
		bStep: run.width, cStep: run.width, biasStep: run.width,
		resume: ks.from > 0 || p.Add, relu: p.Relu && last,
	}
	if p.TransA {
		job.aRow, job.aK = 1, p.M
	}
	if packed != nil {
		job.bK, job.bStep = run.stride(), ks.size()*run.stride()
	}
	if packed != nil && p.ConstB && p.K*p.N > 4*blockB {
		job.ahead = min(divUp(4*run.stride(), job.tiles), 64) // B is too large for the cache to hold between runs.
	}
	if p.fused > 1 {
		job.count, job.aStep, job.bStep, job.cStep, job.biasStep = p.fused, p.M*p.K, p.K*p.N, p.M*p.N, 0
	}
	tile, atBias := run.byHeight[height-1], run.from
	atC, atA, atB := rows.from*p.N+run.from, rows.from*job.aRow+ks.from*job.aK, ks.from*p.N+run.from
	p.do(func(c, a, b, bias []float32) {
		if b = b[atB:]; packed != nil {
			b = packed
		}
		if last && len(bias) > 0 {
			bias = bias[atBias:]
		} else {
			bias = nil
		}
		tile(job, c[atC:], a[atA:], b, bias)
	})
}
