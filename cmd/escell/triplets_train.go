package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/workflow/relations"
)

func tripletsTrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train FILE... --out RUN",
		Short: "Learn to complete triplets",
		Long: "Train learns to predict any slot of a triplet from the other two, and writes a run folder with both\n" +
			"agents as ONNX files and a report. Without --valid it holds out some triplets, and learns them last.",
		Example: "  escell triplets train train.tsv --valid valid.tsv --out run\n" +
			"  escell triplets train pgx.csv --columns variation,drug,phenotype --side gene --out run\n" +
			"  escell triplets train train.tsv --ontology ontology.owl --types types.tsv --out run",
		Args: cobra.MinimumNArgs(1),
	}
	read, flags := tripletFlags(cmd), cmd.Flags()
	var given knowledge.Sources
	flags.StringArrayVar(&given.Validation, "valid", nil, "`file` of validation triplets")
	flags.StringArrayVar(&given.Test, "test", nil, "`file` of test triplets, for the reported figures")
	flags.StringArrayVar(&given.False, "false", nil, "`file` of triplets known to be false, to calibrate the confidence against")
	flags.StringArrayVar(&given.Ontology, "ontology", nil, "`file` of rules to keep: Turtle, RDF/XML, N-Triples or a table of statements")
	flags.StringArrayVar(&given.Types, "types", nil, "`file` of entities and their classes")
	side := flags.StringSlice("side", nil, "`columns` that describe a slot, as gene or gene=variation, or none (default: found from the data)")
	group := flags.String("group", "", "`column` whose rows of one value are held out together, or none (default: found from the data)")
	flags.Float64("test-fraction", 0, "share of the triplets to hold out for the reported figures, without --test")
	check := func(overrides map[string]any) error {
		_, rest, err := knowledge.SplitSources(overrides)
		return errors.Join(err, knowledge.CheckSettings(rest))
	}
	trainsInto(cmd, check, func(paths []string, into relations.Folder) (show func(), err error) {
		job := relations.Completion{Training: paths, Folder: into}
		if job.Read, err = read(); err != nil {
			return nil, err
		}
		if job.Sources, job.Changes, err = knowledge.SplitSources(into.Changes); err != nil {
			return nil, err
		}
		if job.Sources = given.Over(job.Sources); *side != nil {
			job.Changes["side"] = *side
		}
		if *group != "" {
			job.Changes["group"] = *group
		}
		run, err := relations.TrainCompletion(cmd.Context(), job)
		if err != nil {
			return nil, err
		}
		return func() {
			printNotes(cmd, run.Record.Notes)
			if run.Record.ScoredOn == knowledge.ScoredOnNothing {
				return
			}
			printFigures(cmd, run.Record.Figures)
			printRanks(cmd, run, run.Record.Metrics, run.Record.ScoredOn+" triplets")
			if run.Record.FalseTest {
				fmt.Fprintln(cmd.OutOrStdout(), describeClassification(run.Record.Reliability))
			}
			if run.Test.Len() == 0 {
				notef(cmd, "%s", relations.PartialFilter)
			}
		}, nil
	})
	cmd.Flag("sender").Usage = "`name` of the sender: complex (the default), distmult, transe, rotate or a plugin's"
	cmd.Flag("receiver").Usage = "`name` of the receiver: product, distance or a plugin's (default: the one that suits the sender)"
	return cmd
}
