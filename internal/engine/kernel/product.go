package kernel

// Shape describes C[M,N] = act(A[M,K]·B[K,N] + bias[N]), all dense.
type Shape struct {
	// Batch is the number of independent products that lie back to back in A, B and C, and share
	// the bias. Zero means one.
	Batch   int
	M, N, K int
	TransA  bool // A is stored as [K,M]
	TransB  bool // B is stored as [N,K]
	Relu    bool // act is max(x, 0)
	ConstB  bool // B never changes, so it is packed only in the first run
	Add     bool // the product is added to what C holds; see CanAdd
}

// CanAdd reports whether a product of this shape may set Add.
func (s Shape) CanAdd() bool { return s.K > 0 && s.method() == byTiles }

// Product is a matrix product, planned once for its shape.
//
// The bits of C do not depend on the number of parts. Nor do a row's bits depend on M, with one
// exception that gradients meet: TransB without ConstB, M of 1 or 2, and K at least 16 times N.
type Product struct {
	shape Shape
	parts []part
}

// part is a share of a product, with scratch of its own.
type part struct {
	products span // the members of the batch to run the steps on
	steps    []step
	packed   bool // the scratch holds B for good
}

// step is one call of a kernel.
type step struct {
	packs bool // it only copies B to scratch
	run   func(c, a, b, bias []float32)
}

// NewProduct plans a product, split into at most the given number of parts.
func NewProduct(s Shape, parts int) *Product {
	if s.Batch|s.M|s.N|s.K < 0 {
		panic("kernel: a size is negative")
	}
	if s.Add && !s.CanAdd() {
		panic("kernel: this product cannot add to its result")
	}
	s.Batch = max(s.Batch, 1)
	p := &Product{shape: s}
	for _, share := range s.split(parts) {
		p.parts = append(p.parts, s.plan(share))
	}
	return p
}

// Parts is the number of parts, at least one. Small products are not split.
func (p *Product) Parts() int { return len(p.parts) }

// Repack tells one part of a ConstB product that B has changed after all.
func (p *Product) Repack(part int) { p.parts[part].packed = false }

// Run computes one part of c. Bias may be nil. Different parts may run concurrently.
func (p *Product) Run(part int, c, a, b, bias []float32) {
	s, own := &p.shape, &p.parts[part]
	sizeC, sizeA, sizeB := s.M*s.N, s.M*s.K, s.K*s.N
	need(c, s.Batch*sizeC)
	need(a, s.Batch*sizeA)
	need(b, s.Batch*sizeB)
	if len(bias) > 0 {
		need(bias, s.N)
	}
	for n := own.products.from; n < own.products.to; n++ {
		for _, step := range own.steps {
			if !step.packs || !own.packed {
				step.run(c[n*sizeC:], a[n*sizeA:], b[n*sizeB:], bias)
			}
		}
	}
	if s.ConstB && own.products.size() == 1 && !own.packed {
		own.packed = true
	}
}
