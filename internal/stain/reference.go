// Package stain corrects each sample for its staining.
//
// The training cells are summed up as a mixture of Gaussian populations. A new sample is compared with the mixture
// population by population, with their shares left free, so a change of composition is no evidence of staining.
package stain

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/phenotypes"
)

// Policy says which corrections the training samples have earned.
type Policy string

const (
	// Always corrects every difference that is significant: that named the cells of held-out samples better, or there are no labels.
	Always Policy = "always"
	// Outlying corrects only differences well beyond those among the training samples.
	Outlying Policy = "outlying"
	// GainOnly corrects only a sample that is the training populations, brighter or dimmer. It is for labels that
	// follow one threshold on every slide, whatever its staining.
	GainOnly Policy = "gain-only"
	// Never corrects nothing, as the user asked.
	Never Policy = "never"
)

// Reference describes the training cells. It is stored as JSON in the sender's metadata.
type Reference struct {
	Policy  Policy        `json:"policy"`
	Scaling cells.Scaling `json:"scaling"`
	// Markers names each feature's stain. Shapes marks the features that are no stain, such as an area.
	// Discrete marks those that took only a few values, such as a flag.
	Markers  []string `json:"markers"`
	Shapes   []bool   `json:"shapes"`
	Discrete []bool   `json:"discrete"`
	// Spread holds, for each scaled feature, how far a typical training sample lies from the others.
	Spread      []float32    `json:"spread,omitempty"`
	Populations []Population `json:"populations"`
}

// Population is one component of the mixture, with a diagonal covariance.
type Population struct {
	Class int `json:"class"`
	Cells int `json:"cells"`
	// These are of each scaled feature. Nonzero is the share of the cells of its class whose value is neither 0 nor missing.
	Mean     []float32 `json:"mean"`
	Variance []float32 `json:"variance"`
	Nonzero  []float32 `json:"nonzero"`
}

// minVariance is added to each variance, as a feature can be constant within a population.
const minVariance = 0.05

// newReference fits the mixture by k-means within each class. Without labels, each population is a class of its own.
// It returns nil if the cells are too few.
func newReference(table *cells.Table, rows, labels []int32, threads int) *Reference {
	const populations, cellsForOne, maxCells, maxValues, rounds = 48, 30, 10_000, 1 << 21, 8
	groups := [][]int32{numbers.Span[int32](0, len(rows))}
	if labels != nil {
		groups = numbers.Groups(labels, len(table.Classes))
	}
	r, roots := &Reference{Policy: Outlying, Scaling: cells.FitScaling(table, cells.Thin(rows, maxCells))}, 0.0
	few := cells.Thin(rows, maxCells)
	for f, feature := range table.Features {
		r.Markers, r.Shapes = append(r.Markers, phenotypes.Marker(feature)), append(r.Shapes, phenotypes.IsShape(feature))
		r.Discrete = append(r.Discrete, isDiscrete(table, few, f))
	}
	for _, group := range groups {
		roots += math.Sqrt(float64(len(group)))
	}
	width := len(table.Features)
	all, picks, found := cluster.Matrix{Values: table.Values, Width: width}, make([][]int32, len(groups)), make([][]Population, len(groups))
	cores.Each(threads, len(groups), func(class int) {
		group := groups[class]
		if len(group) < cells.MinDescribed {
			return
		}
		share := math.Sqrt(float64(len(group))) / roots
		picks[class] = numbers.Pick(rows, cells.Thin(group, max(int(share*float64(min(maxCells, maxValues/width))), 2*cellsForOne)))
		k := max(min(int(math.Round(share*populations)), len(picks[class])/cellsForOne), 1)
		raw := all.Pick(picks[class])
		scaled := r.scale(raw, nil)
		found[class] = populationsOf(raw, scaled, cluster.KMeans(scaled, nil, k, rounds, rand.New(rand.NewPCG(1, 2))), class)
	})
	var classes []int32
	for class, picked := range picks {
		r.Populations, classes = append(r.Populations, found[class]...), append(classes, slices.Repeat([]int32{int32(class)}, len(picked))...)
	}
	if len(r.Populations) == 0 {
		return nil
	}
	for i := 0; i < len(r.Populations) && labels == nil; i++ {
		r.Populations[i].Class = i
	}
	if labels == nil {
		classes = nil
	}
	r.refine(all.Pick(slices.Concat(picks...)), classes, threads)
	return r
}

func isDiscrete(table *cells.Table, rows []int32, feature int) bool {
	const maxLevels = 3
	var levels []float32
	for _, row := range rows {
		if x := table.Row(int(row))[feature]; !missing(x) && !slices.Contains(levels, x) {
			if levels = append(levels, x); len(levels) > maxLevels {
				return false
			}
		}
	}
	return true
}

// populationsOf makes a population of each cluster of one class that is large enough.
func populationsOf(raw, scaled cluster.Matrix, clusters cluster.Partition, class int) (found []Population) {
	// A small cluster understates its variance, so it borrows some cells' worth of the typical one.
	const borrowed = 10
	nonzero := make([]float32, raw.Width)
	each := 1 / float32(raw.Len())
	for cell := range slices.Chunk(raw.Values, raw.Width) {
		for f, x := range cell {
			if x != 0 && !missing(x) {
				nonzero[f] += each
			}
		}
	}
	variances, pooled := clusters.Variances(scaled)
	for j, size := range clusters.Sizes {
		if size < cells.MinDescribed {
			continue
		}
		p := Population{Class: class, Cells: size, Mean: clusters.Centres.Row(j), Variance: variances.Row(j), Nonzero: nonzero}
		for f, variance := range p.Variance {
			p.Variance[f] = (variance*float32(size)+pooled[f]*borrowed)/float32(size+borrowed) + minVariance
		}
		found = append(found, p)
	}
	return found
}

// refine takes some steps of EM within each class. The clusters of k-means have sharp borders, which Gaussians do not.
func (r *Reference) refine(raw cluster.Matrix, labels []int32, threads int) {
	// A small population understates its variance, so it keeps some cells' worth of what it had.
	const steps, kept = 5, 10
	e := newEstimator(r, raw, labels)
	e.threads = threads
	for range steps {
		e.describe()
		e.restart(nil)
		e.compare(false, 1)
		for k := range r.Populations {
			p := &r.Populations[k]
			p.Cells = max(int(e.masses[k]), cells.MinDescribed)
			for f := range p.Mean {
				if count := e.counts.Row(k)[f]; count >= cells.MinDescribed {
					p.Mean[f] += e.differences.Row(k)[f]
					variance := max(e.squares.Row(k)[f]/count-p.Mean[f]*p.Mean[f], 0) + minVariance
					p.Variance[f] = (count*variance + kept*p.Variance[f]) / (count + kept)
				}
			}
		}
	}
	for _, p := range r.Populations {
		round(p.Mean, p.Variance, p.Nonzero)
	}
}

// round keeps the stored numbers short.
func round(lists ...[]float32) {
	for _, list := range lists {
		for i, x := range list {
			list[i] = float32(math.Round(float64(x)*1000) / 1000)
		}
	}
}

// Check returns an error unless a reference that was read from a file is whole, and of that many features.
func (r *Reference) Check(features int) error {
	sizes := []int{len(r.Scaling.Cofactor), len(r.Scaling.Gain), len(r.Scaling.Offset), len(r.Markers), len(r.Shapes), len(r.Discrete)}
	if r.Spread != nil {
		sizes = append(sizes, len(r.Spread))
	}
	whole := len(r.Populations) > 0
	for _, p := range r.Populations {
		sizes = append(sizes, len(p.Mean), len(p.Variance), len(p.Nonzero))
		whole = whole && p.Class >= 0 && p.Class < maxClasses && p.Cells > 0
	}
	if !whole || slices.Min(sizes) != features || slices.Max(sizes) != features {
		return errors.New("its description of the training cells' staining is damaged")
	}
	return nil
}

// maxClasses bounds the classes of a reference. The cells of a table with more count as unlabelled.
const maxClasses = 256

func missing(x float32) bool { return x-x != 0 }
