package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
)

// Settings decides the result of a training. What a user leaves unsaid follows from the size of the data.
type Settings struct {
	run.Common
	Dimension    int      `json:"dimension" help:"how many numbers make a term's vector and a message"`
	TestFraction float64  `json:"test_fraction" help:"the share of the triplets that is held out for the reported figures when no test set is given"`
	Side         []string `json:"side" help:"the side columns that describe a slot, as gene or gene=variation; found from the data unless given; none for none"`
	Group        string   `json:"group" help:"the column whose rows of one value are held out together, or none for single rows; related rows are found from the data unless given"`
	Votes        bool     `json:"votes" help:"add the votes of known triplets to the agents' scores, weighted on the validation triplets"`
	Refit        bool     `json:"refit" help:"once the votes and the confidence are fitted, train again with the validation triplets too; by default only if escell itself held them out, of up to 60,000 or as whole findings"`
	Compare      bool     `json:"compare" help:"with an ontology, also train without it, to report what its rules cost or gain"`
}

// maxValidation bounds the triplets that are held out where the user gives none.
const maxValidation = 3000

// wellKnown is the mean number of triplets to an entity from which a graph counts as dense.
const wellKnown = 10

// size is all that the defaults know of a training set.
type size struct {
	triplets, entities int
	// table says that no name is both a subject and an object, and nested that some triplets are nested.
	table, nested bool
	// validated says that the user gave the validation triplets.
	validated bool
	// byFindings says that escell held out whole findings, whose names the model would lack without a refit.
	byFindings bool
}

// defaults returns the settings for a sender, which may be unnamed, on a set of some size.
func defaults(sender string, of size) Settings {
	const manyTriplets, minCandidates, maxCandidates, minSteps = 12_000, 384, 2048, 300
	// Entities with few triplets overfit, so they need a stronger penalty.
	degree := 2 * float64(of.triplets) / float64(max(of.entities, 1))
	penalty := math.Round(1000*min(max(1/degree, 0.01), 0.1)) / 1000
	dimension, batch, epochs, predicates, forget := 256, 256, 20.0, 1.0, 0.2
	// A step costs as much as it has candidates, so their number grows only with the fourth root of the entities'.
	candidates := min(max(64*int(math.Round(0.9*math.Pow(float64(of.entities), 0.25))), minCandidates), maxCandidates)
	// A larger set makes more steps of each epoch, and needs fewer epochs.
	shorter := min(max(math.Sqrt(manyTriplets/float64(max(of.triplets, 1))), 0.5), 1)
	switch {
	case of.nested: // The votes do most of the work, and a nested term costs several vectors.
		dimension, epochs, predicates, penalty, candidates = 128, 8, 0.25, 0.02, maxCandidates
	case degree < wellKnown && of.table:
		epochs, forget, candidates = 6, 0.5, maxCandidates
	case degree < wellKnown:
		epochs, predicates = math.Round(40*shorter), 0.1
	case of.triplets >= manyTriplets:
		epochs, predicates = math.Round(epochs*shorter), 0.5
	}
	if candidates == maxCandidates && of.triplets >= manyTriplets {
		batch = 512 // Each step updates all its candidates, which more questions then share.
	}
	epochs = max(epochs, math.Floor(min(minSteps*float64(batch)/float64(3*max(of.triplets, 1)), minSteps)))
	s := Settings{
		Dimension: dimension, Votes: true, Compare: true,
		// Where few are held out of many, a second training would gain little.
		Refit:  !of.validated && of.triplets <= 19*maxValidation || of.byFindings,
		Common: run.Defaults("completion", "complex", "product", sdk.Training{Optimizer: "adagrad", Rate: 0.2, Schedule: "cosine", Checks: 10}),
	}
	maps.Copy(s.Game, sdk.Part{"batch": batch, "candidates": candidates, "epochs": epochs, "predicates": predicates, "forget": forget})
	switch sender {
	case "transe", "rotate":
		s.Receiver = sdk.Part{"name": "distance"}
	case "", "complex", "distmult":
		s.Sender["penalty"] = penalty
	}
	if sender != "" {
		s.Sender["name"] = sender
	}
	return s
}

// configure lays a user's overrides, as they come from a TOML file, over the defaults for a size.
func configure(overrides map[string]any, of size) (Settings, error) {
	overrides = settings.Normalise(overrides)
	s := defaults(settings.PartName(overrides, "sender"), of)
	settings.ResetPart(&s.Game, overrides, "game")
	s, err := settings.Apply(s, overrides)
	if err != nil {
		return s, err
	}
	s.Training, err = s.Training.Complete()
	const maxDimension = 8192
	if s.Dimension < 2 || s.Dimension > maxDimension {
		err = errors.Join(err, fmt.Errorf("dimension is %d and must be from 2 to %d", s.Dimension, maxDimension))
	}
	return s, errors.Join(err, run.CheckFraction(s.TestFraction))
}

// CheckSettings returns an error if overrides to the [Settings] have an unknown key or a value out of range.
func CheckSettings(overrides map[string]any) error {
	_, err := configure(overrides, size{})
	return err
}
