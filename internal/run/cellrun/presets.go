package cellrun

import (
	"fmt"
	"strconv"

	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// NamedSettings is one preset.
type NamedSettings struct {
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Settings Settings `json:"settings"`
}

// Presets lists the presets.
func Presets() []NamedSettings {
	part := func(name string) sdk.Part { return sdk.Part{"name": name} }
	relaxed, hard := sdk.Channel{Kind: sdk.Gumbel}, sdk.Channel{Kind: sdk.StraightThrough}
	fast, slow, clipped := sdk.Training{Rate: 0.01, Decay: 0.02}, sdk.Training{Rate: 0.003, Decay: 0.02}, sdk.Training{Rate: 0.005, Clip: 1}
	paper := func(informed bool) Settings {
		return Settings{
			Game:   sdk.Part{"name": "discrimination", "informed": informed},
			Sender: part("paper"), Receiver: sdk.Part{"name": "dot", "hidden": []int{}, "embedding": 15},
			Channel: relaxed, Training: sdk.Training{Optimizer: "adam", Rate: 0.01}, Split: "cells",
		}
	}
	presets := []NamedSettings{
		{"default", "Each phenotype gets a symbol, and one more for each further population in it", Settings{
			Game: part("families"), Sender: part("gated"), Receiver: part("gated"),
			Channel: hard, Training: fast, Refit: true, FewLabels: 50, Replays: 3,
		}},
		{"unlabelled", "No labels: the agents find populations, which are named after their markers", Settings{
			Game: part("views"), Sender: part("prototypes"), Receiver: part("prototypes"),
			Channel: hard, Training: sdk.Training{Optimizer: "adam", Rate: 0.02}, Replays: 3,
		}},
		{"niches", "Cell types and positions: a symbol for each cell's surroundings", Settings{
			Game: part("niches"), Sender: part("niche"), Receiver: part("niche"),
			Channel: relaxed, Training: sdk.Training{Optimizer: "adam", Rate: 0.001}, Surroundings: []int{30, 100, 300},
		}},
		{"paper-informed", "The paper's first experiment: the sender sees the target and the distractors", paper(true)},
		{"paper-target", "The paper's second experiment: the sender sees the target alone", paper(false)},
		{"classification", "The receiver sees only the symbol, and names the phenotype", Settings{
			Game: part("classification"), Sender: part("gated"), Receiver: sdk.Part{"name": "dense", "hidden": []int{}},
			Channel: hard, Training: fast, Refit: true,
		}},
		{"pixels", "An image with its mask and labels: the default game, on the patch around each cell", Settings{
			Game: part("families"), Sender: part("conv"), Receiver: part("conv"),
			Channel: hard, Training: fast, Refit: true,
		}},
		{"pixels-unlabelled", "An image with its mask: the receiver finds the cell's patch, turned another way", Settings{
			Game: sdk.Part{"name": "segmentation", "itself": true}, Sender: part("conv"), Receiver: part("conv"),
			Channel: hard, Training: slow, Symbols: 24,
		}},
		{"segmentation", "An image alone: a symbol for each tile, which makes a map of the tissue's regions", Settings{
			Game: part("segmentation"), Sender: part("conv"), Receiver: part("conv"),
			Channel: hard, Training: slow,
		}},
		{"sequence", "Two LSTMs find a cell among others, with messages of several symbols", Settings{
			Game: part("discrimination"), Sender: part("lstm"), Receiver: part("lstm"),
			Channel: relaxed, Training: clipped, Length: 4, Symbols: 10,
		}},
		// A relaxed symbol would carry numbers that the receiver comes to rely on.
		{"reconstruction", "The receiver rebuilds a cell's features from its symbol", Settings{
			Game: part("reconstruction"), Sender: part("dense"), Receiver: part("dense"),
			Channel: hard, Training: clipped, Length: 1, Symbols: 32,
		}},
		{"attributes", "No table: two GRUs name combinations of attributes, some of which are held out", Settings{
			Game: part("reconstruction"), Sender: part("gru"), Receiver: part("gru"),
			Channel: relaxed, Training: clipped, Length: 3, Symbols: 20, World: World{Attributes: 2, Values: 10},
		}},
	}
	for i := range presets {
		presets[i].Settings.Preset, presets[i].Settings.TestFraction = presets[i].Name, 0.2
	}
	return presets
}

// Preset returns the settings of one preset.
func Preset(name string) (Settings, error) {
	var names []string
	for _, preset := range Presets() {
		if names = append(names, preset.Name); preset.Name == name {
			return preset.Settings, nil
		}
	}
	return Settings{}, suggest.Unknown("preset", name, names)
}

// defaultPreset returns the preset that suits a table, which may be nil, and can play what some overrides ask for.
func defaultPreset(table *cells.Table, overrides map[string]any) string {
	length, _ := strconv.ParseFloat(fmt.Sprint(overrides["length"]), 64) // Configure reports a wrong type.
	pixels, unlabelled := table != nil && table.Patches != nil, table != nil && len(table.Classes) == 0
	switch game := settings.PartName(overrides, "game"); {
	case overrides["world"] != nil:
		return "attributes"
	case game == "niches" || game == "reconstruction" || game == "classification":
		return game
	case length > 1:
		return "sequence"
	case pixels && table.Patches.Tiles:
		return "segmentation"
	case pixels && unlabelled:
		return "pixels-unlabelled"
	case pixels:
		return "pixels"
	case unlabelled:
		return "unlabelled"
	}
	return "default"
}
