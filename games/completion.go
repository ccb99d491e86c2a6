package games

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// completionGame is the game of knowledge triplets. The sender sees two terms of a triplet, and the receiver picks
// the third from a pool of candidates. The world holds the pools of a [triplets.GameData].
type completionGame struct {
	Batch      int     `json:"batch" help:"the number of questions in a step"`
	Epochs     float64 `json:"epochs" help:"how many times each question is asked"`
	Candidates int     `json:"candidates" help:"the most candidates in a step; a larger pool is sampled"`
	Predicates float64 `json:"predicates" help:"how often a predicate is asked for, against a subject or an object"`
	Forget     float64 `json:"forget" help:"how often a term with traits loses its name, so that unseen names get an answer"`
}

// pool is the part of each step that is played over one table of candidates.
type pool struct {
	questions, candidates sdk.Table
	first, batch          int // its rows of a step
	offered               int // candidates in a step
	name                  string
}

// Rules implements sdk.Game.
func (g completionGame) Rules(world sdk.World) (sdk.Rules, error) {
	if g.Batch < 1 || g.Candidates < 2 || !(g.Epochs > 0 && g.Predicates > 0 && g.Forget >= 0 && g.Forget < 1) {
		return sdk.Rules{}, errors.New("batch, epochs and predicates must be positive, candidates at least 2, and forget from 0 to below 1")
	}
	data, err := triplets.DataOf(world.Tables)
	if err != nil {
		return sdk.Rules{}, err
	}
	pools, questions, err := g.pools(data)
	if err != nil {
		return sdk.Rules{}, err
	}
	last, width := pools[len(pools)-1], pools[0].candidates.Width
	spec := sdk.Spec{
		Seen: sdk.Item{Shape: []int{1 + 2*width}, Range: world.Item.Range}, Candidate: sdk.Item{Shape: []int{width}, Range: world.Item.Range},
		Symbols: cmp.Or(world.Symbols, 256), Tables: triplets.GameData{Ties: data.Ties}.Tables(),
	}
	messages := spec.Transmit(spec.Send(world.Indices("questions", last.first+last.batch, 1+2*width)))
	var losses []graph.Value
	for _, p := range pools {
		losses = append(losses, p.loss(world, spec, graph.Slice(messages, 0, p.first, p.first+p.batch)))
	}
	draw := func(deal sdk.Deal) error {
		for _, p := range pools {
			p.draw(deal, g.Forget)
		}
		return nil
	}
	steps := math.Ceil(g.Epochs * questions / float64(last.first+last.batch))
	return sdk.Rules{Spec: spec, Loss: graph.Concat(0, losses...), Draw: draw, Steps: int(min(steps, math.MaxInt32))}, nil
}

// pools shares the batch among the world's pools, and returns the number of questions in an epoch.
func (g completionGame) pools(data triplets.GameData) (pools []pool, questions float64, err error) {
	var weights []float64
	for i, given := range data.Pools {
		p := pool{questions: given.Questions, candidates: given.Candidates, name: fmt.Sprint(i)}
		weight := float64(p.questions.Len())
		if p.questions.Values[0] == triplets.Predicate {
			weight *= g.Predicates
		}
		pools, weights, questions = append(pools, p), append(weights, weight), questions+weight
	}
	if pools == nil {
		return nil, 0, errors.New("it is played over triplets; use it with escell triplets train")
	}
	first := 0
	for i := range pools {
		p := &pools[i]
		p.first, p.batch = first, max(int(math.Round(weights[i]*min(float64(g.Batch)/questions, 1))), 1)
		p.offered, first = min(max(g.Candidates, 2*p.batch), p.candidates.Len()), first+p.batch
	}
	return pools, questions, nil
}

func (p pool) sampled() bool { return p.offered < p.candidates.Len() }

func (p pool) loss(world sdk.World, spec sdk.Spec, messages graph.Value) graph.Value {
	all, answers := graph.Indices(p.candidates.Values, 1, p.candidates.Len(), p.candidates.Width), world.Indices("answers"+p.name, p.batch)
	if !p.sampled() {
		return graph.CrossEntropy(spec.Receive(messages, all), answers)
	}
	// This is the log-Q correction of a sampled softmax: each score loses the log of its chance of being sampled.
	shares := make([]float32, p.candidates.Len())
	for i := range p.questions.Len() {
		shares[p.questions.Row(i)[p.questions.Width-1]] += 1 / float32(p.questions.Len())
	}
	atRandom := float64(p.offered-p.batch) / float64(len(shares))
	for i, share := range shares {
		shares[i] = float32(-math.Log(1 - math.Pow(max(1-float64(share), 0), float64(p.batch))*(1-atRandom)))
	}
	offered := world.Indices("offered"+p.name, p.offered)
	scores := graph.Add(spec.Receive(messages, graph.Gather(all, 1, offered)), graph.Gather(graph.Const(shares), 0, offered))
	return graph.CrossEntropy(scores, answers)
}

func (p pool) draw(deal sdk.Deal, forget float64) {
	random := rand.New(rand.NewPCG(deal.Seed, uint64(p.first)))
	width, count := p.questions.Width-1, p.questions.Len()
	perStep := len(deal.Rows["questions"]) / deal.Steps
	var places []int32
	if p.sampled() {
		places = make([]int32, p.candidates.Len())
	}
	epoch, stride := -1, 0
	for step := range deal.Steps {
		answers := deal.Rows["answers"+p.name][step*p.batch:][:p.batch]
		for i := range answers {
			turn := (deal.First+step)*p.batch + i
			if turn/count != epoch {
				epoch, stride = turn/count, strideOf(turn/count, count)
			}
			row, question := p.questions.Row(turn%count*stride%count), deal.Rows["questions"][step*perStep+(p.first+i)*width:][:width]
			copy(question, row)
			answers[i] = row[width]
			for term := range slices.Chunk(question[1:], width/2) {
				if len(term) > 1 && slices.Max(term[1:]) != triplets.Blank && random.Float64() < forget {
					term[0] = triplets.Blank
				}
			}
		}
		if p.sampled() {
			offer(deal.Rows["offered"+p.name][step*p.offered:][:p.offered], answers, places, random)
		}
	}
}

// strideOf returns a step that visits each of count rows once, and differs from epoch to epoch.
func strideOf(epoch, count int) int {
	random := rand.New(rand.NewPCG(uint64(epoch), uint64(count)))
	for {
		stride := 1 + random.IntN(count)
		a, b := stride, count
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return stride
		}
	}
}

// offer fills offered with the answers and with other candidates at random, each once, and turns the answers into
// places among them. Places is scratch space of zeros, one for each candidate.
func offer(offered, answers, places []int32, random *rand.Rand) {
	filled := int32(0)
	add := func(candidate int32) int32 {
		if places[candidate] == 0 {
			offered[filled] = candidate
			filled++
			places[candidate] = filled
		}
		return places[candidate] - 1
	}
	for i, answer := range answers {
		answers[i] = add(answer)
	}
	for int(filled) < len(offered) {
		add(random.Int32N(int32(len(places))))
	}
	for _, candidate := range offered {
		places[candidate] = 0
	}
}
