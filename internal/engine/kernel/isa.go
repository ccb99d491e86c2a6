package kernel

import "os"

// isa is an instruction set that has kernels.
type isa int

const (
	plain isa = iota
	neon
	avx2
	avx512
)

func (s isa) String() string { return [...]string{"go", "neon", "avx2", "avx512"}[s] }

// lanes is the number of floats in a vector.
func (s isa) lanes() int { return [...]int{1, 4, 8, 16}[s] }

// active is fixed when the program starts.
var active = best(os.Getenv("ESCELL_KERNELS"))

// best is the fastest supported set, or the one named if that is supported.
func best(name string) isa {
	sets := supported()
	for _, s := range sets {
		if s.String() == name {
			return s
		}
	}
	return sets[len(sets)-1]
}

// Name is the instruction set in use: "avx512", "avx2", "neon" or "go". It is the best that the
// processor has, unless the environment variable ESCELL_KERNELS names a lesser one.
func Name() string { return active.String() }

// need panics unless x holds n floats. Unlike x[:n], it does not look at spare capacity.
func need(x []float32, n int) {
	if uint(n) > uint(len(x)) {
		panic("kernel: a slice is too short for its shape")
	}
}

// needRows is need for rows that start stride apart. There must be at least one.
func needRows(x []float32, stride, rows, cols int) {
	if stride|(rows-1)|cols < 0 {
		panic("kernel: a size or stride is negative")
	}
	need(x, (rows-1)*stride+cols)
}
