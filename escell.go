package escell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/nicherun"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// Options says how a training runs, and does not change its result. The zero value will do.
//
//	Registry   *sdk.Registry         the parts that the settings name; nil means Builtins()
//	Threads    int                   the most threads to use; 0 means every core
//	Progress   func(sdk.Progress)    called some ten times a second, by one goroutine at a time
//	Callbacks  []func(Check) error   called at each check; sdk.ErrStop ends the training there
//	Checkpoint string                the file that keeps an unfinished training; remove it once the run is saved
//	Resume     bool                  continue from the Checkpoint, and end on the same weights as an unbroken run
type Options = run.Options

// Check is how a training stands at one of its checks.
//
//	Step    int
//	Loss    float64                the mean over the steps since the check before
//	Played  *metrics.Interaction   the play on up to 2,000 validation cells; nil for triplets
//	Scores  metrics.Scores         its figures, with no accuracy, as no symbol has a name yet
//	Figures map[string]float64     what the parts report with graph.Measured and graph.Watch
type Check = run.Check

// Builtins returns a registry of the built-in senders, receivers and games, to which others can be added.
func Builtins() *sdk.Registry { return run.Builtins() }

// Train learns a language from a table. It holds out test cells, from which the run's figures come, and which
// have no part in the scaling, the training or any choice. The table is only read.
func Train(ctx context.Context, table *cells.Table, s Settings, o Options) (*Run, error) {
	return train(ctx, table, s, o, nil)
}

// Continue is [Train] with more labels, more slides or a new class. The run's symbols keep their numbers and names, and most
// cells their symbols; a new class or population gets a new one. The table has the run's features, and need have no label.
// The settings are those of the preset "default", "pixels" or "niches". The new run's notes say what has changed.
func (r *Run) Continue(ctx context.Context, table *cells.Table, s Settings, o Options) (*Run, error) {
	if r.Record.Summary == nil {
		return nil, errors.New("only a whole run can be continued; open its folder")
	}
	return train(ctx, table, s, o, &cellrun.Result{Record: r.Record, Sender: r.sender})
}

func train(ctx context.Context, table *cells.Table, s Settings, o Options, from *cellrun.Result) (*Run, error) {
	var r *cellrun.Result
	var err error
	if len(s.Surroundings) > 0 {
		r, err = nicherun.Train(ctx, table, s, o, from)
	} else {
		r, err = cellrun.Train(ctx, table, s, o, from)
	}
	if err != nil {
		return nil, err
	}
	return &Run{
		Model: newModel(r.Sender), Record: r.Record, Parts: r.Parts, Played: r.Played, PlayedRows: r.PlayedRows,
		Naming: Naming{Symbols: r.Symbols, Confidence: r.Confidence}, receiver: r.Receiver,
	}, nil
}

// Load reads the sender of a run. Path is the run's folder, or its sender.onnx wherever that has been copied to.
// A folder's model has the names that its lexicon.csv gives the symbols.
func Load(path string) (*Model, error) {
	lexicon := ""
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path, lexicon = filepath.Join(path, runfolder.Sender), filepath.Join(path, runfolder.Lexicon)
	}
	file, err := export.ReadFile(path)
	if err != nil {
		return nil, err
	}
	sender, err := sendermodel.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if lexicon != "" {
		if sender, err = sender.WithLexiconFile(lexicon); err != nil {
			return nil, err
		}
	}
	return newModel(sender), nil
}

// Open reads a whole run folder.
func Open(dir string) (*Run, error) {
	r := new(Run)
	if err := runfolder.ReadRecord(dir, &r.Record); err != nil {
		return nil, err
	}
	var senderErr, receiverErr error
	r.Model, senderErr = Load(dir)
	r.receiver, receiverErr = export.ReadFile(filepath.Join(dir, runfolder.Receiver))
	if err := errors.Join(senderErr, receiverErr); err != nil {
		return nil, err
	}
	if r.Record.Summary != nil {
		r.Record.Summary.Rename(r.sender.Words())
	}
	return r, nil
}
