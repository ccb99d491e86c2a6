package analogy

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
)

func scenes(seed uint64) (data Data) {
	data.Items, data.Triplets, data.Vectors = simulate.Scenes(seed)
	return data
}

func steps(n int) map[string]any { return map[string]any{"training": map[string]any{"steps": n}} }

var trained = sync.OnceValues(func() (*Run, error) {
	return Train(context.Background(), scenes(1), steps(300), escell.Options{Threads: 1})
})

func mustTrain(t *testing.T) *Run {
	t.Helper()
	run, err := trained()
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestUnseenTripletsAreRetrieved(t *testing.T) {
	unseen := mustTrain(t).Record.Unseen
	for _, method := range Methods() {
		if unseen.MAP[method] < 0.3 || unseen.Chance > 0.01 || len(unseen.Queries) < 30 {
			t.Errorf("%s: mAP %v over %d triplets, where chance is %v", method, unseen.MAP[method], len(unseen.Queries), unseen.Chance)
		}
	}
}

// The sender's choice is checked against G as computed here: from the word vectors, or from the embeddings that it sends.
func TestSourcesAreTheMostSimilarByG(t *testing.T) {
	data, changes := scenes(1), steps(5)
	changes["sender"] = map[string]any{"joint": true}
	joint, err := Train(t.Context(), data, changes, escell.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	messages, err := joint.messages(joint.vocabulary.Phrases, Direct)
	if err != nil {
		t.Fatal(err)
	}
	embeddings := map[slotWord][]float32{}
	for i, phrase := range joint.vocabulary.Phrases {
		for slot, word := range joint.vocabulary.key(phrase) {
			embeddings[slotWord{slot, word}] = messages[i*128+slot*32:][:32]
		}
	}
	for run, vector := range map[*Run]func(slotWord) []float32{
		mustTrain(t): func(w slotWord) []float32 { return data.Vectors[w.word] },
		joint:        func(w slotWord) []float32 { return embeddings[w] },
	} {
		for _, triplet := range []triplets.Key{run.Record.Unseen.Queries[0].Triplet, run.Record.Seen.Queries[0].Triplet} {
			var want []float64
			for _, phrase := range run.vocabulary.Phrases {
				var g float64
				source := run.vocabulary.key(phrase)
				for slot, alpha := range []float64{0.1, 0.8, 0.1} {
					g += alpha * cosine(vector(slotWord{slot, source[slot]}), vector(slotWord{slot, triplet[slot]}))
				}
				if source != triplet {
					want = append(want, g)
				}
			}
			slices.Sort(want)
			slices.Reverse(want)
			q, err := run.Ask(triplet, ByAnalogy)
			if err != nil || !slices.EqualFunc(q.Sources, want[:5], func(s Source, g float64) bool { return math.Abs(float64(s.Similarity)-g) < 1e-4 }) {
				t.Errorf("%v has the sources %v (%v), want similarities %v", triplet, q.Sources, err, want[:5])
			}
		}
	}
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float32
	for i := range a {
		ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	return float64(ab) / math.Sqrt(float64(aa*bb))
}

func TestASavedRunScoresAlike(t *testing.T) {
	run, dir, values := mustTrain(t), filepath.Join(t.TempDir(), "run"), scenes(1).Items.Values[:48*2000]
	if err := run.Save(dir, escell.SaveOptions{}); err != nil {
		t.Fatal(err)
	}
	opened, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	var scores [2][]float64
	for i, r := range []*Run{run, opened} {
		q, err := r.Ask(run.Record.Unseen.Queries[0].Triplet, "")
		if err != nil || q.Seen {
			t.Fatalf("asked %+v: %v", q, err)
		}
		if scores[i], err = r.Score(t.Context(), q, values); err != nil {
			t.Fatal(err)
		}
		larger := slices.Clone(values)
		for j := range larger {
			larger[j] *= 1e4
		}
		if _, err := r.Score(t.Context(), q, larger); !errors.Is(err, escell.ErrScale) {
			t.Errorf("items in other units gave %v", err)
		}
	}
	if len(scores[0]) != 2000 || !slices.Equal(scores[0], scores[1]) {
		t.Error("the opened run scores the items otherwise")
	}
	if _, err := opened.Ask(triplets.Key{"A1", "p1", "b1"}, ""); err == nil || !strings.Contains(err.Error(), `"a1"`) {
		t.Errorf("a mistyped word gave %v", err)
	}
}

func TestAResumedRunEndsAlike(t *testing.T) {
	data, o := scenes(2), escell.Options{Threads: 1, Checkpoint: filepath.Join(t.TempDir(), "checkpoint")}
	whole, err := Train(t.Context(), data, steps(20), escell.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	o.Progress = func(sdk.Progress) { cancel() }
	if _, err := Train(ctx, data, steps(20), o); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled training gave %v", err)
	}
	o.Resume = true
	if resumed, err := Train(t.Context(), data, steps(20), o); err != nil || !reflect.DeepEqual(resumed.Record.Curve, whole.Record.Curve) {
		t.Errorf("the resumed training took another course (%v)", err)
	}
}

func TestTrainingSeesNothingThatIsHeldOut(t *testing.T) {
	table := simulate.Cohort(1)
	data, err := PairsOf(table, 0)
	if err != nil {
		t.Fatal(err)
	}
	s, _ := configure(nil)
	p, width := newSplit(data, s), len(table.Features)
	tested := map[[4]float32]bool{} // a cell, by its first markers
	for _, item := range p.test {
		row := data.Items.Row(int(item))
		tested[[4]float32(row)], tested[[4]float32(row[width:])] = true, true
	}
	for _, item := range p.training {
		if row := data.Items.Row(int(item)); tested[[4]float32(row)] || tested[[4]float32(row[width:])] {
			t.Fatalf("the training pair %d has a cell of a test pair", item)
		}
		for _, triplet := range data.Triplets[item] {
			if slices.Contains(p.unseen, triplet) || slices.Contains(p.unseen, mirror(triplet)) {
				t.Fatalf("training has %v, which is held out", triplet)
			}
		}
	}
	if len(p.unseen) == 0 || len(p.test) == 0 {
		t.Errorf("%d triplets and %d items are held out", len(p.unseen), len(p.test))
	}
}

func TestAveragePrecisionIsItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		scores, matches := make([]float32, 30), random.Perm(30)[:1+random.IntN(10)]
		for i, levels := 0, 1+random.IntN(20); i < len(scores); i++ {
			scores[i] = float32(random.IntN(levels)) // One level leaves everything tied, which must score as chance.
		}
		var want float64
		for _, match := range matches {
			var hits, items float64
			for i, score := range scores {
				if score >= scores[match] {
					if items++; slices.Contains(matches, i) {
						hits++
					}
				}
			}
			want += hits / items / float64(len(matches))
		}
		if got := averagePrecision(scores, matches); math.Abs(got-want) > 1e-12 {
			t.Fatalf("%v with matches %v: got %v, want %v", scores, matches, got, want)
		}
	}
}

func TestTinyDataIsRefusedOrTrains(t *testing.T) {
	data := Data{Items: &cells.Table{Features: []string{"a"}, Values: []float32{1, 2, 3}}, Triplets: [][]triplets.Key{{{"a", "b", "c"}}, nil, {{"a", "b", "c"}}}}
	if _, err := Train(t.Context(), data, steps(2), escell.Options{}); err == nil {
		t.Error("a single triplet was accepted")
	}
	data.Triplets[1] = []triplets.Key{{"c", "b", "a"}}
	if _, err := Train(t.Context(), data, map[string]any{"test_fraction": 0, "training": map[string]any{"steps": 2}}, escell.Options{}); err != nil {
		t.Error(err)
	}
}

// BenchmarkScenes reports the mAP of unseen triplets on simulated scenes, as the mean over five seeds.
func BenchmarkScenes(b *testing.B) {
	for b.Loop() {
		means := map[Method]float64{}
		for seed := range uint64(5) {
			run, err := Train(b.Context(), scenes(seed), map[string]any{"seed": seed}, escell.Options{Threads: 1})
			if err != nil {
				b.Fatal(err)
			}
			b.Log(seed, run.Record.Unseen.MAP, run.Record.Unseen.Chance, run.Record.Seen.MAP)
			for method, score := range run.Record.Unseen.MAP {
				means[method] += score / 5
			}
		}
		for method, mean := range means {
			b.ReportMetric(mean, "mAP-"+string(method))
		}
	}
}
