package main

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// description is a training as the peers read it. Its arrays lie in a file of float32 beside it.
type description struct {
	// Nodes lists the graph of the loss, which comes last.
	Nodes         []node
	Items, Labels array
	Item          []int // the shape of one
	// Rows holds what the game draws under each name, for every step.
	Rows     map[string]array
	Training sdk.Training

	numbers []float32
}

type node struct {
	Op, Name string
	Type     string
	In       []int
	Attrs    ops.Attrs
	Shape    []int
	Stream   int   // which of the engine's streams of noise it draws
	Data     array // of a constant, or the first values of a weight
}

// array is a run of the numbers.
type array struct{ From, To int }

func (d *description) store(values []float32) array {
	d.numbers = append(d.numbers, values...)
	return array{len(d.numbers) - len(values), len(d.numbers)}
}

func (d *description) storeWhole(values []int32) array {
	floats := make([]float32, len(values))
	for i, v := range values {
		floats[i] = float32(v)
	}
	return d.store(floats)
}

// describe writes the job for the peers. They get the items already scaled and the episodes already drawn, while
// escell does both in its timed steps.
func describe(job sdk.Job, path string) error {
	items := job.Items.(sdk.Matrix)
	if job.Prepare.Names() != nil {
		scaling, err := job.Prepare.Compile(0)
		if err != nil {
			return err
		}
		scaled, err := scaling.Run(items.Values)
		if err != nil {
			return err
		}
		items.Values = scaled[0]
	}
	job.Items, job.Prepare = items, graph.Function{}
	loss, err := sdk.DescribeLoss(job)
	if err != nil {
		return err
	}
	game := recorder{job.Game, map[string][]int32{}}
	job.Game = game
	if _, err := losses(job); err != nil {
		return err
	}

	d := &description{Rows: map[string]array{}, Item: job.World.Item.Shape, Training: job.Training}
	d.Items, d.Labels = d.store(items.Values), d.storeWhole(job.World.Labels)
	for name, rows := range game.drawn {
		d.Rows[name] = d.storeWhole(rows)
	}
	// The peers are spared the same work as escell.
	demanded, err := engine.Demanded([]*ops.Node{ops.NodeOf(loss)})
	if err != nil {
		return err
	}
	d.list(demanded[0], job.Seed)
	if err := d.numberNoise(demanded[0]); err != nil {
		return err
	}
	text, err := json.Marshal(d)
	return errors.Join(err, os.WriteFile(path, text, 0o644), writeNumbers(path+".f32", d.numbers))
}

func (d *description) list(loss *ops.Node, seed uint64) {
	places := map[*ops.Node]int{}
	for place, n := range ops.Sorted(loss) {
		places[n] = place
		listed := node{Op: n.Op.Name, Name: n.Name, Type: n.Type.String(), In: []int{}, Attrs: n.Attrs, Shape: append([]int{}, n.Shape...)}
		for _, in := range n.In {
			listed.In = append(listed.In, places[in])
		}
		w := engine.Weight{Param: n, Values: n.Data}
		if n.Is("Param") {
			w.Values = make([]float32, n.Shape.Size())
			w.Draw(seed)
		}
		listed.Data = d.store(w.Values)
		d.Nodes = append(d.Nodes, listed)
	}
}

// numberNoise counts the sources of noise in the order in which the engine meets them.
func (d *description) numberNoise(loss *ops.Node) error {
	for place, n := range ops.Sorted(loss) {
		if n.Op.Impure {
			n.Name = strconv.Itoa(place) // The name outlasts the lowering.
		}
	}
	lowered, err := ops.Lower([]*ops.Node{loss})
	for i, n := range slices.DeleteFunc(ops.Sorted(lowered...), func(n *ops.Node) bool { return !n.Op.Impure }) {
		place, _ := strconv.Atoi(n.Name)
		d.Nodes[place].Stream = i + 1
	}
	return err
}

// recorder is a game that keeps what it draws.
type recorder struct {
	sdk.Game
	drawn map[string][]int32
}

func (r recorder) Rules(world sdk.World) (sdk.Rules, error) {
	rules, err := r.Game.Rules(world)
	draw := rules.Draw
	rules.Draw = func(deal sdk.Deal) error {
		err := draw(deal)
		for name, rows := range deal.Rows {
			r.drawn[name] = append(r.drawn[name], rows...)
		}
		return err
	}
	return rules, err
}
