package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// Record is what [Summarise] reads: a table, and how a trained sender spoke of it.
type Record struct {
	// Table holds all the cells.
	Table *cells.Table
	// Symbols holds every cell's symbol, in the table's order, with the Length of HeldOut.
	Symbols []int64
	// HeldOut is the play on cells that training did not see. Every score comes from it. Its classes
	// are the table's. Without Named, each symbol names the phenotype that Words gives it.
	HeldOut *Interaction
	// Words names the symbols. A symbol that is left out is called by its number.
	Words []Word
	// Curves holds the course of training.
	Curves []Curve
	// Threads is the most threads to use. 0 means every core.
	Threads int
}

// Word is what a symbol is called and what it stands for.
type Word struct {
	// Message is the symbol, or the symbols of a sequence.
	Message   []int64 `json:"message"`
	Word      string  `json:"word"`
	Phenotype string  `json:"phenotype,omitempty"`
	Gloss     string  `json:"gloss,omitempty"`
}

// Summary holds every statistic that a run's report shows. It can be stored as JSON, and its size is
// bounded whatever the number of cells, features or samples.
type Summary struct {
	// Cells counts the whole table, and HeldOut the cells that the scores come from.
	Cells   int `json:"cells"`
	HeldOut int `json:"held_out_cells"`
	// Classes is empty for a table with no labels. ClassSizes counts over the whole table.
	Classes    []string `json:"classes,omitempty"`
	ClassSizes []int    `json:"class_sizes,omitempty"`

	// The scores. Each is nil when the record cannot give it.
	MacroF1          *Estimate `json:"macro_f1,omitempty"`
	Identification   *Estimate `json:"identification,omitempty"`
	BalancedAccuracy *Estimate `json:"balanced_accuracy,omitempty"`
	Accuracy         *Estimate `json:"accuracy,omitempty"`
	CalibrationError *float64  `json:"calibration_error,omitempty"`

	// These describe the held-out cells too.
	SymbolsUsed       int        `json:"symbols_used"`
	Entropy           float64    `json:"entropy"`
	MutualInformation float64    `json:"mutual_information"`
	Majorities        []Majority `json:"majorities,omitempty"`
	Confusion         [][]int    `json:"confusion,omitempty"`

	// Lexicon lists the symbols that any cell was given, by phenotype and then by number. Past 512
	// symbols it keeps the commonest, and Unlisted counts the rest.
	Lexicon  []Entry `json:"lexicon"`
	Unlisted int     `json:"unlisted_symbols,omitempty"`
	// Markers names the features that each entry describes. Of more than 48 Features, they are those
	// that best set the symbols apart.
	Markers  []string `json:"markers"`
	Features int      `json:"features"`
	// MinSpread is set if the features came transformed. The levels then use no arcsinh, and no standard deviation below it.
	MinSpread float64 `json:"min_spread,omitempty"`

	Curves []Curve `json:"curves,omitempty"`

	// Maps shows at most 12 of the table's Samples, spread evenly over them.
	Maps    []Map `json:"maps,omitempty"`
	Samples int   `json:"samples,omitempty"`
	// SampleNames and SampleSizes describe the samples that each entry's BySample counts. They are empty for one
	// sample, and where there would be too many counts.
	SampleNames []string `json:"sample_names,omitempty"`
	SampleSizes []int    `json:"sample_sizes,omitempty"`

	// Trained is the summary before [Summary.Rename] changed it, and nil if it has not. Rescored says that the
	// accuracies were then measured again, with intervals that allow only for the number of cells.
	Trained  *Summary `json:"trained,omitempty"`
	Rescored bool     `json:"rescored,omitempty"`
}

// Entry is one line of the lexicon.
type Entry struct {
	Word
	// Merged holds the further symbols that [Summary.Rename] has given the same word.
	Merged [][]int64 `json:"merged,omitempty"`
	// Members holds the places of all its symbols in the lexicon of [Summary.Trained].
	Members []int `json:"members,omitempty"`
	// Colour and Hue, as CSS writes them, are those that the symbol and its phenotype had in a run that this one continues.
	Colour string `json:"colour,omitempty"`
	Hue    string `json:"hue,omitempty"`
	// Count is the number of cells in the whole table that were given the symbol, and BySample divides them.
	Count    int         `json:"count"`
	BySample map[int]int `json:"by_sample,omitempty"`
	// ByClass counts the labelled held-out cells that were given it.
	ByClass map[int]int `json:"held_out_by_class,omitempty"`
	// Purity is the share of those that have the symbol's phenotype (see [Summary.ClassesOf]) or, if it names no
	// class, their commonest. It is nil when there are none.
	Purity *float64 `json:"purity,omitempty"`
	// Means holds the raw mean of each marker, or nil where every value is missing.
	Means []*float32 `json:"means"`
	// Levels holds each marker's mean after arcsinh, in standard deviations from that of all cells.
	Levels []float32 `json:"levels"`
}

const lexiconLimit = 512

// Summarise computes the statistics of a run's report, in time that grows in step with the table.
func Summarise(record Record) (*Summary, error) {
	table := record.Table
	var held Interaction
	if record.HeldOut != nil {
		held = *record.HeldOut
	}
	if table == nil {
		return nil, errors.New("metrics: the record has no table")
	}
	all := &Interaction{Symbols: record.Symbols, Length: held.Length, Labels: table.Labels, Classes: len(table.Classes)}
	if all.Len() != table.Len() {
		return nil, fmt.Errorf("metrics: the record has symbols for %d cells, and its table has %d", all.Len(), table.Len())
	}
	held.Classes = len(table.Classes)
	if held.Classes == 0 {
		held.Labels, held.Named, all.Labels = nil, nil, nil
	}
	if err := errors.Join(all.Validate(), held.Validate()); err != nil {
		return nil, err
	}

	s := &Summary{Cells: table.Len(), Features: len(table.Features), Classes: table.Classes, ClassSizes: make([]int, held.Classes)}
	for _, class := range all.labelled {
		s.ClassSizes[class]++
	}
	entries := s.list(all, record.Words)
	s.countSamples(table, entries)
	if len(held.Named) == 0 {
		held.Named = s.named(&held, record.Words)
	}
	// Each part fills fields of its own.
	parts := []func(){func() { s.describeMarkers(table, entries) }, func() { s.score(&held) }, func() { s.drawMaps(table, entries) }}
	cores.Each(record.Threads, len(parts), func(i int) { parts[i]() })
	for _, curve := range record.Curves {
		s.Curves = append(s.Curves, curve.thinned())
	}
	return s, nil
}

// Class returns the index of a phenotype in Classes, or -1.
func (s *Summary) Class(phenotype string) int { return slices.Index(s.Classes, phenotype) }

// Spell writes a message as text: 7, or 7-2-5 for a sequence.
func Spell(message []int64) string {
	if len(message) == 0 {
		return "(empty)"
	}
	parts := make([]string, len(message))
	for i, symbol := range message {
		parts[i] = strconv.FormatInt(symbol, 10)
	}
	return strings.Join(parts, "-")
}

// list fills the lexicon, and returns each cell's place in it, or -1.
func (s *Summary) list(all *Interaction, words []Word) []int32 {
	known := map[string]Word{}
	for _, word := range words {
		known[key(word.Message)] = word
	}
	messages := all.messages()
	wordOf := func(group int) Word {
		message := all.Message(messages.first[group])
		word := known[key(message)]
		word.Message, word.Word = append([]int64{}, message...), cmp.Or(word.Word, Spell(message))
		return word
	}
	groups, places := numbers.Ranked(messages.sizes), slices.Repeat([]int32{-1}, len(messages.sizes))
	s.Unlisted = max(0, len(groups)-lexiconLimit)
	groups = groups[:len(groups)-s.Unlisted]

	// Classes come in their own order, then other phenotypes by name, then symbols with none.
	slices.SortFunc(groups, func(a, b int) int {
		p, q := wordOf(a).Phenotype, wordOf(b).Phenotype
		if (p == "") != (q == "") {
			return cmp.Compare(q, p)
		}
		return cmp.Or(cmp.Compare(uint(s.Class(p)), uint(s.Class(q))), cmp.Compare(p, q), cmp.Compare(a, b))
	})
	for place, group := range groups {
		places[group] = int32(place)
		s.Lexicon = append(s.Lexicon, Entry{Word: wordOf(group), Count: messages.sizes[group]})
	}
	for row, group := range messages.of {
		messages.of[row] = places[group]
	}
	return messages.of
}

// named returns the class that each row's word names, or nil if no word names a class.
func (s *Summary) named(held *Interaction, words []Word) []int32 {
	names := Names{map[string]int32{}}
	for _, word := range words {
		if class := s.Class(word.Phenotype); class >= 0 {
			names.classes[key(word.Message)] = int32(class)
		}
	}
	if len(names.classes) == 0 {
		return nil
	}
	return names.Apply(held)
}

func (s *Summary) score(held *Interaction) {
	s.HeldOut, s.SymbolsUsed, s.Entropy = held.Len(), SymbolsUsed(held), Entropy(held)
	if len(held.Hits) > 0 {
		s.Identification = new(Identification(held))
	}
	if !slices.ContainsFunc(held.Labels, func(class int32) bool { return class >= 0 }) {
		return
	}
	s.MutualInformation, s.Majorities, s.Confusion = MutualInformation(held), Majorities(held), Confusion(held)
	if s.Confusion != nil {
		s.MacroF1, s.BalancedAccuracy, s.Accuracy = new(MacroF1(held)), new(BalancedAccuracy(held)), new(Accuracy(held))
		if len(held.Confidence) > 0 {
			s.CalibrationError = new(CalibrationError(held))
		}
	}

	uses := map[string]Use{}
	for _, use := range Usage(held) {
		uses[key(use.Message)] = use
	}
	for i := range s.Lexicon {
		entry := &s.Lexicon[i]
		use := uses[key(entry.Message)]
		if sum(use.ByClass) == 0 {
			continue
		}
		entry.Purity, entry.ByClass = &use.Purity, map[int]int{}
		if class := s.Class(entry.Phenotype); class >= 0 {
			entry.Purity = new(ratio(use.ByClass[class], sum(use.ByClass)))
		}
		for class, count := range use.ByClass {
			if count > 0 {
				entry.ByClass[class] = count
			}
		}
	}
}
