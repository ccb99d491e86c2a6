package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/metrics"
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
	addAnyScaleFlag(cmd, &e.AnyScale)
	addThreadsFlag(cmd, &e.Table.Threads)
	read, in := tableFlags(cmd, "label", "rename"), imageFlags(cmd)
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
		if scores.UnknownClasses != nil {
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

func printScores(cmd *cobra.Command, s metrics.Scores, cells string) {
	out := cmd.OutOrStdout()
	share := func(name string, value *float64, interval []float64, meaning string) {
		if value != nil {
			fmt.Fprintf(out, "  %-18s %5.1f%%  (%.1f to %.1f)  %s\n", name, 100**value, 100*interval[0], 100*interval[1], meaning)
		}
	}
	if s.AttributeAccuracy != nil || s.BagDisentanglement != nil {
		cells = strings.Replace(cells, "cells", "combinations", 1)
	}
	if s.Identification != nil || s.Accuracy != nil {
		cells += ", with 95% intervals"
	}
	fmt.Fprintf(out, "On %d %s:\n", s.Cells, cells)
	share("identification", s.Identification, s.IdentificationInterval, fmt.Sprintf("the receiver finds the target among %d cells", s.Candidates))
	share("balanced accuracy", s.BalancedAccuracy, s.BalancedAccuracyInterval, "the symbol names the phenotype, each class weighted alike")
	share("accuracy", s.Accuracy, s.AccuracyInterval, "the same, each cell weighted alike")
	fmt.Fprintf(out, "  %-18s %5d\n", "symbols used", s.SymbolsUsed)
	if s.MessageLength == nil && s.Reconstruction == nil && s.BagDisentanglement == nil {
		return // Only sequences, reconstruction and worlds of attributes are judged by their language.
	}
	for _, figure := range s.Figures() {
		if figure.Value != nil {
			fmt.Fprintf(out, "  %-18s %5.2f   %s\n", figure.Name, *figure.Value, figure.Meaning)
		}
	}
}
