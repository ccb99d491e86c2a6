package knowledge

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/sdk/graph"
)

// walkLength is the number of steps in the longest path that votes.
const walkLength = 5

// A pathType holds the label of each step of a path, and then zeros.
type pathType [walkLength]int32

// walkGraph is the known triplets as an undirected graph in compressed sparse rows, with one edge for each ordered pair
// of linked entities. The nodes are the terms' numbers.
type walkGraph struct {
	// starts holds, for each node, where its edges begin, and then the end of the last.
	starts []int32
	// For each edge, to is its end and back the edge that returns along it. Label numbers its set of roles, from 1.
	to, back, label []int32
	// roles holds the kinds of role that make each label.
	roles [][]int32
}

func (p *pool) newWalkGraph(k kinds) *walkGraph {
	var links [][3]int32
	for row := range slices.Chunk(p.questions.Values, p.questions.Width) {
		if from, to := row[firstTerm], p.answer(row)+firstEntity; from >= firstEntity && from != to {
			links = append(links, [3]int32{from, to, k.of[row[p.secondTerm()]]})
		}
	}
	slices.SortFunc(links, func(a, b [3]int32) int { return slices.Compare(a[:], b[:]) })
	links = slices.Compact(links)
	g, labels := &walkGraph{starts: make([]int32, p.vocabulary.Size()+1), roles: [][]int32{nil}}, map[string]int32{}
	for len(links) > 0 {
		from, to := links[0][0], links[0][1]
		var roles []int32
		var key []byte
		for ; len(links) > 0 && links[0][0] == from && links[0][1] == to; links = links[1:] {
			roles, key = append(roles, links[0][2]), binary.AppendVarint(key, int64(links[0][2]))
		}
		if labels[string(key)] == 0 {
			labels[string(key)], g.roles = int32(len(g.roles)), append(g.roles, roles)
		}
		g.to, g.label = append(g.to, to), append(g.label, labels[string(key)])
		g.starts[from+1]++
	}
	for node := range p.vocabulary.Size() {
		g.starts[node+1] += g.starts[node]
	}
	for node := range int32(p.vocabulary.Size()) {
		for _, to := range g.to[g.starts[node]:g.starts[node+1]] {
			place, _ := slices.BinarySearch(g.to[g.starts[to]:g.starts[to+1]], node)
			g.back = append(g.back, g.starts[to]+int32(place))
		}
	}
	return g
}

// walk takes random steps from a node, never straight back, and passes each edge to visit until that returns false.
// It stops before it would return to the start or to the first node after it. So no path contains the edge between its
// own ends, and a rule is never counted as right because of the very triplet that it predicts.
func (g *walkGraph) walk(from int32, random *rand.Rand, visit func(step int, edge int32) bool) {
	edge := g.starts[from] + random.Int32N(g.starts[from+1]-g.starts[from])
	first := g.to[edge]
	for step := 0; visit(step, edge) && step+1 < walkLength; step++ {
		node, back := g.to[edge], g.back[edge]
		choices := g.starts[node+1] - g.starts[node] - 1
		if choices == 0 {
			return
		}
		if edge = g.starts[node] + random.Int32N(choices); edge >= back {
			edge++
		}
		if g.to[edge] == from || g.to[edge] == first {
			return
		}
	}
}

// sample calls from with each node that has an edge, and the number of walks to take from it. Direct then holds the
// label of the edge from that node to each other, or 0.
func (g *walkGraph) sample(from func(node int32, walks int, direct []int32)) {
	const allWalks, minWalks, maxWalks = 1 << 21, 4, 64
	direct := make([]int32, len(g.starts))
	for node := range int32(len(g.starts) - 1) {
		first, end := g.starts[node], g.starts[node+1]
		if first == end {
			continue
		}
		for edge := first; edge < end; edge++ {
			direct[g.to[edge]] = g.label[edge]
		}
		from(node, min(max(allWalks/len(g.starts), minWalks), maxWalks), direct)
		for _, to := range g.to[first:end] {
			direct[to] = 0
		}
	}
}

// pathTrie numbers some types of path. State 1 is the empty path, and 0 is any that is not in the trie.
type pathTrie struct {
	// next holds the state after each state and label.
	next           []int32
	states, labels int
}

// closingPaths returns the trie of the types of path that most often end at a neighbour of their start.
func (g *walkGraph) closingPaths(maxStates int, random *rand.Rand) pathTrie {
	const minClosings = 4
	closings := map[pathType]int{}
	g.sample(func(node int32, walks int, direct []int32) {
		for range walks {
			var path pathType
			g.walk(node, random, func(step int, edge int32) bool {
				if path[step] = g.label[edge]; step > 0 && direct[g.to[edge]] != 0 {
					closings[path]++
				}
				return true
			})
		}
	})
	t := pathTrie{make([]int32, 2*len(g.roles)), 2, len(g.roles)}
	for _, path := range slices.SortedFunc(maps.Keys(closings), func(a, b pathType) int {
		return cmp.Or(closings[b]-closings[a], slices.Compare(a[:], b[:]))
	}) {
		if closings[path] < minClosings || t.states+walkLength > maxStates {
			break
		}
		for step, state := 0, 1; step < walkLength && path[step] != 0; step++ {
			place := state*t.labels + int(path[step])
			if t.next[place] == 0 {
				t.next = append(t.next, make([]int32, t.labels)...)
				t.next[place], t.states = int32(t.states), t.states+1
			}
			state = int(t.next[place])
		}
	}
	return t
}

// confidences returns, for each state and kind of role, the chance that a walk of that type ends at the answer. Each
// known triplet counts as one question, in which the other known answers are filtered out.
func (g *walkGraph) confidences(t pathTrie, kinds int, random *rand.Rand) []float32 {
	const smoothing = 0.5 // in questions, so that a rule seen once or twice is not trusted
	hits, totals, degrees := make([]float32, t.states*kinds), make([]float64, t.states*kinds), make([]float64, kinds)
	g.sample(func(node int32, walks int, direct []int32) {
		var own []int32
		for _, label := range g.label[g.starts[node]:g.starts[node+1]] {
			for _, role := range g.roles[label] {
				if degrees[role]++; degrees[role] == 1 {
					own = append(own, role)
				}
			}
		}
		share := 1 / float64(walks)
		for range walks {
			state := 1
			g.walk(node, random, func(step int, edge int32) bool {
				if state = int(t.next[state*t.labels+int(g.label[edge])]); state == 0 || step == 0 {
					return state != 0
				}
				for _, role := range own {
					totals[state*kinds+int(role)] += share * degrees[role]
				}
				for _, role := range g.roles[direct[g.to[edge]]] {
					hits[state*kinds+int(role)] += float32(share)
					totals[state*kinds+int(role)] -= share * (degrees[role] - 1)
				}
				return true
			})
		}
		for _, role := range own {
			degrees[role] = 0
		}
	})
	for i := range hits {
		hits[i] /= float32(totals[i] + smoothing)
	}
	return hits
}

// walks votes for the entities that random walks from the first term reach, by how often such a path leads to the
// answer. This is the path ranking algorithm of Lao and Cohen (2010), with confidences that are counted and not
// fitted. It returns nil if no type of path is of use.
func (p *pool) walks(k kinds) func(q, _ graph.Value) sparseScores {
	const walkers, scale = 512, 30 // The scale lifts a path that one walker takes above shareFloor.
	g, random := p.newWalkGraph(k), rand.New(rand.NewPCG(p.settings.Seed, 4))
	t := g.closingPaths(maxTableSize/2/max(k.count, len(g.roles)), random)
	if t.states == 2 {
		return nil
	}
	confidences := g.confidences(t, k.count, random)
	degrees := make([]float32, len(g.starts)-1)
	for node := range degrees {
		degrees[node] = float32(g.starts[node+1] - g.starts[node])
	}
	return func(q, _ graph.Value) sparseScores {
		// A walker that has no edge to take reads a further one, to the first entity, and its state is 0 from then on.
		to, back, label := graph.Indices(append(g.to, firstEntity)), graph.Indices(append(g.back, 0)), graph.Indices(append(g.label, 0))
		starts, next, degree, confidence := graph.Indices(g.starts), graph.Indices(t.next), graph.Const(degrees), graph.Const(confidences)
		look := func(table, places graph.Value) graph.Value { return graph.Gather(table, 0, places) }
		from, role := column(q, firstTerm), at(k.of, column(q, p.secondTerm()))
		var edge, first graph.Value
		var ends, shares []graph.Value
		node, state := from, index(1)
		for step := range walkLength {
			choices := graph.Sub(look(degree, node), graph.Scalar(float64(min(step, 1))))
			chosen := graph.Add(look(starts, node), graph.Cast(graph.Mul(choices, graph.Const(quasiRandom(walkers, step))), graph.Index))
			if step > 0 {
				chosen = graph.Where(graph.Less(chosen, look(back, edge)), chosen, graph.Add(chosen, index(1)))
			}
			edge = graph.Where(graph.Less(choices, graph.Scalar(1)), index(len(g.to)), chosen)
			node, state = look(to, edge), look(next, graph.Add(graph.Mul(state, index(t.labels)), look(label, edge)))
			if step == 0 {
				first = node
				continue
			}
			state = graph.Where(graph.Equal(node, from), index(0), graph.Where(graph.Equal(node, first), index(0), state))
			ends, shares = append(ends, node), append(shares, look(confidence, graph.Add(graph.Mul(state, index(k.count)), role)))
		}
		return pooled(graph.Sub(graph.Concat(1, ends...), index(firstEntity)), graph.Scale(graph.Concat(1, shares...), float64(scale)/walkers), p.candidates.Len())
	}
}

// quasiRandom returns one coordinate of the Halton sequence. Walkers that choose by it spread more evenly than at
// random, and give the same answer each time.
func quasiRandom(count, coordinate int) []float32 {
	base, points := [walkLength]int{2, 3, 5, 7, 11}[coordinate], make([]float32, count)
	for i := range points {
		for rest, digit := i, 1; rest > 0; rest, digit = rest/base, digit+1 {
			points[i] += float32(float64(rest%base) / math.Pow(float64(base), float64(digit)))
		}
	}
	return points
}
