package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine"
	"github.com/escell/escell/internal/suggest"
)

// Training holds the settings of the trainer. The zero value trains with AdamW at a rate of 0.001.
type Training struct {
	Steps        int     `json:"steps" help:"exactly this many steps; 0 leaves it to the game and allows an early stop"`
	Optimizer    string  `json:"optimizer" help:"adamw, adam, adagrad or sgd"`
	Rate         float64 `json:"rate" help:"the learning rate at its highest"`
	SenderRate   float64 `json:"sender_rate" help:"the sender's own learning rate; 0 means rate"`
	ReceiverRate float64 `json:"receiver_rate" help:"the receiver's own learning rate; 0 means rate"`
	Schedule     string  `json:"schedule" help:"how the rate falls: cosine, linear or constant"`
	Warmup       float64 `json:"warmup" help:"the share of the steps over which the rate rises from zero"`
	Momentum     float64 `json:"momentum" help:"SGD's momentum, or Adam's first beta, where 0 means 0.9"`
	Beta2        float64 `json:"beta2" help:"Adam's second beta, where 0 means 0.999, or 0.98 with the default game and agents"`
	Decay        float64 `json:"decay" help:"decoupled weight decay on matrices; adam ignores it"`
	Clip         float64 `json:"clip" help:"the largest norm of the gradient; 0 for no limit"`
	Checks       int     `json:"checks" help:"how many times the loss is recorded and the validation cells are scored; 0 means 20, or 5 with the default game and agents"`
	Patience     int     `json:"patience" help:"stop after this many checks without a better validation score, and keep the best weights; 0 never stops early"`
	Machine      string  `json:"machine" help:"what runs the graph: escell (the default) or gorgonia, its TapeMachine, as a slow reference"`
}

var schedules = map[string]func(progress float64) float64{
	"cosine":   func(p float64) float64 { return (1 + math.Cos(math.Pi*p)) / 2 },
	"linear":   func(p float64) float64 { return 1 - p },
	"constant": func(float64) float64 { return 1 },
}

// Complete fills in the defaults and checks the settings.
func (t Training) Complete() (Training, error) {
	t.Optimizer, t.Schedule = cmp.Or(t.Optimizer, "adamw"), cmp.Or(t.Schedule, "cosine")
	t.Rate, t.Checks = cmp.Or(t.Rate, 0.001), cmp.Or(t.Checks, 20)
	if t.Optimizer != "sgd" {
		t.Momentum = cmp.Or(t.Momentum, 0.9)
	}
	var errs []error
	if !slices.Contains(engine.Optimizers, t.Optimizer) {
		errs = append(errs, fmt.Errorf("training.optimizer: %w", suggest.Unknown("optimizer", t.Optimizer, engine.Optimizers)))
	}
	if schedules[t.Schedule] == nil {
		errs = append(errs, fmt.Errorf("training.schedule: %w", suggest.Unknown("schedule", t.Schedule, []string{"cosine", "linear", "constant"})))
	}
	if machines := []string{"escell", "gorgonia"}; !slices.Contains(machines, cmp.Or(t.Machine, machines[0])) {
		errs = append(errs, fmt.Errorf("training.machine: %w", suggest.Unknown("machine", t.Machine, machines)))
	}
	for _, setting := range []struct {
		name         string
		value, below float64
	}{
		{"steps", float64(t.Steps), 1 << 31}, {"rate", t.Rate, math.MaxFloat32}, {"warmup", t.Warmup, 1}, {"momentum", t.Momentum, 1}, {"beta2", t.Beta2, 1},
		{"sender_rate", t.SenderRate, math.MaxFloat32}, {"receiver_rate", t.ReceiverRate, math.MaxFloat32},
		{"decay", t.Decay, 1e6}, {"clip", t.Clip, math.MaxFloat32}, {"checks", float64(t.Checks), 1e6}, {"patience", float64(t.Patience), 1e6},
	} {
		if !(setting.value >= 0 && setting.value < setting.below) {
			errs = append(errs, fmt.Errorf("training.%s is %v and must be at least 0 and below %.3g", setting.name, setting.value, setting.below))
		}
	}
	return t, errors.Join(errs...)
}

func (t Training) optimizer() engine.Optimizer {
	return engine.Optimizer{Name: t.Optimizer, Momentum: float32(t.Momentum), Beta2: float32(t.Beta2), Decay: float32(t.Decay), Clip: float32(t.Clip)}
}

// rateFactor returns the learning rate of the named weights, as a multiple of Rate.
func (t Training) rateFactor(weights string) float32 {
	part, _, _ := strings.Cut(weights, "/")
	own := map[string]float64{"sender": t.SenderRate, "receiver": t.ReceiverRate}[part]
	return float32(cmp.Or(own, t.Rate) / t.Rate)
}

// rate returns the learning rate of one step out of total.
func (t Training) rate(step, total int) float32 {
	warm := min(float64(step+1)/max(t.Warmup*float64(total), 1), 1)
	return float32(t.Rate * warm * schedules[t.Schedule](float64(step)/float64(total)))
}
