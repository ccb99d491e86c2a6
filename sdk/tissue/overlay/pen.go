package overlay

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/internal/outline"
	"github.com/escell/escell/sdk/tissue/internal/sweep"
)

// pen draws cells in one panel of a figure.
type pen struct {
	canvas
	frame  image.Rectangle
	origin image.Point
	zoom   float64
}

// at converts a place in the image to one in the figure.
func (p *pen) at(q point) point {
	return point{float64(p.frame.Min.X) + (q.x-float64(p.origin.X))*p.zoom, float64(p.frame.Min.Y) + (q.y-float64(p.origin.Y))*p.zoom}
}

func (p *pen) pixelAt(q point) image.Point {
	q = p.at(q)
	return image.Pt(int(math.Round(q.x)), int(math.Round(q.y)))
}

// outline draws a line just inside a cell's edge, so that two cells that touch both show their colours.
func (p *pen) outline(runs []sweep.Run, colour color.NRGBA, width float64) {
	for _, polygon := range outline.Trace(runs) {
		for _, ring := range polygon {
			line := p.line(ring)
			inner := inset(line, min(1.2*width, p.zoom*math.Sqrt(math.Abs(float64(ring.Area())))/3))
			slices.Reverse(inner)
			p.fill(colour, inset(line, 0.2*width), inner)
		}
	}
}

// solid fills a cell, but for a gap along its edge.
func (p *pen) solid(runs []sweep.Run, colour color.NRGBA, gap float64) {
	for _, polygon := range outline.Trace(runs) {
		var lines [][]point
		for _, ring := range polygon {
			lines = append(lines, inset(p.line(ring), gap))
		}
		p.fill(colour, lines...)
	}
}

func (p *pen) dot(cell tissue.Cell, colour color.NRGBA) {
	centre, radius := p.at(point{cell.X + 0.5, cell.Y + 0.5}), max(0.8*p.zoom*math.Sqrt(float64(cell.Area)/math.Pi), 0.6)
	var circle [8]point
	for i := range circle {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(circle)))
		circle[i] = point{centre.x + radius*cos, centre.y + radius*sin}
	}
	p.fill(colour, circle[:])
}

// line places a ring in the picture. It rounds off the steps, which moves it by less than a pixel of the image.
func (p *pen) line(ring outline.Ring) (line []point) {
	for i, from := range ring {
		step := ring[(i+1)%len(ring)].Sub(from)
		length := max(step.X, -step.X, step.Y, -step.Y)
		for j := range length {
			t := (float64(j) + 0.5) / float64(length)
			line = append(line, p.at(point{float64(from.X) + t*float64(step.X), float64(from.Y) + t*float64(step.Y)}))
		}
	}
	for range min(len(line)/10, 3) { // A tiny ring would shrink to nothing.
		line = along(line, func(before, q, after point) point {
			return point{(before.x + 2*q.x + after.x) / 4, (before.y + 2*q.y + after.y) / 4}
		})
	}
	return line
}

// inset moves a line towards the inside of its cell.
func inset(line []point, distance float64) []point {
	return along(line, func(before, q, after point) point {
		dx, dy := after.x-before.x, after.y-before.y
		scale := distance / max(math.Sqrt(dx*dx+dy*dy), 1e-9)
		return point{q.x - dy*scale, q.y + dx*scale}
	})
}

func along(line []point, move func(before, q, after point) point) []point {
	moved := make([]point, len(line))
	for i, q := range line {
		moved[i] = move(line[(i+len(line)-1)%len(line)], q, line[(i+1)%len(line)])
	}
	return moved
}
