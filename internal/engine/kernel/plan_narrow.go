package kernel

// The methods for a C that is too narrow to fill a vector.

// dots computes each element as the dot product of a row of A and a row of B's transpose.
func (p *planner) dots() {
	m, n, k := p.rows.size(), p.N, p.K
	atC, atA := p.rows.from*n, p.rows.from*k
	job := &rowJob{count: m, rows: n, cols: k, yStep: k}
	switch {
	case n == 1:
		if m == p.M {
			p.fused = p.products.size()
		}
		job = &rowJob{count: p.fused, rows: m, cols: k, xStep: m * k, yStep: k}
		p.do(func(c, a, b, _ []float32) { matVec(job, c[atC:], a[atA:], b) })
	case p.TransB:
		p.do(func(c, a, b, _ []float32) { matVec(job, c[atC:], b, a[atA:]) })
	default:
		packed := aligned(n * k)
		p.pack(func(b []float32) { Transpose(packed, b, k, n) })
		p.do(func(c, a, _, _ []float32) { matVec(job, c[atC:], packed, a[atA:]) })
	}
	p.finish()
}

// flippedTiles computes the transpose of C, as the product of the transposes of B and A.
func (p *planner) flippedTiles() {
	m, n, at := p.rows.size(), p.N, p.rows.from*p.N
	flipped := planner{
		Shape: Shape{M: n, N: p.M, K: p.K, TransA: !p.TransB},
		share: share{span{0, 1}, span{0, n}, p.rows},
	}
	if n == 1 && m == p.M { // C is its own transpose
		flipped.products = p.products
		flipped.tiles()
		p.fused = max(flipped.fused, 1)
		for _, s := range flipped.steps {
			p.do(func(c, a, b, _ []float32) { s.run(c, b, a, nil) })
		}
	} else {
		flipped.tiles()
		turned, stride := aligned(n*p.M), p.M
		from := turned[p.rows.from:]
		for _, s := range flipped.steps {
			p.do(func(_, a, b, _ []float32) { s.run(turned, b, a, nil) })
		}
		p.do(func(c, _, _, _ []float32) { TransposeRows(c[at:], n, from, stride, n, m) })
	}
	p.finish()
}
