package knowledge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/triplets"
)

// Evidence is a training triplet that supports another, as it has the same answer to a like question.
// It shows what the model could have learned from, and is no proof.
type Evidence struct {
	Triplet triplets.Key `json:"triplet"`
	// Why says in words how its other two terms match the given ones.
	Why string `json:"why"`
	// Similar holds the terms that stand in for a given one.
	Similar []similarTerm `json:"similar,omitempty"`

	strength float64
}

// similarTerm is a name that the model takes to be like another.
type similarTerm struct {
	Name string `json:"name"`
	To   string `json:"to"`
	// Similarity is the cosine of their vectors.
	Similarity float64 `json:"similarity"`
}

// Explain returns, for each row, up to three training triplets that best support its term in one slot.
func (r *Run) Explain(set *triplets.Set, slot int) ([][]Evidence, error) {
	const limit = 3
	if slot < triplets.Subject || slot > triplets.Object {
		return nil, fmt.Errorf("there is no slot %d", slot)
	}
	set = r.vocabulary.Respell(set)
	wanted, witnesses := map[string][]int{}, set.With(slices.Clone(set.Rows))
	for _, row := range set.Rows {
		wanted[row.Triplet[slot].String()] = []int{}
	}
	for _, t := range r.Training.Triplets() {
		if rows, ok := wanted[t[slot].String()]; ok {
			wanted[t[slot].String()], witnesses.Rows = append(rows, witnesses.Len()), append(witnesses.Rows, triplets.Row{Triplet: t})
		}
	}
	codes := r.vocabulary.Encode(witnesses)
	vectors, err := r.vectors(codes)
	if err != nil {
		return nil, err
	}
	all := make([][]Evidence, set.Len())
	for i, row := range set.Rows {
		all[i] = []Evidence{}
		for _, j := range wanted[row.Triplet[slot].String()] {
			if e := r.compare(witnesses, codes, vectors, i, j, slot); e.strength > 0 && e.Triplet != row.Key() {
				all[i] = append(all[i], e)
			}
		}
		slices.SortStableFunc(all[i], func(a, b Evidence) int { return cmp.Compare(b.strength, a.strength) })
		all[i] = slices.Clone(all[i][:min(len(all[i]), limit)])
	}
	return all, nil
}

// compare scores row j as evidence for row i. The same name counts most, then a shared trait, then a similar vector.
func (r *Run) compare(set *triplets.Set, codes []int32, vectors []float32, i, j, answer int) Evidence {
	const minSimilarity = 0.3
	v, slots, size := r.vocabulary, r.Training.Slots(), r.Record.Settings.Dimension
	e := Evidence{Triplet: set.Rows[j].Key()}
	var reasons []string
	for slot, given := range set.Rows[i].Key() {
		if slot == answer {
			continue
		}
		if given == e.Triplet[slot] {
			reasons, e.strength = append(reasons, "same "+slots[slot]), e.strength+1
			continue
		}
		similarity := cosine(vectors[(3*i+slot)*size:][:size], vectors[(3*j+slot)*size:][:size])
		reason, strength := fmt.Sprintf("similar %s (%.2f)", slots[slot], similarity), similarity/2
		for k, trait := range v.Traits {
			if value := codes[(3*i+slot)*v.Width()+1+k]; value != triplets.Blank && value == codes[(3*j+slot)*v.Width()+1+k] {
				reason, strength = fmt.Sprintf("same %s (%s)", trait.Column, v.Name(value)), 0.8+similarity/10
			}
		}
		if strength >= minSimilarity/2 {
			reasons, e.strength, e.Similar = append(reasons, reason), e.strength+strength, append(e.Similar, similarTerm{e.Triplet[slot], given, similarity})
		}
	}
	// In a graph, very many triplets share only the predicate, and they say nothing of the given entity.
	if len(reasons) == 1 && answer != triplets.Predicate && e.Similar == nil && e.Triplet[triplets.Predicate] == set.Rows[i].Triplet[triplets.Predicate].Name {
		e.strength /= 4
	}
	e.Why = strings.Join(reasons, ", ")
	return e
}

func cosine(a, b []float32) float64 {
	var dot float64
	for i := range a {
		dot += float64(a[i]) * float64(b[i])
	}
	return dot / max(math.Sqrt(float64(kernel.SumSquares(a))*float64(kernel.SumSquares(b))), 1e-30)
}
