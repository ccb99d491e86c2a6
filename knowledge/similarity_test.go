package knowledge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/escell/escell/sdk/triplets"
)

func TestSharesSpreadByCosine(t *testing.T) {
	// Answer 0 has both keys and answer 1 has one, so their cosine is 1/√2. Answer 2 has none.
	l := newAnswerIndex([]entry{{key: 0, answer: 0}, {key: 1, answer: 0}, {key: 1, answer: 1}}, 2, maxPostings)
	got, want := cooccurrenceSimilarity(l, 3).spread(2), []float32{2. / 3, 1. / 3, 0, 1. / 3, 2. / 3, 0, 0, 0, 0}
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
		t.Errorf("got %v; want %v", got, want)
	}
	if row := trigramSimilarity([]string{"simvastatin", "PRAVASTATIN", "codeine", "", "é"}).spread(1)[:5]; row[1] < 0.2 || row[0] <= row[1] || slices.Max(row[2:]) != 0 {
		t.Errorf("simvastatin spreads as %v; want a part for the other statin alone", row)
	}
}

func TestANewOrRareGeneIsAnsweredByItsLike(t *testing.T) {
	// Each simulated family of genes has one drug for each effect, and so have the variations without a gene.
	// A held-out gene is in one training triplet, of another effect, or in none.
	random := rand.New(rand.NewPCG(1, 2))
	empty := &triplets.Set{Columns: [3]string{"variation", "drug", "phenotype"}, Side: []string{"gene"}}
	data, rows := Data{Training: empty.With(nil), Validation: empty.With(nil), Test: empty.With(nil)}, 0
	add := func(set *triplets.Set, gene string, family, effect int) {
		rows++
		set.Rows = append(set.Rows, triplets.Row{Triplet: triplets.New(fmt.Sprint("rs", rows), fmt.Sprint(family*7919%1000, effect), fmt.Sprint("effect", effect)), Side: []string{gene}})
	}
	for family := range 40 {
		stem := fmt.Sprintf("%X", random.Uint32())
		add(data.Training, stem+"1", family, 0)
		add(data.Training, stem+"2", family, 0)
		for i, held := range []*triplets.Set{data.Validation, data.Test} {
			add(data.Training, fmt.Sprint(stem, 3+i), 40, 1)
			add(held, fmt.Sprint(stem, 3+i), family, 0)
			add(held, fmt.Sprint("NEW", family), 41, 0)
		}
	}
	add(data.Training, "", 41, 0)
	// Chance is about 0.1.
	if got := train(t, data, table{"side": []string{"gene=variation"}}).Record.Metrics.MRRBySlot["drug"]; got < 0.9 {
		t.Errorf("MRR %.3f for the drug; want at least 0.9", got)
	}
}

func TestAGeneVotesForDrugsSpelledLikeItsOwn(t *testing.T) {
	// Each simulated gene has three drugs of one family. The third is known only from another gene.
	random, stems := rand.New(rand.NewPCG(1, 2)), make([]string, 120)
	for i := range stems {
		for range 8 {
			stems[i] += string(rune('a' + random.IntN(26)))
		}
	}
	empty := &triplets.Set{Columns: [3]string{"variation", "drug", "phenotype"}, Side: []string{"gene"}}
	data := Data{Training: empty.With(nil), Validation: empty.With(nil), Test: empty.With(nil)}
	add := func(set *triplets.Set, gene int, drug string) {
		variation := fmt.Sprint("rs", gene, "-", random.IntN(2))
		set.Rows = append(set.Rows, triplets.Row{Triplet: triplets.New(variation, drug, fmt.Sprint("effect", random.IntN(3))), Side: []string{fmt.Sprint("G", gene)}})
	}
	for gene, stem := range stems {
		for i := range 6 {
			add(data.Training, gene, fmt.Sprint(i%2, stem))
		}
		add(data.Training, len(stems)+gene, "2"+stem)
		add([]*triplets.Set{data.Validation, data.Test}[gene%2], gene, "2"+stem)
	}
	// Chance is about 0.02.
	if got := train(t, data, table{"side": []string{"gene=variation"}}).Record.Metrics.MRRBySlot["drug"]; got < 0.5 {
		t.Errorf("MRR %.3f for the drug; want at least 0.5", got)
	}
}
