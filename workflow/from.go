package workflow

import (
	"context"
	"fmt"
	"maps"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/workflow/internal/report"
)

// openEarlier opens the run that is continued. What the user leaves unsaid of the table and the split is as it was there.
func (in *input) openEarlier(ctx context.Context) (err error) {
	var trained origin
	if in.earlier, trained, err = openWithOrigin(in.From); err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	in.Table = inherit(in.Table, trained.Options)
	if in.Table.Label == "" && in.Table.Labels == "" && len(in.Paths) > 0 && in.Paths[0] != "-" && hasDefaultLabel(ctx, in.Paths, in.Table) {
		in.Table.Label = in.Table.DefaultLabel
	}
	s := in.earlier.Record.Settings
	inherited := map[string]any{"preset": "default", "seed": s.Seed, "test_fraction": s.TestFraction, "as_is": s.AsIs, "balance": s.Balance, "split": s.Split}
	if s.Game.Name() == "families" {
		sender := maps.Clone(map[string]any(s.Sender))
		if fmt.Sprint(sender["sparsity"]) == "0" { // A run that was continued with few labels had no use for it.
			delete(sender, "sparsity")
		}
		inherited["preset"], inherited["sender"], inherited["receiver"] = s.Preset, sender, map[string]any(s.Receiver)
	}
	if in.earlier.NicheTypes != nil {
		inherited["preset"], inherited["surroundings"] = "niches", s.Surroundings
	}
	if patch := in.earlier.Patch; patch != nil {
		inherited["preset"], inherited["patch"] = "pixels", patch.Size
		in.Table.Features, in.Table.Ignore = trained.Options.Features, trained.Options.Ignore
	}
	in.Changes = settings.Overlay(inherited, settings.Normalise(in.Changes))
	return nil
}

// train trains on the input, from the start or from the earlier run.
func (in *input) train(ctx context.Context) (*escell.Run, error) {
	if in.earlier == nil {
		return escell.Train(ctx, in.table, in.settings, in.Options)
	}
	run, err := in.earlier.Continue(ctx, in.table, in.settings, in.Options)
	if err == nil {
		report.KeepColours(run.Record.Summary, in.earlier.Record.Summary)
	}
	return run, err
}
