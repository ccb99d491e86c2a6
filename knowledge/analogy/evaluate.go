package analogy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/escell/escell/sdk/triplets"
)

// Scores says how well some triplets retrieve their items from among all the test items.
type Scores struct {
	// MAP is the mean average precision of each method, and Chance that of equal scores.
	MAP    map[Method]float64 `json:"map"`
	Chance float64            `json:"chance"`
	// Gain is analogy's MAP less each other method's.
	Gain    map[Method]meanGain `json:"gain"`
	Queries []queryResult       `json:"queries"`
}

// Best returns the method with the highest MAP, or the given one if nothing was measured.
func (s Scores) Best(otherwise Method) Method {
	best := otherwise
	for _, method := range Methods() {
		if s.MAP[method] > s.MAP[best] {
			best = method
		}
	}
	return best
}

// meanGain is a mean difference over the queries, with the half-width of its 95% interval by Student's t.
type meanGain struct {
	Mean   float64 `json:"mean"`
	Margin float64 `json:"margin"`
}

// queryResult is the result of one query.
type queryResult struct {
	Triplet triplets.Key `json:"triplet"`
	// Matches counts the test items that the triplet describes.
	Matches int                `json:"matches"`
	AP      map[Method]float64 `json:"ap"`
	Sources []Source           `json:"sources,omitempty"`
}

func (r *Run) evaluate(ctx context.Context, data Data, parts split) (err error) {
	if r.Record.Unseen, err = r.retrieve(ctx, data, parts.test, parts.unseen); err != nil {
		return err
	}
	for i := range r.Record.Unseen.Queries {
		q, err := r.Ask(parts.unseen[i], ByAnalogy)
		if r.Record.Unseen.Queries[i].Sources = q.Sources; err != nil {
			return err
		}
	}
	r.Record.Seen, err = r.retrieve(ctx, data, parts.test, parts.seen)
	return err
}

func (r *Run) retrieve(ctx context.Context, data Data, test []int32, queries []triplets.Key) (Scores, error) {
	s := Scores{MAP: map[Method]float64{}, Gain: map[Method]meanGain{}, Queries: make([]queryResult, len(queries))}
	if len(queries) == 0 {
		return s, nil
	}
	var values []float32
	matches, phrases := map[triplets.Key][]int{}, make([][3]int32, len(queries))
	for i, item := range test {
		values = append(values, data.Items.Row(int(item))...)
		for _, t := range data.Triplets[item] {
			matches[t] = append(matches[t], i)
		}
	}
	for i, t := range queries {
		phrases[i], _ = r.vocabulary.phrase(t) // The split keeps every word in training.
		s.Queries[i] = queryResult{Triplet: t, Matches: len(matches[t]), AP: map[Method]float64{}}
		s.Chance += float64(len(matches[t])) / float64(len(test)*len(queries))
	}
	for _, method := range Methods() {
		messages, err := r.messages(phrases, method)
		if err != nil {
			return s, err
		}
		score, err := r.scorer(messages)
		if err != nil {
			return s, err
		}
		all, err := score(ctx, values)
		if err != nil {
			return s, err
		}
		scores := make([]float32, len(test))
		for i, q := range s.Queries {
			for item := range scores {
				scores[item] = all[item*len(queries)+i]
			}
			q.AP[method] = averagePrecision(scores, matches[q.Triplet])
			s.MAP[method] += q.AP[method] / float64(len(queries))
		}
	}
	s.Gain[Words], s.Gain[Direct] = gainOver(Words, s.Queries), gainOver(Direct, s.Queries)
	return s, nil
}

// averagePrecision is the mean, over the matches, of the share of matches among the items that score as high.
func averagePrecision(scores []float32, matches []int) float64 {
	bars := make([]float32, len(matches))
	for i, item := range matches {
		bars[i] = scores[item]
	}
	slices.SortFunc(bars, func(a, b float32) int { return cmp.Compare(b, a) })
	// first counts, for each bar, the items that reach no higher bar.
	first, lowest := make([]int, len(bars)), bars[len(bars)-1]
	for _, score := range scores {
		if score >= lowest {
			at, _ := slices.BinarySearchFunc(bars, score, func(bar, score float32) int { return cmp.Compare(score, bar) })
			first[at]++
		}
	}
	var sum float64
	for start, end, items := 0, 0, 0; start < len(bars); start = end {
		for end < len(bars) && bars[end] == bars[start] {
			end++
		}
		items += first[start]
		sum += float64(end-start) * float64(end) / float64(items)
	}
	return sum / float64(len(bars))
}

func gainOver(other Method, queries []queryResult) meanGain {
	differences := make([]float64, len(queries))
	for i, q := range queries {
		differences[i] = q.AP[ByAnalogy] - q.AP[other]
	}
	if len(queries) == 1 {
		return meanGain{differences[0], 1}
	}
	mean, sd := stat.MeanStdDev(differences, nil)
	n := float64(len(queries))
	return meanGain{mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * sd / math.Sqrt(n)}
}
