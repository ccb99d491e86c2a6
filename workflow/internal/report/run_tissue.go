package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/metrics"
)

// tissue shows the cells in place. It is empty for a run with neither positions nor an overlay.
func (r Run) tissue(look look) Section {
	s := r.Summary
	if r.Tiles && len(r.Overlay) > 0 {
		caption := "The image, and beside it each tile in its symbol's colour. The run's regions.tif holds the same map as a label image."
		return Section{"Regions", []Block{Image{"Map of the regions", caption, r.Overlay}}}
	}
	var blocks []Block
	if len(s.Maps) > 0 {
		text := "Each dot is a cell where it lies in the tissue, coloured by its symbol."
		if len(r.Settings.Surroundings) > 0 {
			text = "Each dot is a cell where it lies in the tissue, coloured by its niche."
		} else if len(look.families) > 0 && r.divided() {
			text += " The symbols of a phenotype are shades of one hue."
		}
		if s.Samples > len(s.Maps) {
			text += fmt.Sprintf(" These are %d of the %s samples, spread evenly through the table.", len(s.Maps), Count(s.Samples))
		}
		legend, key := look.legend(s)
		var maps Row
		for _, m := range s.Maps {
			figure := Figure{Title: cmp.Or(m.Sample, "Map of the cells"), Caption: counted(m.Cells, "cell"), Chart: look.place(s, m, key)}
			if len(m.Spots) < m.Cells {
				figure.Caption = Count(len(m.Spots)) + " of " + figure.Caption + ", sampled evenly"
			}
			maps = append(maps, figure)
		}
		blocks = []Block{Prose(text + " Click a name or a colour to pick out its cells, and click again to see all."), legend, maps}
	}
	if len(r.Overlay) > 0 {
		blocks = append(blocks, Image{"Symbols on the image", "The tissue image, with each segmented cell marked by its symbol.", r.Overlay})
	}
	return Section{"Cells in place", blocks}
}

// legend returns the maps' legend, and the shorter key that goes into a saved map.
func (l look) legend(s *metrics.Summary) (legend Legend, key []Swatch) {
	for i, entry := range s.Lexicon {
		swatch := Swatch{entry.Word.Word, l.shades[i]}
		switch family := l.family[i]; {
		case family < 0:
			legend, key = append(legend, LegendEntry{Name: swatch.Name}), append(key, swatch)
		case i == 0 || family != l.family[i-1]:
			legend, key = append(legend, LegendEntry{Name: entry.Phenotype}), append(key, Swatch{entry.Phenotype, l.hues[family]})
		}
		last := &legend[len(legend)-1]
		last.Swatches = append(last.Swatches, swatch)
	}
	// Each map holds a copy, so a key of hundreds is cut short.
	return legend, key[:min(len(key), 64)]
}

func (l look) place(s *metrics.Summary, m metrics.Map, key []Swatch) Scatter {
	groups := make([]Points, len(s.Lexicon)+1)
	sizes := map[string]int{}
	for i, entry := range s.Lexicon {
		groups[i] = Points{Name: entry.Word.Word, Colour: l.shades[i]}
		sizes[entry.Word.Word] = max(entry.Count, at(s.ClassSizes, l.family[i]))
	}
	unlisted := len(s.Lexicon)
	groups[unlisted] = Points{Name: "(not listed)", Colour: palette.Grey()}
	sizes[groups[unlisted].Name] = s.Cells
	places := map[int16]int{}
	for i := range s.Lexicon {
		for _, member := range s.Members(i) {
			places[int16(member)] = i
		}
	}
	for _, spot := range m.Spots {
		place, listed := places[spot.Entry]
		if !listed {
			place = unlisted
		}
		group := &groups[place]
		x, y := m.Position(spot)
		group.X, group.Y = append(group.X, x), append(group.Y, y)
	}
	// Rare cells are drawn last, so that common ones do not hide them.
	slices.SortStableFunc(groups, func(a, b Points) int { return cmp.Compare(sizes[b.Name], sizes[a.Name]) })
	return Scatter{Map: true, XLabel: "in the table's units", Key: key, Groups: groups}
}
