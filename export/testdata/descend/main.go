// Command descend imports an ONNX file as an agent, takes steps of plain gradient descent on fixed inputs, and
// exports the agent before and after, for checks/test_torch.py to compare with PyTorch. It reads a job as JSON,
// and prints the number of values that it trained.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

type job struct {
	File, Before, After string
	Item                []int
	Symbols, Rows       int
	// Candidates is 0 for a sender.
	Candidates int
	Inputs     map[string][]float32
	// The loss is the sum of the scores times Mix.
	Mix   []float32
	Rate  float32
	Steps int
}

func main() {
	var j job
	check(json.NewDecoder(os.Stdin).Decode(&j))
	agent, err := export.ReadAgent(j.File)
	check(err)
	item := sdk.Item{Shape: j.Item}
	spec := sdk.Spec{Seen: item, Candidate: item, Symbols: j.Symbols}
	described, err := sdk.DescribeSender(agent, spec)
	if j.Candidates > 0 {
		described, err = sdk.DescribeReceiver(agent, spec)
	}
	check(err)
	f := ops.FunctionOf(described)
	m := model(f, j)
	learner, err := m.Learner(engine.Optimizer{Name: "sgd"}, 0, 1)
	check(err)
	write(f, learner, j.Before)
	for range j.Steps {
		for name, values := range j.Inputs {
			copy(learner.Inputs[name], values)
		}
		check(learner.Step(j.Rate))
	}
	write(f, learner, j.After)
	trained := 0
	for _, w := range learner.Weights {
		if !slices.Contains(m.States, w.Param) {
			trained += len(w.Values)
		}
	}
	fmt.Println(trained)
}

// model returns the graph as it is in training, but for its noise, which PyTorch could not repeat.
func model(f *ops.Function, j job) (m engine.Model) {
	sized, err := f.Sized(j.Rows, j.Candidates)
	check(err)
	scores, err := ops.Rewrite(sized.Outputs, func(n, _ *ops.Node) *ops.Node {
		switch {
		case n.Is("Training") && !n.In[0].Is("Updated"):
			return n.In[1]
		case n.Is("Training"):
			for update := n.In[0]; ; update = update.In[0] {
				if !update.Is("Updated") {
					return update
				}
				m.States, m.Next = append(m.States, update.In[1]), append(m.Next, update.In[2])
			}
		}
		return nil
	})
	check(err)
	m.Outputs = []*ops.Node{ops.Apply("ReduceSum", nil, ops.Apply("Mul", nil, scores[0], ops.Const(ops.Float, j.Mix, scores[0].Shape...)))}
	return m
}

func write(f *ops.Function, learner *engine.Learner, path string) {
	values := map[string][]float32{}
	for _, w := range learner.Weights {
		values[w.Param.Name] = w.Values
	}
	outputs, err := ops.Rewrite(f.Outputs, func(n, _ *ops.Node) *ops.Node {
		switch {
		case n.Is("Training"):
			return n.In[1]
		case n.Is("Param") && values[n.Name] != nil:
			return ops.Const(ops.Float, values[n.Name], n.Shape...)
		case n.Is("Param"):
			return ops.Const(ops.Float, n.Data, n.Shape...)
		}
		return nil
	})
	check(err)
	outputs, err = ops.Fold(outputs, ops.MaxSize)
	check(err)
	file, err := export.Marshal(export.Model{Function: graph.Function(ops.WrapFunction(f.With("scores", outputs[0])))})
	check(err)
	_, err = export.Unmarshal(file)
	check(err)
	check(os.WriteFile(path, file, 0o600))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
