package phenotypes

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
)

// Strata is a stratified sample of the cells that were given each symbol. Rare symbols are taken whole and common ones
// thinned, so that what is computed from it takes about the same time for any table.
type Strata struct {
	// Rows holds the table's row of each sampled cell, symbol by symbol.
	Rows []int32
	// Threads is the most threads that a method uses. 0 means every core.
	Threads int

	table   *cells.Table
	typical []int32   // an even sample of the cells, whatever their symbols
	starts  []int     // where each symbol's cells start in Rows, and where the last one's end
	counts  []int     // the cells of each symbol before thinning
	weights []float32 // how many cells each sampled one stands for
	scaled  cluster.Matrix
	means   cluster.Matrix // of each symbol's scaled cells
	// strengths holds, for each feature, the share of its variance that lies between the symbols.
	strengths []float32
	levelled  []int // the features in which gaps are looked for
	markers   func() []marker
	scaling   func() cells.Scaling
}

// NewStrata samples some rows of a table. Symbols holds each row's symbol, which must be below vocabulary.
func NewStrata(table *cells.Table, rows []int32, symbols []int64, vocabulary int) *Strata {
	const maxCells, maxValues, maxOfOne, minOfOne = 24_000, 1 << 22, 600, 4
	c := &Strata{table: table, typical: cells.Thin(rows, typicalCells), counts: make([]int, vocabulary), starts: []int{0}}
	members, used := make([][]int32, vocabulary), 0
	for i, symbol := range symbols {
		if members[symbol] = append(members[symbol], rows[i]); len(members[symbol]) == 1 {
			used++
		}
	}
	room := min(max(min(maxCells, maxValues/len(table.Features))/max(used, 1), minOfOne), maxOfOne)
	for symbol, all := range members {
		few := cells.Thin(all, room)
		c.Rows, c.counts[symbol] = append(c.Rows, few...), len(all)
		c.starts = append(c.starts, len(c.Rows))
		for range few {
			c.weights = append(c.weights, float32(len(all))/float32(len(few)))
		}
	}
	c.scaled = scaleSmoothly(table, c.Rows, c.typical)
	c.means, c.strengths = cluster.NewMatrix(vocabulary, c.scaled.Width), make([]float32, c.scaled.Width)
	for symbol := range members {
		if from, to := c.starts[symbol], c.starts[symbol+1]; to > from {
			mean := c.means.Row(symbol)
			kernel.SumColumns(mean, c.scaled.Values[from*len(mean):to*len(mean)], len(mean))
			for f := range mean {
				mean[f] /= float32(to - from)
				c.strengths[f] += mean[f] * mean[f] * float32(c.counts[symbol]) / float32(len(rows))
			}
		}
	}
	c.levelled, c.markers = c.telling(true), sync.OnceValue(c.measureMarkers)
	c.scaling = sync.OnceValue(func() cells.Scaling { return cells.FitScaling(table, cells.Thin(rows, 1000)) })
	return c
}

// Regroup returns the strata of the same rows under other symbols. It keeps the markers' levels, which those do not change.
func (c *Strata) Regroup(rows []int32, symbols []int64, vocabulary int) *Strata {
	other := NewStrata(c.table, rows, symbols, vocabulary)
	other.Threads, other.markers = c.Threads, c.markers
	return other
}

// typicalCells is enough to find a marker's threshold when one cell in two hundred is above it.
const typicalCells = 6000

// Count returns the number of cells that were given a symbol.
func (c *Strata) Count(symbol int) int { return c.counts[symbol] }

func (c *Strata) rowsOf(symbol int) []int32 { return c.Rows[c.starts[symbol]:c.starts[symbol+1]] }

// telling returns the features that best set the symbols apart, and so bounds the work on a wide table.
// With levelsOnly it leaves out extremes and deviations, in which a gap says little of a cell's kind.
func (c *Strata) telling(levelsOnly bool) []int {
	const most = 64
	features := slices.DeleteFunc(numbers.Ranked(c.strengths), func(f int) bool { return levelsOnly && rank(c.table.Features[f]) == 0 })
	if len(features) == 0 {
		return c.telling(false)
	}
	return slices.Sorted(slices.Values(features[:min(len(features), most)]))
}

func fixedRand() *rand.Rand { return rand.New(rand.NewPCG(1, 6)) }

// rounded keeps a share short in JSON.
func rounded(share float64) float64 { return math.Round(share*1000) / 1000 }
