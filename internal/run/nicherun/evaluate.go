package nicherun

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/eval"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/internal/stain"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// Evaluate gives every cell its niche, names the niches, checks the exports, and scores the agents.
func (p *pipeline) Evaluate(ctx context.Context, fit *run.Fit) (err error) {
	o, r, agents := &p.result, &p.result.Record, fit.Kept.Agents
	if spec := agents.Spec; spec.Length > 1 || spec.Outputs > 0 {
		return errors.New("niches need a game of one symbol whose receiver picks among places, such as niches")
	}
	notes := r.Notes
	r.Header, r.Settings = fit.Header("", fit.Kept), p.settings
	r.Notes, r.Curve = append(r.Notes, notes...), nil // The summary has the curves.

	niches, calibration := agents.Spec.Symbols, sendermodel.NewCalibration(nil, nil)
	d := sendermodel.Description{Features: p.whole.Features(), Surroundings: &p.whole.Surroundings}
	d.Lexicon = sendermodel.NewLexicon(slices.Repeat([]int32{-1}, niches), nil)
	if o.Sender, err = sendermodel.New(calibration.Confident(agents.Sender, d.Lexicon), d, calibration, stain.Checker{}); err != nil {
		return err
	}
	o.Sender = o.Sender.Guarded()
	if o.Symbols, o.Confidence, err = p.whole.Name(ctx, o.Sender); err != nil {
		return err
	}
	counts := p.whole.countTypes(o.Symbols, niches)
	var kept []phenotypes.Word
	if p.earlier != nil {
		kept = p.earlier.from.Sender.Lexicon
	}
	if o.Sender, err = o.Sender.WithLexicon(newLexicon(p.whole.Types, counts, kept)); err != nil {
		return err
	}
	o.Sender = o.Sender.Guarded()
	if o.Receiver, err = o.Sender.ReceiverModel(agents.Receiver); err != nil {
		return err
	}
	if err := p.checkExports(); err != nil {
		return err
	}
	if o.Played, r.Metrics, err = score(*o, p.heldOut, p.whole.threads); err != nil {
		return err
	}
	r.Metrics.Cells = r.Cells[r.ScoredOn]
	if p.earlier != nil {
		r.Notes = append(r.Notes, p.changes()...)
	} else if niches == 1 {
		r.Notes = append(r.Notes, "The cell types lie as if by chance, or no pattern of them recurs, so there is one niche. --symbols N divides the tissue anyway.")
	}
	r.Summary, err = p.summarise(counts, fit.Kept.State.Curve)
	return err
}

// Name returns each cell's niche and the sender's confidence in it. They are -1 and 0 for a cell with no surroundings.
func (t *Tissue) Name(ctx context.Context, sender *sendermodel.Sender) (symbols []int64, confidence []float32, err error) {
	runner, err := sender.Function.Only("symbol", "confidence").Compile(0)
	if err != nil {
		return nil, nil, err
	}
	symbols, confidence = slices.Repeat([]int64{-1}, len(t.types)), make([]float32, len(t.types))
	return symbols, confidence, t.Each(ctx, func(rows []int32, shares []float32) error {
		said, err := runner.Run(shares)
		if err != nil {
			return err
		}
		for i, row := range rows {
			symbols[row], confidence[row] = int64(said[0][i]), said[1][i]
		}
		return nil
	})
}

// checkExports compares the files of both agents with the agents themselves, on some training places.
func (p *pipeline) checkExports() error {
	const maxPlaces, candidates = 256, 2
	some := p.training.Pick(cells.Thin(numbers.Span[int32](0, p.training.Len()), maxPlaces))
	symbols := make([]float32, some.Len())
	for i := range symbols {
		symbols[i] = float32(i % len(p.result.Sender.Lexicon))
	}
	return cmp.Or(runfolder.CheckExport(p.result.Sender.Model, candidates, some.Values),
		runfolder.CheckExport(p.result.Receiver, candidates, symbols, slices.Repeat(some.Values, candidates)))
}

// observe plays briefly on some training places.
func (p *pipeline) observe(check *run.Check, _ sdk.Point, agents *sdk.Agents) (err error) {
	const maxPlaces = 2000
	if check.Played, err = play(agents.Sender, agents.Receiver, p.training, maxPlaces, 1); err == nil {
		check.Scores = metrics.Score(check.Played)
	}
	return err
}

func play(sender, receiver graph.Function, places *cells.Table, maxPlaces, threads int) (*metrics.Interaction, error) {
	const candidatesInAll = 20_000
	rows := cells.Thin(numbers.Span[int32](0, places.Len()), maxPlaces)
	return eval.Evaluator{Table: places, Threads: threads}.Play(sender, receiver, rows, candidatesInAll)
}

// score plays on some places, and measures how often two close ones are in the same niche.
func score(o cellrun.Result, places *cells.Table, threads int) (*metrics.Interaction, metrics.Scores, error) {
	played, err := play(o.Sender.Function, o.Receiver.Function, places, places.Len(), threads)
	if err != nil {
		return nil, metrics.Scores{}, err
	}
	chosen, beside, err := pairs(places, rand.New(rand.NewPCG(0, 16)))
	same := 0.0
	for i, place := range chosen {
		if played.Symbols[place] == played.Symbols[beside[i]] {
			same++
		}
	}
	scores := metrics.Score(played)
	scores.Coherence = new(same / float64(max(len(chosen), 1)))
	return played, scores, err
}

// Score scores a finished run on a table with types and positions.
func Score(ctx context.Context, o cellrun.Result, table *cells.Table, threads int) (metrics.Scores, error) {
	const maxPlaces = 100_000
	t, err := NewTissue(*o.Sender.Surroundings, table, threads)
	if err != nil {
		return metrics.Scores{}, err
	}
	rows := t.typed()
	if len(rows) == 0 {
		return metrics.Scores{}, errors.New("no cell has both a type and a position")
	}
	places, _, err := t.samplePlaces(ctx, rows, maxPlaces, rand.New(rand.NewPCG(0, 16)))
	if err != nil {
		return metrics.Scores{}, err
	}
	_, scores, err := score(o, places, threads)
	scores.Cells, scores.UnknownClasses = len(t.index.Order), t.unknownClasses()
	return scores, err
}
