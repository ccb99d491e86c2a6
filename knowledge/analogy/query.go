package analogy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// Method says where the embedding of a query's whole phrase comes from.
type Method string

// The methods. All three use the embeddings of the subject, the predicate and the object.
const (
	// Words does without the phrase.
	Words Method = "words"
	// Direct projects the phrase's word vectors, as for a triplet that was seen.
	Direct Method = "direct"
	// ByAnalogy transforms the most similar training triplets.
	ByAnalogy Method = "analogy"
)

// Methods lists the methods, the simplest first.
func Methods() []Method { return []Method{Words, Direct, ByAnalogy} }

// Query is a triplet, ready to score items.
type Query struct {
	Triplet triplets.Key `json:"triplet"`
	// Seen says whether a training item had the triplet.
	Seen   bool   `json:"seen"`
	Method Method `json:"method"`
	// Sources are the training triplets that an analogy starts from.
	Sources []Source `json:"sources,omitempty"`

	message []float32
}

// Source is a triplet with its similarity G to a query.
type Source struct {
	Triplet    triplets.Key `json:"triplet"`
	Similarity float32      `json:"similarity"`
}

// Ask embeds a triplet. Training must have had each word in its slot, but need not have had them together.
// An empty method means the one that scored best on the record's seen, or unseen, triplets.
func (r *Run) Ask(t triplets.Key, method Method) (Query, error) {
	phrase, err := r.vocabulary.phrase(t)
	if err != nil {
		return Query{}, err
	}
	q := Query{Triplet: t, Seen: slices.Contains(r.vocabulary.Phrases, phrase), Method: cmp.Or(method, r.Record.Unseen.Best(ByAnalogy))}
	if q.Seen && method == "" {
		q.Method = r.Record.Seen.Best(Direct)
	}
	if !slices.Contains(Methods(), q.Method) {
		return q, suggest.Unknown("method", string(q.Method), []string{string(Words), string(Direct), string(ByAnalogy)})
	}
	if q.message, err = r.messages([][3]int32{phrase}, q.Method); err != nil || q.Method != ByAnalogy {
		return q, err
	}
	pairs, err := r.sender.Function.Run("message", numbers.As[float32](append(phrase[:], triplets.Sources)))
	for pair := range slices.Chunk(pairs, 2) {
		// A sender that does not list its sources gives other numbers here.
		if row := int(pair[0]); pair[1] != 0 && float32(row) == pair[0] && row >= 0 && row < len(r.vocabulary.Phrases) {
			q.Sources = append(q.Sources, Source{r.vocabulary.key(r.vocabulary.Phrases[row]), pair[1]})
		}
	}
	return q, err
}

// messages returns the sender's message for each phrase.
func (r *Run) messages(phrases [][3]int32, method Method) ([]float32, error) {
	request := int32(triplets.Direct)
	if method == ByAnalogy {
		request = triplets.ByAnalogy
	}
	var seen []int32
	for _, phrase := range phrases {
		seen = append(append(seen, phrase[:]...), request)
	}
	messages, err := r.sender.Function.Run("message", numbers.As[float32](seen))
	if err == nil && method == Words {
		width := len(messages) / len(phrases)
		for message := range slices.Chunk(messages, width) {
			clear(message[width-width/triplets.Parts:])
		}
	}
	return messages, err
}

// Score returns, for each row of raw features, the product of the sigmoids of the query's embeddings with the
// item's: a number from 0 to 1 that ranks the items, and is not a calibrated probability.
func (r *Run) Score(ctx context.Context, q Query, values []float32) ([]float64, error) {
	if err := checkScale(r.features, r.profile, values); err != nil {
		return nil, err
	}
	score, err := r.scorer(q.message)
	if err != nil {
		return nil, err
	}
	logs, err := score(ctx, values)
	scores := make([]float64, len(logs))
	for i, log := range logs {
		scores[i] = q.product(log)
	}
	return scores, err
}

// product turns the receiver's answer into a score. A phrase of zeros has put in a factor of a half.
func (q Query) product(log float32) float64 {
	if q.Method == Words {
		return min(2*math.Exp(float64(log)), 1)
	}
	return math.Exp(float64(log))
}

func checkScale(features []string, profile cells.Profile, values []float32) error {
	if len(values)%len(features) != 0 {
		return fmt.Errorf("%d values are not a whole number of rows of %d features", len(values), len(features))
	}
	if off := profile.Mismatches(values); len(off) > 0 {
		return fmt.Errorf("%w (%d columns, such as %q, which is about %.3g and was %.3g); give them the units and the transform that training had",
			escell.ErrScale, len(off), features[off[0].Feature], off[0].Given, off[0].Trained)
	}
	return nil
}

// scorer returns the function that gives each item's logarithmic score for each of some messages, item by item.
func (r *Run) scorer(messages []float32) (func(context.Context, []float32) ([]float32, error), error) {
	const itemsInABlock = 4096
	receiver, width := r.receiver.Function, len(r.features)
	if len(messages) == 0 || len(receiver.Inputs()) != 2 {
		return nil, errors.New("the query was not made by Ask, or the receiver is not one for retrieval")
	}
	size := receiver.Inputs()[0].Dim(1)
	items, heard := graph.Input("items", graph.Float, graph.N, width), graph.Const(messages, len(messages)/size, size)
	// The messages share the items, which are then embedded once. A receiver that cannot share gets copies.
	candidates := graph.Reshape(items, 1, -1, width)
	scores := receiver.Apply("scores", heard, candidates)
	if scores.Err() != nil {
		scores = receiver.Apply("scores", heard, graph.Expand(candidates, heard.Dim(0), 1, 1))
	}
	runner, err := graph.NewFunction(items).With("scores", graph.Reshape(graph.Transpose(scores, 1, 0), -1, heard.Dim(0))).Compile(0)
	return func(ctx context.Context, values []float32) (all []float32, err error) {
		for block := range slices.Chunk(values, itemsInABlock*width) {
			outputs, err := runner.Run(block)
			if err = cmp.Or(err, context.Cause(ctx)); err != nil {
				return nil, err
			}
			all = append(all, outputs[0]...)
		}
		if slices.ContainsFunc(all, func(x float32) bool { return math.IsNaN(float64(x)) }) {
			return nil, triplets.ErrNaN
		}
		return all, nil
	}, err
}
