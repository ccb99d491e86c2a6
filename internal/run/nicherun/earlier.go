package nicherun

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/graph"
)

// continued is the sender of a run that continues another. The earlier sender is kept as it is, so its niches do not
// move. A new niche takes the places that are nearer to its centre than to any landmark of the earlier run.
// It sees the square roots of the shares.
type continued struct {
	from *cellrun.Result
	// types counts the earlier types and the new ones, which follow them.
	types              int
	landmarks, centres cluster.Matrix
}

// newContinued returns the sender, as yet without new niches, and the types of the new run.
func newContinued(from *cellrun.Result, classes []string, s cellrun.Settings) (*continued, []string, error) {
	earlier, known := from.Sender.Surroundings, from.Record.Landmarks
	switch {
	case earlier == nil:
		return nil, nil, errors.New("--from names a run on cells, and niches can continue only a run of niches; leave out --from or --preset")
	case s.Symbols > 0 || !slices.Equal(s.Surroundings, earlier.Sizes):
		return nil, nil, errors.New("a continued run keeps its niches and surroundings, and adds the niches that it needs; leave out --symbols and the setting surroundings")
	case known == nil || len(known.Values) == 0 || len(known.Values)%earlier.Width() != 0 || !(known.Reach > 0):
		return nil, nil, errors.New("the run that is continued has no sound landmarks in its run.json; train it again")
	}
	types := slices.Clone(earlier.Types)
	for class, place := range label.Match(classes, types) {
		if place < 0 {
			types = append(types, classes[class])
		}
	}
	c := &continued{from: from, types: len(types), landmarks: cluster.Matrix{Width: len(types) * len(earlier.Sizes)}}
	for shares := range slices.Chunk(known.Values, len(earlier.Types)) {
		c.landmarks.Values = slices.Concat(c.landmarks.Values, shares, make([]float32, len(types)-len(shares)))
	}
	return c, types, nil
}

// offer returns the options with the sender in their registry, and the part that names it.
func (c *continued) offer(o run.Options) (run.Options, sdk.Part, error) {
	const name = "continued"
	entries := run.Builtins().Entries()
	if o.Registry != nil {
		entries = o.Registry.Entries()
	}
	o.Registry = new(sdk.Registry)
	own := sdk.Entry{Kind: sdk.KindSender, Name: name, New: func(map[string]any) (any, error) { return c, nil }}
	return o, sdk.Part{"name": name}, o.Registry.Add(append(entries, own)...)
}

// Send implements sdk.Sender.
func (c *continued) Send(_ sdk.Spec, roots graph.Value) graph.Value {
	const firmness, floor = 30, 1e-6
	earlier := c.from.Sender.Surroundings
	shares := graph.Slice(graph.Split(graph.Mul(roots, roots), len(earlier.Sizes), c.types), 2, 0, len(earlier.Types))
	if c.types > len(earlier.Types) {
		shares = graph.Div(shares, graph.Add(graph.Column(graph.Sum(shares, -1)), graph.Scalar(floor)))
	}
	scores := c.from.Sender.Function.Apply("scores", graph.StopGradient(graph.Flatten(shares, 1)))
	if c.centres.Len() == 0 {
		return scores
	}
	nearness := func(columns graph.Value) graph.Value {
		return graph.Sub(graph.MatMul(roots, columns), graph.Scale(graph.Sum(graph.Mul(columns, columns), 0), 0.5))
	}
	known := nearness(graph.Const(c.landmarks.Transposed().Values, c.landmarks.Width, c.landmarks.Len()))
	added := nearness(graph.WeightsFrom("centres", c.centres.Transposed().Values, c.centres.Width, c.centres.Len()))
	margins := graph.Scale(graph.Sub(added, graph.Column(graph.Largest(known, -1))), firmness)
	return graph.Concat(1, scores, graph.Add(margins, graph.Column(graph.Largest(scores, -1))))
}

// startFromEarlier adds the niches that emerge among the places which lie far from every earlier landmark.
func (p *pipeline) startFromEarlier() (start, error) {
	const margin, minShare, minPlaces = 2, 0.005, 50
	c, roots := p.earlier, hellinger(p.training)
	var novel []int32
	for place, distance := range distancesFrom(roots, c.landmarks) {
		if distance > margin*c.from.Record.Landmarks.Reach {
			novel = append(novel, int32(place))
		}
	}
	p.result.Record.Landmarks = &cellrun.Landmarks{Values: c.landmarks.Values, Reach: c.from.Record.Landmarks.Reach}
	if len(novel) >= max(minPlaces, int(minShare*float64(roots.Len()))) {
		types := sdk.Table{Width: p.types.Width}
		for _, place := range novel {
			types.Values = append(types.Values, p.types.Row(int(place))...)
		}
		s, err := newSurvey(p.training.Pick(novel), roots.Pick(novel), types, p.whole.Surroundings, p.random)
		if err != nil {
			return start{}, err
		}
		for landmark := range c.landmarks.Len() {
			for _, root := range c.landmarks.Row(landmark)[len(p.whole.Sizes)/2*c.types:][:c.types] {
				s.known = append(s.known, root*root)
			}
		}
		c.centres = s.emerge()
		p.result.Record.Landmarks.Values = slices.Concat(c.landmarks.Values, p.landmarks(roots.Pick(novel)).Values)
	}
	shares := graph.Input("raw", graph.Float, graph.N, roots.Width)
	first := start{scaling: graph.NewFunction(shares).With("scaled", graph.Sqrt(shares)), count: len(c.from.Sender.Lexicon) + c.centres.Len()}
	// The receiver starts from the earlier niches, and from the new ones at the novel places.
	symbols, err := c.from.Sender.Function.Run("symbol", c.earlierShares(p.training.Values))
	if err != nil {
		return first, err
	}
	first.niches = numbers.As[int32](symbols)
	if c.centres.Len() > 0 {
		for i, niche := range assign(roots.Pick(novel), c.centres) {
			first.niches[novel[i]] = int32(len(c.from.Sender.Lexicon)) + niche
		}
	}
	return first, nil
}

// earlierShares leaves out the shares of the new types.
func (c *continued) earlierShares(values []float32) (kept []float32) {
	for shares := range slices.Chunk(values, c.types) {
		kept = append(kept, shares[:len(c.from.Sender.Surroundings.Types)]...)
	}
	return kept
}

// changes says what a continued run has added.
func (p *pipeline) changes() (notes []string) {
	from, lexicon := p.earlier.from.Sender, p.result.Sender.Lexicon
	if added := p.whole.Types[len(from.Surroundings.Types):]; len(added) > 0 {
		notes = append(notes, fmt.Sprintf("New cell types: %q.", added))
	}
	for _, w := range lexicon[len(from.Lexicon):] {
		notes = append(notes, fmt.Sprintf("The niche %d, %q, is new.", w.Symbol, w.Word))
	}
	return append(notes, fmt.Sprintf("The %d earlier niches keep their numbers and words, and %d are new. The earlier run may have learned from the test cells.",
		len(from.Lexicon), len(lexicon)-len(from.Lexicon)))
}

// landmarks returns the centres of a fine partition of some places, and how far from them nearly all the places lie.
func (p *pipeline) landmarks(roots cluster.Matrix) *cellrun.Landmarks {
	const count, rounds, maxPlaces, quantile, minReach = 24, 5, 2000, 0.99, 0.01
	roots = roots.Pick(cells.Thin(numbers.Span[int32](0, roots.Len()), maxPlaces))
	centres := cluster.KMeans(roots, nil, count, rounds, p.random).MergeSmall(roots, nil, cells.MinDescribed).Centres
	distances := distancesFrom(roots, centres)
	slices.Sort(distances)
	return &cellrun.Landmarks{Values: centres.Values, Reach: max(distances[int(quantile*float64(len(distances)))], minReach)}
}

// hellinger returns the square roots of some places' shares.
func hellinger(places *cells.Table) cluster.Matrix {
	roots := cluster.NewMatrix(places.Len(), len(places.Features))
	for i, share := range places.Values {
		roots.Values[i] = float32(math.Sqrt(float64(share)))
	}
	return roots
}

// distancesFrom returns each row's squared distance from the nearest centre.
func distancesFrom(rows, centres cluster.Matrix) []float32 {
	distances := make([]float32, rows.Len())
	for i, owner := range assign(rows, centres) {
		for j, x := range centres.Row(int(owner)) {
			distances[i] += (rows.Row(i)[j] - x) * (rows.Row(i)[j] - x)
		}
	}
	return distances
}
