package sdk

import (
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/graph"
)

// Game describes what the agents play.
type Game interface {
	// Rules sets the game up for one world.
	Rules(world World) (Rules, error)
}

// World is what a game knows of the training data. It never includes validation or test items.
type World struct {
	// Size is the number of items. Their rows count from 0.
	Size int
	// Item describes each of them.
	Item Item
	// Labels holds each item's class, or -1. It is nil when there are no classes.
	Labels  []int32
	Classes int
	// Samples holds each item's slide or image, as a number below SampleCount. It is nil when that is not known.
	Samples     []int32
	SampleCount int
	// X and Y hold each item's position within its sample, or are nil. [World.Nearest] finds its neighbours.
	X, Y []float32
	// Covariates holds the columns that the user named for the game.
	Covariates map[string]Covariate
	// Symbols is the size of vocabulary that the user asked for, or 0 to leave it to the game.
	Symbols int
	// Length is the longest message that the user asked for. A game that can play sequences passes it on in its Spec.
	Length int
	// Attributes, if not 0, says that an item is that many equal runs of features, each with a single 1 among zeros.
	Attributes int
	// Examples is filled in by the trainer.
	Examples Examples
	// Tables holds, by name, what a kind of game needs beside the items, such as the questions of a knowledge graph.
	Tables map[string]Table
}

// Neighbours names the table, in a world of patches, that holds for each item the rows of some that lie beside it.
const Neighbours = "neighbours"

// Table is a matrix of whole numbers, one row after another.
type Table struct {
	Width  int
	Values []int32
}

// Len returns the number of rows.
func (t Table) Len() int { return len(t.Values) / max(t.Width, 1) }

// Row returns one row, without copying it.
func (t Table) Row(i int) []int32 { return t.Values[i*t.Width:][:t.Width] }

// Members returns the rows of each class.
func (w World) Members() [][]int32 { return numbers.Groups(w.Labels, w.Classes) }

// Items returns the items, scaled, whose rows the game draws under a name. Shape is that of one step's
// rows, such as [batch] or [batch, candidates].
func (w World) Items(name string, shape ...int) graph.Value {
	return w.Item.input(feedItems+":"+name, shape...)
}

// LabelsOf returns the classes, as indices, of the rows that the game draws under a name.
func (w World) LabelsOf(name string, shape ...int) graph.Value {
	return graph.Input(feedLabels+":"+name, graph.Index, slices.Clone(shape)...)
}

// Indices returns the numbers that the game draws under a name, as they are.
func (w World) Indices(name string, shape ...int) graph.Value {
	return graph.Input(feedIndices+":"+name, graph.Index, slices.Clone(shape)...)
}

// Rules is a game set up for one world.
type Rules struct {
	Spec Spec
	// Loss is the cost of each episode of one step, as [batch]. It is built from the world's Items, LabelsOf
	// and Indices, and the spec's Send, Transmit and Receive. The trainer lowers its mean.
	Loss graph.Value
	// Draw fills in the rows of many steps at once. The result must depend on the deal alone.
	Draw func(deal Deal) error
	// Steps is how long the game trains when the user does not say.
	Steps int
}

// Deal asks a game for the episodes of consecutive steps.
type Deal struct {
	// Rows holds a slice to fill for each name in the loss: the rows of the first step, then of the next.
	Rows map[string][]int32
	// First is the number of the first step, counted from 0. Steps are to be drawn, of Total in the run.
	First, Steps, Total int
	// Seed is the only randomness that the game may use.
	Seed uint64
}

// Rand returns a generator started from the deal's seed.
func (d Deal) Rand() *rand.Rand { return rand.New(rand.NewPCG(d.Seed, 0)) }
