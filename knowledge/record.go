package knowledge

import (
	"context"
	"errors"
	"slices"

	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// newRun builds the exported functions around the trained agents, and weighs the votes unless an earlier
// run has settled their weights.
func (c *dataset) newRun(ctx context.Context, result *sdk.Result, earlier *Run, threads int) (run *Run, err error) {
	a := &assembly{dataset: c, agents: result.Agents}
	run = &Run{Data: c.Data, Record: Record{Settings: c.settings, Rules: c.rules}}
	if earlier != nil {
		for side, b := range earlier.stackings {
			a.stackings[side] = b.over(c.pools[side])
		}
	} else if c.settings.Votes {
		if err := a.fitStackings(ctx, threads); err != nil {
			return nil, err
		}
	}
	run.Record.Weights = a.voteWeights()
	if c.settings.Refit && earlier == nil {
		run.stackings = a.stackings
	}
	if c.Ontology != nil {
		if a.enforced, err = c.enforcement(); err != nil {
			return nil, err
		}
	}
	sender, senderErr := fold(a.sender())
	receiver, receiverErr := fold(a.receiver())
	if err := errors.Join(senderErr, receiverErr); err != nil {
		return nil, err
	}
	run.model = newModel(c.vocabulary, c.names, sender, receiver, threads)
	known := c.filter
	run.knownTriplets = func() *filterSet { return known }
	return run, nil
}

// heldOut returns the set that the run's figures come from, and its name.
func (c *dataset) heldOut() (*triplets.Set, string) {
	switch {
	case c.Test.Len() > 0:
		return c.Test, "test"
	case c.Validation.Len() > 0:
		return c.Validation, "validation"
	}
	return new(triplets.Set), ScoredOnNothing
}

// record scores the run on the held-out triplets.
func (r *Run) record(ctx context.Context, c *dataset) (err error) {
	const maxMeasured, maxExamples = 1000, 8
	var held *triplets.Set
	held, r.Record.ScoredOn = c.heldOut()
	if held.Len() == 0 {
		return nil
	}
	r.dropRankers()
	defer r.dropRankers()
	if r.Record.Metrics, err = r.Evaluate(ctx, held); err != nil {
		return err
	}
	if m := r.Record.Metrics; held == c.Validation {
		r.Record.Validation = &m
	} else if held == c.Test && m.InTraining+m.InValidation > 0 {
		c.notef("Of the %d test triplets, %d are also training triplets and %d are validation triplets, which flatters the figures.", m.Triplets, m.InTraining, m.InValidation)
	}
	if held == c.Test && c.Validation.Len() > 0 {
		validation, err := r.Evaluate(ctx, c.Validation)
		if r.Record.Validation = &validation; err != nil {
			return err
		}
	}
	r.dropRankers()
	held = thin(held, maxMeasured)
	falses := c.corrupt(held, r.knownTriplets())
	if r.Record.FalseTest = c.FalseTest.Len() > 0; r.Record.FalseTest {
		falses = thin(c.FalseTest, held.Len())
	} else if r.Record.GivenFalse = c.False.Len() >= minFalse; r.Record.GivenFalse {
		falses = thin(c.False, held.Len())
	}
	// The confidence is for true and false triplets in equal shares.
	trues := held
	if r.Record.FalseTest || r.Record.GivenFalse {
		trues = thin(held, falses.Len())
	}
	if r.Record.Reliability, err = r.MeasureConfidence(ctx, trues, falses); err != nil {
		return err
	}
	r.Record.Examples, err = r.examples(ctx, thin(held, maxExamples))
	return err
}

// dropRankers frees what has been compiled, which on a large graph holds copies of the candidates' vectors.
func (r *Run) dropRankers() {
	r.model = newModel(r.vocabulary, r.pools, r.sender, r.receiver, r.threads)
}

func (r *Run) examples(ctx context.Context, set *triplets.Set) (examples []scoredExample, err error) {
	confidences, confidenceErr := r.Confidence(ctx, set)
	evidence, evidenceErr := r.Explain(set, triplets.Object)
	if err := errors.Join(confidenceErr, evidenceErr); err != nil {
		return nil, err
	}
	for i, row := range set.Rows {
		examples = append(examples, scoredExample{row.Key(), confidences[i], evidence[i]})
	}
	return examples, nil
}

// checkExports reads both exports back through onnx-go, and compares them with the run's functions on some questions.
func (r *Run) checkExports() error {
	const rows = 6
	codes := r.encode(thin(r.Training, rows))
	asked := make([]float32, len(codes.Values))
	for i := range codes.Len() {
		question{codes.Row(i), i % 3}.write(asked[i*codes.Width:][:codes.Width])
	}
	runner, err := r.sender.Compile(0)
	if err != nil {
		return err
	}
	received, err := runner.Run(asked)
	if err != nil {
		return err
	}
	width := r.vocabulary.Width()
	received = append(received, slices.Repeat(asked[2*width:3*width], 2))
	sender, receiver, err := r.exports()
	if err != nil {
		return err
	}
	return errors.Join(runfolder.CheckExport(sender, 2, asked), runfolder.CheckExport(receiver, 2, received[:len(r.receiver.Inputs())]...))
}
