package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/cells/tables"
)

// The kinds of test.
const (
	kindAbundance = "abundance"
	kindContact   = "contact"
	kindNiche     = "niche"
)

// columns is what is read of the cells.
type columns struct {
	// keys tell the samples apart. The first imageKeys of them name an image, and any others a group or a patient.
	keys      []string
	imageKeys int
	// labels has the main labels first.
	labels            []*labelling
	novel, confidence string
	// ofTraining says that the cells are those of a run's symbols.csv.
	ofTraining bool
}

// labelling is a column of classes.
type labelling struct {
	column, kind string
	// table is the name of its composition among the result's tables.
	table string
	// names are in natural order, and codes holds the reader's number for each.
	names []string
	codes []int
}

// These are the names of the columns that can hold the replicates, after [plain].
var (
	patientName  = lazy.Regexp(`^(pid|mrn)$|^(patient|subject|donor|case|mouse|animal|participant|individual|pt|pat)s?` + numbered)
	specimenName = lazy.Regexp(`^(tissue|tumou?r)id$|^origident$|^(sample|specimen|biopsy|block)` + numbered)
	slideName    = lazy.Regexp(`^(slide|section)` + numbered)
	fileName     = lazy.Regexp(`^(source)?file$`)
)

const numbered = `(id|no|nr|num|number|name|code|key|barcode|identifier|tag)?$`

// plain returns the letters of a column's name, in lower case.
func plain(name string) string {
	letters := strings.FieldsFunc(label.Fold(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.TrimPrefix(strings.Join(letters, ""), "metadata")
}

// chooseKeys finds the columns that tell the samples apart, and those of the groups and patients unless the sheet has them.
func (s *study) chooseKeys(stream *tables.Stream) error {
	s.keys = stream.Columns(tables.Sample)
	add := func(column string) {
		if !slices.Contains(s.keys, column) {
			s.keys = append(s.keys, column)
		}
	}
	if s.sheet != nil {
		if column, err := stream.Find(s.sheet.columns[0]); err == nil && s.sheet.find(s.By) != 0 {
			add(column)
		}
	}
	s.imageKeys = len(s.keys)
	for _, name := range []*string{&s.By, &s.Patient} {
		if at := s.sheet.find(*name); at >= 0 {
			*name = s.sheet.columns[at]
		} else if *name != "" {
			column, err := stream.Find(*name)
			if err != nil && s.sheet != nil {
				return fmt.Errorf("%w; nor is it in %s, which has %q", err, s.Samples, s.sheet.columns)
			} else if err != nil {
				return fmt.Errorf("%w; a sheet of samples can supply it, with --samples", err)
			}
			*name = column
			add(column)
		}
	}
	for _, column := range stream.Columns("") {
		if s.Patient == "" && patientName().MatchString(plain(column)) {
			add(column)
		}
	}
	return nil
}

// chooseLabels finds the columns of classes. A run of niches leaves its own word in "word" as well as in "niche", and
// what it was given under names that end in "_input".
func (s *study) chooseLabels(ctx context.Context, stream *tables.Stream) (err error) {
	find := func(names ...string) string {
		for _, name := range names {
			if column, err := stream.Find(name); err == nil && name != "" {
				return column
			}
		}
		return ""
	}
	repeats := func(a, b string) bool {
		same, failure := stream.Repeats(ctx, a, b)
		err = cmp.Or(err, failure)
		return same
	}
	for _, name := range []string{s.Table.Label, s.Niche} {
		if _, err := stream.Find(name); name != "" && err != nil {
			return err
		}
	}
	types, words, niches := find(s.Table.Label), find("word"), find(s.Niche, "niche")
	s.novel, s.confidence = find("novel"), find("confidence")
	suffix := ""
	if repeats(words, find("niche")) {
		words, s.novel, s.confidence = find("word_input"), find("novel_input", "novel"), find("confidence_input")
		suffix = "_input"
	}
	all := stream.Columns("")
	symbol := slices.Index(all, "symbol"+suffix)
	s.ofTraining = symbol >= 0 && slices.Index(all, "split"+suffix) > symbol
	if find("symbol") == "" || words == "" { // Another program's confidence may be on any scale.
		s.confidence = ""
	}
	if types != "" {
		words = ""
	} else if types, err = defaultLabel(stream, cmp.Or(find("phenotype"), words), niches); err != nil {
		return err
	}
	if repeats(types, niches) {
		types = ""
	}
	if repeats(types, words) {
		words = ""
	}
	for _, l := range []labelling{
		{column: types, kind: kindAbundance}, {column: words, kind: kindAbundance, table: wordsTable}, {column: niches, kind: kindNiche, table: nichesTable},
	} {
		if l.column != "" && slices.Contains(s.keys, l.column) {
			return fmt.Errorf("the column %q cannot both hold the cells' labels and describe their samples; name other labels with --label", l.column)
		} else if l.column != "" {
			s.labels = append(s.labels, &l)
		}
	}
	s.labels[0].table = compositionTable
	return err
}

// defaultLabel returns the first that there is of encode's column, the one column that is named as a class, and the niches.
func defaultLabel(stream *tables.Stream, encoded, niches string) (string, error) {
	switch likely := stream.Columns(tables.Label); {
	case encoded != "":
		return encoded, nil
	case len(likely) == 1:
		return likely[0], nil
	case len(likely) > 1:
		return "", fmt.Errorf("the columns %q could each hold the cells' labels; choose one with --label", likely)
	case niches != "":
		return niches, nil
	}
	return "", errors.New("no column is known to hold the cells' labels; name it with --label, or encode the cells first")
}
