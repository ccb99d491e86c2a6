package knowledge

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// model is the exported pair of functions, with the names that their numbers stand for.
type model struct {
	vocabulary       *triplets.Vocabulary
	pools            [3][]int32
	sender, receiver graph.Function
	threads          int
	// shared says that subjects and objects come from one list of names, and so from one graph.
	shared bool
	// rankers holds, for each slot and purpose, the two functions joined and compiled at their first use.
	rankers [3][2]func() (*engine.Runner, error)
}

// purpose says whether a question is asked for its scores, or only for their order, which costs less.
type purpose int

const (
	forScores purpose = iota
	forOrder
)

func newModel(v *triplets.Vocabulary, pools [3][]int32, sender, receiver graph.Function, threads int) *model {
	m := &model{vocabulary: v, pools: pools, sender: sender, receiver: receiver, threads: threads, shared: sharesNames(pools)}
	for slot := range m.rankers {
		for _, purpose := range []purpose{forScores, forOrder} {
			m.rankers[slot][purpose] = sync.OnceValues(func() (*engine.Runner, error) { return m.candidatesOf(slot).ranker(purpose) })
		}
	}
	if m.shared {
		m.rankers[triplets.Object] = m.rankers[triplets.Subject]
	}
	return m
}

func sharesNames(pools [3][]int32) bool {
	return len(pools[triplets.Subject]) > 0 && slices.Equal(pools[triplets.Subject], pools[triplets.Object])
}

// sideOf returns the side that the model asks for a term in a slot.
func (m *model) sideOf(term triplets.Term, slot int) int {
	if side := sideOf(term, slot); side != triplets.Object || !m.shared {
		return side
	}
	return triplets.Subject
}

func compile(f graph.Function) (*engine.Runner, error) {
	f, err := fold(f)
	if err != nil {
		return nil, err
	}
	return engine.NewRunner(ops.FunctionOf(f), 0)
}

// fold computes ahead whatever depends on the weights alone, such as the vectors of the candidates.
func fold(f graph.Function) (graph.Function, error) {
	hidden := *ops.FunctionOf(f)
	var err error
	hidden.Outputs, err = ops.Fold(hidden.Outputs, ops.MaxSize)
	return graph.Function(ops.WrapFunction(&hidden)), err
}

// question is an encoded triplet with one slot to fill.
type question struct {
	codes []int32
	slot  int
}

// ask passes the scores of every candidate to visit, for each question. It holds a block of questions at a time,
// and answers one that is repeated once. Visit is called concurrently, and must not keep or change the scores.
func (m *model) ask(ctx context.Context, ranker *engine.Runner, questions []question, visit func(i int, scores []float32) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	width, candidates := 3*m.vocabulary.Width(), ranker.Width(0)
	distinct, next := repeats(questions)
	err := ranker.Stream(len(distinct), m.threads, func(_, first int, dst []float32) error {
		for i := range len(dst) / width {
			questions[distinct[first+i]].write(dst[i*width:][:width])
		}
		return context.Cause(ctx)
	}, func(_, first int, scores []float32) {
		for row := range len(scores) / candidates {
			for i := distinct[first+row]; i >= 0; i = next[i] {
				if err := visit(i, scores[row*candidates:][:candidates]); err != nil {
					stop(err)
				}
			}
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// repeats returns the first of each kind of question, and for every question another of its kind, or -1 after the last.
func repeats(questions []question) (distinct, next []int) {
	first := make(map[string]int, len(questions))
	next = slices.Repeat([]int{-1}, len(questions))
	var key []byte
	for i, q := range questions {
		key = append(key[:0], byte(q.slot))
		width := len(q.codes) / 3
		for place, code := range q.codes {
			if place/width != q.slot {
				key = binary.LittleEndian.AppendUint32(key, uint32(code))
			}
		}
		if earlier, repeated := first[string(key)]; repeated {
			next[i], next[earlier] = next[earlier], i
		} else {
			first[string(key)], distinct = i, append(distinct, i)
		}
	}
	return distinct, next
}

// write fills in the sender's input, which shows nothing of the asked slot.
func (q question) write(dst []float32) {
	numbers.Copy(dst, q.codes)
	width := len(q.codes) / 3
	clear(dst[q.slot*width:][:width])
	dst[q.slot*width] = triplets.Asked
}

func (m *model) encode(s *triplets.Set) sdk.Table {
	return sdk.Table{Width: 3 * m.vocabulary.Width(), Values: m.vocabulary.Encode(s)}
}

// Vectors returns the vector of each name in a slot, one after another. A name that the run does not know
// gets the vector of an unknown name.
func (r *Run) Vectors(slot int, names ...string) ([]float32, error) {
	var terms []int32
	for _, name := range names {
		terms = r.vocabulary.Describe(terms, triplets.Term{Name: name}, slot)
	}
	return r.vectors(terms)
}

// vectors asks the sender for both the predicate and the object of each described term, which it answers with
// the term's own vector.
func (r *Run) vectors(terms []int32) ([]float32, error) {
	width := r.vocabulary.Width()
	asked := make([]float32, 3*len(terms))
	for i, code := range terms {
		row := asked[i/width*3*width:]
		row[i%width], row[width], row[2*width] = float32(code), triplets.Asked, triplets.Asked
	}
	runner, err := r.sender.With("message", graph.Slice(r.sender.Output("message"), 1, 0, r.Record.Settings.Dimension)).Compile(0)
	if err != nil {
		return nil, err
	}
	outputs, err := runner.Run(asked)
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}
