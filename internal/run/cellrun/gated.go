package cellrun

import (
	"cmp"
	"maps"
)

// The settings in this file suit the gated agents alone, so they are chosen once the agents are known.

// shorten makes the default game brief, unless the settings say otherwise. The gated agents start from thresholds and clusters
// of the training cells, and need few steps. Any other starts from noise.
func (p *pipeline) shorten() {
	s := &p.settings
	if s.Game.Name() != "families" || s.Sender.Name() != "gated" || s.Receiver.Name() != "gated" {
		return
	}
	if s.Game = maps.Clone(s.Game); s.Game["brief"] == nil {
		s.Game["brief"] = true
	}
	if (p.fewLabels || p.earlier != nil) && s.Game["min_steps"] == nil {
		s.Game["min_steps"] = 1200 // The borders must then follow single cells.
	}
	s.Training.Beta2 = cmp.Or(s.Training.Beta2, 0.98)
	if s.Training.Patience == 0 {
		s.Training.Checks = cmp.Or(s.Training.Checks, 5)
	}
}

// easeDistillation turns the group lasso off where the agents learn mostly from the earlier sender. That has chosen its features,
// and a second penalty would keep the new sender from its borders, and from the user's corrections.
func (p *pipeline) easeDistillation() {
	if e, s := p.earlier, &p.settings; e != nil && (p.fewLabels || e.labelled == 0) && s.Sender.Name() == "gated" {
		s.Sender = maps.Clone(s.Sender)
		s.Sender["sparsity"] = 0
	}
}
