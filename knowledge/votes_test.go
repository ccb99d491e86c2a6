package knowledge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/escell/escell/sdk/triplets"
)

func row(s, p, o any) triplets.Row {
	return triplets.Row{Triplet: triplets.New(fmt.Sprint(s), fmt.Sprint(p), fmt.Sprint(o))}
}

// untrained leaves the ranking to the votes.
var untrained = table{"dimension": 2, "training": table{"steps": 1, "checks": 1}}

// Each of 400 simulated chains has four steps, and a shortcut from its start to its end. Only the path tells which end.
func TestWalksFindAPathOfFourSteps(t *testing.T) {
	data := Data{Training: new(triplets.Set), Validation: new(triplets.Set), Test: new(triplets.Set)}
	for i := range 400 {
		node := func(step int) string { return fmt.Sprint(i, "/", step) }
		for step := range 4 {
			data.Training.Rows = append(data.Training.Rows, row(node(step), "next", node(step+1)), row(node(step), "has", node(10+step)))
		}
		set := []*triplets.Set{data.Validation, data.Test, data.Training, data.Training}[i%4]
		set.Rows = append(set.Rows, row(node(0), "skips to", node(4)))
	}
	run := train(t, data, untrained)
	if got := run.Record.Metrics.MRR; got < 0.99 {
		t.Errorf("MRR %.3f; want every end of a chain found", got)
	}
	// Neither a dead end nor a name that training never saw may stop a walker.
	must(run.Evaluate(t.Context(), triplets.NewSet(triplets.New("0/10", "skips to", "stranger"))))(t)
}

// In a simulated graph everyone is born in one of three towns, and likes people at random. Some have no known birthplace.
func TestAKnownBirthplaceRulesOutAnotherButNotItself(t *testing.T) {
	data, random := Data{Training: new(triplets.Set), Validation: new(triplets.Set), Test: new(triplets.Set)}, rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		data.Training.Rows = append(data.Training.Rows, row(i, "likes", random.IntN(300)), row(i, "likes", random.IntN(300)))
		set := []*triplets.Set{data.Validation, data.Test, data.Training, data.Training, data.Training}[i%5]
		set.Rows = append(set.Rows, row(i, "born in", fmt.Sprint("town", i%3)))
	}
	run := train(t, data, untrained)
	answers := must(run.Complete(t.Context(), Query{Triplet: triplets.New("", "born in", "town0"), Missing: triplets.Subject, Top: 303}))(t)
	place := func(person int) int {
		return slices.IndexFunc(answers, func(a Answer) bool { return a.Name == fmt.Sprint(person) })
	}
	for i := 0; i < 300; i += 15 {
		// Of these, the first has no known birthplace, the second was born in town0, and the third elsewhere.
		if unknown, here, elsewhere := place(i+1), place(i+3), place(i+2); max(unknown, here) > elsewhere {
			t.Errorf("people from %d rank %d with no birthplace, %d if born here, and %d if born elsewhere", i, unknown, here, elsewhere)
		}
	}
}

func TestPredictionsAreThoseOfRidgeRegression(t *testing.T) {
	const entities, count = 150, 30 // More entities than invert takes in one block.
	random, x := rand.New(rand.NewPCG(3, 4)), mat.NewDense(entities, count, nil)
	features := make([]feature, count)
	for j := range features {
		features[j].given = int32(j)
		for i := range entities {
			if random.Float64() < []float64{0.7, 0.05, 0.05}[(i+j)%3] {
				features[j].holders = append(features[j].holders, int32(i))
				x.Set(i, j, 1)
			}
		}
	}
	got := mat.NewDense(entities, count, nil)
	for _, p := range predictFeatures(features, entities) {
		got.Set(int(p.answer-firstEntity), int(p.given), float64(p.value))
	}
	if mat.Max(got) < 0.3 {
		t.Fatal("no feature was predicted")
	}
	for j := range features {
		others := mat.DenseCopyOf(x)
		others.SetCol(j, make([]float64, entities))
		var gram mat.Dense
		var moments, weights, fitted mat.VecDense
		gram.Mul(others.T(), others)
		gram.Add(&gram, mat.NewDiagDense(count, slices.Repeat([]float64{easeRidge}, count)))
		moments.MulVec(others.T(), x.ColView(j))
		if err := weights.SolveVec(&gram, &moments); err != nil {
			t.Fatal(err)
		}
		fitted.MulVec(others, &weights)
		for i := range entities {
			if want := max(fitted.AtVec(i)-minPrediction, 0) * (1 - x.At(i, j)); math.Abs(got.At(i, j)-want) > 1e-4 {
				t.Fatalf("feature %d of entity %d: got %.5f; want %.5f", j, i, got.At(i, j), want)
			}
		}
	}
}

func TestAnIndexAddsUpEqualEntriesAndKeepsTheCommonest(t *testing.T) {
	l := newAnswerIndex([]entry{{2, 0, 5, 0}, {0, 1, 5, 0}, {2, 0, 6, 0}, {2, 1, 5, 0}, {2, 0, 7, 3}, {2, 0, 6, 0}}, 4, 3)
	for key, want := range [][]entry{{{0, 1, 5, 1}}, {}, {{2, 0, 7, 3}, {2, 0, 6, 2}, {2, 0, 5, 1}}, {}} {
		if got := l.of(int32(key)); !slices.Equal(got, want) {
			t.Errorf("key %d has %v; want %v", key, got, want)
		}
	}
}

// A training costs about its questions times its candidates times the dimension.
func TestDefaultsCostLittleMoreForEachTripletOfALargeGraph(t *testing.T) {
	cost := func(count, entities int) float64 {
		s := defaults("", size{triplets: count, entities: entities})
		return s.Game["epochs"].(float64) * float64(min(s.Game["candidates"].(int), entities)*s.Dimension)
	}
	for _, count := range []int{40_000, 400_000} {
		if ratio := cost(count, count/20) / cost(4000, 200); ratio > 2 {
			t.Errorf("each of %d triplets costs %.1f times as much as each of 4,000", count, ratio)
		}
	}
}
