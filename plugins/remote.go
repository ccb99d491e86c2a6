package plugins

import (
	"fmt"
	"runtime"

	"github.com/escell/escell/internal/pluginpb"
	"github.com/escell/escell/plugins/internal/wire"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// remote is one part of a running plugin, with its settings.
type remote struct {
	plugin *Plugin
	choice *pluginpb.Choice
}

type (
	remoteSender   struct{ remote }
	remoteReceiver struct{ remote }
	remoteGame     struct {
		remote
		neighbours int // that it asks for
	}
)

var _ sdk.Foreign = remote{}

func (r remote) Origin() sdk.Origin { return r.plugin.Origin }

// entry returns the registry's entry for one of the plugin's parts.
func (p *Plugin) entry(part *pluginpb.Part) (sdk.Entry, error) {
	entry, err := wire.DecodePart(part)
	entry.Plugin = p.Name
	entry.New = func(changes map[string]any) (any, error) {
		choice, err := wire.Choose(entry, changes)
		if err != nil {
			return nil, err
		}
		switch r := (remote{p, choice}); entry.Kind {
		case sdk.KindSender:
			return remoteSender{r}, nil
		case sdk.KindReceiver:
			return remoteReceiver{r}, nil
		default:
			return remoteGame{r, int(part.GetNeighbours())}, nil
		}
	}
	return entry, err
}

func (r remoteSender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	return r.graph(r.plugin.service.Send, spec, seen)
}

func (r remoteReceiver) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	if candidates.Err() != nil { // This game has none.
		return r.graph(r.plugin.service.Receive, spec, message)
	}
	return r.graph(r.plugin.service.Receive, spec, candidates, message)
}

// graph asks for an agent's graph and builds it on the given inputs.
func (r remote) graph(method method[pluginpb.AgentRequest, pluginpb.Graph], spec sdk.Spec, inputs ...graph.Value) graph.Value {
	encodedSpec, err := wire.Convert[*pluginpb.Spec](spec)
	if err != nil {
		return graph.Errorf("%w", err)
	}
	encoded, err := call(r.plugin, method, &pluginpb.AgentRequest{Agent: r.choice, Spec: encodedSpec, Inputs: wire.EncodeInputs(inputs)})
	if err != nil {
		return graph.Errorf("%w", err)
	}
	scores, err := wire.DecodeGraph(encoded, inputs...)
	if err != nil {
		return graph.Errorf("%w", r.plugin.blame(err))
	}
	return scores
}

func (r remoteGame) Rules(world sdk.World) (sdk.Rules, error) {
	p := r.plugin
	encodedWorld, err := r.encode(world)
	if err != nil {
		return sdk.Rules{}, err
	}
	reply, err := call(p, p.service.SetUp, &pluginpb.SetUpRequest{Game: r.choice, World: encodedWorld})
	if err != nil {
		return sdk.Rules{}, err
	}
	m := &match{p, reply.GetId()}
	// Rules have no Close, and a host may set up any number of games.
	runtime.AddCleanup(m, func(id uint64) {
		go func() { _, _ = call(p, p.service.Leave, &pluginpb.LeaveRequest{Match: id}) }()
	}, m.id)
	if reply.GetRules().GetLoss() == nil {
		return sdk.Rules{}, p.blame(fmt.Errorf("the rules of the game %q have no loss", r.choice.GetName()))
	}
	rules, err := wire.Convert[sdk.Rules](reply.GetRules())
	if err != nil {
		return sdk.Rules{}, p.blame(err)
	}
	rules.Draw = m.draw
	return rules, nil
}

// encode returns a world's message, with the neighbours that the game asks for.
func (r remoteGame) encode(world sdk.World) (*pluginpb.World, error) {
	const maxPositions = 10_000_000 // More might not leave a message room for the rest.
	encoded, err := wire.Convert[*pluginpb.World](world)
	if err != nil {
		return nil, err
	}
	if world.Size > maxPositions {
		encoded.X, encoded.Y = nil, nil
	}
	if r.neighbours == 0 {
		return encoded, nil
	}
	neighbours, err := world.Nearest(r.neighbours)
	encoded.Neighbours = &pluginpb.Table{Width: int64(neighbours.Width), Values: neighbours.Values}
	return encoded, err
}

// match is a game that a plugin has set up.
type match struct {
	plugin *Plugin
	id     uint64
}

func (m *match) draw(deal sdk.Deal) error {
	defer runtime.KeepAlive(m)
	request := &pluginpb.Deal{
		Match: m.id, Counts: map[string]int64{},
		First: int64(deal.First), Steps: int64(deal.Steps), Total: int64(deal.Total), Seed: deal.Seed,
	}
	for name, rows := range deal.Rows {
		request.Counts[name] = int64(len(rows))
	}
	episodes, err := call(m.plugin, m.plugin.service.Draw, request)
	if err != nil {
		return err
	}
	for name, rows := range deal.Rows {
		if err := wire.DecodeRows(rows, episodes.GetRows()[name]); err != nil {
			return m.plugin.blame(fmt.Errorf("its rows of %q: %w", name, err))
		}
	}
	return nil
}
