package knowledge

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk/triplets"
)

// minFalse is the fewest false triplets that can take the place of corrupted ones.
const minFalse = 20

// calibrate fits the confidence by Platt scaling, on the validation triplets and as many false or corrupted ones.
func (r *Run) calibrate(ctx context.Context, c *dataset) (err error) {
	const maxTriplets = 2000
	calibration := &r.Record.Calibration
	for slot, names := range c.names {
		calibration.Even[slot] = -math.Log(float64(max(len(names), 1)))
	}
	positives, against := thin(c.Validation, maxTriplets), "validation triplets"
	if positives.Len() == 0 {
		positives, against = thin(c.Training, maxTriplets), "training triplets (there are no others, so it is too sure)"
	}
	calibration.Against = against + " and as many corrupted ones, each with one term swapped for another that is seen in such a place"
	negatives := c.corrupt(positives, c.known)
	if given := c.False.Len(); given > 0 && given < minFalse {
		negatives = triplets.Join(negatives, c.False)
		calibration.Against += ", and the few that were given as false"
	} else if given > 0 {
		negatives, calibration.Against = thin(c.False, maxTriplets), against+" and the triplets that were given as false, in equal shares"
	}
	// Subjects and objects from one list have one weight, or inverse predicates would differ.
	if c.shared() || c.pools[nested] != nil {
		calibration.logisticFit, err = r.fitLogistic(ctx, positives, negatives, [][]int{{triplets.Subject, triplets.Object}, {triplets.Predicate}})
		return err
	}
	features := [][]int{{triplets.Subject}, {triplets.Predicate}, {triplets.Object}}
	for _, trait := range c.vocabulary.Traits {
		if slot := trait.Slot; calibration.Unseen[slot] == nil && slot != triplets.Predicate {
			unseen, err := r.fitLogistic(ctx, nameless(positives, slot), nameless(negatives, slot), slices.Delete(slices.Clone(features), slot, slot+1))
			if calibration.Unseen[slot] = &unseen; err != nil {
				return err
			}
			// The function for known names is then fitted to known names, if there are enough of them.
			positives, negatives = c.withKnown(positives, slot), c.withKnown(negatives, slot)
		}
	}
	calibration.logisticFit, err = r.fitLogistic(ctx, positives, negatives, features)
	return err
}

// nameless returns a set whose names in one slot are all new, and known by their traits alone.
func nameless(s *triplets.Set, slot int) *triplets.Set {
	rows := slices.Clone(s.Rows)
	for i := range rows {
		rows[i].Triplet[slot] = triplets.Term{}
	}
	return s.With(rows)
}

func (c *dataset) withKnown(s *triplets.Set, slot int) *triplets.Set {
	const fewest = 30
	known := slices.DeleteFunc(slices.Clone(s.Rows), func(row triplets.Row) bool { return c.vocabulary.ID(row.Triplet[slot], slot) == triplets.Blank })
	if len(known) < fewest {
		return s
	}
	return s.With(known)
}

// fitLogistic is a logistic regression, with true and false triplets weighted to equal shares. Each feature is the sum of
// some slots' scores.
func (r *Run) fitLogistic(ctx context.Context, positives, negatives *triplets.Set, features [][]int) (f logisticFit, err error) {
	trueScores, trueErr := r.scores(ctx, positives)
	falseScores, falseErr := r.scores(ctx, negatives)
	if err := errors.Join(trueErr, falseErr); err != nil {
		return f, err
	}
	c := r.Record.Calibration
	examples := slices.Concat(labelled(positives, trueScores, true, 1),
		labelled(negatives, falseScores, false, float64(len(trueScores))/float64(len(falseScores))))
	var weights []float64
	for {
		weights = regress(examples, make([]float64, 1+len(features)), func(v labelledScores) []float64 {
			own := append(make([]float64, len(features)), 1)
			for i, slots := range features {
				for _, slot := range slots {
					own[i] += c.score(v.scores, slot)
				}
			}
			return own
		})
		// A higher score must never lower the confidence, or a sub-property could pass its parent.
		worst := slices.IndexFunc(weights[:len(features)], func(w float64) bool { return w < 0 })
		if worst < 0 {
			break
		}
		features = slices.Delete(features, worst, worst+1)
	}
	f.Bias = weights[len(features)]
	for i, slots := range features {
		for _, slot := range slots {
			f.Weights[slot] = weights[i]
		}
	}
	// Only known false triplets can tell predicates apart, and only if no rule ties one predicate to another.
	if rules := r.Record.Rules; r.False.Len() >= minFalse && (rules == nil || rules.Enforced[triplets.SubProperty]+rules.Enforced[triplets.Inverse] == 0) {
		f = c.byPredicate(f, examples)
	}
	return f, nil
}

// byPredicate gives each predicate a slope and a bias of its own. One with few examples stays near the common ones.
func (c calibrationFit) byPredicate(f logisticFit, examples []labelledScores) logisticFit {
	groups := map[string][]labelledScores{}
	for _, v := range examples {
		groups[v.predicate] = append(groups[v.predicate], v)
	}
	f.ByPredicate, f.Steeper = map[string]float64{}, map[string]float64{}
	for predicate, group := range groups {
		weights := regress(group, []float64{1, 0}, func(v labelledScores) []float64 { return []float64{c.odds(f, v.scores), 1} })
		if weights[0] > 0 {
			f.Steeper[predicate], f.ByPredicate[predicate] = weights[0]-1, weights[1]
		}
	}
	return f
}

// labelledScores is a triplet whose truth is given, with its scores.
type labelledScores struct {
	predicate string
	scores    [3]float32
	truth     bool
	weight    float64
}

// labelled leaves out the triplets that the rules exclude.
func labelled(set *triplets.Set, scores [][3]float32, truth bool, weight float64) (all []labelledScores) {
	for row, three := range scores {
		if !slices.Contains(three[:], excludedCount) {
			all = append(all, labelledScores{set.Rows[row].Triplet[triplets.Predicate].Name, three, truth, weight})
		}
	}
	return all
}

// regress is a ridge logistic regression, stated as a conditional logit between a triplet's features and zeros.
// The penalty draws the weights towards start.
func regress(examples []labelledScores, start []float64, features func(labelledScores) []float64) []float64 {
	const ridge = 1
	choices := make([]choice, len(examples))
	for i, v := range examples {
		own, zeros := features(v), make([]float64, len(start))
		if !v.truth {
			own, zeros = zeros, own
		}
		choices[i] = choice{options: slices.Concat(own, zeros), weight: v.weight}
	}
	return fitChoices(choices, start, ridge)
}

// corrupt does type-constrained negative sampling. For each row it returns a triplet that is not known to be true,
// in which one term is swapped for that of a training triplet. In a table, the slot alone constrains the type. In a
// graph, the training triplet must have the same predicate or, to swap a predicate, the same object.
func (c *dataset) corrupt(set *triplets.Set, known *filterSet) *triplets.Set {
	const tries = 30
	alike := [3]map[string][]int{{}, {}, {}}
	keyOf := func(t triplets.Triplet, slot int) string {
		_, second := triplets.Given(slot)
		return t[second].String()
	}
	for i, row := range c.Training.Rows {
		for slot := range alike {
			alike[slot][keyOf(row.Triplet, slot)] = append(alike[slot][keyOf(row.Triplet, slot)], i)
		}
	}
	random, corrupted := rand.New(rand.NewPCG(c.settings.Seed, 3)), set.With(nil)
	for _, row := range set.Rows {
		for try := range tries {
			slot, source := random.IntN(3), random.IntN(c.Training.Len())
			if rows := alike[slot][keyOf(row.Triplet, slot)]; rows != nil && c.shared() && try < tries*2/3 {
				source = rows[random.IntN(len(rows))]
			}
			// An unknown name stays, or being unknown would itself pass for a sign of truth.
			_, _, unknown := c.vocabulary.Unknown(row.Triplet[slot], slot)
			if t := row.With(slot, c.Training.Rows[source].Triplet[slot]); known.sourceOf(t) == "" && !unknown {
				corrupted.Rows = append(corrupted.Rows, triplets.Row{Triplet: t, Side: c.sideAfter(slot, set.Side, row, c.Training.Rows[source])})
				break
			}
		}
	}
	return corrupted
}

// sideAfter returns a row's side cells once its term in one slot is that of a training row.
func (c *dataset) sideAfter(slot int, columns []string, row, source triplets.Row) []string {
	cells := slices.Clone(row.Side)
	for _, trait := range c.vocabulary.Traits {
		if i := triplets.Column(columns, trait.Column); trait.Slot == slot && i >= 0 && i < len(cells) {
			cells[i] = source.Cell(triplets.Column(c.Training.Side, trait.Column))
		}
	}
	return cells
}
