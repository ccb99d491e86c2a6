package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/suggest"
)

// Population trains several senders and receivers, each with its own weights. Every step pairs one of each at
// random, and only those two learn. The trained [Agents] are the oldest sender and the oldest receiver.
// The zero value is a single pair.
type Population struct {
	Senders    int    `json:"senders" help:"the number of senders; 0 means 1"`
	Receivers  int    `json:"receivers" help:"the number of receivers; 0 means 1"`
	Generation int    `json:"generation" help:"the steps after which agents are replaced by untrained ones; 0 replaces none"`
	Replace    string `json:"replace" help:"who is replaced: alternate (a receiver, then a sender; the default), both, sender or receiver"`
	Choose     string `json:"choose" help:"which of them: the oldest (the default) or a random one"`
}

var roles = [2]string{"sender", "receiver"}

// Check returns an error if a setting is out of range.
func (p Population) Check() error {
	const maxAgents = 1000
	replace, choose := []string{"alternate", "both", "sender", "receiver"}, []string{"oldest", "random"}
	switch {
	case min(p.Senders, p.Receivers, p.Generation) < 0 || max(p.Senders, p.Receivers) > maxAgents:
		return fmt.Errorf("population: senders and receivers must be from 1 to %d, and generation cannot be negative", maxAgents)
	case !slices.Contains(replace, cmp.Or(p.Replace, replace[0])):
		return fmt.Errorf("population.replace: %w", suggest.Unknown("choice", p.Replace, replace))
	case !slices.Contains(choose, cmp.Or(p.Choose, choose[0])):
		return fmt.Errorf("population.choose: %w", suggest.Unknown("choice", p.Choose, choose))
	case p.Generation == 0 && p.Replace+p.Choose != "":
		return errors.New("population.replace and population.choose need population.generation, the steps between replacements")
	}
	return nil
}

// Suit returns the training with the population's own default: where there are generations the rate stays
// constant, as the last agents to be born could not learn at a rate that has fallen to nothing.
func (p Population) Suit(t Training) Training {
	if p.Generation > 0 {
		t.Schedule = cmp.Or(t.Schedule, "constant")
	}
	return t
}

// replaces reports whether a generation, counted from 1, starts with a new agent in a role.
func (p Population) replaces(role, generation int) bool {
	if cmp.Or(p.Replace, "alternate") == "alternate" {
		return generation%2 == role
	}
	return p.Replace == "both" || p.Replace == roles[role]
}

// member is one agent of a population.
type member struct {
	weights []*engine.Weight
	born    int // the generation
}

// population keeps the weights of a population. The learner's graph has one slot for each role, and a member's
// weights are moved into it for a step, so a step costs the same whatever the size of the population.
type population struct {
	Population
	seed    uint64
	total   int // steps
	slots   [2][]*engine.Weight
	members [2][]*member
	// weights lists every member's, and those that belong to no agent. Names are as in "sender#2/scores.bias".
	weights []*engine.Weight
}

func newPopulation(settings Population, weights []*engine.Weight, seed uint64, total int) (*population, error) {
	p := &population{Population: settings, seed: seed, total: total}
	sizes, values := [2]int{max(p.Senders, 1), max(p.Receivers, 1)}, 0
	for _, w := range weights {
		part, _, _ := strings.Cut(w.Param.Name, "/")
		if role := slices.Index(roles[:], part); role >= 0 {
			p.slots[role], values = append(p.slots[role], w), values+sizes[role]*len(w.Values)
		} else {
			p.weights = append(p.weights, w)
		}
	}
	if values > engine.MaxMemory/4/3 {
		return nil, fmt.Errorf("the population needs more than %d MiB to train; use fewer or smaller agents", engine.MaxMemory>>20)
	}
	for role, size := range sizes {
		for i := range size {
			m := &member{weights: p.slots[role]}
			if size > 1 {
				m.weights = nil
				for _, slot := range p.slots[role] {
					param, n := *slot.Param, len(slot.Values)
					param.Name = strings.Replace(param.Name, "/", fmt.Sprintf("#%d/", i+1), 1)
					w := &engine.Weight{Param: &param, Values: make([]float32, n), Mean: slices.Clone(slot.Mean), Variance: slices.Clone(slot.Variance)}
					w.Draw(seed)
					m.weights = append(m.weights, w)
				}
			}
			p.members[role], p.weights = append(p.members[role], m), append(p.weights, m.weights...)
		}
	}
	return p, nil
}

// renew replaces the agents whose time ends before a step. The last generation is never cut short.
func (p *population) renew(step int) {
	if p.Generation == 0 || step == 0 || step%p.Generation != 0 || step+p.Generation > p.total {
		return
	}
	for role := range roles {
		if generation := step / p.Generation; p.replaces(role, generation) {
			m := p.oldest(role)
			if p.Choose == "random" {
				m = p.draw(role, seedRenewal, step)
			}
			m.born = generation
			for _, w := range m.weights {
				w.Draw(ops.Mix(p.seed^seedRenewal, uint64(generation)))
			}
		}
	}
}

// replay restores the members' ages for a run that has made some steps. It draws weights anew.
func (p *population) replay(steps int) {
	for step := 0; p.Generation > 0 && step < steps; step += p.Generation {
		p.renew(step)
	}
}

func (p *population) oldest(role int) *member {
	return slices.MinFunc(p.members[role], func(a, b *member) int { return a.born - b.born })
}

func (p *population) draw(role int, stream uint64, step int) *member {
	return p.members[role][ops.Mix(p.seed^stream, uint64(2*step+role))%uint64(len(p.members[role]))]
}

// swap moves the pair of a step into the learner, or back out of it.
func (p *population) swap(step int, back bool) {
	for role, slots := range p.slots {
		if len(p.members[role]) == 1 {
			continue
		}
		for i, from := range p.draw(role, seedPairs, step).weights {
			to := slots[i]
			if back {
				from, to = to, from
			}
			copy(to.Values, from.Values)
			to.Mean, to.Variance, to.Age = from.Mean, from.Variance, from.Age
		}
	}
}

// values returns the weights of one pair, under the names that the graph knows. The slices are the population's own.
func (p *population) values(pair ...*member) map[string][]float32 {
	values := map[string][]float32{}
	for _, w := range p.weights {
		values[w.Param.Name] = w.Values
	}
	for role, m := range pair {
		for i, w := range m.weights {
			values[p.slots[role][i].Param.Name] = w.Values
		}
	}
	return values
}

// pairs returns the weights of as many pairs as it takes to include every member, or nil for a single pair.
func (p *population) pairs() (pairs []map[string][]float32) {
	senders, receivers := p.members[0], p.members[1]
	for i := 0; len(senders)+len(receivers) > 2 && i < max(len(senders), len(receivers)); i++ {
		pairs = append(pairs, p.values(senders[i%len(senders)], receivers[i%len(receivers)]))
	}
	return pairs
}
