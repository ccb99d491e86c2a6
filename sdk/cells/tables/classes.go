package tables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/natural"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/sink"
)

// maxClasses is the limit on the different labels in a table.
const maxClasses = 1024

// longestLabel is in bytes.
const longestLabel = 1024

// dictionary gives each different text a code, in the order in which they come, and counts their uses.
type dictionary struct {
	texts  []string
	counts []int
	codes  map[string]int32
	last   int32
	// none is one more text that means no label.
	none string
}

// labelsIn returns an empty dictionary for the labels of a column.
func labelsIn(column string) dictionary { return dictionary{none: noLabelIn[words(column)]} }

func (d *dictionary) code(text []byte) int32 {
	if len(d.texts) > 0 && d.texts[d.last] == string(text) { // Samples come in long runs.
		return d.last
	}
	code, ok := d.codes[string(text)]
	if !ok {
		if d.codes == nil {
			d.codes = map[string]int32{}
		}
		code = int32(len(d.texts))
		d.texts, d.counts = append(d.texts, string(text)), append(d.counts, 0)
		d.codes[d.texts[code]] = code
	}
	d.last = code
	return code
}

// count is code for a text that counts as a use.
func (d *dictionary) count(text []byte) int32 {
	code := d.code(text)
	d.counts[code]++
	return code
}

// noLabel holds the keys of the labels that mean "not known". "Negative", "Other", "Unknown" and "Unlabeled"
// are not among them: those are classes that people give.
var noLabel = []string{"", "unclassified", "pathcellobject", "pathdetectionobject", "na", "n/a", "#n/a", "<na>", "nan", "null"}

// tidy returns a label without stray spaces, and without the apostrophe that our own output puts before a formula.
func tidy(name string) string {
	name = label.Tidy(name)
	if rest, ok := strings.CutPrefix(name, "'"); ok && sink.IsFormula([]byte(rest)) {
		return rest
	}
	return name
}

// merged is a dictionary's texts after the spellings of one name have become one class.
type merged struct {
	classes []Class // in the natural order of their names
	of      []int32 // the class of each code, or cells.Unlabelled
	notes   []string
}

// merge joins the texts that differ only in letter case or spacing, under the commonest spelling.
func (d *dictionary) merge() merged {
	byKey := map[string][]int{}
	for code, text := range d.texts {
		if key := label.Key(tidy(text)); d.counts[code] > 0 && key != d.none && !slices.Contains(noLabel, key) {
			byKey[key] = append(byKey[key], code)
		}
	}
	byName := map[string][]int{}
	for _, codes := range byKey {
		uses := map[string]int{}
		for _, code := range codes {
			uses[tidy(d.texts[code])] += d.counts[code]
		}
		byName[slices.MinFunc(slices.Collect(maps.Keys(uses)), func(a, b string) int {
			return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b))
		})] = codes
	}
	m := merged{of: slices.Repeat([]int32{cells.Unlabelled}, len(d.texts))}
	names := slices.Collect(maps.Keys(byName))
	natural.Sort(names)
	for i, name := range names {
		class := Class{Name: name}
		var spellings []string
		for _, code := range byName[name] {
			m.of[code], class.Cells = int32(i), class.Cells+d.counts[code]
			spellings = append(spellings, fmt.Sprintf("%q (%d)", d.texts[code], d.counts[code]))
		}
		if m.classes = append(m.classes, class); len(spellings) > 1 {
			m.notes = append(m.notes, fmt.Sprintf("%s are spellings of one class, and are merged as %q", strings.Join(spellings, ", "), name))
		}
	}
	return m
}

func (m merged) names() []string {
	names := make([]string, len(m.classes))
	for i, class := range m.classes {
		names[i] = class.Name
	}
	return names
}

func (m merged) cells() (total int) {
	for _, class := range m.classes {
		total += class.Cells
	}
	return total
}

// recode replaces each code by what it maps to.
func recode(codes, to []int32) []int32 {
	for i, code := range codes {
		codes[i] = to[code]
	}
	return codes
}
