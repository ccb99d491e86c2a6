package escell

import (
	"context"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/run/nicherun"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// Run is a trained pair of agents with the record of how they came about. Its Model is the sender.
type Run struct {
	*Model
	Record Record
	// Parts says what each cell of the table was used for. It is nil in a run that was opened from a folder.
	Parts []cells.Part
	// Played is the play that Record.Metrics comes from. It too is nil in a run that was opened.
	Played *metrics.Interaction
	// A run of niches plays on only the cells of PlayedRows, and has each cell's niche in Naming.
	PlayedRows []int32
	Naming     Naming

	receiver export.Model
}

// Record is the content of run.json, which docs/formats.md describes. Settings holds every setting, Metrics the
// [metrics.Scores] of the part that ScoredOn names, and Notes what the user should know.
type Record = cellrun.Record

// SaveOptions changes how a run is saved. The zero value is safe.
//
//	Force bool                     replace an earlier run; files that were added to it or edited are kept
//	Add   func(dir string) error   write further files into the folder before it appears
type SaveOptions = run.SaveOptions

// Save writes sender.onnx, receiver.onnx, lexicon.csv and run.json to a folder, which appears whole or not at all.
func (r *Run) Save(dir string, o SaveOptions) error {
	return runfolder.Write(dir, o.Force, runfolder.Content{
		Sender: r.sender.Model, Receiver: r.receiver, Record: r.Record, Lexicon: runfolder.LexiconText(r.sender.Lexicon), Add: o.Add,
	})
}

// Evaluate scores the run on every cell of a table, whose features must be the model's, in its order.
// It takes the values as they are, so call [Model.Correct] on each sample first. Classes are matched by name, in any
// letter case. Cells with no measurement are left out. For niches the table needs only types and positions.
func (r *Run) Evaluate(table *cells.Table) (scores metrics.Scores, err error) {
	result := cellrun.Result{Record: r.Record, Sender: r.sender, Receiver: r.receiver}
	if r.NicheTypes != nil {
		return nicherun.Score(context.Background(), result, table, r.threads)
	}
	if err := r.checkFeatures(table); err != nil {
		return scores, err
	}
	return result.Score(table, r.threads)
}
