package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/export"
	"github.com/escell/escell/games"
	"github.com/escell/escell/sdk"
)

// Builtins returns a registry of the built-in parts.
func Builtins() *sdk.Registry {
	registry := new(sdk.Registry)
	_ = registry.Add(slices.Concat(agents.Entries(), games.Entries())...) // A test shows that no name is taken twice.
	return registry
}

// Parts points to the settings that choose a job's parts and say how they train.
type Parts struct {
	Game, Sender, Receiver *sdk.Part
	Training               *sdk.Training
}

// Build returns a job with the parts and the options, and fills in the settings' defaults in place.
func (p Parts) Build(job sdk.Job, o Options) (sdk.Job, error) {
	registry := o.Registry
	if registry == nil {
		registry = Builtins()
	}
	var errs [4]error
	job.Game, *p.Game, errs[0] = registry.Game(*p.Game)
	job.Sender, *p.Sender, errs[1] = agent(*p.Sender, registry.Sender)
	job.Receiver, *p.Receiver, errs[2] = agent(*p.Receiver, registry.Receiver)
	*p.Training, errs[3] = job.Population.Suit(*p.Training).Complete()
	job.Training, job.Threads, job.Progress = *p.Training, o.Threads, o.Progress
	return job, errors.Join(errs[:]...)
}

// agent returns a sender or a receiver from the registry, or from the ONNX file that its name is the path of.
// Such an agent is recorded by its digest and its bare name, as a run is meant to be sent on.
func agent[T any](part sdk.Part, registered func(sdk.Part) (T, sdk.Part, error)) (chosen T, full sdk.Part, err error) {
	if !strings.EqualFold(filepath.Ext(part.Name()), ".onnx") {
		return registered(part)
	}
	file, err := export.ReadAgent(part.Name())
	if err != nil {
		return chosen, nil, err
	}
	for key, value := range part {
		switch {
		case key == "sha256" && value != file.SHA256:
			return chosen, nil, fmt.Errorf("%s is not the file that the settings were written for; to use it, remove the setting sha256", part.Name())
		case key != "sha256" && key != "name":
			return chosen, nil, fmt.Errorf("%s has no setting %q: the file is the whole network", part.Name(), key)
		}
	}
	chosen, _ = any(file).(T) // It is both a sender and a receiver.
	return chosen, sdk.Part{"name": file.Name, "sha256": file.SHA256}, nil
}
