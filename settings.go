package escell

import (
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/sdk/cells"
)

// Settings decides the result of a training. Start from [DefaultSettings], [Preset] or [Configure]. It has a field for
// each key in docs/settings.md, such as Seed, Symbols, TestFraction, Game, Sender, Receiver, Channel and Training.
type Settings = cellrun.Settings

// World describes made-up items in place of cells: every combination of some Attributes, each with some Values.
// Its method Table returns them, to train on with settings that hold the same world.
type World = cellrun.World

// DefaultSettings returns the settings that suit a table.
func DefaultSettings(table *cells.Table) Settings {
	s, _ := cellrun.Configure(table, nil) // Only an override can be wrong.
	return s
}

// Configure returns the settings that some overrides describe, as they come from a TOML or JSON file. They start
// from the preset that the overrides name, or else from the table's default. A key may have dots, as in
// "training.rate". An unknown one is an error.
func Configure(table *cells.Table, overrides map[string]any) (Settings, error) {
	return cellrun.Configure(table, overrides)
}

// Preset returns the settings of one preset.
func Preset(name string) (Settings, error) { return cellrun.Preset(name) }

// Presets lists the presets, each with its Name, Summary and Settings.
func Presets() []cellrun.NamedSettings { return cellrun.Presets() }
