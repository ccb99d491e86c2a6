package escell

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

// Settings decides the result of a training. Start from [DefaultSettings] or [Preset].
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
	FewLabels    int            `json:"few_labels" help:"if most cells have no label and the typical class has fewer than this, infer labels for the others; 0 never does"`
	Replays      int            `json:"replays" help:"how many brief trainings from other seeds test whether the sub-phenotypes recur"`
	Game         sdk.Part       `json:"game" help:"the game's name and settings"`
	Sender       sdk.Part       `json:"sender" help:"the sender's name and settings"`
	Receiver     sdk.Part       `json:"receiver" help:"the receiver's name and settings"`
	Channel      sdk.Channel    `json:"channel"`
	Training     sdk.Training   `json:"training"`
	Population   sdk.Population `json:"population"`
	World        World          `json:"world"`
	Records      Records        `json:"records"`
}

// Records chooses further files for a run's folder. Package workflow writes them.
type Records struct {
	Lines        bool `json:"lines" help:"write the figures of each check to records.jsonl"`
	TensorBoard  bool `json:"tensorboard" help:"write them to an event file for TensorBoard"`
	Interactions bool `json:"interactions" help:"write each round on the held-out cells to interactions.jsonl"`
}

// DefaultSettings returns the settings that suit a table.
func DefaultSettings(table *cells.Table) Settings {
	s, _ := Preset(defaultPreset(table, nil)) // It exists.
	return s.suit(table)
}

// Configure returns the settings that some changes describe, as they come from a TOML or JSON file. They start
// from the preset that the changes name, or else from the table's default. A key may have dots, as in
// "training.rate". An unknown one is an error.
func Configure(table *cells.Table, changes map[string]any) (Settings, error) {
	changes = settings.Spell(changes)
	name, named := changes["preset"].(string)
	if !named {
		name = defaultPreset(table, changes)
	}
	s, err := Preset(name)
	if err != nil {
		return s, err
	}
	s = s.suit(table)
	for key, part := range map[string]*sdk.Part{"game": &s.Game, "sender": &s.Sender, "receiver": &s.Receiver} {
		// The preset's settings belong to the preset's part.
		if name := settings.PartName(changes, key); name != "" && name != part.Name() {
			*part = sdk.Part{}
		}
	}
	if s, err = settings.Apply(s, changes); err != nil {
		return s, err
	}
	return s, s.check()
}

func (s Settings) check() error {
	const mostSymbols, mostReplays = 1 << 16, 100
	_, err := s.Training.Complete()
	switch {
	case s.Symbols < 0 || s.Symbols == 1 || s.Symbols > mostSymbols:
		return fmt.Errorf("symbols is %d and must be from 2 to %d", s.Symbols, mostSymbols)
	case !(s.TestFraction >= 0 && s.TestFraction < 1):
		return fmt.Errorf("the test fraction is %v and must be at least 0 and below 1", s.TestFraction)
	case s.Split != "" && s.Split != "cells":
		return fmt.Errorf("split is %q and must be \"cells\" or empty; to hold out the values of a column, name it with --group", s.Split)
	case !(s.Balance >= 0 && s.Balance <= 1):
		return fmt.Errorf("balance is %v and must be from 0 to 1", s.Balance)
	case s.FewLabels < 0 || s.Replays < 0 || s.Replays > mostReplays:
		return fmt.Errorf("few_labels is %d and replays is %d; neither can be negative, and replays can be at most %d", s.FewLabels, s.Replays, mostReplays)
	case s.Length < 0 || s.Length > sdk.MaxLength:
		return fmt.Errorf("length is %d and must be from 1 to %d", s.Length, sdk.MaxLength)
	}
	return errors.Join(err, s.World.check())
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
	case pixels && s.Length > 1:
		return errors.New("agents that look at pixels send one symbol; leave out length, or train on a table from escell measure")
	case pixels && s.Patch != 0 && s.Patch != table.Patches.Size:
		return fmt.Errorf("patch is %d, and the patches were cut %d pixels wide", s.Patch, table.Patches.Size)
	case !pixels && s.Patch != 0:
		return errors.New("patch is a setting for an image, and a table has no pixels; train on the image, or leave it out")
	}
	return s.World.holds(table)
}
