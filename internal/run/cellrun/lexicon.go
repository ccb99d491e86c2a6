package cellrun

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/cores"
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
	// scorer is the sender before it has a confidence, and receiver the one that goes with it.
	scorer, receiver graph.Function
	targets          []int32 // the class of the game's world that each symbol names, or -1
	calibration      *sendermodel.Calibration
	shares           []float64 // each class's, of all the cells
	standIns         []int     // nil for sequences
}

// nameBoth names the symbols of the trial and of the agents that are kept. Both get the trial's calibration.
func (p *pipeline) nameBoth() (trial, kept named, err error) {
	jobs := []func() error{func() (err error) {
		if trial, err = p.name(p.fit.Trial.Agents, cells.Training); err == nil && trial.Sender == nil {
			err = p.calibrate(trial)
		}
		return err
	}}
	if p.fit.Refitted() {
		jobs = append(jobs, func() (err error) {
			kept, err = p.name(p.fit.Kept.Agents, cells.Training, cells.Validation)
			return err
		})
	}
	if err = cores.All(p.evaluator.Threads, jobs...); err == nil && trial.Sender == nil {
		trial.Sender, err = p.newSender(trial)
	}
	if !p.fit.Refitted() {
		return trial, trial, err
	} else if err == nil && kept.Sender == nil {
		kept.calibration.Adopt(trial.calibration)
		kept.Sender, err = p.newSender(kept)
	}
	return trial, kept, err
}

// name finds what the symbols of some agents stand for, which learned from the given parts. Only a sender of sequences is then
// finished. One of single symbols still needs its calibration.
func (p *pipeline) name(agents *sdk.Agents, learned ...cells.Part) (n named, err error) {
	const maxCells = 200_000
	training := p.split.Rows(cells.Training)
	var spoken *metrics.Interaction
	if agents.Spec.Families == 0 {
		if spoken, err = p.evaluator.Speak(agents.Sender, cells.Thin(training, maxCells)); err != nil {
			return n, err
		}
	}
	if n.receiver = agents.Receiver; agents.Spec.Length > 1 {
		d := p.description()
		sender, classes, messages := sendermodel.ListMessages(agents, spoken)
		d.Lexicon, d.Messages = sendermodel.NewLexicon(classes, p.table.Classes), messages
		n.Sender, err = sendermodel.New(sender, d, sendermodel.NewCalibration(nil, nil), p.checker)
		return n, err
	}

	if n.standIns, err = p.standIns(agents, training); err != nil {
		return n, err
	}
	if n.targets, err = symbolClasses(agents, spoken, n.standIns); err != nil {
		return n, err
	}
	var shares classShares
	if n.scorer, shares, err = p.applyShares(agents, n.targets, p.modality.trainable(p.split.Rows(learned...))); err != nil {
		return n, err
	}
	n.calibration, n.shares = sendermodel.NewCalibration(p.table.Classes, shares.lacking), shares.all
	return n, nil
}

// description says what the agents see.
func (p *pipeline) description() sendermodel.Description {
	d := sendermodel.Description{Features: p.table.Features, Neighbours: p.settings.Neighbours}
	if p.table.Patches != nil {
		d.Patch = &p.table.Patches.Patch
	}
	return d
}

// lexiconOf returns a lexicon, with no words yet, of symbols that name some classes of the game's world.
func (p *pipeline) lexiconOf(targets []int32) []phenotypes.Word {
	classes, ofTarget := slices.Clone(targets), p.targetClasses()
	for symbol, target := range targets {
		if target >= 0 {
			classes[symbol] = ofTarget[target]
		}
	}
	return sendermodel.NewLexicon(classes, p.table.Classes)
}

// newSender returns the model of a sender of single symbols.
func (p *pipeline) newSender(n named) (*sendermodel.Sender, error) {
	d := p.description()
	d.Lexicon = p.lexiconOf(n.targets)
	return sendermodel.New(n.calibration.Confident(n.scorer, d.Lexicon), d, n.calibration, p.checker)
}

// symbolClasses returns the class that each symbol names, or -1. A family names its class, and a receiver that
// classifies has its own answer. Otherwise a symbol is named after the training cells that were given it, or its stand-in.
func symbolClasses(agents *sdk.Agents, training *metrics.Interaction, standIns []int) ([]int32, error) {
	spec := agents.Spec
	if spec.Classifies {
		return answersOf(agents)
	}
	classes := make([]int32, spec.Symbols)
	if spec.Families > 0 {
		for symbol := range classes {
			classes[symbol] = int32(symbol / (spec.Symbols / spec.Families))
		}
		return classes, nil
	}
	names := metrics.NameSymbols(training)
	for symbol := range classes {
		if classes[symbol] = names.Of(int64(symbol)); classes[symbol] < 0 {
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
