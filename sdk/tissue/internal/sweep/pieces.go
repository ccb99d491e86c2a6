package sweep

import "image"

// Pieces finds the 8-connected components of parts, by union-find over their runs. The zero value is ready.
type Pieces struct {
	parents []int32
	bounds  []image.Rectangle
}

// Of returns the bounds of each component of a part. The result is valid until the next call.
func (p *Pieces) Of(part Part) []image.Rectangle {
	runs := part.Runs
	p.parents, p.bounds = Resize(p.parents, len(runs)), Resize(p.bounds, len(runs))
	above := 0 // the first run that may touch this one from the row above
	for i, run := range runs {
		p.parents[i] = int32(i)
		p.bounds[i] = image.Rectangle{image.Pt(int(run.Left), int(run.Y)), image.Pt(int(run.Right), int(run.Y)+1)}
		for runs[above].Y < run.Y-1 || runs[above].Y < run.Y && runs[above].Right < run.Left {
			above++
		}
		for j := above; runs[j].Y < run.Y && runs[j].Left <= run.Right; j++ {
			if a, b := p.root(int32(j)), p.root(int32(i)); a != b {
				p.parents[b], p.bounds[a] = a, p.bounds[a].Union(p.bounds[b])
			}
		}
	}
	pieces := p.bounds[:0]
	for i, parent := range p.parents {
		if int(parent) == i {
			pieces = append(pieces, p.bounds[i])
		}
	}
	return pieces
}

func (p *Pieces) root(i int32) int32 {
	for p.parents[i] != i {
		p.parents[i] = p.parents[p.parents[i]]
		i = p.parents[i]
	}
	return i
}
