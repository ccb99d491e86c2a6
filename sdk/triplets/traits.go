package triplets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
)

// Trait is a side column that describes the term in one slot, as a gene describes a variation.
type Trait struct {
	Column string `json:"column"`
	Slot   int    `json:"slot"`
}

// FindTraits returns the side columns that describe one of the slots: a term keeps its value from row to row,
// and terms share values. A column that belongs to the row, such as its source or its score, is not a trait.
func (s *Set) FindTraits() []Trait {
	const minAgreement = 0.9
	var traits []Trait
	for column, name := range s.Side {
		if slot, kappa := s.describedBy(column); kappa >= minAgreement {
			traits = append(traits, Trait{name, slot})
		}
	}
	return traits
}

// ParseTrait reads "gene", which describes the slot that it agrees with best, or "gene=variation".
func (s *Set) ParseTrait(text string) (Trait, error) {
	name, of, stated := strings.Cut(text, "=")
	column, slots := Column(s.Side, name), s.Slots()
	if column < 0 {
		return Trait{}, suggest.Unknown("side column", name, s.Side)
	}
	slot, _ := s.describedBy(column)
	if stated {
		if slot = Column(slots[:], of); slot < 0 {
			return Trait{}, fmt.Errorf("%s: %w", text, suggest.Unknown("slot", of, slots[:]))
		}
	}
	return Trait{s.Side[column], slot}, nil
}

// Column returns the place of a name among columns, or -1. Letter case counts only between two that match.
func Column(columns []string, name string) int {
	if i := slices.Index(columns, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(column string) bool {
		return strings.EqualFold(label.Canonical(strings.TrimSpace(column)), label.Canonical(strings.TrimSpace(name)))
	})
}

// describedBy returns the slot whose terms best keep their value in a column, with their agreement beyond
// chance (Cohen's kappa).
func (s *Set) describedBy(column int) (best int, most float64) {
	cells := s.cells(column)
	values := len(tally(cells))
	for slot := range 3 {
		terms := s.terms(slot)
		for row, cell := range cells {
			if cell == "" {
				terms[row] = ""
			}
		}
		if kappa := agreement(terms, cells); kappa > most && values < len(tally(terms)) {
			best, most = slot, kappa
		}
	}
	return best, most
}
