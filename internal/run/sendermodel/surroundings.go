package sendermodel

import (
	"fmt"
	"slices"
)

// The limits on what a sender sees around a cell.
const (
	MaxNeighbours = 64
	maxSize       = 10_000
	maxSizes      = 8
)

// Surroundings says what a sender of niches sees: for each of Sizes in turn, the share of each of Types among that
// many nearest cells.
type Surroundings struct {
	Types []string `json:"types"`
	Sizes []int    `json:"sizes"`
}

// CheckSizes returns an error unless the sizes of some surroundings rise, and are within the limits.
func CheckSizes(sizes []int) error {
	if len(sizes) == 0 || len(sizes) > maxSizes || sizes[0] < 1 || sizes[len(sizes)-1] > maxSize || !slices.IsSorted(sizes) || len(slices.Compact(slices.Clone(sizes))) < len(sizes) {
		return fmt.Errorf("surroundings is %v and must list up to %d rising numbers of cells, from 1 to %d", sizes, maxSizes, maxSize)
	}
	return nil
}

// Width returns the number of values for one cell.
func (s Surroundings) Width() int { return len(s.Types) * len(s.Sizes) }

// Features names those values.
func (s Surroundings) Features() []string {
	var names []string
	for _, size := range s.Sizes {
		for _, name := range s.Types {
			names = append(names, fmt.Sprintf("%s among %d", name, size))
		}
	}
	return names
}

// fitsAround reports whether what a description says of a cell's surroundings is sound.
func (d Description) fitsAround() bool {
	if s := d.Surroundings; s != nil {
		return CheckSizes(s.Sizes) == nil && s.Width() == len(d.Features) && d.Neighbours == 0 && d.Patch == nil
	}
	return d.Neighbours == 0 || d.Neighbours > 0 && d.Neighbours <= MaxNeighbours && d.Patch == nil
}
