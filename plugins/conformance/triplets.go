package conformance

import (
	"context"
	"errors"
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// tripletWorld is a simulated graph of groups in a row. Each member comes before every member of the next group,
// which even a model of translations or of symmetric relations can learn.
type tripletWorld struct {
	parts
	data knowledge.Data
	run  *knowledge.Run
}

const groups, members = 12, 5

func newTripletWorld(p parts) world {
	var all []triplets.Triplet
	for from := range (groups - 1) * members {
		for member := range members {
			all = append(all, triplets.New(fmt.Sprint("e", from), "before", fmt.Sprint("e", (from/members+1)*members+member)))
		}
	}
	w := &tripletWorld{parts: p}
	w.data.Training, w.data.Test = triplets.NewSet(all...).Split(len(all)/8, 1)
	return w
}

// changes turns the votes of known triplets off, as they would beat chance whatever the agents did.
func (w *tripletWorld) changes(steps int) map[string]any {
	part := func(name string) map[string]any { return map[string]any{"name": name} }
	return map[string]any{
		"game": part(w.game), "sender": part(w.sender), "receiver": part(w.receiver),
		"dimension": 32, "votes": false, "training": map[string]any{"steps": steps, "checks": 1},
	}
}

func (w *tripletWorld) job() (sdk.Job, error) {
	job, _, err := knowledge.NewJob(w.data, w.changes(1), escell.Options{Registry: w.registry})
	return job, err
}

func (w *tripletWorld) learn(ctx context.Context, steps int) (figure string, learned bool, err error) {
	if w.run, err = knowledge.Train(ctx, w.data, w.changes(steps), escell.Options{Registry: w.registry, Threads: 1}); err != nil {
		return "", false, err
	}
	chance, rivals := 0.0, (groups-1)*members // The other true answers are filtered out.
	for rank := 1; rank <= rivals; rank++ {
		chance += 1 / float64(rank*rivals)
	}
	mrr := w.run.Record.Metrics.MRR
	return fmt.Sprintf("mean reciprocal rank %.2f where chance is %.2f", mrr, chance), mrr > 2*chance, nil
}

func (w *tripletWorld) reopen(ctx context.Context, folder string) (string, error) {
	if err := w.run.Save(folder, escell.SaveOptions{}); err != nil {
		return "", err
	}
	saved, err := knowledge.Open(folder)
	if err != nil {
		return "", err
	}
	scores, err := saved.Evaluate(ctx, w.data.Test)
	if err != nil {
		return "", err
	}
	if scores.MRR != w.run.Record.Metrics.MRR {
		return "", errors.New("the ONNX files rank otherwise than the trained agents")
	}
	return fmt.Sprintf("the ONNX files give the same ranks for %d triplets", scores.Triplets), nil
}
