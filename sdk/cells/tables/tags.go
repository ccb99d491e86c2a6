package tables

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// tagger gives the rows of one scan the codes of their label, group and sample.
type tagger struct {
	keep []int // the columns that it needs
	// The places in keep.
	label, group int
	samples      []int
	joiner       *joiner

	labelNames, groupNames, sampleNames dictionary
	key                                 []byte
}

// tags holds the codes of some rows. A slice is nil when the table has no such column.
type tags struct{ labels, groups, samples []int32 }

func newTagger(p *plan) *tagger {
	t := &tagger{}
	t.label, t.group = slot(&t.keep, p.label), slot(&t.keep, p.group)
	for _, column := range p.sampleColumns() {
		t.samples = append(t.samples, slot(&t.keep, column))
	}
	if p.join != nil {
		t.joiner, t.labelNames.none = p.join.begin(&t.keep, p.inputRow), p.join.names.none
	} else if p.label != absent {
		t.labelNames = labelsIn(p.names[p.label])
	}
	return t
}

// tag appends the codes of a block, whose kept columns are text.
func (t *tagger) tag(to *tags, b *source.Block) error {
	for row := range b.Rows {
		if t.label != absent || t.joiner != nil {
			code, err := t.labelOf(b, row)
			if err != nil {
				return err
			}
			to.labels = append(to.labels, code)
		}
		if t.group != absent {
			to.groups = append(to.groups, t.groupNames.count(b.Kept[t.group].Texts[row]))
		}
		if len(t.samples) > 0 {
			t.key = sampleKey(t.key, b, t.samples, row)
			to.samples = append(to.samples, t.sampleNames.count(t.key))
		}
	}
	return nil
}

func (t *tagger) labelOf(b *source.Block, row int) (code int32, err error) {
	var label []byte
	if t.joiner == nil {
		label = b.Kept[t.label].Texts[row]
	} else if label, err = t.joiner.label(b, row); err != nil {
		return 0, err
	}
	if code = t.labelNames.count(label); t.labelNames.counts[code] == 1 {
		err = checkLabel(label, len(t.labelNames.texts), b.File.Place(b.Lines[row]))
	}
	return code, err
}

// checkLabel judges a label when it is first seen, as the last of so many.
func checkLabel(label []byte, labels int, place string) error {
	switch {
	case labels > maxClasses:
		return fmt.Errorf("%s: there are more than the limit of %d classes; --label should name a column of classes, not of ids or measurements",
			place, maxClasses)
	case len(label) > longestLabel:
		return fmt.Errorf("%s: the label %.40q is longer than the limit of %d bytes; --label should name a column of classes", place, label, longestLabel)
	case bytes.ContainsRune(label, utf8.RuneError): // Parquet and workbooks hold text that no reader of ours decodes.
		return fmt.Errorf("%s: the label %.40q has a character that cannot be decoded; correct it, and save the table as UTF-8", place, label)
	}
	return nil
}

// groups returns the names of the groups, and each code's index into them. Cells with none make one more group.
func (t *tagger) groups() (names []string, of []int32, notes []string) {
	m := t.groupNames.merge()
	names = m.names()
	if len(m.notes) > 0 {
		notes = append(notes, "groups that differ only in letter case or spacing are merged")
	}
	for code, group := range m.of {
		if group < 0 {
			m.of[code] = int32(len(m.classes))
		}
	}
	if slices.Contains(m.of, int32(len(names))) {
		names, notes = append(names, unusedName("(none)", "_", names)), append(notes, "the cells with no group are kept together as one")
	}
	return names, m.of, notes
}

// samplesNamed names each sample by as few of its columns as tell it from the others.
func (t *tagger) samplesNamed() []string {
	keys := t.sampleNames.texts
	names, distinct := make([]string, len(keys)), 0
	for column := 0; column < len(t.samples) && distinct < len(keys); column++ {
		longer := make([]string, len(keys))
		for i, key := range keys {
			longer[i] = strings.TrimPrefix(names[i]+" / "+strings.Split(key, "\x00")[column], " / ")
		}
		if n := len(slices.Compact(slices.Sorted(slices.Values(longer)))); n > distinct && (n > 1 || len(keys) == 1) {
			names, distinct = longer, n
		}
	}
	return names
}
