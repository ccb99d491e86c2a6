package sdk_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

func placedWorld() sdk.World {
	return sdk.World{
		Size: 5, Item: sdk.Item{Shape: []int{1}},
		Samples: []int32{0, 1, 0, 0, 1}, SampleCount: 2, X: []float32{0, 0, 1, 3, 9}, Y: make([]float32, 5),
		Covariates: map[string]sdk.Covariate{"age": {Values: []float32{30, 70, 30, 30, 70}}},
	}
}

func TestNeighboursStayInTheirSample(t *testing.T) {
	got, err := placedWorld().Nearest(2)
	if want := []int32{2, 3, 4, 1, 0, 3, 2, 0, 1, 4}; err != nil || !slices.Equal(got.Values, want) {
		t.Errorf("Nearest(2) = %v, %v; want %v", got.Values, err, want)
	}
	if _, err := (sdk.World{Size: 5}).Nearest(2); err == nil || !strings.Contains(err.Error(), "no positions") {
		t.Errorf("without positions got %v", err)
	}
}

// surveyGame reports the sample and the age of row 4.
type surveyGame struct{}

func (surveyGame) Rules(world sdk.World) (sdk.Rules, error) {
	spec := sdk.Spec{Seen: world.Item, Symbols: 2, Outputs: 3}
	loss := graph.Sum(spec.Answer(spec.Transmit(spec.Send(world.Items("cell", 1)))), 1)
	loss = graph.Measured(loss, "sample", graph.Cast(world.SamplesOf("cell", 1), graph.Float))
	loss = graph.Measured(loss, "age", world.CovariateOf("age", "cell", 1))
	return sdk.Rules{Spec: spec, Loss: loss, Steps: 2, Draw: func(deal sdk.Deal) error {
		for i := range deal.Rows["cell"] {
			deal.Rows["cell"][i] = 4
		}
		return nil
	}}, nil
}

func TestAGameIsFedSamplesAndCovariates(t *testing.T) {
	result, err := sdk.Train(t.Context(), sdk.Job{
		World: placedWorld(), Items: sdk.Matrix{Values: make([]float32, 5), Width: 1},
		Game: surveyGame{}, Sender: agents.Dense{}, Receiver: agents.DenseReceiver{},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.State.Figures(); got["game/sample"] != 1 || got["game/age"] != 70 {
		t.Errorf("got %v, want sample 1 and age 70", got)
	}
}
