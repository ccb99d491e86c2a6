// Package eval has trained agents play on the cells of a table, exactly as they are exported.
package eval

import (
	"slices"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
)

// Evaluator is where agents play.
type Evaluator struct {
	Table *cells.Table
	// Threads is the most threads to use. 0 means every core.
	Threads int

	neighbourhoods *neighbourhoods
}

// Serial returns the evaluator that uses one thread.
func (s Evaluator) Serial() Evaluator {
	s.Threads = 1
	return s
}

// Items returns what the agents see of the cells.
func (s Evaluator) Items() sdk.Source {
	if s.Table.Patches != nil {
		return s.Table.Patches.Source
	}
	if s.neighbourhoods != nil {
		return s.neighbourhoods
	}
	return sdk.Matrix{Values: s.Table.Values, Width: len(s.Table.Features)}
}

// Thin returns at most some of the rows, evenly spread. The bound is for rows of measurements.
func (s Evaluator) Thin(rows []int32, most int) []int32 { return cells.Thin(rows, s.afford(most)) }

// afford lowers a number of items that was chosen for rows of measurements, since a patch is far larger.
func (s Evaluator) afford(items int) int {
	if s.Table.Patches != nil {
		return items / 10
	}
	return items
}

// Apply returns the outputs of a function of the sender's input, for some rows.
func (s Evaluator) Apply(f graph.Function, rows []int32) ([][]float32, error) {
	outputs := make([][]float32, len(f.Names()))
	for i, name := range f.Names() {
		outputs[i] = make([]float32, len(rows)*widthOf(f.Output(name), 1))
	}
	return outputs, s.stream(f, rows, func(output, at int, src []float32) { copy(outputs[output][at:], src) })
}

// Symbols returns the symbol, or the sequence of them, that a sender gives each of some rows.
func (s Evaluator) Symbols(sender graph.Function, rows []int32) ([]int64, error) {
	symbols := make([]int64, len(rows)*widthOf(sender.Output("symbol"), 1))
	return symbols, s.stream(sender.Only("symbol"), rows, func(_, at int, src []float32) { numbers.Copy(symbols[at:], src) })
}

// stream gives store each output in pieces, with the place of a piece's first number.
func (s Evaluator) stream(f graph.Function, rows []int32, store func(output, at int, src []float32)) error {
	runner, err := engine.NewRunner(ops.FunctionOf(f), 0)
	if err != nil {
		return err
	}
	items, width := s.Items(), widthOf(f.Inputs()[0], 1)
	return runner.Stream(len(rows), s.Threads,
		func(_, row int, dst []float32) error { return items.Gather(dst, rows[row:][:len(dst)/width]) },
		func(output, row int, src []float32) { store(output, row*runner.Width(output), src) })
}

// widthOf returns the number of elements from an axis on.
func widthOf(v graph.Value, from int) int { return ops.Shape(v.Shape()[from:]).Size() }

// Speak returns the record of what a sender says about each row.
func (s Evaluator) Speak(sender graph.Function, rows []int32) (*metrics.Interaction, error) {
	outputs := []string{"symbol"}
	if slices.Contains(sender.Names(), "confidence") {
		outputs = append(outputs, "confidence")
	}
	said, err := s.Apply(sender.Only(outputs...), rows)
	if err != nil {
		return nil, err
	}
	record := &metrics.Interaction{
		Symbols: numbers.As[int64](said[0]), Length: widthOf(sender.Output("symbol"), 1),
		Labels: s.Table.LabelsOf(rows), Classes: len(s.Table.Classes),
	}
	if len(said) > 1 {
		record.Confidence = said[1]
	}
	return record, nil
}

// Play is Speak followed by rounds of the game, with about the given number of candidates in all.
// A receiver that takes no candidates plays no rounds, and answers instead.
func (s Evaluator) Play(sender, receiver graph.Function, rows []int32, candidatesInAll int) (*metrics.Interaction, error) {
	record, err := s.Speak(sender, rows)
	switch {
	case err != nil:
	case slices.Contains(sender.Names(), "scaled"):
		err = s.answer(record, sender, receiver, rows)
	case receiver.Output("scores").Dim(1) == graph.K && len(rows) > 1:
		err = s.rounds(record, receiver, rows, s.afford(candidatesInAll))
	}
	return record, err
}

// answer adds what the sender saw of each row, and what the receiver rebuilt of it.
func (s Evaluator) answer(record *metrics.Interaction, sender, receiver graph.Function, rows []int32) error {
	both, err := s.Apply(sender.With("answer", receiver.Apply("scores", sender.Output("symbol"))).Only("scaled", "answer"), rows)
	if err == nil {
		record.Width, record.Inputs, record.Answers = widthOf(sender.Output("scaled"), 1), both[0], both[1]
	}
	return err
}

// Evaluate is a full Play of finished agents. Where rows have labels, the record has the class that each symbol names.
func (s Evaluator) Evaluate(sender *sendermodel.Sender, receiver graph.Function, rows []int32) (*metrics.Interaction, error) {
	const maxCandidates, maxValues = 60_000, 32_000_000
	candidatesInAll := min(maxCandidates, maxValues/len(s.Table.Features))
	played, err := s.Play(sender.Function, receiver, rows, candidatesInAll)
	if err != nil || !slices.ContainsFunc(played.Labels, func(label int32) bool { return label >= 0 }) {
		return played, err
	}
	entries, err := sender.Entries(played.Symbols)
	if err != nil {
		return nil, err
	}
	classes := sender.ClassesAmong(s.Table.Classes)
	played.Named = make([]int32, len(rows))
	for i, entry := range entries {
		played.Named[i] = classes[min(max(entry, 0), int64(len(classes)-1))]
	}
	return played, nil
}
