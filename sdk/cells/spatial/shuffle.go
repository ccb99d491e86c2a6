package spatial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/escell/escell/internal/cores"
)

// maxLabels is the limit on the labels of a test.
const maxLabels = 512

// Options says how relations are tested. The zero value is sound.
type Options struct {
	// Shuffles is the number of shuffles that a relation is compared with. 0 means 999.
	Shuffles int
	// Alpha bounds the chance of any finding at all where the labels lie at random. 0 means 0.01.
	Alpha float64
	Seed  uint64
	// Threads, where 0 means every core, decides only the speed.
	Threads int
}

// Relation is one triplet that was tested.
type Relation struct {
	Subject, Object int32 // classes of the table
	Predicate       Predicate
	// Count is the number of pairs of cells or, for Among, of subjects. For Avoids it counts the pairs of
	// neighbours. Expected is its mean over shuffles.
	Count    int
	Expected float64
	// Score is how far the count is from chance, in standard deviations on a square-root scale.
	Score float64
	// P is corrected for all the relations that were tested. Found says that it is at most Alpha.
	P     float64
	Found bool
	// For a relation that was found, Samples counts the samples that have both labels, and Holds those of them in
	// which it is two standard deviations or more from chance.
	Samples, Holds int
}

// Findings is the result of a test.
type Findings struct {
	// Options are those that were used, with the defaults filled in.
	Options Options
	// Relations holds every relation, the highest score first. One that holds both ways is there both ways.
	Relations []Relation
}

// Test compares every relation between two labels with shuffles of the labels over the labelled cells of each
// sample. A P value is the share of shuffles in which any relation scores as high (Westfall and Young's maxT).
func (n *Neighbours) Test(ctx context.Context, o Options) (*Findings, error) {
	const pilots = 200
	o.Shuffles, o.Alpha = cmp.Or(o.Shuffles, 999), cmp.Or(o.Alpha, 0.01)
	switch classes := len(n.table.Classes); {
	case n.table.Labels == nil:
		return nil, errors.New("the cells have no labels")
	case classes > maxLabels:
		return nil, fmt.Errorf("the cells have %d labels, and the limit is %d; use a coarser column, such as phenotype", classes, maxLabels)
	case !(o.Alpha > 0 && o.Alpha < 1):
		return nil, fmt.Errorf("alpha is %v and must be between 0 and 1", o.Alpha)
	case o.Shuffles > 1e6 || float64(o.Shuffles+1)*o.Alpha < 1:
		return nil, fmt.Errorf("at an alpha of %v there must be from %.0f to a million shuffles, not %d", o.Alpha, math.Ceil(1/o.Alpha)-1, o.Shuffles)
	}
	// The scale of each count comes from shuffles of its own. The real labels and the later shuffles are then
	// alike under chance, so that the test is exact, and no shuffle's counts need to be kept.
	labels := make([]uint16, len(n.sites))
	for i, label := range n.labels() {
		labels[i] = uint16(label)
	}
	all := n.region(labels, 0, len(labels))
	observed := all.observed()
	scale := newScale(len(observed))
	all.shuffle(ctx, o, 0, pilots, scale.add)
	scale.finish(pilots, len(observed)/4*int(Avoids))
	highest := make([]float64, o.Shuffles)
	all.shuffle(ctx, o, pilots, o.Shuffles, func(i int, counts []int) {
		best := 0.0
		for test, count := range counts {
			if score := scale.score(test, count); score > best {
				best = score
			}
		}
		highest[i] = best
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	slices.Sort(highest)

	f, classes := &Findings{Options: o}, len(n.table.Classes)
	for test, count := range observed {
		r := Relation{
			Subject: int32(test / classes % classes), Object: int32(test % classes), Predicate: Predicate(test / classes / classes),
			Count: count, Expected: float64(scale.counts[test]) / pilots, Score: scale.score(test, count),
		}
		lower, _ := slices.BinarySearch(highest, r.Score)
		r.P = float64(1+o.Shuffles-lower) / float64(1+o.Shuffles)
		r.Found = r.P <= o.Alpha
		f.Relations = append(f.Relations, r)
	}
	slices.SortStableFunc(f.Relations, func(a, b Relation) int { return cmp.Compare(b.Score, a.Score) })
	for i := range f.Relations {
		if f.Relations[i].Predicate != Among {
			f.Relations[i].Expected = 0 // The samples add up the exact value.
		}
	}
	for from, to := range eachSample(n.sites) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if to-from == len(labels) {
			f.addSample(all, func(test int) float64 { return scale.score(test, observed[test]) })
		} else {
			sample := n.region(labels, from, to)
			f.addSample(sample, sample.scorer(ctx, o))
		}
	}
	return f, nil
}

// scorer returns a function that scores a test in this region alone. It shuffles when it is first called.
func (r *region) scorer(ctx context.Context, o Options) func(test int) float64 {
	const shuffles = 48
	var observed []int
	var s *scale
	return func(test int) float64 {
		if s == nil {
			observed = r.observed()
			s = newScale(len(observed))
			r.shuffle(ctx, o, 0, shuffles, s.add)
			s.finish(shuffles, len(observed))
		}
		return s.score(test, observed[test])
	}
}

// addSample adds one sample's share to each relation's Expected, Samples and Holds. The count of Among is no join
// count, so its score comes from shuffles.
func (f *Findings) addSample(sample *region, score func(test int) float64) {
	const minZ = 2
	contacts := [...]*Contacts{Touches: sample.contacts(Touches), Near: sample.contacts(Near), Avoids: sample.contacts(Avoids)}
	for i := range f.Relations {
		r := &f.Relations[i]
		a, b := int(r.Subject), int(r.Object)
		if !contacts[Touches].has(a, b) {
			continue
		}
		if r.Predicate != Among {
			r.Expected += contacts[r.Predicate].Expected(a, b)
		}
		if !r.Found {
			continue
		}
		var z float64
		switch r.Predicate {
		case Among:
			z = score((int(Among)*sample.classes+a)*sample.classes + b)
		case Avoids:
			z = -contacts[Avoids].Z(a, b)
		default:
			z = contacts[r.Predicate].Z(a, b)
		}
		if r.Samples++; z >= minZ {
			r.Holds++
		}
	}
}

// shuffle counts the relations of some shuffles, which are numbered from first, and hands them to use from
// several goroutines.
func (r *region) shuffle(ctx context.Context, o Options, first, shuffles int, use func(i int, counts []int)) {
	workers := min(cores.Count(o.Threads), (shuffles+lanes-1)/lanes)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			c := r.newCounter()
			for i := worker * lanes; i < shuffles && ctx.Err() == nil; i += workers * lanes {
				c.shuffle(o.Seed, first+i)
				for lane := range min(lanes, shuffles-i) {
					use(i+lane, c.countsOf(lane))
				}
			}
		})
	}
	group.Wait()
}

// scale knows where each count lies by chance. It works on square roots, whose spread is about a half for rare and
// for common relations alike, so that one stray pair of rare cells does not set the bar for all.
type scale struct {
	counts, roots   []int64 // sums of whole numbers, which do not depend on the order of the shuffles
	mean, steepness []float64
	lock            sync.Mutex
}

const rootUnit = 1 << 30

func root(count int) float64 { return math.Sqrt(float64(count) + 0.375) }

func newScale(tests int) *scale {
	return &scale{counts: make([]int64, tests), roots: make([]int64, tests), mean: make([]float64, tests), steepness: make([]float64, tests)}
}

func (s *scale) add(_ int, counts []int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for test, count := range counts {
		s.counts[test] += int64(count)
		s.roots[test] += int64(root(count) * rootUnit)
	}
}

// finish ends the sums. The tests from firstLow on look for low counts.
func (s *scale) finish(shuffles, firstLow int) {
	for test := range s.counts {
		s.mean[test] = float64(s.roots[test]) / rootUnit / float64(shuffles)
		variance := float64(s.counts[test])/float64(shuffles) + 0.375 - s.mean[test]*s.mean[test]
		if s.steepness[test] = 1 / math.Sqrt(max(variance, 0.25)); test >= firstLow {
			s.steepness[test] *= -1
		}
	}
}

func (s *scale) score(test, count int) float64 {
	return (root(count) - s.mean[test]) * s.steepness[test]
}
