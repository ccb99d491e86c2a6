package cellrun

import (
	"cmp"
	"maps"

	"github.com/escell/escell/sdk"
)

// The settings in this file suit the gated agents alone, so they are chosen once the agents are known.

// shorten makes the default game brief, unless the settings say otherwise. The gated agents start from thresholds and clusters
// of the training cells, and need few steps. Any other starts from noise.
func (p *pipeline) shorten() {
	s := &p.settings
	if s.Game.Name() != "families" || s.Sender.Name() != "gated" || s.Receiver.Name() != "gated" {
		return
	}
	s.Game = unlessSet(s.Game, "brief", true)
	const manyClasses = 16
	switch {
	case len(p.table.Classes) > manyClasses: // Each is a small part of a batch, and has many borders.
		s.Game, s.Sender = unlessSet(s.Game, "min_steps", 2500), unlessSet(s.Sender, "hidden", 64)
	case p.fewLabels || p.earlier != nil: // The borders must then follow single cells.
		s.Game = unlessSet(s.Game, "min_steps", 1200)
	}
	s.Training.Beta2 = cmp.Or(s.Training.Beta2, 0.98)
	if s.Training.Patience == 0 {
		s.Training.Checks = cmp.Or(s.Training.Checks, 5)
	}
}

// unlessSet returns a copy of a part with a default for one of its settings.
func unlessSet(part sdk.Part, name string, value any) sdk.Part {
	if part = maps.Clone(part); part[name] == nil {
		part[name] = value
	}
	return part
}

// easeDistillation turns the group lasso off where the agents learn mostly from the earlier sender. That has chosen its features,
// and a second penalty would keep the new sender from its borders, and from the user's corrections.
func (p *pipeline) easeDistillation() {
	if e, s := p.earlier, &p.settings; e != nil && (p.fewLabels || e.labelled == 0) && s.Sender.Name() == "gated" {
		s.Sender = maps.Clone(s.Sender)
		s.Sender["sparsity"] = 0
	}
}
