package tissue

import (
	"fmt"
	"image"
	"sync"

	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// maxGrowth is the furthest, in pixels, that [Mask.Grow] goes.
const maxGrowth = 200

// Grow returns a view of the mask in which each background pixel within distance pixels of a cell belongs to the
// nearest one. It makes whole cells from nuclei. Closing the view does nothing.
func (m *Mask) Grow(distance float64) (*Mask, error) {
	if !(distance >= 1 && distance <= maxGrowth) {
		return nil, fmt.Errorf("cannot grow cells by %.3g pixels; give a distance from 1 to %d pixels", distance, maxGrowth)
	}
	view := *m
	view.Release = nil
	view.Plane = &grown{source: m, reach: int(distance), squared: int32(distance*distance + 1e-6)}
	return &view, nil
}

type grown struct {
	source  *Mask
	reach   int
	squared int32
	buffers sync.Pool
}

type growBuffers struct {
	ids  []uint64
	gaps []int32
}

// Read is an exact Euclidean distance transform: the nearest cell in each column, and then the best column.
func (g *grown) Read(region image.Rectangle, dst []uint64, stride int) error {
	b, _ := g.buffers.Get().(*growBuffers)
	if b == nil {
		b = new(growBuffers)
	}
	defer g.buffers.Put(b)
	wide := region.Inset(-g.reach).Intersect(g.source.Bounds())
	width := wide.Dx()
	b.ids, b.gaps = sweep.Resize(b.ids, sweep.Area(wide)), sweep.Resize(b.gaps, sweep.Area(wide))
	ids, gaps := b.ids, b.gaps
	if err := g.source.Plane.Read(wide, ids, width); err != nil {
		return err
	}
	far := int32(g.reach + 1)
	for i, id := range ids {
		switch {
		case id != 0:
			gaps[i] = 0
		case i >= width:
			ids[i], gaps[i] = ids[i-width], min(gaps[i-width]+1, far)
		default:
			gaps[i] = far
		}
	}
	for i := len(ids) - width - 1; i >= 0; i-- {
		if gap := gaps[i+width] + 1; gap < gaps[i] {
			ids[i], gaps[i] = ids[i+width], gap
		}
	}
	for y := range region.Dy() {
		start := (region.Min.Y - wide.Min.Y + y) * width
		for x := range region.Dx() {
			dst[y*stride+x] = g.nearest(ids[start:][:width], gaps[start:][:width], region.Min.X-wide.Min.X+x)
		}
	}
	return nil
}

// nearest searches outwards from x. Of two cells that are equally near, the one on the left wins.
func (g *grown) nearest(ids []uint64, gaps []int32, x int) (id uint64) {
	best := g.squared + 1
	for step := 0; step <= g.reach && int32(step*step) <= best; step++ {
		if at := x - step; at >= 0 {
			if d := int32(step*step) + gaps[at]*gaps[at]; d <= min(best, g.squared) {
				best, id = d, ids[at]
			}
		}
		if at := x + step; at < len(ids) {
			if d := int32(step*step) + gaps[at]*gaps[at]; d < best {
				best, id = d, ids[at]
			}
		}
	}
	return id
}
