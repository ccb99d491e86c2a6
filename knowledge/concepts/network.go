package concepts

import (
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
)

// network numbers a set of triplets. A nested triplet counts as one entity.
type network struct {
	entities, predicates []string // sorted
	facts                [][3]int32
	// roles holds each entity's, sorted and with repeats: 2p+1 as the subject of predicate p, and 2p+2 as its object.
	roles [][]int32
}

func newNetwork(set *triplets.Set) *network {
	n := new(network)
	for _, row := range set.Rows {
		key := row.Key()
		n.entities, n.predicates = append(n.entities, key[0], key[2]), append(n.predicates, key[1])
	}
	slices.Sort(n.entities)
	slices.Sort(n.predicates)
	n.entities, n.predicates = slices.Compact(n.entities), slices.Compact(n.predicates)
	n.roles = make([][]int32, len(n.entities))
	for _, row := range set.Rows {
		var fact [3]int32
		for slot, name := range row.Key() {
			at, _ := slices.BinarySearch([][]string{n.entities, n.predicates}[slot%2], name)
			fact[slot] = int32(at)
		}
		n.facts = append(n.facts, fact)
	}
	slices.SortFunc(n.facts, func(a, b [3]int32) int { return slices.Compare(a[:], b[:]) })
	for _, link := range n.links() {
		n.roles[link.Entity] = append(n.roles[link.Entity], link.Role)
	}
	for _, roles := range n.roles {
		slices.Sort(roles)
	}
	return n
}

func (n *network) links() (links []triplets.Link) {
	for _, f := range n.facts {
		links = append(links, triplets.Link{Entity: f[0], Role: 2*f[1] + 1, Other: f[2]}, triplets.Link{Entity: f[2], Role: 2*f[1] + 2, Other: f[0]})
	}
	return links
}

// firstEntity returns the number after that of the last role.
func (n *network) firstEntity() int { return 2*len(n.predicates) + 1 }

func (n *network) roleName(role int32) string {
	return []string{"subject of ", "object of "}[(role-1)%2] + n.predicates[(role-1)/2]
}

// seen returns what the sender sees of each entity.
func (n *network) seen() sdk.Table {
	const places = 16
	entities := sdk.Table{Width: 1 + places, Values: make([]int32, (1+places)*len(n.entities))}
	for i, roles := range n.roles {
		entities.Row(i)[0] = int32(n.firstEntity() + i)
		copy(entities.Row(i)[1:], cells.Thin(roles, places))
	}
	return entities
}

// world returns that of the concepts game.
func (n *network) world(symbols int) sdk.World {
	entities := n.seen()
	return sdk.World{
		Item: sdk.Item{Shape: []int{entities.Width}, Range: n.firstEntity() + len(n.entities)}, Symbols: symbols,
		Tables: triplets.GameData{Entities: entities, Links: n.links()}.Tables(),
	}
}
