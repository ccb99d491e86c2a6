package checkpoint

import (
	"encoding/gob"
	"errors"
	"io"
	"maps"

	"github.com/escell/escell/sdk"
)

type content struct {
	Identity map[string]string
	Stages   map[string]*sdk.State
}

// piece continues the numbers of one weight. Gob builds each message whole in memory, which for a large table would
// take several times the table's size.
type piece struct {
	Stage, Weight string
	More          sdk.WeightState
}

const pieceSize = 1 << 18

// cut returns the first piece of a weight's numbers, and the rest.
func cut(w sdk.WeightState) (first, rest sdk.WeightState) {
	split := func(values []float32) (_, _ []float32) {
		size := min(len(values), pieceSize)
		return values[:size], values[size:]
	}
	first.Age = w.Age
	first.Values, rest.Values = split(w.Values)
	first.Mean, rest.Mean = split(w.Mean)
	first.Variance, rest.Variance = split(w.Variance)
	return first, rest
}

// write encodes the content with the first piece of each weight, and then the other pieces.
func (c content) write(w io.Writer) error {
	head := content{c.Identity, map[string]*sdk.State{}}
	var pieces []piece
	for stage, whole := range c.Stages {
		state := *whole
		state.Weights, head.Stages[stage] = maps.Clone(whole.Weights), &state
		for name, rest := range whole.Weights {
			for state.Weights[name], rest = cut(rest); len(rest.Values) > 0; {
				p := piece{Stage: stage, Weight: name}
				p.More, rest = cut(rest)
				pieces = append(pieces, p)
			}
		}
	}
	encoder := gob.NewEncoder(w)
	err := encoder.Encode(head)
	for i := 0; i < len(pieces) && err == nil; i++ {
		err = encoder.Encode(pieces[i])
	}
	return err
}

func readContent(r io.Reader) (c content, err error) {
	decoder := gob.NewDecoder(r)
	if err := decoder.Decode(&c); err != nil {
		return c, err
	}
	for {
		var p piece
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, err
		}
		state := c.Stages[p.Stage]
		if state == nil || state.Weights == nil {
			return c, errors.New("a piece belongs to no weight")
		}
		w := state.Weights[p.Weight]
		w.Values, w.Mean, w.Variance = append(w.Values, p.More.Values...), append(w.Mean, p.More.Mean...), append(w.Variance, p.More.Variance...)
		state.Weights[p.Weight] = w
	}
}
