package main

import (
	"github.com/spf13/cobra"

	"github.com/escell/escell/workflow"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval RUN TABLE...|IMAGE",
		Short: "Score a run on labelled tables",
		Long: "Eval scores a run on every cell of the tables, so give it cells that the run was not trained on.\n" +
			"The label column is the one that the run was trained with, unless --label names another.",
		Example: "  escell eval run slide2.csv --json\n  escell eval run slide2.ome.tif --mask cells2.tif --labels labels2.csv",
		Args:    cobra.MinimumNArgs(2),
	}
	var e workflow.Evaluation
	asJSON := cmd.Flags().Bool("json", false, "print the figures as JSON")
	e.Corrected = addStainingFlags(cmd, &e.AsIs, &e.AnyScale).add
	addThreadsFlag(cmd, &e.Table.Threads)
	read, in := tableFlags(cmd, "label", "group", "rename"), imageFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		slide, done, err := in.openSlide(cmd, args[1:])
		defer done()
		if err != nil {
			return err
		}
		e.Paths, e.Slide, e.Table = args[1:], slide, read(e.Table)
		scores, err := workflow.Evaluate(cmd.Context(), args[0], e)
		if err != nil {
			return err
		}
		if scores.UnknownClasses != nil && scores.Coherence != nil {
			notef(cmd, "The niches do not know %s, so those cells are no part of any surroundings.", someOf(scores.UnknownClasses))
		} else if scores.UnknownClasses != nil {
			notef(cmd, "No symbol names %s, so those cells count as misnamed.", someOf(scores.UnknownClasses))
		}
		if *asJSON {
			return printJSON(cmd, scores)
		}
		printScores(cmd, scores, rowsOf(slide == nil || slide.Mask != nil))
		return nil
	}
	return cmd
}
