package overlay

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strconv"
	"strings"
)

// legend is the key beside a figure: the channels, and then each phenotype with a chip for each of its symbols.
type legend struct {
	text    *lettering
	columns [][]line
	// width is that of a column, chip that of a chip, and count that of the longest count.
	width, chip, count int
	size               image.Point
}

// line is one row of a legend. On the left are a key and a name, and on the right chips and a count.
type line struct {
	key         *chip
	chips       []chip
	name, count string
	// indented leaves the room of a key.
	indented, heading bool
	// above is extra space, in quarters of an em.
	above int
}

type chip struct {
	label  string
	colour color.NRGBA
}

// wrapped returns the row with a long name carried on in further rows.
func (row line) wrapped() (block []line) {
	const maxLines = 16
	for _, name := range wrap(row.name, maxLines) {
		row.name, row.indented = name, row.indented || row.key != nil
		block, row = append(block, row), line{indented: row.indented, heading: row.heading, above: -1}
	}
	return block
}

func newLegend(text *lettering, scene *Scene, layers []layer, symbols []Symbol, cells []placed, height int) *legend {
	var blocks [][]line
	if scene.Title != "" {
		blocks = append(blocks, line{name: scene.Title, heading: true}.wrapped())
	}
	blocks = append(blocks, []line{{name: "Channels", heading: true, above: 2}})
	for _, layer := range layers {
		blocks = append(blocks, line{key: &chip{colour: layer.Colour}, name: layer.Channel}.wrapped())
	}
	blocks = append(blocks, []line{{name: "Symbols", count: scene.unit() + "s", heading: true, above: 3}})
	l := &legend{text: text, chip: text.em * 3 / 2}
	l.flow(append(blocks, symbolBlocks(symbols, cells)...), height)
	rows := slices.Concat(l.columns...)
	for _, row := range rows {
		l.count = max(l.count, text.plain.width(row.count))
		for _, c := range row.allChips() {
			l.chip = max(l.chip, text.plain.width(c.label)+text.em/2)
		}
	}
	for _, row := range rows {
		l.width = max(l.width, l.indent(row)+l.face(row).width(row.name)+text.em+l.tail(row))
	}
	l.size.X = len(l.columns)*(l.width+text.em) + text.em
	return l
}

// flow carries blocks into further columns when the picture is not tall enough for them.
func (l *legend) flow(blocks [][]line, height int) {
	const maxColumns = 4
	em := l.text.em
	room, used := max(height, 30*em)-em, 0
	l.columns = [][]line{nil}
	for i, block := range blocks {
		tall := 0
		for _, row := range block {
			tall += l.height(row)
		}
		if used+tall > room && used > 0 {
			if len(l.columns) == maxColumns {
				l.columns[maxColumns-1] = append(l.columns[maxColumns-1], line{name: fmt.Sprintf("and %d more", len(blocks)-i)})
				l.size.Y = max(l.size.Y, used+3*em)
				return
			}
			l.columns, used = append(l.columns, nil), 0
		}
		l.columns[len(l.columns)-1], used = append(l.columns[len(l.columns)-1], block...), used+tall
		l.size.Y = max(l.size.Y, used+em)
	}
}

// symbolBlocks lists the symbols in use. A word that only numbers its phenotype, such as "CD3/2", says no more than
// its chip does, so such a family takes one row. Any other word gets a row of its own.
func symbolBlocks(symbols []Symbol, cells []placed) (blocks [][]line) {
	const chipsInARow = 8
	counts, families := strata(symbols, cells)
	for _, f := range families {
		var chips []chip
		for _, i := range f.Symbols {
			chips = append(chips, chip{symbols[i].Label, symbols[i].Colour})
		}
		if f.Numbered {
			block := line{name: f.Title, count: thousands(f.Count)}.wrapped()
			for i, row := range slices.Collect(slices.Chunk(chips, chipsInARow)) {
				if i > 0 {
					block = append(block, line{})
				}
				block[len(block)-1].chips = row
			}
			blocks = append(blocks, block)
			continue
		}
		for j, i := range f.Symbols {
			name := symbols[i].Word
			if !strings.Contains(name, f.Phenotype) {
				name += " (" + f.Phenotype + ")"
			}
			blocks = append(blocks, line{key: &chips[j], name: name, count: thousands(counts[i]), above: 1 - min(j, 1)}.wrapped())
		}
	}
	return blocks
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func (row line) allChips() []chip {
	if row.key != nil {
		return []chip{*row.key}
	}
	return row.chips
}

func (l *legend) height(row line) int { return l.text.em * (6 + row.above) / 4 }

func (l *legend) indent(row line) int {
	if row.indented {
		return l.chip + l.text.em/2
	}
	return 0
}

// tail returns the width that a row's chips and count take.
func (l *legend) tail(row line) int {
	if row.count == "" && row.chips == nil {
		return 0
	}
	return len(row.chips)*(l.chip+l.text.em/8) + l.text.em/2 + l.count
}

func (l *legend) face(row line) *typeface {
	if row.heading {
		return l.text.bold
	}
	return l.text.plain
}

func (l *legend) draw(c canvas, left int) {
	em := l.text.em
	for i, column := range l.columns {
		x, y := left+em+i*(l.width+em), 0
		for _, row := range column {
			y += l.height(row)
			start := x
			if row.key == nil {
				start += l.width - l.tail(row)
			}
			for j, chip := range row.allChips() {
				box := image.Rect(0, -em, l.chip, em/4).Add(image.Pt(start+j*(l.chip+em/8), y))
				c.rect(box, chip.colour)
				c.write(text{string: chip.label, face: l.text.plain, align: alignCentre, ink: inkOn(chip.colour)}, image.Pt(box.Min.X+l.chip/2, y))
			}
			c.write(text{string: row.name, face: l.face(row), ink: grey(20)}, image.Pt(x+l.indent(row), y))
			c.write(text{string: row.count, face: l.text.plain, align: alignRight, ink: grey(100)}, image.Pt(x+l.width, y))
		}
	}
}
