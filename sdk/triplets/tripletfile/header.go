package tripletfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

// usualColumns lists the headings under which the three slots are looked for, in any order.
func (o Options) usualColumns() [][3]string {
	usual := [][3]string{
		{"subject", "predicate", "object"}, {"subject", "relation", "object"}, {"subject", "property", "object"},
		{"head", "relation", "tail"}, {"source", "relation", "target"}, {"s", "p", "o"}, {"h", "r", "t"},
		{"variation", "drug", "phenotype"},
	}
	if o.Like != nil {
		usual = slices.Insert(usual, 0, o.Like.Slots())
	}
	return usual
}

// namesColumns reports whether a row bears the names that were asked for, or usual ones.
func (o Options) namesColumns(cells []string) bool {
	bears := func(names []string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return triplets.Column(cells, name) < 0 })
	}
	_, byRole := placesByRole(cells)
	return !isNumbers(o.Columns) && bears(o.Columns) || byRole || slices.ContainsFunc(o.usualColumns(), func(names [3]string) bool { return bears(names[:]) })
}

// withoutBanner leaves out a row that heads groups of columns, as a spreadsheet may have above the header.
func (o Options) withoutBanner(records []tables.Record) []tables.Record {
	if len(records) > 1 && o.Header != "no" && slices.Contains(trimmed(records[0].Cells), "") && !o.namesColumns(records[0].Cells) && o.namesColumns(records[1].Cells) {
		return records[1:]
	}
	return records
}

// hasHeader decides whether the first record is a header. It is one if none of its values occurs again.
func (o Options) hasHeader(path string, records []tables.Record) (bool, error) {
	switch {
	case o.Header != "" && o.Header != "yes" && o.Header != "no":
		return false, fmt.Errorf("--header is %q and must be yes or no", o.Header)
	case len(records) == 0 || o.Header != "":
		return len(records) > 0 && o.Header == "yes", nil
	}
	first := trimmed(records[0].Cells)
	if o.namesColumns(first) || len(first) > 3 && isRowNumber(first[0]) {
		return true, nil
	}

	// A name counts where it could stand again: a predicate as a predicate, an entity as an entity.
	type use struct {
		name      string
		predicate bool
	}
	uses := map[use]int{}
	for _, t := range o.Like.Triplets() {
		for slot, term := range t {
			uses[use{label.Canonical(term.Name), slot == triplets.Predicate}] += 2
		}
	}
	each := func(cells []string, visit func(use)) {
		for column, cell := range cells[:min(len(cells), 3)] {
			visit(use{label.Canonical(strings.TrimSpace(cell)), column == triplets.Predicate})
		}
	}
	for _, record := range records {
		each(record.Cells, func(u use) { uses[u]++ })
	}
	shared := func(cells []string) (count int) {
		each(cells, func(u use) {
			if uses[u] > 1 {
				count++
			}
		})
		return count
	}
	lonely := 0
	for _, record := range records[1:] {
		if shared(record.Cells) == 0 {
			lonely++
		}
	}
	const minRows = 20
	switch headings := headingsIn(first); {
	case headings >= 2 && shared(first) <= 1:
		return true, nil
	case shared(first) > 0:
		return false, nil
	case len(records) > minRows && lonely == 0, headings > 0 && len(records) > 1:
		o.notef("Line %d of %s, %q, is taken for a header; if it is a triplet, give --header no.", records[0].Line, path, first[:min(len(first), 3)])
		return true, nil
	}
	return false, fmt.Errorf("line %d, %q, may be a header or a triplet, as none of its names is found again; give --header yes or --header no",
		records[0].Line, first[:min(len(first), 3)])
}

// headingsIn counts the cells among the first three that hold a word that people head such columns with.
func headingsIn(cells []string) (count int) {
	words := []string{
		"subject", "predicate", "object", "head", "relation", "relationship", "tail", "source", "target", "property",
		"entity", "node", "edge", "from", "to", "type", "class", "variation", "variant", "drug", "phenotype",
	}
	for _, cell := range cells[:min(len(cells), 3)] {
		cell = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(strings.ToLower(cell), "0123456789_ "), "id"), "name")
		if slices.Contains(words, strings.TrimRight(cell, "_ ")) {
			count++
		}
	}
	return count
}
