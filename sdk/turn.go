package sdk

import (
	"errors"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/engine/ops"
)

const seedTurns = 0x7475726e << 32

// augmenter flips and rotates square patches.
type augmenter struct {
	side     int
	upturned []int32 // for each row of a patch, the one that a flip puts there
	scratch  []float32
}

func newAugmenter(shape []int) (*augmenter, error) {
	if len(shape) != 3 || shape[1] != shape[2] {
		return nil, errors.New("only items of the shape [planes, side, side] can be turned")
	}
	t := &augmenter{side: shape[1], scratch: make([]float32, ops.Shape(shape).Size())}
	for row := range shape[0] * t.side {
		t.upturned = append(t.upturned, int32(row+t.side-1-2*(row%t.side)))
	}
	return t, nil
}

// turn gives each patch one of the square's eight symmetries, which the key and its place decide. Each of them is
// up to four flips and transpositions in turn.
func (t *augmenter) turn(patches []float32, key uint64) {
	size, plane := len(t.scratch), t.side*t.side
	for i := range len(patches) / size {
		patch, symmetry := patches[i*size:][:size], 1+int(ops.Mix(key, uint64(i))%8)
		from, to := patch, t.scratch
		for move := range symmetry / 2 {
			if (move+symmetry)%2 == 0 {
				kernel.GatherRows(to, from, t.side, t.upturned)
			} else {
				for at := 0; at < size; at += plane {
					kernel.Transpose(to[at:], from[at:], t.side, t.side)
				}
			}
			from, to = to, from
		}
		if symmetry/2%2 == 1 {
			copy(patch, from)
		}
	}
}
