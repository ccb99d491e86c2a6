// Package pipeline holds the settings and the training that completion, retrieval and the discovery of concepts share.
package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/checkpoint"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Parts holds the settings that every training has.
type Parts struct {
	Seed     uint64       `json:"seed" help:"decides the split, the first weights and the episodes"`
	Game     sdk.Part     `json:"game" help:"the game's name and settings"`
	Sender   sdk.Part     `json:"sender" help:"the sender's name and settings"`
	Receiver sdk.Part     `json:"receiver" help:"the receiver's name and settings"`
	Training sdk.Training `json:"training"`
}

// Named returns the parts of the given names, with their default settings.
func Named(game, sender, receiver string, training sdk.Training) Parts {
	return Parts{Game: sdk.Part{"name": game}, Sender: sdk.Part{"name": sender}, Receiver: sdk.Part{"name": receiver}, Training: training}
}

// History is what a run's record keeps of its training.
type History struct {
	Curve []sdk.Point `json:"curve"`
	// Figures holds what the parts reported with graph.Measured and graph.Watch, as means over the last steps.
	Figures map[string]float64 `json:"figures,omitempty"`
	// Plugins lists those that the parts came from.
	Plugins []sdk.Origin `json:"plugins,omitempty"`
}

// Complete gives a job the parts, whose settings it spells out, and says how it is to run.
func (p *Parts) Complete(job sdk.Job, o escell.Options) (sdk.Job, error) {
	var err error
	p.Training, err = p.Training.Complete()
	job.Training, job.Seed, job.Threads, job.Progress = p.Training, p.Seed, o.Threads, o.Progress
	err = errors.Join(run.Choose(&job, o.Registry, &p.Game, &p.Sender, &p.Receiver), err)
	return job, err
}

// Train completes a job and trains it through a checkpoint. Settings are all those of the run.
func (p *Parts) Train(ctx context.Context, job sdk.Job, settings any, o escell.Options) (*sdk.Agents, History, error) {
	job, err := p.Complete(job, o)
	if err != nil {
		return nil, History{}, err
	}
	saved, err := checkpoint.For(o.Checkpoint, o.Resume, checkpoint.Identity{Job: job, Settings: settings, Data: func() map[string]string {
		return map[string]string{"the data": digest(job)}
	}})
	if err != nil {
		return nil, History{}, err
	}
	result, err := saved.Train(ctx, "training", job)
	if err != nil {
		return nil, History{}, err
	}
	// What follows a training can be cut short too, and a resume should not repeat the training.
	return result.Agents, History{result.State.Curve, result.State.Figures(), job.Origins()}, saved.Flush()
}

func digest(job sdk.Job) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(job.World.Tables)) {
		_ = binary.Write(hash, binary.LittleEndian, job.World.Tables[name].Values) // A hash takes any write.
	}
	if items, ok := job.Items.(sdk.Matrix); ok {
		_ = binary.Write(hash, binary.LittleEndian, items.Values)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Publish returns a trained function as a model with the given metadata, once its export has been checked on the
// inputs. Those hold one candidate a row.
func Publish(f graph.Function, metadata map[string]any, inputs ...[]float32) (export.Model, error) {
	model, err := runfolder.NewModel(f, metadata)
	if err != nil {
		return model, err
	}
	return model, runfolder.CheckExport(model, 1, inputs...)
}

// Open reads the record and the models of a run of one kind. Command is the one that writes such a run.
func Open(dir, kind, command string, record any) (sender, receiver export.Model, err error) {
	var head struct{ Kind string }
	if err := runfolder.ReadRecord(dir, &head); err != nil {
		return sender, receiver, err
	}
	if head.Kind != kind {
		return sender, receiver, fmt.Errorf("%s holds another kind of run; name one that escell triplets %s wrote", dir, command)
	}
	sender, senderErr := export.ReadFile(filepath.Join(dir, runfolder.Sender))
	receiver, receiverErr := export.ReadFile(filepath.Join(dir, runfolder.Receiver))
	return sender, receiver, errors.Join(runfolder.ReadRecord(dir, record), senderErr, receiverErr)
}
