package cellrun

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// Settings decides the result of a training.
type Settings struct {
	Preset       string         `json:"preset" help:"the preset that the other settings start from"`
	Seed         uint64         `json:"seed" help:"decides the split, the first weights and the episodes"`
	Symbols      int            `json:"symbols" help:"the most symbols in the vocabulary; 0 leaves it to the game"`
	Length       int            `json:"length" help:"the most symbols in a message; above 1, symbol 0 is the end mark"`
	TestFraction float64        `json:"test_fraction" help:"the share of the cells that is held out for the reported figures; may be 0"`
	Split        string         `json:"split" help:"cells, to hold out single cells; when it is empty, whole samples are held out if four or more have labels"`
	AsIs         bool           `json:"as_is" help:"correct no sample for its staining, in training or later"`
	Balance      float64        `json:"balance" help:"from 0, which gives each cell its likeliest phenotype, to 1, which favours rare ones as if all were equally common"`
	Refit        bool           `json:"refit" help:"keep agents that learned from the validation cells too, and follow a second training without them; it has no effect with training.patience"`
	Patch        int            `json:"patch" help:"for an image: the side of each patch in pixels; 0 fits it to the cells, or is 32 without a mask"`
	Neighbours   int            `json:"neighbours" help:"the agents see each cell together with this many of its nearest, up to 64"`
	Surroundings []int          `json:"surroundings" help:"for niches: the agents see, in place of measurements, the shares of the cell types among each of these numbers of nearest cells"`
	FewLabels    int            `json:"few_labels" help:"if most cells have no label and the typical class has fewer than this, infer labels for the others; 0 never does"`
	Replays      int            `json:"replays" help:"how many fresh clusterings, from other seeds and on other shares of the cells, test whether the sub-phenotypes recur"`
	Game         sdk.Part       `json:"game" help:"the game's name and settings"`
	Sender       sdk.Part       `json:"sender" help:"the sender's name and settings"`
	Receiver     sdk.Part       `json:"receiver" help:"the receiver's name and settings"`
	Channel      sdk.Channel    `json:"channel"`
	Training     sdk.Training   `json:"training"`
	Population   sdk.Population `json:"population"`
	World        World          `json:"world"`
	Records      run.Records    `json:"records"`
}

// Configure resolves the settings: the preset that the overrides name or that suits the table, and then the overrides.
func Configure(table *cells.Table, overrides map[string]any) (Settings, error) {
	overrides = settings.Normalise(overrides)
	name, named := overrides["preset"].(string)
	if !named {
		name = defaultPreset(table, overrides)
	}
	s, err := Preset(name)
	if err != nil {
		return s, err
	}
	s = s.suit(table)
	settings.ResetPart(&s.Game, overrides, "game")
	settings.ResetPart(&s.Sender, overrides, "sender")
	settings.ResetPart(&s.Receiver, overrides, "receiver")
	if s, err = settings.Apply(s, overrides); err != nil {
		return s, err
	}
	return s, s.check()
}

// Check returns an error if a setting is out of range or does not suit a table, or if the table is unsound.
func (s Settings) Check(table *cells.Table) error {
	return errors.Join(s.check(), s.checkFor(table), table.Check())
}

func (s Settings) check() error {
	const maxSymbols, maxReplays = 1 << 16, 100
	_, err := s.Training.Complete()
	switch {
	case s.Symbols < 0 || s.Symbols == 1 || s.Symbols > maxSymbols:
		return fmt.Errorf("symbols is %d and must be from 2 to %d", s.Symbols, maxSymbols)
	case s.Split != "" && s.Split != "cells":
		return fmt.Errorf("split is %q and must be \"cells\" or empty; to hold out the values of a column, name it with --group", s.Split)
	case !(s.Balance >= 0 && s.Balance <= 1):
		return fmt.Errorf("balance is %v and must be from 0 to 1", s.Balance)
	case s.FewLabels < 0 || s.Replays < 0 || s.Replays > maxReplays:
		return fmt.Errorf("few_labels is %d and replays is %d; neither can be negative, and replays can be at most %d", s.FewLabels, s.Replays, maxReplays)
	case s.Neighbours < 0 || s.Neighbours > sendermodel.MaxNeighbours:
		return fmt.Errorf("neighbours is %d and must be from 0 to %d", s.Neighbours, sendermodel.MaxNeighbours)
	case len(s.Surroundings) > 0 && (s.Neighbours > 0 || s.Length > 1):
		return errors.New("a niche is one symbol, told from the cell types alone; leave out neighbours and length")
	case len(s.Surroundings) > 0 && sendermodel.CheckSizes(s.Surroundings) != nil:
		return sendermodel.CheckSizes(s.Surroundings)
	case s.Length < 0 || s.Length > sdk.MaxLength:
		return fmt.Errorf("length is %d and must be from 1 to %d", s.Length, sdk.MaxLength)
	}
	return errors.Join(err, run.CheckFraction(s.TestFraction), s.World.check())
}

// suit gives a preset the agents that look at pixels, if the table has any.
func (s Settings) suit(table *cells.Table) Settings {
	if table != nil && table.Patches != nil {
		s.Sender, s.Receiver, s.Patch = sdk.Part{"name": "conv"}, sdk.Part{"name": "conv"}, table.Patches.Size
	}
	return s
}

// checkFor returns an error if the settings do not suit the kind of table, or their own game.
func (s Settings) checkFor(table *cells.Table) error {
	switch pixels := table != nil && table.Patches != nil; {
	case s.Channel.Kind == sdk.Continuous && slices.Contains([]string{"classification", "segmentation"}, s.Game.Name()):
		return fmt.Errorf("%s puts a cost on each symbol, and a continuous message has none; choose another channel", s.Game.Name())
	case (s.Neighbours > 0 || len(s.Surroundings) > 0) && (pixels || table != nil && table.X == nil):
		return errors.New("niches and neighbours need a table of cells with positions, in two columns such as x and y")
	case pixels && s.Length > 1:
		return errors.New("agents that look at pixels send one symbol; leave out length, or train on a table from escell measure")
	case pixels && s.Patch != 0 && s.Patch != table.Patches.Size:
		return fmt.Errorf("patch is %d, and the patches were cut %d pixels wide", s.Patch, table.Patches.Size)
	case !pixels && s.Patch != 0:
		return errors.New("patch is a setting for an image, and a table has no pixels; train on the image, or leave it out")
	}
	return s.World.holds(table)
}
