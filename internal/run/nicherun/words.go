package nicherun

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// countTypes returns, for each niche, the number of cells of each type.
func (t *Tissue) countTypes(symbols []int64, niches int) [][]int {
	counts := make([][]int, niches)
	for i := range counts {
		counts[i] = make([]int, len(t.Types))
	}
	for row, symbol := range symbols {
		if symbol >= 0 && t.types[row] >= 0 {
			counts[symbol][t.types[row]]++
		}
	}
	return counts
}

// newLexicon names each niche after the types that mark it, and glosses it by the commonest. The first niches keep
// the words and glosses that they are given.
func newLexicon(types []string, counts [][]int, given []phenotypes.Word) []phenotypes.Word {
	overall := overallOf(counts)
	lexicon, taken := make([]phenotypes.Word, len(counts)), map[string]bool{}
	for _, w := range given {
		taken[w.Word] = true
	}
	for niche, own := range counts {
		w := &lexicon[niche]
		if niche < len(given) {
			*w = given[niche]
			continue
		}
		name := fmt.Sprintf("niche %d", niche)
		if total(own) >= cells.MinDescribed {
			name, w.Gloss = nameOf(types, own, overall), glossOf(types, own)
		}
		w.Symbol, w.Word = int64(niche), name
		for n := 2; taken[w.Word]; n++ {
			w.Word = fmt.Sprintf("%s (%d)", name, n)
		}
		w.Phenotype, taken[w.Word] = w.Word, true
	}
	return lexicon
}

// overallOf returns the number of cells of each type in all the niches.
func overallOf(counts [][]int) []int {
	overall := make([]int, len(counts[0]))
	for _, own := range counts {
		for t, count := range own {
			overall[t] += count
		}
	}
	return overall
}

func total(counts []int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// nameOf joins the one or two types that add most to a niche's Kullback-Leibler divergence from the whole tissue.
func nameOf(types []string, counts, overall []int) string {
	const minRatio = 0.15 // of the second type's term to the first's
	terms, cells, all := make([]float64, len(types)), float64(total(counts)), float64(total(overall))
	for t, count := range counts {
		if share := float64(count) / cells; count > 0 {
			// The small addition ranks by share where nothing is enriched, as in a tissue of one niche.
			terms[t] = share * (math.Log(share*all/float64(overall[t])) + 0.01)
		}
	}
	marks := numbers.Ranked(terms)[:min(2, len(types))]
	if last := len(marks) - 1; terms[marks[last]] < minRatio*terms[marks[0]] {
		marks = marks[:1]
	}
	slices.SortStableFunc(marks, func(a, b int) int { return counts[b] - counts[a] })
	names := numbers.Pick(types, marks)
	for i, name := range names {
		if !strings.ContainsFunc(name, unicode.IsLetter) {
			names[i] = "type " + name
		}
	}
	return strings.Join(names, " + ")
}

// glossOf lists a niche's commonest types, as in "B cell 82%, FDC 10%".
func glossOf(types []string, counts []int) string {
	const maxTypes, minShare = 5, 0.04
	var parts []string
	for i, t := range numbers.Ranked(counts) {
		if share := float64(counts[t]) / float64(total(counts)); i == 0 || i < maxTypes && share >= minShare {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", types[t], 100*share))
		}
	}
	return strings.Join(parts, ", ")
}
