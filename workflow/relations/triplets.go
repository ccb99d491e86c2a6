package relations

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/sdk/triplets/tripletfile"
	"github.com/escell/escell/workflow/internal/report"
	"github.com/escell/escell/workflow/internal/training"
)

// Completion describes one training of a model that completes triplets. Only Training and Out are needed.
type Completion struct {
	Training []string
	knowledge.Sources
	// Read says how to read the triplets. Its Columns win over those of Sources.
	Read tripletfile.Options
	Folder
}

// TrainCompletion reads the files, trains, and writes the run folder with its report.
func TrainCompletion(ctx context.Context, job Completion) (run *knowledge.Run, err error) {
	if err := knowledge.CheckSettings(job.Changes); err != nil {
		return nil, err
	}
	inputs := slices.Concat(job.Training, job.Validation, job.Test, job.False, job.Ontology, job.Types)
	err = training.Folder(job.Folder).Run(inputs, nil, func(o escell.Options) (result training.Result, err error) {
		data, err := job.read(ctx)
		if err != nil {
			return result, err
		}
		if run, err = knowledge.Train(ctx, data, job.Changes, o); err != nil {
			return result, err
		}
		run.Record.Title = training.Title(job.Training)
		return training.Result{
			Save: run.Save, Report: func(string) (report.Page, error) { return completionPage(run), nil },
			Interactions: func(w io.Writer) error { return writeCompletions(ctx, w, run) },
		}, nil
	})
	return run, err
}

// writeCompletions hides the object of some held-out triplets, and writes the best answer that is not otherwise known.
func writeCompletions(ctx context.Context, w io.Writer, run *knowledge.Run) error {
	const maxRounds, maxAnswers = 500, 10
	type round struct {
		Triplet triplets.Key `json:"triplet"`
		Split   string       `json:"split"`
		Pick    string       `json:"pick"`
		Hit     bool         `json:"hit"`
	}
	held, split := run.Test, "test"
	if held.Len() == 0 {
		held, split = run.Validation, "validation"
	}
	if held.Len() == 0 { // A refit leaves no validation triplets.
		held, split = run.Training, "training"
	}
	var rounds []round
	for _, t := range cells.Thin(held.Triplets(), maxRounds) {
		answers, err := run.Complete(ctx, knowledge.Query{Triplet: t, Missing: triplets.Object, Top: maxAnswers})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r := round{Triplet: t.Key(), Split: split}
		best := slices.IndexFunc(answers, func(a knowledge.Answer) bool { return a.Known == "" || a.Name == r.Triplet[triplets.Object] })
		if err == nil && best >= 0 { // A triplet with a name that the run does not know gets no pick.
			r.Pick, r.Hit = answers[best].Name, answers[best].Name == r.Triplet[triplets.Object]
		}
		rounds = append(rounds, r)
	}
	return jsonLines(rounds)(w)
}

func (job Completion) read(ctx context.Context) (data knowledge.Data, err error) {
	if job.Read.Columns == nil {
		job.Read.Columns = job.Columns
	}
	if data.Ontology, err = job.readOntology(ctx); err != nil {
		return data, err
	}
	if data.Training, data.False, err = tripletfile.ReadAll(ctx, job.Training, job.Read); err != nil {
		return data, err
	}
	if data.Training.Len() == 0 && data.False.Len() > 0 {
		return data, errors.New("every training triplet is marked as false; if the marks mean something else, give --truth none")
	}
	job.Read.Like = data.Training
	var errs [3]error
	var marked *triplets.Set
	data.Validation, marked, errs[0] = tripletfile.ReadAll(ctx, job.Validation, job.Read)
	data.Test, data.FalseTest, errs[1] = tripletfile.ReadAll(ctx, job.Test, job.Read)
	data.False = triplets.Join(data.False, marked)
	for _, path := range job.False {
		file, err := tripletfile.Read(ctx, path, job.Read)
		if err != nil {
			errs[2] = err
			break
		}
		// Of a file that marks some rows as false, the others are true.
		if marked = file.False; marked.Len() == 0 {
			marked = file.All
		}
		data.False = triplets.Join(data.False, marked)
	}
	if data.Test != nil && data.Test.Len() == 0 {
		errs[1] = errors.New("every test triplet is marked as false, and only true ones can be ranked; give the true ones with --test too")
	}
	return data, errors.Join(errs[:]...)
}

func (job Completion) readOntology(ctx context.Context) (*triplets.Ontology, error) {
	if len(job.Ontology)+len(job.Types) == 0 {
		return nil, nil
	}
	all := new(triplets.Ontology)
	for _, path := range job.Ontology {
		o, err := tripletfile.ReadOntology(ctx, path)
		if err != nil {
			return nil, err
		}
		all.Axioms, all.Unenforced = append(all.Axioms, o.Axioms...), append(all.Unenforced, o.Unenforced...)
	}
	for _, path := range job.Types {
		pairs, err := tripletfile.ReadTypes(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			all.Axioms = append(all.Axioms, triplets.NewAxiom(triplets.Type, pair[:]...))
		}
	}
	return all, nil
}
