package report

import (
	"image/color"
	"slices"

	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/metrics"
)

// A look holds the colours that all of a run's figures share.
type look struct {
	// families names the classes, and then any other phenotypes of the lexicon. hues has one for each.
	families []string
	hues     []color.NRGBA
	// family and shades have one element for each entry of the lexicon.
	family []int
	shades []color.NRGBA
}

// SymbolColours returns the colour in which the report shows each entry of the lexicon.
func SymbolColours(s *metrics.Summary) []color.NRGBA { return newLook(s).shades }

// familiesOf returns a look with no colours yet, and the number of cells in each family.
func familiesOf(s *metrics.Summary) (l look, sizes []int) {
	l.families, sizes = slices.Clone(s.Classes), make([]int, len(s.Classes))
	for _, entry := range s.Lexicon {
		family := slices.Index(l.families, entry.Phenotype)
		if family < 0 && entry.Phenotype != "" {
			family, l.families, sizes = len(l.families), append(l.families, entry.Phenotype), append(sizes, 0)
		}
		if l.family = append(l.family, family); family >= 0 {
			sizes[family] += entry.Count
		}
	}
	return l, sizes
}

// newLook chooses the colours on the trained lexicon, so that an edit recolours only what it moves to another phenotype.
func newLook(s *metrics.Summary) look {
	trained, sizes := familiesOf(s.AsTrained())
	places, ofSymbol := palette.Assign(sizes), slices.Clone(trained.family)
	used := max(len(places), 5)
	hues := palette.Hues(used)
	for _, place := range places {
		trained.hues = append(trained.hues, hues[place])
	}
	for i, family := range trained.family {
		if family >= 0 {
			ofSymbol[i] = places[family]
		} else {
			used++
		}
	}
	trained.shades = palette.Symbols(ofSymbol)
	if used = trained.inherit(s.AsTrained().Lexicon, used); s.Trained == nil {
		return trained
	}
	return trained.edited(s, used)
}

// KeepColours gives the symbols of a continued run the colours that they had in the earlier one.
func KeepColours(s, earlier *metrics.Summary) {
	look, kept := newLook(earlier), map[int64][2]string{}
	for i, family := range look.family {
		for _, member := range earlier.Members(i) {
			if family >= 0 {
				kept[at(earlier.AsTrained().Lexicon[member].Message, 0)] = [2]string{palette.Hex(look.shades[i]), palette.Hex(look.hues[family])}
			}
		}
	}
	for i := range s.AsTrained().Lexicon {
		entry := &s.AsTrained().Lexicon[i]
		entry.Colour, entry.Hue = kept[at(entry.Message, 0)][0], kept[at(entry.Message, 0)][1]
	}
}

// inherit applies the colours that some entries keep from an earlier run, and gives the others colours that are free.
// It returns how many of the palette's hues may be taken now.
func (l look) inherit(lexicon []metrics.Entry, used int) int {
	hues := make([]color.NRGBA, len(l.hues))
	for i, entry := range lexicon {
		if hue, kept := palette.Parse(entry.Hue); kept && l.family[i] >= 0 && hues[l.family[i]].A == 0 {
			hues[l.family[i]] = hue
		}
	}
	if !slices.ContainsFunc(hues, func(hue color.NRGBA) bool { return hue.A > 0 }) {
		return used
	}
	used += len(hues)
	free := slices.DeleteFunc(palette.Hues(used), func(hue color.NRGBA) bool { return slices.Contains(hues, hue) })
	for family, hue := range hues {
		if l.hues[family] = hue; hue.A == 0 && len(free) > 0 {
			l.hues[family], free = free[0], free[1:]
		}
	}
	for i, entry := range lexicon {
		const spread = 4 // An even number of shades leaves out the hue itself, which an only symbol has.
		if shade, kept := palette.Parse(entry.Colour); kept {
			l.shades[i] = shade
		} else if family := l.family[i]; family >= 0 && hues[family].A > 0 {
			l.shades[i] = palette.Shades(l.hues[family], spread)[int(at(entry.Message, 0))%2*(spread-1)]
		} else if family >= 0 {
			l.shades[i] = l.hues[family]
		}
	}
	return used
}

// edited returns the look of an edited lexicon. The trained one took that many hues.
func (trained look) edited(s *metrics.Summary, used int) look {
	l, _ := familiesOf(s)
	// heirs holds the trained family whose hue each family has: its own, or else a free one that its symbols came from.
	heirs := make([]int, len(l.families))
	for family, name := range l.families {
		if heirs[family] = slices.Index(trained.families, name); family < min(len(s.Classes), len(s.Trained.Classes)) {
			heirs[family] = family
		}
	}
	var moves [][2]int // a symbol's place in the trained lexicon, and its family now
	for i, family := range l.family {
		for _, member := range s.Members(i) {
			moves = append(moves, [2]int{member, family})
		}
	}
	slices.SortFunc(moves, func(a, b [2]int) int { return a[0] - b[0] })
	taken := func(old int) bool {
		return slices.ContainsFunc(l.family, func(family int) bool { return family >= 0 && heirs[family] == old })
	}
	l.hues = make([]color.NRGBA, len(l.families))
	fresh := palette.Hues(used + len(l.families))[used:]
	for _, move := range moves {
		old, family := trained.family[move[0]], move[1]
		if family < 0 || heirs[family] >= 0 || l.hues[family].A > 0 {
			continue
		}
		if old >= 0 && !taken(old) {
			heirs[family] = old
		} else {
			l.hues[family], fresh = fresh[0], fresh[1:]
		}
	}
	for family, old := range heirs {
		if old >= 0 {
			l.hues[family] = trained.hues[old]
		}
	}
	for i, family := range l.family {
		// An entry keeps the shade of its largest symbol that is still in its hue.
		const spread = 5
		members, shade, largest := s.Members(i), palette.Grey(), -1
		if family >= 0 {
			shade = palette.Shades(l.hues[family], spread)[at(members, 0)%spread]
		}
		for _, member := range members {
			if count := s.Trained.Lexicon[member].Count; count > largest && (family < 0 || heirs[family] >= 0 && heirs[family] == trained.family[member]) {
				shade, largest = trained.shades[member], count
			}
		}
		l.shades = append(l.shades, shade)
	}
	return l
}
