package cellrun

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// named is a sender whose symbols have their phenotypes, and their confidence.
type named struct {
	*sendermodel.Sender
	calibration *sendermodel.Calibration
	standIns    []int // nil for sequences
}

// name gives a sender its lexicon. The agents learned from the given parts. With no calibration it fits one, so they
// must then be a trial.
func (p *pipeline) name(agents *sdk.Agents, calibration *sendermodel.Calibration, learned ...cells.Part) (n named, err error) {
	const maxCells = 200_000
	training := p.split.Rows(cells.Training)
	spoken, err := p.evaluator.Speak(agents.Sender, cells.Thin(training, maxCells))
	if err != nil {
		return n, err
	}
	d := sendermodel.Description{Features: p.table.Features, Neighbours: p.settings.Neighbours}
	if p.table.Patches != nil {
		d.Patch = &p.table.Patches.Patch
	}
	if agents.Spec.Length > 1 {
		sender, classes, messages := sendermodel.ListMessages(agents, spoken)
		d.Lexicon, d.Messages = sendermodel.NewLexicon(classes, p.table.Classes), messages
		n.Sender, err = sendermodel.New(sender, d, sendermodel.NewCalibration(nil, nil), p.checker)
		return n, err
	}

	if n.standIns, err = p.standIns(agents, training); err != nil {
		return n, err
	}
	classes, err := symbolClasses(agents, spoken, n.standIns)
	if err != nil {
		return n, err
	}
	d.Lexicon = sendermodel.NewLexicon(classes, p.table.Classes)
	sender, shares, err := p.applyShares(agents, classes, p.modality.trainable(p.split.Rows(learned...)))
	if err != nil {
		return n, err
	}
	n.calibration = sendermodel.NewCalibration(p.table.Classes, shares.lacking)
	if calibration != nil {
		n.calibration.Adopt(calibration)
	} else if err := p.calibrate(n.calibration, sender, d.Lexicon, shares.all); err != nil {
		return n, err
	}
	n.Sender, err = sendermodel.New(n.calibration.Confident(sender, d.Lexicon), d, n.calibration, p.checker)
	return n, err
}

// symbolClasses returns the class that each symbol names, or -1. A family names its class, and a receiver that
// classifies has its own answer. Otherwise a symbol is named after the training cells that were given it, or its stand-in.
func symbolClasses(agents *sdk.Agents, training *metrics.Interaction, standIns []int) ([]int32, error) {
	spec := agents.Spec
	if spec.Classifies {
		return answersOf(agents)
	}
	classes, names := make([]int32, spec.Symbols), metrics.NameSymbols(training)
	for symbol := range classes {
		if spec.Families > 0 {
			classes[symbol] = int32(symbol / (spec.Symbols / spec.Families))
		} else if classes[symbol] = names.Of(int64(symbol)); classes[symbol] < 0 {
			classes[symbol] = names.Of(int64(standIns[symbol]))
		}
	}
	return classes, nil
}

// answersOf returns the class that a receiver names for each symbol, in a game where it classifies.
func answersOf(agents *sdk.Agents) ([]int32, error) {
	classify := agents.Receiver.With("class", graph.ArgMax(agents.Receiver.Output("scores")))
	classes, err := classify.Run("class", numbers.Span[float32](0, agents.Spec.Symbols))
	return numbers.As[int32](classes), err
}

// standIns returns, for each symbol, the one that was given to the training cell that came closest to getting it.
// A symbol that no training cell was given may yet be sent for a new cell, and is then most like that one.
func (p *pipeline) standIns(agents *sdk.Agents, rows []int32) ([]int, error) {
	const maxCells, maxScores = 2000, 1 << 21
	symbols := agents.Spec.Symbols
	said, err := p.evaluator.Apply(agents.Sender.Only("symbol", "scores"), cells.Thin(p.evaluator.Thin(rows, maxCells), maxScores/symbols+1))
	if err != nil {
		return nil, err
	}
	standIns, closest := make([]int, symbols), slices.Repeat([]float32{math.MaxFloat32}, symbols)
	for i, given := range said[0] {
		scores := said[1][i*symbols:][:symbols]
		for symbol, score := range scores {
			if behind := scores[int(given)] - score; behind < closest[symbol] {
				standIns[symbol], closest[symbol] = int(given), behind
			}
		}
	}
	return standIns, nil
}

// calibrate fits the confidence of agents that have not learned from the validation cells.
func (p *pipeline) calibrate(c *sendermodel.Calibration, sender graph.Function, lexicon []phenotypes.Word, shares []float64) error {
	const maxCells = 20_000
	if len(p.table.Classes) == 0 {
		return nil
	}
	rows := slices.DeleteFunc(p.split.Rows(cells.Validation), func(row int32) bool { return p.table.Labels[row] < 0 })
	if rows = p.evaluator.Thin(rows, maxCells); len(rows) == 0 {
		return nil
	}
	odds, _ := c.Odds(sender.Output("scores"), lexicon)
	said, err := p.evaluator.Apply(sender.With("odds", odds).Only("symbol", "odds"), rows)
	if err != nil {
		return err
	}
	// People who label a few cells pick rare kinds on purpose, so each class is weighed by its share of all the cells.
	labels := p.table.LabelsOf(rows)
	sampled, outcomes := sharesOf(labels, len(shares)), map[string][]sendermodel.Outcome{}
	for i, label := range labels {
		named := lexicon[int(said[0][i])].Phenotype
		o := sendermodel.Outcome{Odds: float64(said[1][i]), Weight: shares[label] / sampled[label]}
		if named == p.table.Classes[label] {
			o.Right = 1
		}
		outcomes[named] = append(outcomes[named], o)
	}
	c.Fit(outcomes)
	return nil
}
