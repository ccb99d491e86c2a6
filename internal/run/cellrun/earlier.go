package cellrun

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk/cells"
)

// earlier is a run that is being continued. Each of its symbols becomes a class of the game's world, and so does each new
// class of the labels. The agents learn those from the earlier sender (distillation), wherever the labels allow it.
type earlier struct {
	*Result
	// classes holds the table's class for each class of the world. The earlier symbols come first.
	classes []int32
	// labelled is the number of the table's classes that come from its labels. The others are earlier phenotypes.
	labelled int
	// evaluator has the table as the earlier sender corrects it. Symbols and novelty are what that says of each cell.
	evaluator eval.Evaluator
	symbols   []int32
	novelty   []float32
	// corrections marks the labels that the user has given against the earlier sender.
	corrections []bool
	// reference is what the earlier sender compares samples with. It may be nil.
	reference *stain.Reference
	// notes says which classes the labels have renamed.
	notes []string
}

// checkContinuation returns an error unless a run can be continued on a table with some settings.
func checkContinuation(from *Result, table *cells.Table, s Settings) error {
	switch patch := from.Sender.Patch; {
	case from.Sender.Length > 1 || s.Length > 1 || s.World != World{}:
		return errors.New("only a run that gives each cell one symbol can be continued; leave out --from")
	case from.Sender.Surroundings != nil:
		return errors.New("a run of niches is continued with the preset niches")
	case from.Sender.Neighbours+s.Neighbours > 0:
		return errors.New("a run that looks at each cell's neighbours cannot be continued; leave out --from")
	case s.Symbols > 0:
		return errors.New("a continued run keeps its symbols, and adds those that it needs; leave out --symbols")
	case s.Game.Name() != "families":
		return fmt.Errorf("a run is continued by the game families, and not by %s; leave out --preset and --game", s.Game.Name())
	case (patch == nil) != (table.Patches == nil) || patch != nil && table.Patches.Size != patch.Size:
		return errors.New("the run that is continued saw other input; give it a table if it had one, and otherwise an image with the same --patch")
	case !slices.EqualFunc(table.Features, from.Sender.Features, strings.EqualFold):
		return fmt.Errorf("the table's features must be those of the run that is continued, in order: %.300q", from.Sender.Features)
	}
	return nil
}

// inherit returns a table with a class for each earlier phenotype too, and has the earlier sender name its cells.
func (e *earlier) inherit(given *cells.Table, threads int) (*cells.Table, error) {
	table := *given
	if err := e.name(table, threads); err != nil {
		return nil, fmt.Errorf("the run that is continued cannot name these cells: %w", err)
	}
	if err := e.followRenaming(given); err != nil {
		return nil, err
	}
	e.classes, e.labelled, table.Classes = e.Sender.ClassesAmong(given.Classes), len(given.Classes), slices.Clone(given.Classes)
	for symbol, w := range e.Sender.Lexicon {
		if e.classes[symbol] >= 0 {
			continue
		}
		name := cmp.Or(w.Phenotype, w.Word)
		if !slices.Contains(table.Classes, name) {
			table.Classes = append(table.Classes, name)
		}
		e.classes[symbol] = int32(slices.Index(table.Classes, name))
	}
	for class := range int32(e.labelled) {
		if !slices.Contains(e.classes, class) {
			e.classes = append(e.classes, class)
		}
	}
	if table.Labels == nil {
		table.Labels = slices.Repeat([]int32{cells.Unlabelled}, table.Len())
	}
	e.findCorrections(&table)
	return &table, nil
}

func (e *earlier) name(table cells.Table, threads int) error {
	checker, err := e.Sender.Checker()
	if err != nil {
		return err
	}
	e.reference = checker.Reference
	corrections, err := stain.EachSample(&table, threads, func(values []float32) (cells.Correction, error) { return checker.Check(values, false) })
	if err != nil {
		return err
	}
	if len(slices.Concat(corrections...)) > 0 {
		table.Values = slices.Clone(table.Values)
		stain.Apply(corrections, table.Samples, table.Values, len(table.Features))
		if table.Patches != nil {
			table.Patches = stain.CorrectPatches(table.Patches, corrections[0])
		}
	}
	outputs := []string{"symbol"}
	if e.Sender.Has("novelty") {
		outputs = append(outputs, "novelty")
	}
	e.evaluator = eval.Evaluator{Table: &table, Threads: threads}
	said, err := e.evaluator.Apply(e.Sender.Function.Only(outputs...), numbers.Span[int32](0, table.Len()))
	if err != nil {
		return err
	}
	if e.symbols = numbers.As[int32](said[0]); len(said) > 1 {
		e.novelty = said[1]
	}
	return nil
}

// findCorrections marks the labels that the earlier sender contradicts, but for those that it already did in its own
// training. If there are many, they are its ordinary errors on new cells, and none is marked. Earlier corrections stay marked.
func (e *earlier) findCorrections(table *cells.Table) {
	const maxCorrections = 200
	e.corrections = make([]bool, table.Len())
	count := 0
	for row, label := range table.Labels {
		if label < 0 || e.classOf(row) == label {
			continue
		}
		if _, known := slices.BinarySearch(e.Record.Misnamed, fingerprint(table.Row(row))); !known {
			e.corrections[row], count = true, count+1
		}
	}
	if count > maxCorrections {
		clear(e.corrections)
	}
	for row := 0; row < table.Len() && e.Record.Corrected != nil; row++ {
		if _, known := slices.BinarySearch(e.Record.Corrected, fingerprint(table.Row(row))); known && table.Labels[row] >= 0 {
			e.corrections[row] = true
		}
	}
}

// classOf returns the table's class that the earlier sender gives a cell.
func (e *earlier) classOf(row int) int32 { return e.classes[e.symbols[row]] }

// fingerprint recognises a cell in another table.
func fingerprint(values []float32) uint32 { return crc32.ChecksumIEEE(numbers.Bytes(values)) }

// supervise returns the targets of some rows: the best earlier symbol of the cell's class, which is its label, its
// pseudo-label, or else what the earlier sender says.
func (e *earlier) supervise(table *cells.Table, rows []int32, fewLabels bool) (supervision, error) {
	s := supervision{targets: slices.Repeat([]int32{cells.Unlabelled}, table.Len()), stressed: slices.Clone(e.corrections)}
	labels := table.Labels
	if fewLabels {
		labels = e.relabel(table, rows, &s)
	}
	var moved []int32
	for _, row := range rows {
		if s.targets[row] = e.symbols[row]; labels[row] >= 0 && labels[row] != e.classOf(int(row)) {
			moved = append(moved, row)
		}
	}
	symbols := len(e.Sender.Lexicon)
	for some := range slices.Chunk(moved, 1<<20/symbols+1) {
		said, err := e.evaluator.Apply(e.Sender.Function.Only("scores"), some)
		if err != nil {
			return s, err
		}
		for i, row := range some {
			best := slices.Index(e.classes, labels[row])
			for symbol, score := range said[0][i*symbols:][:symbols] {
				if e.classes[symbol] == labels[row] && score > said[0][i*symbols+best] {
					best = symbol
				}
			}
			s.targets[row] = int32(best)
		}
	}
	return s, nil
}

// relabel returns the labels with pseudo-labels for the cells that should leave their earlier class: where a class that the
// user has labelled is now clearly likelier. A few cells of each other class stand in for its labels.
func (e *earlier) relabel(table *cells.Table, rows []int32, s *supervision) []int32 {
	const standIns, clear = 20, 0.6
	anchored := *table
	anchored.Labels = slices.Clone(table.Labels)
	unlabelled := slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return table.Labels[row] >= 0 })
	earlierClasses := numbers.Pick(e.classes, numbers.Pick(e.symbols, unlabelled))
	for class, members := range numbers.Groups(earlierClasses, len(table.Classes))[e.labelled:] {
		for _, i := range cells.Thin(members, standIns) {
			anchored.Labels[unlabelled[i]] = int32(e.labelled + class)
		}
	}
	inferred, labels := pseudoLabel(&anchored, rows), slices.Clone(table.Labels)
	s.confidence = inferred.confidence
	for _, row := range rows {
		switch class := inferred.targets[row]; {
		case labels[row] >= 0:
			s.stressed[row] = inferred.stressed[row] || labels[row] != e.classOf(int(row))
		case class >= 0 && int(class) < e.labelled && s.confidence[row] > clear:
			labels[row] = class
		case class != e.classOf(int(row)) && s.confidence[row] > 0:
			s.confidence[row] = max(1-s.confidence[row], 0.01)
		}
	}
	return labels
}
