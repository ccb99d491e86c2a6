// Package run gives a job the game, the sender and the receiver that settings name, whatever is being trained.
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

// Choose sets a job's parts, and spells out each one's settings in place. A nil registry means the built-in parts.
func Choose(job *sdk.Job, registry *sdk.Registry, game, sender, receiver *sdk.Part) error {
	if registry == nil {
		registry = Builtins()
	}
	var gameErr, senderErr, receiverErr error
	job.Game, *game, gameErr = registry.Game(*game)
	job.Sender, *sender, senderErr = agent(*sender, registry.Sender)
	job.Receiver, *receiver, receiverErr = agent(*receiver, registry.Receiver)
	return errors.Join(gameErr, senderErr, receiverErr)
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
