package run

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Header is what the run.json of every kind holds. A kind's record embeds it.
type Header struct {
	Format int `json:"format"`
	// Kind is empty for a run on cells.
	Kind  string `json:"kind,omitempty"`
	Title string `json:"title,omitempty"`
	// Plugins identifies the plugins that served the parts. It is a record only: nothing runs or needs them again.
	Plugins []sdk.Origin `json:"plugins,omitempty"`
	Steps   int          `json:"steps"`
	// Curve follows the loss and any validation score. A run on cells keeps its curves in its summary.
	Curve []sdk.Point `json:"curve,omitempty"`
	// Figures holds what the parts reported with graph.Measured and graph.Watch, as means over the last steps.
	Figures map[string]float64 `json:"figures,omitempty"`
	// Notes are things that the user should know, such as a class too rare to split.
	Notes []string `json:"notes,omitempty"`
}

// Header returns the start of a record that describes one of the fit's results.
func (f *Fit) Header(kind string, result *sdk.Result) Header {
	state := result.State
	h := Header{Format: runfolder.Format, Kind: kind, Plugins: f.Job.Origins(), Steps: state.Step, Curve: state.Curve, Figures: state.Figures()}
	if f.checkpoint.Restarted() {
		h.Notes = []string{"The checkpoint is from an earlier escell, which trained otherwise, so the training started again."}
	}
	return h
}

// Export returns a trained function as a model with the given metadata, once its export has been checked on the
// inputs. Those hold one candidate a row.
func Export(f graph.Function, metadata map[string]any, inputs ...[]float32) (export.Model, error) {
	model, err := runfolder.NewModel(f, metadata)
	if err != nil {
		return model, err
	}
	return model, runfolder.CheckExport(model, 1, inputs...)
}

// KindOf returns the kind of the run in a folder. It is empty for cells, and for what cannot be read.
func KindOf(dir string) string {
	var head struct{ Kind string }
	_ = runfolder.ReadRecord(dir, &head) // Whoever opens the run reports the error.
	return head.Kind
}

// Open reads the record and the models of a run of one kind. Command is the one that writes such a run.
func Open(dir, kind, command string, record any) (sender, receiver export.Model, err error) {
	var head struct{ Kind string }
	if err := runfolder.ReadRecord(dir, &head); err != nil {
		return sender, receiver, err
	}
	if head.Kind != kind {
		return sender, receiver, fmt.Errorf("%s holds another kind of run; name one that escell %s wrote", dir, command)
	}
	sender, senderErr := export.ReadFile(filepath.Join(dir, runfolder.Sender))
	receiver, receiverErr := export.ReadFile(filepath.Join(dir, runfolder.Receiver))
	return sender, receiver, errors.Join(runfolder.ReadRecord(dir, record), senderErr, receiverErr)
}
