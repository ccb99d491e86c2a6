package run

import (
	"fmt"

	"github.com/escell/escell/sdk"
)

// Common holds the settings that every kind has. A kind's settings embed it.
type Common struct {
	Seed     uint64       `json:"seed" help:"decides the split, the first weights and the episodes"`
	Game     sdk.Part     `json:"game" help:"the game's name and settings"`
	Sender   sdk.Part     `json:"sender" help:"the sender's name and settings"`
	Receiver sdk.Part     `json:"receiver" help:"the receiver's name and settings"`
	Training sdk.Training `json:"training"`
	Records  Records      `json:"records"`
}

// Defaults returns the settings with the parts of the given names.
func Defaults(game, sender, receiver string, training sdk.Training) Common {
	return Common{Game: sdk.Part{"name": game}, Sender: sdk.Part{"name": sender}, Receiver: sdk.Part{"name": receiver}, Training: training}
}

// PartsOf returns the parts among some settings.
func PartsOf(c *Common) Parts { return Parts{&c.Game, &c.Sender, &c.Receiver, &c.Training} }

// Records chooses further files for a run's folder. Package workflow writes them.
type Records struct {
	Lines        bool `json:"lines" help:"write the figures of each check to records.jsonl"`
	TensorBoard  bool `json:"tensorboard" help:"write them to an event file for TensorBoard"`
	Interactions bool `json:"interactions" help:"write each round on the held-out data to interactions.jsonl"`
}

// CheckFraction returns an error unless a test fraction is in range.
func CheckFraction(fraction float64) error {
	if !(fraction >= 0 && fraction < 1) {
		return fmt.Errorf("the test fraction is %v and must be at least 0 and below 1", fraction)
	}
	return nil
}
