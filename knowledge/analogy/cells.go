package analogy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/spatial"
	"github.com/escell/escell/sdk/triplets"
)

// pairSource says how cells became items.
type pairSource struct {
	// Markers names the features of one cell.
	Markers []string `json:"markers"`
	// Touch is the touching distance that was asked for, or 0 for one that follows from each cohort's spacing.
	Touch float64 `json:"touch"`
}

// pairFeatures names what is seen of a pair: both cells, the mean of the subject's neighbours, and the geometry.
func pairFeatures(markers []string) (names []string) {
	for _, of := range []string{"subject ", "object ", "around "} {
		for _, marker := range markers {
			names = append(names, of+marker)
		}
	}
	return append(names, "neighbours", "distance")
}

// pairWriter writes the features of pairs.
type pairWriter struct {
	table   *cells.Table
	touch   float64
	subject int32 // whose neighbours are in around
	around  []float32
}

func (p *pairWriter) append(values []float32, pair spatial.Pair) []float32 {
	if p.around == nil || p.subject != pair.Subject {
		p.subject, p.around = pair.Subject, p.around[:0]
		for feature := range p.table.Features {
			var sum, count float32
			for _, row := range pair.Around {
				if x := p.table.Row(int(row))[feature]; !math.IsNaN(float64(x)) {
					sum, count = sum+x, count+1
				}
			}
			p.around = append(p.around, sum/count)
		}
	}
	values = append(append(values, p.table.Row(int(pair.Subject))...), p.table.Row(int(pair.Object))...)
	return append(append(values, p.around...), float32(len(pair.Around)), float32(pair.Distance/p.touch))
}

// PairsOf makes an item of each ordered pair of neighbouring, labelled cells, with the spatial triplets that hold
// of it. Touch is as in [spatial.Link]. The tissue is cut into squares, which become the groups, and a pair that
// crosses a border is left out, so that no cell is in both a training pair and a test pair. Of a large cohort it
// takes a sample.
func PairsOf(table *cells.Table, touch float64) (Data, error) {
	const side, maxPairs, maxValues = 12, 300_000, 1 << 25
	n, err := spatial.Link(table, touch)
	if err != nil {
		return Data{}, err
	}
	if table.Labels == nil {
		return Data{}, errors.New("the cells have no labels")
	}
	squareOf := func(row int32) (at [3]float64) {
		if table.Samples != nil {
			at[0] = float64(table.Samples[row])
		}
		at[1], at[2] = math.Floor(float64(table.X[row])/(side*n.Touch)), math.Floor(float64(table.Y[row])/(side*n.Touch))
		return at
	}
	items := &cells.Table{Features: pairFeatures(table.Features)}
	data, writer := Data{Items: items, Pairs: &pairSource{table.Features, touch}}, pairWriter{table: table, touch: n.Touch}
	share, random := float64(min(maxPairs, maxValues/len(items.Features)))/float64(n.Len()), rand.New(rand.NewPCG(0, 0))
	groups := map[[3]float64]int32{}
	for pair := range n.Pairs() {
		subject, object, at := table.Labels[pair.Subject], table.Labels[pair.Object], squareOf(pair.Subject)
		if random.Float64() >= share || subject < 0 || object < 0 || at != squareOf(pair.Object) {
			continue
		}
		if _, known := groups[at]; !known {
			groups[at], items.GroupNames = int32(len(groups)), append(items.GroupNames, fmt.Sprint(at))
		}
		var holding []triplets.Key
		for predicate := range spatial.Avoids {
			if pair.Holds(predicate) {
				holding = append(holding, triplets.Key{table.Classes[subject], predicate.String(), table.Classes[object]})
			}
		}
		items.Values, items.Groups, data.Triplets = writer.append(items.Values, pair), append(items.Groups, groups[at]), append(data.Triplets, holding)
	}
	if len(data.Triplets) == 0 {
		return data, fmt.Errorf("no two labelled cells lie within %.4g of each other; raise the touching distance", 2*n.Touch)
	}
	return data, nil
}

// Place is a cell, with the neighbour that fits a query best.
type Place struct {
	// Subject and Object are rows of the table.
	Subject, Object int32
	Distance, Score float64
	// Holds says whether the cells' labels and positions make the triplet true. It is false without labels.
	Holds bool
}

// Places scores every pair of neighbours in a cohort from its markers and positions alone, and returns each cell
// that has a neighbour, the best first. The table's features are the Markers of the record's Pairs.
func (r *Run) Places(ctx context.Context, q Query, table *cells.Table) ([]Place, error) {
	const valuesInABlock = 1 << 20
	if r.Record.Pairs == nil || !slices.Equal(table.Features, r.Record.Pairs.Markers) {
		return nil, errors.New("the run did not learn from pairs of cells with this table's features")
	}
	n, linkErr := spatial.Link(table, r.Record.Pairs.Touch)
	score, err := r.scorer(q.message)
	if err := cmp.Or(checkScale(table.Features, r.profile[:len(table.Features)], table.Values), linkErr, err); err != nil {
		return nil, err
	}
	var places, block []Place
	var values []float32
	flush := func() error {
		logs, err := score(ctx, values)
		for i, log := range logs {
			place, last := block[i], len(places)-1
			if place.Score = q.product(log); last < 0 || places[last].Subject != place.Subject {
				places = append(places, place)
			} else if place.Score > places[last].Score {
				places[last] = place
			}
		}
		block, values = block[:0], values[:0]
		return err
	}
	writer, holds := pairWriter{table: table, touch: n.Touch}, truthOf(q.Triplet, table)
	for pair := range n.Pairs() {
		block = append(block, Place{Subject: pair.Subject, Object: pair.Object, Distance: pair.Distance, Holds: holds(pair)})
		if values = writer.append(values, pair); len(values) >= valuesInABlock {
			if err := flush(); err != nil {
				return nil, err
			}
		}
	}
	if err := flush(); err != nil {
		return nil, err
	}
	slices.SortFunc(places, func(a, b Place) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Subject, b.Subject)) })
	return places, nil
}

var placePredicates = []string{spatial.Touches.String(), spatial.Near.String(), spatial.Among.String()}

func truthOf(t triplets.Key, table *cells.Table) func(spatial.Pair) bool {
	classes := label.Match([]string{t[triplets.Subject], t[triplets.Object]}, table.Classes)
	subject, object := int32(classes[0]), int32(classes[1])
	predicate := spatial.Predicate(slices.Index(placePredicates, t[1]))
	return func(pair spatial.Pair) bool {
		return min(subject, object) >= 0 && table.Labels[pair.Subject] == subject && table.Labels[pair.Object] == object && pair.Holds(predicate)
	}
}

// Occurrences needs no model: it returns the cells of which a triplet is true by their labels, in the table's
// order, each with the nearest neighbour that makes it so. Touch is as in [spatial.Link].
func Occurrences(t triplets.Key, table *cells.Table, touch float64) ([]Place, error) {
	if t[triplets.Predicate] == spatial.Avoids.String() {
		return nil, errors.New("avoids holds of a whole cohort and at no one place; look for touches, near or among")
	}
	known := vocabulary{Words: [3][]string{table.Classes, placePredicates, table.Classes}}
	for slot, words := range known.Words {
		known.Words[slot] = slices.Sorted(slices.Values(words))
	}
	if _, err := known.phrase(t); err != nil {
		return nil, err
	}
	n, err := spatial.Link(table, touch)
	if err != nil {
		return nil, err
	}
	var places []Place
	holds := truthOf(t, table)
	for pair := range n.Pairs() {
		if holds(pair) {
			places = append(places, Place{pair.Subject, pair.Object, pair.Distance, 1, true})
		}
	}
	slices.SortFunc(places, func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Object, b.Object))
	})
	return slices.CompactFunc(places, func(a, b Place) bool { return a.Subject == b.Subject }), nil
}
