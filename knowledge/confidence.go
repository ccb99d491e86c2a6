package knowledge

import (
	"context"
	"math"
	"slices"

	"github.com/escell/escell/sdk/triplets"
)

// calibrationFit turns a triplet's three scores, one from the question for each slot, into a probability.
type calibrationFit struct {
	logisticFit
	// Unseen holds, for a slot with traits, the function for triplets whose name in that slot is new.
	Unseen [3]*logisticFit `json:"unseen"`
	// Even holds the score that stands in for that of any other name which is no candidate: an even share.
	Even [3]float64 `json:"even"`
	// Against says in words what the probability was fitted to.
	Against string `json:"against"`
}

// logisticFit is the logistic function of Bias plus the weighted sum of three scores.
type logisticFit struct {
	Bias    float64    `json:"bias"`
	Weights [3]float64 `json:"weights"`
	// For some predicates that sum is multiplied by 1 + Steeper, and ByPredicate is then added. Only known false
	// triplets can tell these.
	Steeper     map[string]float64 `json:"steeper,omitempty"`
	ByPredicate map[string]float64 `json:"by_predicate,omitempty"`
}

// unscored stands for the score of a name that is no candidate.
const unscored = -excludedCount

// of is computed so that swapping the subject's score with the object's, at equal weights, changes no bit.
func (c calibrationFit) of(scores [3]float32, predicate string) float64 {
	if slices.Contains(scores[:], excludedCount) {
		return 0
	}
	f := c.logisticFit
	for slot, unseen := range c.Unseen {
		if unseen != nil && scores[slot] == unscored {
			f = *unseen
		}
	}
	return 1 / (1 + math.Exp(-((1+f.Steeper[predicate])*c.odds(f, scores) + f.ByPredicate[predicate])))
}

// odds returns the log odds that hold for any predicate.
func (c calibrationFit) odds(f logisticFit, scores [3]float32) float64 {
	part := func(slot int) float64 { return float64(f.Weights[slot] * c.score(scores, slot)) } // The conversion forbids a fused multiply.
	return part(triplets.Subject) + part(triplets.Object) + part(triplets.Predicate) + f.Bias
}

func (c calibrationFit) score(scores [3]float32, slot int) float64 {
	if scores[slot] == unscored {
		return c.Even[slot]
	}
	return float64(scores[slot])
}

// Confidence returns the probability that each triplet is true; [Record.Calibration] says against what.
func (r *Run) Confidence(ctx context.Context, set *triplets.Set) ([]float64, error) {
	set = r.vocabulary.Respell(set)
	scores, err := r.scores(ctx, set)
	confidences := make([]float64, len(scores))
	for i, three := range scores {
		confidences[i] = r.Record.Calibration.of(three, set.Rows[i].Triplet[triplets.Predicate].Name)
	}
	return confidences, err
}

// scores returns, for each row, the score of each of its terms as the answer when the other two are given.
func (r *Run) scores(ctx context.Context, set *triplets.Set) ([][3]float32, error) {
	scores := make([][3]float32, set.Len())
	for _, list := range []*candidateList{r.candidatesOf(triplets.Subject), r.candidatesOf(triplets.Predicate), r.candidatesOf(triplets.Object), r.trainingCandidates()} {
		if err := list.score(ctx, set, scores); err != nil {
			return nil, err
		}
	}
	for i, row := range set.Rows {
		// The other two questions know nothing of subclasses.
		if triplets.IsTypePredicate(row.Triplet[triplets.Predicate].Name) && !slices.Contains(scores[i][:], excludedCount) {
			scores[i][triplets.Subject], scores[i][triplets.Predicate] = scores[i][triplets.Object], 0
		}
	}
	return scores, nil
}

// score fills in the scores of the terms that this list ranks.
func (r *candidateList) score(ctx context.Context, set *triplets.Set, scores [][3]float32) error {
	listed, codes := r.len(), r.encode(set)
	var questions []question
	var rows, places []int
	for i, row := range set.Rows {
		for slot, term := range row.Triplet {
			if r.sideOf(term, slot) != r.side {
				continue
			}
			if r.side == nested {
				r.add(*term.Inner)
			}
			if place, ok := r.place(term); ok && listed > 0 {
				questions, rows, places = append(questions, question{codes.Row(i), slot}), append(rows, i), append(places, place)
			} else {
				scores[i][slot] = unscored
			}
		}
	}
	return r.ask(ctx, questions, forScores, func(i int, all []float32) error {
		score := all[places[i]]
		if math.IsNaN(float64(score)) {
			return triplets.ErrNaN
		}
		if score != excludedCount {
			score += amongListed(all, listed)
		}
		scores[rows[i]][questions[i].slot] = score
		return nil
	})
}

// amongListed returns the offset that renormalises log-probabilities over the first listed candidates. Without it,
// nested triplets that occur only in the scored set would change each other's scores.
func amongListed(scores []float32, listed int) float32 {
	if listed == len(scores) {
		return 0
	}
	var all, first float64
	for place, score := range scores {
		if all += math.Exp(float64(score)); place == listed-1 {
			first = all
		}
	}
	return float32(math.Log(max(all, 1e-300)) - math.Log(max(first, 1e-300)))
}
