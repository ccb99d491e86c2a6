package spatial

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/escell/escell/sdk/cells"
)

// Predicate is a relation between the cells of two labels. Distances are between centres.
type Predicate int

// The predicates. Two cells are neighbours if they touch or are near.
const (
	// Touches holds up to the touching distance.
	Touches Predicate = iota
	// Near holds beyond the touching distance, up to twice as far.
	Near
	// Among holds when the subject has three neighbours or more, and over half of them have the object's label.
	Among
	// Avoids says that two labels are neighbours less often than by chance. It holds at no one place.
	Avoids
)

func (p Predicate) String() string { return [...]string{"touches", "near", "among", "avoids"}[p] }

// Neighbours knows which cells of a table lie close together. It is safe for concurrent use.
type Neighbours struct {
	// Touch is the touching distance, in the units of the coordinates.
	Touch float64
	// Unplaced counts the cells that lack a coordinate, and so are left out.
	Unplaced int

	table *cells.Table
	sites []site // sample by sample, with close cells close together
	// Site i touches others[bounds[2i]:bounds[2i+1]], and is near those from there up to bounds[2i+2].
	bounds []int
	others []int32
}

// Link finds the neighbours of every cell. A touching distance of 0 stands for one and a half times the median
// distance from a cell to its nearest neighbour. The table is kept, and must not change.
func Link(table *cells.Table, touch float64) (*Neighbours, error) {
	switch err := table.Check(); {
	case err != nil:
		return nil, err
	case table.X == nil:
		return nil, errors.New("the cells have no coordinates; the table needs two columns such as x and y")
	}
	var g grid
	g.load(table.X, table.Y, table.Samples)
	touch, err := g.touching(touch)
	if err != nil {
		return nil, err
	}
	if touch == 0 || len(g.sites) == 0 {
		return nil, errors.New("most cells have no other cell at another position in their sample; check the columns of the coordinates and of the samples")
	}
	if err := g.cut(2 * touch * (1 + slack)); err != nil {
		return nil, err
	}
	g.breakTies()
	n := &Neighbours{Touch: touch, Unplaced: len(table.X) - len(g.sites), table: table, sites: g.sites}
	if err := n.link(&g); err != nil {
		return nil, err
	}
	return n, nil
}

// slack lets a cell at just the touching distance touch, however the square root was rounded.
const slack = 1e-9

// touching checks a touching distance, and gives the default for 0.
func (g *grid) touching(touch float64) (float64, error) {
	if !(touch >= 0) || math.IsInf(touch, 1) {
		return 0, fmt.Errorf("the touching distance is %v and must be a positive number", touch)
	}
	if touch > 0 {
		return touch, nil
	}
	median, err := g.spacing()
	return 1.5 * median, err
}

// link counts each site's neighbours in one pass, and lists them in a second.
func (n *Neighbours) link(g *grid) error {
	const maxNeighbours = 30_000 // The votes for a majority have 16 bits.
	touch := n.Touch * n.Touch * (1 + slack)
	each := func(visit func(list int, other int32)) {
		g.pairs(4*touch, func(pairs []pair) {
			for _, p := range pairs {
				ring := Touches
				if p.squared > touch {
					ring = Near
				}
				visit(2*int(p.first)+int(ring), p.second)
				visit(2*int(p.second)+int(ring), p.first)
			}
		})
	}
	// While the lists fill, bounds[list+1] moves from the list's start to its end.
	bounds := make([]int, 2*len(n.sites)+2)
	each(func(list int, _ int32) { bounds[list+2]++ })
	for i, s := range n.sites {
		if count := bounds[2*i+2] + bounds[2*i+3]; count > maxNeighbours {
			return fmt.Errorf("the cell at (%g, %g) has %d neighbours, and the limit is %d; check the columns of the coordinates, and leave a position that is not known empty",
				s.x, s.y, count, maxNeighbours)
		}
	}
	for i := 1; i < len(bounds); i++ {
		bounds[i] += bounds[i-1]
	}
	n.bounds, n.others = bounds[:len(bounds)-1], make([]int32, bounds[len(bounds)-1])
	each(func(list int, other int32) {
		n.others[bounds[list+1]] = other
		bounds[list+1]++
	})
	return nil
}

// Len returns the number of ordered pairs of neighbours.
func (n *Neighbours) Len() int { return len(n.others) }

// Pair is a cell and one of its neighbours.
type Pair struct {
	// Subject and Object are rows of the table.
	Subject, Object int32
	Distance        float64
	// Touching says whether they touch, and not just lie near. Among is false in a table without labels.
	Touching, Among bool
	// Around holds the rows of all the subject's neighbours. The next subject's overwrite them.
	Around []int32
}

// Holds reports whether a predicate is true of the pair.
func (p Pair) Holds(predicate Predicate) bool {
	return predicate == Touches && p.Touching || predicate == Near && !p.Touching || predicate == Among && p.Among
}

// Pairs yields every ordered pair of neighbours. Those of one subject come together.
func (n *Neighbours) Pairs() iter.Seq[Pair] {
	return func(yield func(Pair) bool) {
		labels, unlabelled := n.labels(), int32(len(n.table.Classes))
		var rows []int32
		for i, subject := range n.sites {
			around := n.others[n.bounds[2*i]:n.bounds[2*i+2]]
			rows = rows[:0]
			for _, j := range around {
				rows = append(rows, n.sites[j].row)
			}
			most := majority(labels, around)
			for k, j := range around {
				touching, among := n.bounds[2*i]+k < n.bounds[2*i+1], labels[j] == most && most != unlabelled
				if !yield(Pair{subject.row, rows[k], math.Sqrt(subject.squaredDistance(n.sites[j])), touching, among, rows}) {
					return
				}
			}
		}
	}
}

// labels returns each site's label. That of an unlabelled cell is the number of classes.
func (n *Neighbours) labels() []int32 {
	labels := make([]int32, len(n.sites))
	for i, s := range n.sites {
		if labels[i] = int32(len(n.table.Classes)); n.table.Labels != nil && n.table.Labels[s.row] >= 0 {
			labels[i] = n.table.Labels[s.row]
		}
	}
	return labels
}

// minAround is the least number of neighbours that Among needs.
const minAround = 3

// majority returns the label of over half of minAround sites or more, or -1. It is Boyer and Moore's vote.
func majority(labels, sites []int32) int32 {
	leader, lead := int32(-1), 0
	for _, j := range sites {
		label := labels[j]
		if lead == 0 {
			leader = label
		}
		step := -1
		if label == leader {
			step = 1
		}
		lead += step
	}
	votes := 0
	for _, j := range sites {
		if labels[j] == leader {
			votes++
		}
	}
	if len(sites) < minAround || 2*votes <= len(sites) {
		return -1
	}
	return leader
}
