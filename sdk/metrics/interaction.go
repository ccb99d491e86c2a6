package metrics

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Interaction is a record of play, with one row for each cell or item. Any field but Symbols may be
// nil. A field of the wrong length counts as nil; [Interaction.Validate] names such fields.
type Interaction struct {
	// Symbols is [N], or [N,Length] for sequences. In a sequence symbol 0 is the end mark, and
	// nothing after it reaches a metric.
	Symbols []int64
	// Length is the longest message. Zero means one.
	Length int

	// Inputs is [N,Width]: what the sender saw, as scaled features or attribute values.
	Inputs []float32
	Width  int

	// Labels holds each row's true class, or -1 where it is unknown.
	Labels []int32
	// Named holds the class that each row's symbol names, or -1 where it names none.
	Named []int32
	// Classes is the number of classes. Zero means one more than the highest in Labels and Named.
	Classes int
	// Confidence holds the stated probability that each row's Named is right.
	Confidence []float32

	// Samples, if set, holds each row's sample. The intervals then also cover the variation between samples, as these
	// rows and those of Further show it. Further is a play on other samples that training did not see.
	Samples []int32
	Further *Interaction

	// Targets and Hits have one entry for each round of the game: the target's row, and whether
	// the receiver found it. Without Targets, every round counts as having a target of its own.
	Targets []int32
	Hits    []bool
	// Candidates holds the rows on offer in each round, and Picks the row that the receiver chose.
	Candidates, Picks []int32
	// Answers is [N,Width]: what a receiver with no candidates rebuilt of the Inputs.
	Answers []float32
}

// Len returns the number of rows.
func (p *Interaction) Len() int { return len(p.Symbols) / p.length() }

func (p *Interaction) length() int { return max(p.Length, 1) }

// Message returns what the sender said about a row, without the end mark or anything after it.
// The slice is the record's own.
func (p *Interaction) Message(row int) []int64 {
	length := p.length()
	message := p.Symbols[row*length : (row+1)*length]
	if length > 1 {
		if end := slices.Index(message, 0); end >= 0 {
			return message[:end]
		}
	}
	return message
}

// Validate reports the fields that do not fit the rest of the record.
func (p *Interaction) Validate() error {
	var problems []error
	size := func(field string, got, want int) {
		if got != 0 && got != want {
			problems = append(problems, fmt.Errorf("metrics: %s has %d entries, want %d", field, got, want))
		}
	}
	within := func(field string, values []int32, low, end int) {
		if i := slices.IndexFunc(values, func(v int32) bool { return int(v) < low || int(v) >= end }); i >= 0 {
			problems = append(problems, fmt.Errorf("metrics: %s[%d] is %d, want %d to %d", field, i, values[i], low, end-1))
		}
	}
	n := p.Len()
	size("Symbols", len(p.Symbols), n*p.length())
	size("Inputs", len(p.Inputs), n*p.Width)
	size("Labels", len(p.Labels), n)
	size("Named", len(p.Named), n)
	size("Confidence", len(p.Confidence), n)
	size("Targets", len(p.Targets), len(p.Hits))
	within("Labels", p.Labels, -1, p.classes())
	within("Named", p.Named, -1, p.classes())
	within("Targets", p.Targets, 0, n)
	size("Picks", len(p.Picks), len(p.Hits))
	size("Answers", len(p.Answers), n*p.Width)
	within("Candidates", p.Candidates, 0, n)
	within("Picks", p.Picks, 0, n)
	return errors.Join(problems...)
}

// perRow returns values if it has one entry for each row, and otherwise nil.
func perRow[T any](p *Interaction, values []T) []T {
	if len(values) != p.Len() {
		return nil
	}
	return values
}

func (p *Interaction) hasInputs() bool { return p.Width > 0 && len(p.Inputs) == p.Len()*p.Width }

func (p *Interaction) input(row int) []float32 { return p.Inputs[row*p.Width : (row+1)*p.Width] }

func (p *Interaction) classes() int {
	if p.Classes > 0 {
		return p.Classes
	}
	highest := int32(-1)
	for _, field := range [][]int32{p.Labels, p.Named} {
		for _, class := range field {
			highest = max(highest, class)
		}
	}
	return int(highest) + 1
}

// labelled yields each row whose class is known, with that class.
func (p *Interaction) labelled(yield func(row, class int) bool) {
	classes := p.classes()
	for row, class := range perRow(p, p.Labels) {
		if class >= 0 && int(class) < classes && !yield(row, int(class)) {
			return
		}
	}
}

// A partition sorts rows into numbered groups, none of them empty.
type partition struct {
	of    []int32 // each row's group
	sizes []int   // each group's number of rows
	first []int   // each group's first row
}

// partitionBy puts rows with equal keys in one group. Groups are numbered as they are met.
func partitionBy[K comparable](rows int, key func(row int) K) partition {
	groups := partition{of: make([]int32, rows)}
	// Both hold one more than a group's number.
	numbers, after := map[K]int32{}, make([]int32, min(rows, 1<<16))
	for row := range rows {
		k := key(row)
		// Small numbers, which most keys are, are looked up much faster in an array.
		small, isNumber := any(k).(int64)
		isSmall := isNumber && small >= 0 && small < int64(len(after))
		var group int32
		if isSmall {
			group = after[small]
		} else {
			group = numbers[k]
		}
		if group--; group < 0 {
			group = int32(len(groups.sizes))
			if numbers[k] = group + 1; isSmall {
				after[small] = group + 1
			}
			groups.sizes, groups.first = append(groups.sizes, 0), append(groups.first, row)
		}
		groups.of[row] = group
		groups.sizes[group]++
	}
	return groups
}

// messages groups the rows by message, with the groups in the messages' sorted order.
func (p *Interaction) messages() partition {
	var met partition
	if p.length() == 1 {
		met = partitionBy(p.Len(), func(row int) int64 { return p.Symbols[row] })
	} else {
		met = partitionBy(p.Len(), func(row int) string { return key(p.Message(row)) })
	}
	sorted := partition{of: met.of, sizes: make([]int, len(met.sizes)), first: slices.Clone(met.first)}
	slices.SortFunc(sorted.first, func(a, b int) int { return slices.Compare(p.Message(a), p.Message(b)) })
	renumbered := make([]int32, len(met.sizes))
	for group, row := range sorted.first {
		renumbered[met.of[row]] = int32(group)
		sorted.sizes[group] = met.sizes[met.of[row]]
	}
	for row, group := range sorted.of {
		sorted.of[row] = renumbered[group]
	}
	return sorted
}

// key turns a message into a map key.
func key(message []int64) string {
	var text []byte
	for _, symbol := range message {
		text = binary.AppendVarint(text, symbol)
	}
	return string(text)
}

// argmax returns the index of the first largest value, or -1 if none is above zero.
func argmax[T cmp.Ordered](values []T) int {
	var highest T
	best := -1
	for i, value := range values {
		if value > highest {
			best, highest = i, value
		}
	}
	return best
}

// ratio divides, and gives zero where there is nothing to divide by.
func ratio[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
