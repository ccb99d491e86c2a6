package nicherun

import (
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// start is the niches that a game begins with.
type start struct {
	scaling graph.Function
	// niches holds one of count for each training place.
	niches []int32
	count  int
}

// start partitions the wide view of the places, unless the narrow one tells the types on the spot clearly better.
// The wide one sees faint niches, but blurs small ones and may spend symbols on the halos around them.
func (p *pipeline) start() (start, error) {
	const minGain, minRatio = 0.04, 1.2 // in nats; a narrow view gains a little by chance
	if p.earlier != nil {
		return p.startFromEarlier()
	}
	p.result.Record.Landmarks = p.landmarks(hellinger(p.training))
	wide, err := p.startWith(p.whole.wide(), p.settings.Symbols)
	if err != nil {
		return wide, err
	}
	narrow, err := p.startWith(p.whole.narrow(), max(wide.count, 2))
	before, after := p.information(wide), p.information(narrow)
	switch {
	case err != nil || after < max(before+minGain, before*minRatio):
		return wide, err
	case p.settings.Symbols == 0:
		return p.startWith(narrow.scaling, 0)
	}
	return narrow, nil
}

// startWith finds a number of niches or, for 0, those that emerge.
func (p *pipeline) startWith(scaling graph.Function, count int) (start, error) {
	const maxPlaces, tries = 4000, 5
	values, err := scaling.Run("scaled", p.training.Values)
	if err != nil {
		return start{}, err
	}
	roots := cluster.Matrix{Values: values, Width: p.whole.Width()}
	if count > 0 {
		some := roots.Pick(cells.Thin(numbers.Span[int32](0, roots.Len()), maxPlaces))
		return start{scaling, assign(roots, partition(some, count, tries, p.random)), count}, nil
	}
	s, err := newSurvey(p.training, roots, p.types, p.whole.Surroundings, p.random)
	if err != nil {
		return start{}, err
	}
	centres := s.emerge()
	return start{scaling, assign(roots, centres), centres.Len()}, nil
}

// information returns the mutual information between a place's niche and the type of a cell on the spot.
func (p *pipeline) information(s start) (nats float64) {
	counts := make([][]int, max(s.count, 1))
	for i := range counts {
		counts[i] = make([]int, len(p.whole.Types))
	}
	for place, niche := range s.niches {
		for _, kind := range p.types.Row(place) {
			counts[niche][kind]++
		}
	}
	overall := overallOf(counts)
	all := float64(total(overall))
	for _, own := range counts {
		size := float64(total(own))
		for kind, count := range own {
			if n := float64(count); n > 0 {
				nats += n / all * math.Log(n*all/size/float64(overall[kind]))
			}
		}
	}
	return nats
}

// wide takes the fourth root of each type's count, as ecologists do with abundances. A niche is then marked by which
// types it has, more than by the proportions of the commonest, and the wider surroundings, which are less noisy, weigh more.
func (t *Tissue) wide() graph.Function {
	shares, weighted := t.weigh(func(size float64) float64 { return size / float64(slices.Max(t.Sizes)) })
	return graph.NewFunction(shares).With("scaled", graph.Sqrt(graph.Sqrt(weighted)))
}

// narrow takes the square root of each share, as Hellinger's distance does, and weighs the nearest cells most.
func (t *Tissue) narrow() graph.Function {
	shares, weighted := t.weigh(func(size float64) float64 { return math.Pow(float64(t.Sizes[0])/size, 2) })
	return graph.NewFunction(shares).With("scaled", graph.Sqrt(weighted))
}

// weigh returns an input of shares, and those shares times a weight for their size.
func (t *Tissue) weigh(weight func(size float64) float64) (shares, weighted graph.Value) {
	var weights []float32
	for _, size := range t.Sizes {
		weights = append(weights, slices.Repeat([]float32{float32(weight(float64(size)))}, len(t.Types))...)
	}
	shares = graph.Input("raw", graph.Float, graph.N, t.Width())
	return shares, graph.Mul(shares, graph.Const(weights))
}
