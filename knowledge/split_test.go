package knowledge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// findings simulates a table of findings, each of a variation and a drug with three phenotypes. All are drawn at
// random, so only a row's siblings can tell its drug.
func findings(count int, seed uint64) *triplets.Set {
	random, s := rand.New(rand.NewPCG(seed, 0)), &triplets.Set{Side: []string{"finding"}}
	for id := range count {
		variation, drug := fmt.Sprint("v", random.IntN(700)), fmt.Sprint("d", random.IntN(40))
		for _, phenotype := range random.Perm(30)[:3] {
			s.Rows = append(s.Rows, triplets.Row{Triplet: triplets.New(variation, drug, fmt.Sprint("p", phenotype)), Side: []string{fmt.Sprint(id)}})
		}
	}
	return s
}

func TestTheOwnSplitForetellsNewFindings(t *testing.T) {
	data := Data{Training: findings(1500, 1), Test: findings(300, 2)}
	questionKey := func(group string) float64 {
		r := train(t, data, table{"group": group}).Record
		return r.Validation.MRRBySlot["predicate"] - r.Metrics.MRRBySlot["predicate"]
	}
	if found, single := questionKey(""), questionKey("none"); math.Abs(found) > 0.05 || single < 0.3 {
		t.Errorf("validation is %.3f above the test, and %.3f with single rows", found, single)
	}
}

func TestACheckpointOfASplitBySingleRowsResumes(t *testing.T) {
	data, changes := Data{Training: findings(100, 1)}, table{"dimension": 8, "refit": false, "group": "none", "training": table{"steps": 20}}
	ctx, cancel := context.WithCancel(t.Context())
	o := escell.Options{Checkpoint: filepath.Join(t.TempDir(), "checkpoint"), Resume: true, Progress: func(sdk.Progress) { cancel() }}
	if _, err := Train(ctx, data, changes, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v; want an interruption", err)
	}
	delete(changes, "group")
	if run := must(Train(t.Context(), data, changes, o))(t); run.Record.Settings.Group != "none" {
		t.Errorf("it resumed with the group %q", run.Record.Settings.Group)
	}
}

func TestWhatCannotBeHeldOutIsSaid(t *testing.T) {
	leaves := new(triplets.Set)
	for i := range 100 {
		leaves.Rows = append(leaves.Rows, triplets.Row{Triplet: triplets.New(fmt.Sprint("leaf", i), "origin", person(i%5))})
	}
	if _, err := Train(t.Context(), Data{Training: leaves}, table{"test_fraction": 0.2}, escell.Options{}); err == nil || !strings.Contains(err.Error(), "nothing can be held out") {
		t.Errorf("got %v; want an error", err)
	}
	quick := table{"training": table{"steps": 2}}
	if r := train(t, Data{Training: leaves}, quick).Record; r.ScoredOn != ScoredOnNothing || r.Metrics.MRR != 0 {
		t.Errorf("it reports an MRR of %v on %s", r.Metrics.MRR, r.ScoredOn)
	}
	quick["test_fraction"] = 0.3
	if notes := fmt.Sprint(train(t, Data{Training: triplets.Join(clans().Training, leaves)}, quick).Record.Notes); !strings.Contains(notes, `no test triplet for the predicate "origin"`) {
		t.Errorf("the notes are %s", notes)
	}
}

func TestFalseTripletsThatMeasureDoNotCalibrate(t *testing.T) {
	data := clans()
	data.False = new(triplets.Set)
	for i := range 150 { // No predicate points within a clan.
		data.False.Rows = append(data.False.Rows, triplets.Row{Triplet: triplets.New(person(i%50), fmt.Sprint("r", 1+i/50), person(i%50+10))})
	}
	run := train(t, data, nil)
	if r := run.Record.Reliability; r.False != 30 || r.True != 30 || r.Accuracy < 0.85 || run.False.Without(run.FalseTest.Triplets()).Len() != 120 {
		t.Errorf("%d false triplets calibrate, and the others give %+v", run.False.Len(), r)
	}
}

func TestTheCurveIsFilteredAsTheFiguresAre(t *testing.T) {
	data := clans()
	run := train(t, data, table{"votes": false})
	if last := *run.Record.Curve[len(run.Record.Curve)-1].Validation; math.Abs(last-run.Record.Validation.MRR) > 1e-6 {
		t.Errorf("the curve ends at %.4f, and the same agents score %.4f", last, run.Record.Validation.MRR)
	}
	without := train(t, Data{Training: run.Training, Validation: run.Validation}, table{"votes": false})
	if got := must(without.Evaluate(t.Context(), run.Validation, data.Test))(t).MRR; got != run.Record.Validation.MRR || got == without.Record.Metrics.MRR {
		t.Errorf("with the test triplets as a further filter the MRR is %.4f; want %.4f", got, run.Record.Validation.MRR)
	}
}

func TestEqualNamesAreOneName(t *testing.T) {
	const composed, decomposed = "Sj\u00f6gren", "Sjo\u0308gren"
	data := clans()
	data.Training.Rows = append(data.Training.Rows,
		triplets.Row{Triplet: triplets.New(composed, "r1", "12")}, triplets.Row{Triplet: triplets.New(decomposed, "r2", "p12")})
	data.Validation = new(triplets.Set)
	run := train(t, data, table{"training": table{"steps": 5}})
	if len(run.vocabulary.Entities) != 62 {
		t.Errorf("there are %d entities; want 60 people, a number and one name with an accent", len(run.vocabulary.Entities))
	}

	// A run of format 1 may hold the name decomposed.
	dir := filepath.Join(t.TempDir(), "run")
	old, vocabulary := *run, *run.vocabulary
	m := *run.model
	vocabulary.Entities = strings.Split(strings.ReplaceAll(strings.Join(vocabulary.Entities, "\n"), composed, decomposed), "\n")
	m.vocabulary, old.model = &vocabulary, &m
	if err := old.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, KnownFile)
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(string(must(os.ReadFile(path))(t)), composed, decomposed)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Run{run, must(Open(dir))(t)} {
		asked := triplets.NewSet(triplets.New(composed, "r1", "12"), triplets.New(decomposed, "r1", "12.0"))
		scores, confidences := must(r.Evaluate(t.Context(), asked))(t), must(r.Confidence(t.Context(), asked))(t)
		if scores.Unknown > 0 || scores.InTraining != 2 || confidences[0] != confidences[1] {
			t.Errorf("%d rows are unknown and %d in training, with the confidences %v", scores.Unknown, scores.InTraining, confidences)
		}
		for _, row := range asked.Rows {
			all, fresh := Query{Triplet: row.Triplet, Missing: triplets.Object, Top: 99}, Query{Triplet: row.Triplet, Missing: triplets.Object, Top: 99, New: true}
			if known := len(must(r.Complete(t.Context(), all))(t)) - len(must(r.Complete(t.Context(), fresh))(t)); known != 1 {
				t.Errorf("%v has %d known answers; want 1", row.Triplet, known)
			}
		}
	}
}
