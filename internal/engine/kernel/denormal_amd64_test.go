package kernel

import (
	"math"
	"testing"
)

func TestDenormalsAreFlushedOnlyUntilRestore(t *testing.T) {
	square := func() uint32 {
		x := []float32{1e-20}
		Binary(Mul, x, 1, 1, Operand{Data: x}, Operand{Data: x})
		return math.Float32bits(x[0])
	}
	mode := FlushDenormals()
	during := square()
	mode.Restore()
	if after := square(); during != 0 || after == 0 {
		t.Errorf("1e-40 has the bits %x while flushing and %x after; want zero, then not", during, after)
	}
}
