package knowledge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// clans is a simulated graph of 60 people in 10 clans. Under the predicate rK, clan c points to clan c+K.
func clans() Data {
	random, all := rand.New(rand.NewPCG(1, 1)), new(triplets.Set)
	for range 900 {
		s, k := random.IntN(7)+10*random.IntN(6), 1+random.IntN(3)
		all.Rows = append(all.Rows, triplets.Row{Triplet: triplets.New(person(s), fmt.Sprint("r", k), person(s%10+k+10*random.IntN(6)))})
	}
	training, test := all.Split(60, 0)
	return Data{Training: training, Test: test}
}

func person(i int) string {
	if odd := []string{"NA", "null", "007", `a "b" c`}; i < len(odd) {
		return odd[i]
	}
	return fmt.Sprint("p", i)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type table = map[string]any

func train(t testing.TB, data Data, changes table) *Run {
	t.Helper()
	small := table{"dimension": 16, "refit": false, "training": table{"steps": 120, "checks": 2}, "game": table{"batch": 128}}
	return must(Train(t.Context(), data, settings.Merge(small, changes), escell.Options{Threads: 1}))(t)
}

func TestEverySenderLearnsAlone(t *testing.T) {
	for _, name := range []string{"complex", "distmult", "transe", "rotate"} {
		// Chance is about 0.08.
		if m := train(t, clans(), table{"sender": name, "votes": false}).Record.Metrics; m.MRR < 0.3 {
			t.Errorf("%s: MRR %.3f; want at least 0.3", name, m.MRR)
		}
	}
	if m := train(t, clans(), table{"game": table{"batch": 16, "candidates": 24}, "training": table{"steps": 900}, "votes": false}).Record.Metrics; m.MRR < 0.4 {
		t.Errorf("with sampled candidates: MRR %.3f; want at least 0.4", m.MRR)
	}
}

// flat is a receiver that, once trained, gives every candidate one score.
type flat struct {
	Score float64 `json:"-"`
}

func (f flat) Receive(_ sdk.Spec, message, candidates graph.Value) graph.Value {
	scores := graph.Match(message, graph.Gather(graph.Weights("w", 1, 100, message.Dim(1)), 0, graph.Reshape(candidates, 0, 0)))
	return graph.Training(scores, graph.Add(graph.Scale(scores, 0), graph.Scalar(f.Score)))
}

func TestEqualScoresAreChanceAndNaNIsAnError(t *testing.T) {
	registry := escell.Builtins()
	if err := registry.Add(sdk.ReceiverEntry("flat", "", flat{}), sdk.ReceiverEntry("nan", "", flat{math.NaN()})); err != nil {
		t.Fatal(err)
	}
	changes := table{"dimension": 4, "votes": false, "receiver": "flat", "training": table{"steps": 2}}
	run := must(Train(t.Context(), clans(), changes, escell.Options{Registry: registry}))(t)
	// Each answer ties with the 60 people less the other true answers, of which there are up to 5.
	if m := run.Record.Metrics; m.MRR < 2.0/61 || m.MRR > 2.0/56 || m.Hits10 != 0 {
		t.Errorf("MRR %.4f and hits@10 %v; want chance", m.MRR, m.Hits10)
	}
	changes["receiver"] = "nan"
	if _, err := Train(t.Context(), clans(), changes, escell.Options{Registry: registry}); !errors.Is(err, triplets.ErrNaN) {
		t.Errorf("got %v; want ErrNaN", err)
	}
}

func TestEvaluationFiltersCountsAndReports(t *testing.T) {
	run := train(t, clans(), nil)
	known := run.knownTriplets()
	if len(known.rows) != run.Training.Len()+run.Validation.Len()+run.Test.Len() || run.Validation.Len() == 0 {
		t.Errorf("the filter holds %d triplets; want all three sets", len(known.rows))
	}
	s := must(run.Evaluate(t.Context(), triplets.NewSet(run.Training.Rows[0].Triplet, run.Validation.Rows[0].Triplet, triplets.New("stranger", "r1", "NA"))))(t)
	if s.Unknown != 1 || s.UnknownNames[0] != "stranger" || s.Questions != 6 || s.Known.Questions != 4 || s.InTraining != 1 || s.InValidation != 1 {
		t.Errorf("got %+v; want one unknown row that counts, and one row in each other set", s)
	}
	if _, err := run.Complete(t.Context(), Query{Triplet: triplets.New("nul", "r1", ""), Missing: triplets.Object}); err == nil || !strings.Contains(err.Error(), `nearest are "null"`) {
		t.Errorf("a mistyped name gave %v", err)
	}
	if measured := run.Record.Reliability; measured.Accuracy < 0.85 {
		t.Errorf("the confidence tells only %.2f of the triplets from their corruptions", measured.Accuracy)
	}
}

// The ranks leave out the receiver's last steps and answer a repeated question once, and Complete does neither.
func TestRanksAgreeWithTheWholeReceiver(t *testing.T) {
	run := train(t, clans(), table{"training": table{"steps": 3}})
	scores := run.receiver.Output("subject")
	if run.Record.Weights == nil || unnormalised(scores) == scores {
		t.Fatal("the run has no votes, or its last steps were not found")
	}
	ranks := must(run.ranks(t.Context(), run.Test, run.knownTriplets(), triplets.Subject, triplets.Predicate, triplets.Object))(t)
	for i, row := range run.Test.Rows {
		for slot, term := range row.Triplet {
			answers := must(run.Complete(t.Context(), Query{Triplet: row.Triplet, Missing: slot, Top: 60}))(t)
			above := answers[:slices.IndexFunc(answers, func(a Answer) bool { return a.Name == term.Name })]
			if want := 1 + len(slices.DeleteFunc(above, func(a Answer) bool { return a.Known != "" })); ranks[slot][i] != float64(want) {
				t.Errorf("%v, slot %d: rank %v; want %d", row.Triplet, slot, ranks[slot][i], want)
			}
		}
	}
}

func TestSavingKeepsEveryNameWithItsVector(t *testing.T) {
	run, dir := train(t, clans(), nil), filepath.Join(t.TempDir(), "run")
	if err := run.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	back, names := must(Open(dir))(t), []string{"007", "NA", `a "b" c`, "null", "p59"}
	vectors := must(run.Vectors(triplets.Subject, names...))(t)
	if !slices.Equal(vectors, must(back.Vectors(triplets.Subject, names...))(t)) || slices.Equal(vectors[:16], vectors[16:32]) {
		t.Error("the vectors changed, or two names share one")
	}
	if !slices.Equal(must(run.Confidence(t.Context(), run.Test))(t), must(back.Confidence(t.Context(), back.Test))(t)) {
		t.Error("the confidences changed")
	}
}

func TestARefitLearnsWhatWasHeldOutOfItsOwnAccord(t *testing.T) {
	data, changes := clans(), table{"dimension": 16, "game": table{"batch": 128}, "training": table{"steps": 5, "checks": 2}}
	first, whole := train(t, data, changes), must(Train(t.Context(), data, changes, escell.Options{Threads: 1}))(t)
	if whole.Training.Len() != data.Training.Len() || first.Training.Len() == data.Training.Len() || whole.Validation.Len() > 0 {
		t.Errorf("it learned %d of %d triplets, and %d without a refit", whole.Training.Len(), data.Training.Len(), first.Training.Len())
	}
	// After five steps the votes do the work, so the rank shows that their weights were carried over.
	if m := whole.Record; m.Validation.InTraining > 0 || m.Metrics.MRR < first.Record.Metrics.MRR-0.03 || m.Metrics.MRR != must(whole.Evaluate(t.Context(), data.Test))(t).MRR {
		t.Errorf("test MRR %.3f, and %.3f without a refit; %d validation triplets were trained on before they were ranked", m.Metrics.MRR, first.Record.Metrics.MRR, m.Validation.InTraining)
	}
	data.Training, data.Validation = first.Training, first.Validation
	if given := must(Train(t.Context(), data, changes, escell.Options{Threads: 1}))(t); given.Training.Len() != data.Training.Len() {
		t.Error("validation triplets that the user gave were trained on")
	}
}

func TestValidationTripletsThatCannotValidate(t *testing.T) {
	data := clans()
	data.Validation = data.Training
	if run := train(t, data, table{"training": table{"steps": 2}}); run.Validation.Len() == 0 || run.Record.Validation.InTraining > 0 {
		t.Errorf("with the training set for validation, %d triplets were held out", run.Validation.Len())
	}
	data.Validation = triplets.NewSet(triplets.New("r1", "p11", "p12"))
	if _, err := Train(t.Context(), data, nil, escell.Options{}); err == nil || !strings.Contains(err.Error(), "order their columns alike") {
		t.Errorf("a validation set with its columns swapped gave %v", err)
	}
}

func TestGivenFalseTripletsCalibrateAndJudge(t *testing.T) {
	data := clans()
	data.False = new(triplets.Set)
	for i := range 40 { // No predicate points within a clan.
		data.False.Rows = append(data.False.Rows, triplets.Row{Triplet: triplets.New(person(i), "r1", person(i+10))})
	}
	if r := train(t, data, nil).Record; r.Reliability.False != 40 || r.Reliability.Accuracy < 0.9 || !strings.Contains(r.Calibration.Against, "given as false") {
		t.Errorf("calibrated against %s, with %+v", r.Calibration.Against, r.Reliability)
	}
}

func TestResumingEndsOnTheSameModel(t *testing.T) {
	changes := table{"dimension": 16, "training": table{"steps": 60}}
	ctx, cancel := context.WithCancel(t.Context())
	o := escell.Options{Checkpoint: filepath.Join(t.TempDir(), "checkpoint"), Resume: true, Progress: func(sdk.Progress) { cancel() }}
	if _, err := Train(ctx, clans(), changes, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v; want an interruption", err)
	}
	resumed, whole := must(Train(t.Context(), clans(), changes, o))(t), must(Train(t.Context(), clans(), changes, escell.Options{Threads: 1}))(t)
	if resumed.Record.Calibration.Weights != whole.Record.Calibration.Weights {
		t.Errorf("resumed %v; unbroken %v", resumed.Record.Calibration, whole.Record.Calibration)
	}
}

func TestAnUnseenVariationIsAnsweredByItsGene(t *testing.T) {
	set := &triplets.Set{Columns: [3]string{"variation", "drug", "phenotype"}, Side: []string{"gene"}}
	for i := range 600 {
		set.Rows = append(set.Rows, triplets.Row{Triplet: triplets.New(fmt.Sprint("rs", i%100), fmt.Sprint("drug", i%10), fmt.Sprint("effect", i%7)), Side: []string{fmt.Sprint("G", i%10)}})
	}
	run := train(t, Data{Training: set}, nil)
	q := Query{Triplet: triplets.New("rs-new", "", "effect1"), Missing: triplets.Predicate}
	if _, err := run.Complete(t.Context(), q); err == nil || !strings.Contains(err.Error(), "--side gene=") {
		t.Errorf("without its gene: %v", err)
	}
	q.Side = map[string]string{"gene": ""}
	if a := must(run.Complete(t.Context(), q))(t); len(a) != 10 {
		t.Errorf("with no known gene it got %d answers; want every drug", len(a))
	}
	q.Side = map[string]string{"gene": "G4"}
	if a := must(run.Complete(t.Context(), q))(t); a[0].Name != "drug4" || a[0].Confidence <= a[1].Confidence || a[0].Evidence[0].Why != "same gene (G4), same phenotype" {
		t.Errorf("got %+v; want drug4, for its gene", a[:2])
	}
}

func TestRulesHoldExactlyAndNotWithout(t *testing.T) {
	data, axiom := clans(), triplets.NewAxiom
	for i := range 30 {
		data.Training.Rows = append(data.Training.Rows,
			triplets.Row{Triplet: triplets.New(fmt.Sprint("pet", i), "ownedBy", person(i))}, triplets.Row{Triplet: triplets.New(fmt.Sprint("pet", i), "rdf:type", []string{"Cat", "Pet"}[i%2])})
	}
	data.Training.Rows = append(data.Training.Rows, triplets.Row{Triplet: triplets.New("untyped", "r3", "NA")}, triplets.Row{Triplet: triplets.New("NA", "rdf:type", "Person")})
	data.Ontology = &triplets.Ontology{Axioms: []triplets.Axiom{
		axiom(triplets.SubProperty, "r1", "near"), axiom(triplets.SubProperty, "r2", "near"), axiom(triplets.Symmetric, "near"), axiom(triplets.Inverse, "ownedBy", "owns"),
		axiom(triplets.Domain, "near", "Person"), axiom(triplets.Range, "owns", "Pet"), axiom(triplets.SubClass, "Cat", "Pet"), axiom(triplets.SubClass, "Pet", "Animal"),
		axiom(triplets.Disjoint, "Animal", "Person"), axiom(triplets.Analogy, "p11", "p21", "p12", "p22"), axiom(triplets.Analogy, "p11", "p21", "p13", "p23"),
	}}
	run, dir := train(t, data, nil), filepath.Join(t.TempDir(), "run")
	if err := run.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, v := range must(must(Open(dir))(t).Check(t.Context()))(t) {
		if v.Cases == 0 || v.Broken > 0 {
			t.Errorf("%v: %d of %d cases are broken; %s", v.Axiom, v.Broken, v.Cases, v.Example)
		}
	}
	if without := run.Record.Rules.Without; without.Broken == 0 {
		t.Error("the check finds nothing wrong with a model that never saw the rules")
	}
	c := must(run.Confidence(t.Context(), triplets.NewSet(triplets.New("pet1", "r1", "NA"), triplets.New("pet0", "rdf:type", "Person"), triplets.New("untyped", "r1", "NA"))))(t)
	if c[0] != 0 || c[1] != 0 || c[2] == 0 {
		t.Errorf("confidences %v; want 0 for a pet as a person, and more for an entity of unknown type", c)
	}
}

func TestNestedTripletsOfDepthTwo(t *testing.T) {
	data := Data{Training: new(triplets.Set), Test: new(triplets.Set)}
	for i := range 150 {
		fact := triplets.New(fmt.Sprint("film", i), "starring", person(i%50))
		claim := triplets.Triplet{{Name: fmt.Sprint("critic", i%5)}, {Name: "says"}, fact.Nested()}
		row := triplets.Row{Triplet: triplets.Triplet{claim.Nested(), {Name: "implies"}, triplets.New(person(i%50), "is", "actor").Nested()}}
		if data.Training.Rows = append(data.Training.Rows, triplets.Row{Triplet: fact}); i < 130 {
			data.Training.Rows = append(data.Training.Rows, row)
		} else {
			data.Test.Rows = append(data.Test.Rows, row)
		}
	}
	run := train(t, data, table{"dimension": 32})
	if got := run.Record.Metrics.MRRBySlot["object"]; got < 0.6 {
		t.Errorf("MRR %.3f for the implied triplet; want at least 0.6", got)
	}
	row := data.Test.Rows[0]
	if a := must(run.Complete(t.Context(), Query{Triplet: row.Triplet, Missing: triplets.Object, Top: 3}))(t); !slices.ContainsFunc(a, func(a Answer) bool { return a.Name == row.Triplet[2].String() }) {
		t.Errorf("got %+v; want %v among them", a, row.Triplet[2])
	}
}

// wide returns a barely trained model of 40,000 entities, and triplets to rank.
func wide(t testing.TB, dimension, rows int) (*Run, *triplets.Set) {
	set := new(triplets.Set)
	for i := range 40_000 {
		set.Rows = append(set.Rows, triplets.Row{Triplet: triplets.New(fmt.Sprint(i), "next", fmt.Sprint((i+1)%40_000))})
	}
	data := Data{Training: set, Validation: triplets.NewSet(triplets.New("1", "next", "3"))}
	return train(t, data, table{"dimension": dimension, "training": table{"steps": 1}}), thin(set, rows)
}

func TestRankingNeedsMemoryForABlockOfQuestions(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second or two")
	}
	run, set := wide(t, 2, 1500)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(run.ranks(t.Context(), set, new(filterSet), triplets.Subject, triplets.Object))(t)
	runtime.ReadMemStats(&after)
	if used, all := after.TotalAlloc-before.TotalAlloc, uint64(4*3000*40_000); used > all/5 {
		t.Errorf("ranking allocated %d MB, and the scores of all the questions are %d MB", used>>20, all>>20)
	}
}
