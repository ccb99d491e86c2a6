package sdk_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

// inTurn draws the four corners in order, so that every batch of 8 holds each twice.
func inTurn(deal sdk.Deal) error {
	for i := range deal.Rows["items"] {
		deal.Rows["items"][i] = int32(i % 4)
	}
	return nil
}

func withSender(send senderFunc) sdk.Job {
	job := cornersJob()
	job.Game, job.Sender, job.Training.Steps = inBatch{inTurn}, send, 20
	return job
}

func normalising(spec sdk.Spec, seen graph.Value) graph.Value {
	return graph.Dense("out", graph.BatchNorm("norm", seen), spec.Symbols)
}

func TestBatchNormKeepsRunningStatisticsAndFreezesThem(t *testing.T) {
	for _, machine := range []string{"escell", "gorgonia"} {
		job := withSender(normalising)
		job.Training.Machine, job.Training.Decay = machine, 0.5
		result := mustTrain(t, job)
		// Each feature is 1 in two rows of eight.
		weights, left := result.State.Weights, math.Pow(0.9, 20)
		mean, variance := 0.25*(1-left), left+(1-left)*0.1875*8/7
		if m, v := weights["sender/norm.mean"], weights["sender/norm.variance"]; !near(float64(m.Values[2]), mean, 1e-6) || !near(float64(v.Values[2]), variance, 1e-6) || m.Mean != nil {
			t.Errorf("%s: the running mean is %v and the variance %v; want %v and %v, with no optimiser", machine, m, v, mean, variance)
		}
		want := float64(weights["sender/out.bias"].Values[0])
		for i, x := range corners[:4] {
			normed := (float64(x)-mean)/math.Sqrt(variance+1e-5)*float64(weights["sender/norm.gain"].Values[i]) + float64(weights["sender/norm.bias"].Values[i])
			want += normed * float64(weights["sender/out.weight"].Values[12*i])
		}
		if got, err := result.Sender.Run("scores", corners[:4]); err != nil || !near(float64(got[0]), want, 1e-4) {
			t.Errorf("%s: one row alone scores %v (%v); want %v", machine, got, err, want)
		}
	}
}

func TestStateAndFiguresSurviveAResumeInAPopulation(t *testing.T) {
	job := withSender(func(spec sdk.Spec, seen graph.Value) graph.Value {
		return graph.Watch("scores", normalising(spec, seen))
	})
	job.Population, job.Training.Checks = sdk.Population{Senders: 2, Generation: 8}, 2
	var middle *sdk.State
	job.SaveEvery, job.Save = 1, func(state *sdk.State) error {
		if state.Step == 13 {
			middle = state
		}
		return nil
	}
	whole := mustTrain(t, job)
	job.Resume, job.Save = middle, nil
	if resumed := mustTrain(t, job); middle == nil || !reflect.DeepEqual(resumed.State, whole.State) {
		t.Error("the resumed training ends in another state")
	}
}

func TestUpdatesOfOneStateAreAveraged(t *testing.T) {
	result := mustTrain(t, withSender(func(spec sdk.Spec, seen graph.Value) graph.Value {
		count, y := graph.Weights("count", 0, 1), graph.Dense("out", seen, spec.Symbols)
		y = graph.Updated(y, count, graph.Add(count, graph.Scalar(1)))
		return graph.Updated(graph.Add(y, count), graph.Weights("count", 0, 1), graph.Add(count, graph.Scalar(3)))
	}))
	if got := result.State.Weights["sender/count"].Values[0]; got != 40 {
		t.Errorf("the count is %v after 20 steps of 2", got)
	}
}

func TestFiguresAreMeansUnderTheirPartsName(t *testing.T) {
	job := withSender(func(spec sdk.Spec, seen graph.Value) graph.Value {
		// The penalty is the mean over 8 rows, so each of the 32 elements has a gradient of 3/8.
		watched, y := graph.Watch("seen", seen), graph.Dense("out", seen, spec.Symbols)
		y = graph.Penalized(y, graph.Mean(graph.Scale(graph.Sum(watched, 1), 3)))
		y = graph.Measured(y, "undefined", graph.Div(graph.Scale(seen, 0), graph.Scalar(0)))
		return graph.Measured(graph.Measured(y, "dark", graph.Less(seen, graph.Scalar(0.5))), "progress", graph.Progress())
	})
	var live map[string]float64
	job.Training.Checks, job.Progress = 2, func(p sdk.Progress) { live = p.Figures }
	got := mustTrain(t, job).State.Curve[1].Figures
	want := map[string]float64{
		"sender/dark": 0.75, "sender/progress": 14.5 / 20,
		"sender/seen.mean": 0.25, "sender/seen.std": math.Sqrt(0.1875), "sender/seen.gradient": 3.0 / 8 * math.Sqrt(32),
	}
	for name := range want {
		if !near(got[name], want[name], 1e-6) || len(got) != len(want) || !near(live["sender/progress"], 0.95, 1e-6) {
			t.Fatalf("the figures are %v, and %v in the last step; want %v", got, live, want)
		}
	}
}

func TestEachAgentHasItsOwnRate(t *testing.T) {
	moved := func(training sdk.Training) (sender, receiver float64) {
		job := cornersJob()
		job.Receiver = receiverFunc(func(message, candidates graph.Value) graph.Value {
			return graph.Match(graph.Dense("symbol", message, 4), candidates)
		})
		job.Training, job.Training.Steps = training, 1
		weights := mustTrain(t, job).State.Weights
		return float64(slices.Max(weights["sender/out.bias"].Values)), float64(slices.Max(weights["receiver/symbol.bias"].Values))
	}
	// Adam's first step is as long as the rate.
	if s, r := moved(sdk.Training{Rate: 0.01, SenderRate: 0.5}); !near(s, 0.5, 1e-3) || !near(r, 0.01, 1e-5) {
		t.Errorf("the sender moved by %v and the receiver by %v; want 0.5 and 0.01", s, r)
	}
	if s, r := moved(sdk.Training{ReceiverRate: 0.2}); !near(s, 0.001, 1e-5) || !near(r, 0.2, 1e-3) {
		t.Errorf("the sender moved by %v and the receiver by %v; want 0.001 and 0.2", s, r)
	}
}

// halves has the receiver name one of four corners. It sees itself whether that is among the first two, and two
// symbols must tell it the rest. Its answer is sampled, and the loss has no gradient.
type halves struct{}

func (halves) Rules(world sdk.World) (sdk.Rules, error) {
	spec := sdk.Spec{Seen: world.Item, ReceiverInput: sdk.Item{Shape: []int{1}}, Symbols: 2, Outputs: 4}
	items := world.Items("items", 64)
	half := graph.Column(graph.Sum(graph.Slice(items, 1, 0, 2), 1))
	hit := graph.Equal(graph.Sample(spec.Receive(spec.Transmit(spec.Send(items)), half)), graph.ArgMax(items))
	return sdk.Rules{Spec: spec, Loss: graph.Measured(graph.Neg(graph.Cast(hit, graph.Float)), "accuracy", hit), Draw: inTurn}, nil
}

func TestAReceiverWithAnInputLearnsFromItsSamples(t *testing.T) {
	for _, kind := range []string{sdk.Gumbel, sdk.Reinforce} {
		job := cornersJob()
		job.Game, job.Channel.Kind, job.Training = halves{}, kind, sdk.Training{Steps: 1000, Rate: 0.01}
		job.Receiver = receiverFunc(func(message, input graph.Value) graph.Value {
			return graph.Dense("answer", graph.Hidden("hidden", graph.Concat(1, message, input), 32), 4)
		})
		result := mustTrain(t, job)
		symbols, _ := result.Sender.Run("symbol", corners)
		answer := result.Receiver.With("answer", graph.ArgMax(result.Receiver.Output("scores")))
		got, err := answer.Run("answer", symbols, []float32{1, 1, 0, 0})
		if accuracy := result.State.Curve[19].Figures["game/accuracy"]; err != nil || !slices.Equal(got, []float32{0, 1, 2, 3}) || accuracy < 0.9 {
			t.Errorf("%s: the answers are %v (%v), and the accuracy %v", kind, got, err, accuracy)
		}
	}
}

func TestFaultsNameTheLayerAndTheLine(t *testing.T) {
	var line int
	here := func(v graph.Value) graph.Value {
		_, _, line, _ = runtime.Caller(1)
		return v
	}
	for want, layer := range map[string]func(h graph.Value) graph.Value{
		`Log(float[8 5]) after the layer "sender/hidden" gives NaN`: func(h graph.Value) graph.Value {
			return graph.Tanh(here(graph.Log(h)))
		},
		`the gradient of Sqrt(float[8 5]) after the layer "sender/hidden" is`: func(h graph.Value) graph.Value {
			// From the eleventh step on, a root of zero has a finite value and no finite gradient.
			fading := graph.Training(graph.Relu(graph.Sub(graph.Scalar(0.5), graph.Progress())), graph.Scalar(1))
			return here(graph.Sqrt(graph.Mul(graph.Exp(graph.Noise(h, 0.1)), fading)))
		},
		`Add(float[N 5], float[3]) after the layer "hidden"`: func(h graph.Value) graph.Value {
			return here(graph.Add(h, graph.Const(make([]float32, 3))))
		},
		`Param "turned.weight" of shape [N 2]`: func(h graph.Value) graph.Value {
			return here(graph.Dense("turned", graph.Transpose(h, 1, 0), 2))
		},
		"averages over the batch after training": func(h graph.Value) graph.Value { return graph.Sub(h, here(graph.Mean(h, 0))) },
		"needs a name":                           func(h graph.Value) graph.Value { return here(graph.Watch("=1+1", h)) },
		"index out of range [7]":                 func(h graph.Value) graph.Value { return graph.Scale(h, float64(here(h).Shape()[7])) },
	} {
		_, err := sdk.Train(context.Background(), withSender(func(spec sdk.Spec, seen graph.Value) graph.Value {
			return graph.Dense("out", layer(graph.Dense("hidden", seen, 5)), spec.Symbols)
		}))
		text := fmt.Sprint(err)
		if !strings.Contains(text, want) || !strings.Contains(text, fmt.Sprintf("sdk/requests_test.go:%d:", line)) || strings.Contains(want, "Sqrt") && !strings.HasPrefix(text, "step 11:") {
			t.Errorf("got %s; want %q at line %d", text, want, line)
		}
		if strings.Contains(text, "sdk/freeze.go") {
			t.Errorf("got %s; want the author's line alone", text)
		}
	}
}

// spoken is inBatch for messages of two symbols.
type spoken struct{}

func (spoken) Rules(world sdk.World) (sdk.Rules, error) {
	spec := sdk.Spec{Seen: world.Item, Candidate: world.Item, Symbols: 3, Length: 2}
	items := world.Items("items", 8)
	picks := spec.Receive(spec.Transmit(spec.Send(items)), graph.Reshape(items, 1, 8, -1))
	return sdk.Rules{Spec: spec, Loss: graph.CrossEntropy(picks, graph.Range(8)), Draw: inTurn}, nil
}

func TestAWatchOfAWholeSequenceIsThatOfItsPositions(t *testing.T) {
	figures := func(whole bool) map[string]float64 {
		job := withSender(func(spec sdk.Spec, x graph.Value) graph.Value {
			var scores []graph.Value
			for i := range spec.Length {
				if scores = append(scores, graph.Dense("scores", x, spec.Symbols)); !whole {
					scores[i] = graph.Watch("scores", scores[i])
				}
				x = graph.Linear("embed", spec.Transmit(scores[i]), 4)
			}
			if whole {
				return graph.Watch("scores", graph.Stack(scores...))
			}
			return graph.Stack(scores...)
		})
		job.Game, job.Receiver = spoken{}, receiverFunc(func(message, candidates graph.Value) graph.Value {
			return graph.Match(graph.Linear("symbol", graph.Flatten(message, 1), 4), candidates)
		})
		return mustTrain(t, job).State.Figures()
	}
	if whole, each := figures(true), figures(false); !reflect.DeepEqual(whole, each) || !(whole["sender/scores.gradient"] > 0) {
		t.Errorf("the whole has %v, and the positions %v", whole, each)
	}
}
