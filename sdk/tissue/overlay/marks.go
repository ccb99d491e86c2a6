package overlay

import (
	"image"
	"image/color"
	"math"
	"slices"
)

// The diameters of a typical cell, in a figure's pixels, below which cells become dots and lose their labels.
const smallestOutlined, smallestLabelled = 7, 20

// marks draws the cells of a figure.
type marks struct {
	symbols  []Symbol
	cells    []placed
	diameter float64
	labels   bool
}

func medianDiameter(cells []placed) float64 {
	areas := make([]int, max(len(cells), 1))
	for i, cell := range cells {
		areas[i] = cell.Area
	}
	slices.Sort(areas)
	return 2 * math.Sqrt(float64(areas[len(areas)/2])/math.Pi)
}

func (m marks) lineWidth() float64 { return min(max(m.diameter/17, 1.2), 5) }

// each visits the faint cells first, so that the others lie on top.
func (m marks) each(visit func(placed, Symbol)) {
	for _, faint := range []bool{true, false} {
		for _, cell := range m.cells {
			if symbol := m.symbols[cell.symbol]; symbol.Faint == faint {
				visit(cell, symbol)
			}
		}
	}
}

// onStain outlines each cell in its symbol's colour.
func (m marks) onStain(pen *pen) error {
	m.each(func(cell placed, symbol Symbol) {
		colour, width := onBlack(symbol.Colour), m.lineWidth()
		if symbol.Faint {
			colour.A, width = 110, width*0.6
		}
		if m.diameter >= smallestOutlined {
			pen.outline(cell.runs, colour, width)
		} else {
			pen.dot(cell.Cell, colour)
		}
	})
	shadow := color.NRGBA{A: 110}
	return m.label(pen, func(symbol Symbol) (ink, rim color.NRGBA) {
		if symbol.Faint {
			return color.NRGBA{185, 190, 198, 255}, shadow
		}
		return white, shadow
	})
}

// plain outlines the cells thinly and alike, which leaves the stain to be seen.
func (m marks) plain(pen *pen) {
	for i := 0; i < len(m.cells) && m.diameter >= smallestLabelled; i++ {
		pen.outline(m.cells[i].runs, color.NRGBA{255, 255, 255, 85}, 0.6*m.lineWidth())
	}
}

// asMap fills each cell with its symbol's colour.
func (m marks) asMap(pen *pen) error {
	pen.rect(pen.frame, grey(246))
	m.each(func(cell placed, symbol Symbol) {
		if symbol.Faint {
			symbol.Colour.A = 140
		}
		if m.diameter >= smallestOutlined {
			pen.solid(cell.runs, symbol.Colour, m.lineWidth()/5)
		} else {
			pen.dot(cell.Cell, symbol.Colour)
		}
	})
	return m.label(pen, func(symbol Symbol) (ink, rim color.NRGBA) {
		if symbol.Faint {
			return grey(70), rim
		}
		return inkOn(symbol.Colour), symbol.Colour
	})
}

// asTiles fills each tile edge to edge, so that those of one symbol make a region. A sheer fill lets the stain through.
func (m marks) asTiles(pen *pen, sheer bool) {
	corner := func(p image.Point) image.Point { return pen.pixelAt(point{float64(p.X), float64(p.Y)}) }
	m.each(func(tile placed, symbol Symbol) {
		if sheer {
			symbol.Colour.A = 90
		}
		pen.rect(image.Rectangle{corner(tile.Bounds.Min), corner(tile.Bounds.Max)}, symbol.Colour)
	})
}

// label writes its symbol's label on each cell.
func (m marks) label(pen *pen, inks func(Symbol) (ink, rim color.NRGBA)) error {
	if !m.labels || m.diameter < smallestLabelled {
		return nil
	}
	faces, err := newLettering(min(max(m.diameter*0.4, 10), 40))
	if err != nil {
		return err
	}
	for _, cell := range m.cells {
		symbol := m.symbols[cell.symbol]
		label := text{string: symbol.Label, face: faces.bold, align: alignCentre}
		if symbol.Faint {
			label.face = faces.plain
		}
		label.ink, label.rim = inks(symbol)
		pen.write(label, pen.pixelAt(anchor(cell)).Add(image.Pt(0, faces.em*3/8)))
	}
	return nil
}

// anchor returns a cell's centre or, if that is not in the cell, the middle of its longest run.
func anchor(cell placed) point {
	longest := cell.runs[0]
	for _, run := range cell.runs {
		if x := int32(cell.X + 0.5); run.Y == int32(cell.Y+0.5) && run.Left <= x && x < run.Right {
			return point{cell.X + 0.5, cell.Y + 0.5}
		}
		if run.Len() > longest.Len() {
			longest = run
		}
	}
	return point{float64(longest.Left+longest.Right) / 2, float64(longest.Y) + 0.5}
}

// brightened scales a colour until its strongest part is at least peak.
func brightened(c color.NRGBA, peak int) color.NRGBA {
	strongest := int(max(c.R, c.G, c.B, 1))
	scale := func(v uint8) uint8 { return uint8(int(v) * max(peak, strongest) / strongest) }
	return color.NRGBA{scale(c.R), scale(c.G), scale(c.B), c.A}
}

// onBlack lifts the darkest shades, which would be lost on a fluorescence image.
func onBlack(c color.NRGBA) color.NRGBA { return brightened(c, 115+int(max(c.R, c.G, c.B))/3) }

// inkOn returns black or white, whichever can be read on a colour.
func inkOn(c color.NRGBA) color.NRGBA {
	if color.GrayModel.Convert(c).(color.Gray).Y < 125 {
		return white
	}
	return black
}
