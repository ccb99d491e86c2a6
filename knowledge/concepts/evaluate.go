package concepts

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cluster"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/triplets"
)

// typeScores compares groupings of the entities with their types.
type typeScores struct {
	// Typed counts the entities that have a type. The figures are over those, which have Types different ones.
	Typed int `json:"typed"`
	Types int `json:"types"`
	// Groupings holds the concepts first, and then what they are compared with.
	Groupings []groupingScores `json:"groupings"`
}

// groupingScores scores one way to group the entities.
type groupingScores struct {
	Name string `json:"name"`
	// Groups counts those that hold a typed entity.
	Groups int `json:"groups"`
	metrics.Agreement
	// Purity is the share of the entities that have their group's commonest type.
	Purity float64 `json:"purity"`
}

// evaluate scores the concepts against the entities' types. For comparison it trains a plain completion model, and
// groups its vectors by k-means into as many clusters as there are concepts. It does the same with the counts of
// each entity's roles, and shuffles the concepts to show what chance gives.
func (r *Run) evaluate(ctx context.Context, set *triplets.Set, typeOf map[string]string, o escell.Options) error {
	entities, concepts := make([]string, len(r.Members)), make([]int64, len(r.Members))
	for i, m := range r.Members {
		entities[i], concepts[i] = m.Entity, int64(m.Concept)
	}
	seed := r.Record.Settings.Seed
	plain, err := knowledge.Train(ctx, knowledge.Data{Training: set, Validation: new(triplets.Set)}, map[string]any{"seed": seed, "dimension": 64, "votes": false},
		escell.Options{Threads: o.Threads, Progress: o.Progress})
	if err != nil {
		return fmt.Errorf("the plain embeddings: %w", err)
	}
	vectors, err := plain.Vectors(triplets.Subject, entities...)
	if err != nil {
		return err
	}
	random, k := rand.New(rand.NewPCG(seed, 0)), len(r.Record.Concepts)
	shuffled := slices.Clone(concepts)
	random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	names, labels := labelsOf(entities, typeOf)
	r.Record.TypeScores = &typeScores{Typed: r.describeTypes(typeOf), Types: len(names), Groupings: []groupingScores{
		score("concepts", concepts, labels),
		score("k-means on ComplEx vectors", kMeans(vectors, len(entities), k, random), labels),
		score("k-means on counts of roles", kMeans(r.net.roleCounts(entities), len(entities), k, random), labels),
		score("shuffled concepts", shuffled, labels),
	}}
	return context.Cause(ctx)
}

// describeTypes gives each concept its commonest types, and returns the number of members that have one.
func (r *Run) describeTypes(typeOf map[string]string) (typed int) {
	counts, totals := make([]map[string]int, len(r.Record.Concepts)), make([]int, len(r.Record.Concepts))
	for i := range counts {
		counts[i] = map[string]int{}
	}
	for _, m := range r.Members {
		if name := typeOf[m.Entity]; name != "" {
			counts[m.Concept][name]++
			totals[m.Concept]++
			typed++
		}
	}
	for i := range counts {
		r.Record.Concepts[i].Types = commonest(counts[i], totals[i])
	}
	return typed
}

// score compares each entity's group with its label, where it has one.
func score(name string, groups []int64, labels []int32) groupingScores {
	var typed, truth metrics.Interaction
	for i, label := range labels {
		if label >= 0 {
			typed.Symbols, typed.Labels = append(typed.Symbols, groups[i]), append(typed.Labels, label)
			truth.Symbols = append(truth.Symbols, int64(label))
		}
	}
	return groupingScores{name, metrics.SymbolsUsed(&typed), metrics.Agree(&typed, &truth), metrics.Purity(&typed)}
}

// aligned returns pairs of an entity and a type with the entities written as the triplets write them.
func aligned(types [][2]string, entities []string) [][2]string {
	o := new(triplets.Ontology)
	for _, pair := range types {
		o.Axioms = append(o.Axioms, triplets.NewAxiom(triplets.Type, pair[:]...))
	}
	pairs := make([][2]string, len(types))
	for i, axiom := range o.Align(entities).Axioms {
		pairs[i] = [2]string{axiom.Terms[0], norm.NFC.String(types[i][1])}
	}
	return pairs
}

// rarestTypes returns, for each entity, the one of its types that fewest entities have.
func rarestTypes(types [][2]string) map[string]string {
	types = slices.Clone(types)
	slices.SortFunc(types, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	types = slices.Compact(types)
	sizes, rarest := map[string]int{}, map[string]string{}
	for _, pair := range types {
		sizes[pair[1]]++
	}
	for _, pair := range types {
		if known, ok := rarest[pair[0]]; !ok || sizes[pair[1]] < sizes[known] {
			rarest[pair[0]] = pair[1]
		}
	}
	return rarest
}

// labelsOf returns the types that some entities have, and each entity's place among them or -1.
func labelsOf(entities []string, typeOf map[string]string) (names []string, labels []int32) {
	each := make([]string, len(entities))
	for i, entity := range entities {
		each[i] = typeOf[entity]
	}
	var table cells.Table
	table.SetLabels(each)
	return table.Classes, table.Labels
}

// roleCounts returns a row for each entity. Where roles are very many, some share a column.
func (n *network) roleCounts(entities []string) []float32 {
	width := min(n.firstEntity(), 1024)
	counts := make([]float32, width*len(entities))
	for i, name := range entities {
		entity, _ := slices.BinarySearch(n.entities, name)
		for _, role := range n.roles[entity] {
			counts[i*width+int(role)%width]++
		}
	}
	return counts
}

// kMeans brings the rows to length 1, in place, and returns the cluster of each.
func kMeans(values []float32, count, k int, random *rand.Rand) []int64 {
	const rounds = 25
	rows := cluster.Matrix{Values: values, Width: len(values) / count}
	zero := make([]float32, rows.Width)
	for row := range slices.Chunk(values, rows.Width) {
		length := float32(max(metrics.Euclidean(row, zero), 1e-12))
		for i := range row {
			row[i] /= length
		}
	}
	return numbers.As[int64](cluster.KMeans(rows, nil, k, rounds, random).Owners)
}
