package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/metrics"
)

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
		if s.Samples > 0 {
			cells += fmt.Sprintf(" that cover the variation among %d samples", s.Samples)
		}
	}
	fmt.Fprintf(out, "On %d %s:\n", s.Cells, cells)
	share("macro F1", s.MacroF1, s.MacroF1Interval, "the symbol names the phenotype: the mean F1 of the classes")
	printCounts(cmd, s.Counts)
	share("identification", s.Identification, s.IdentificationInterval, fmt.Sprintf("the receiver finds the target among %d cells", s.Candidates))
	share("balanced accuracy", s.BalancedAccuracy, s.BalancedAccuracyInterval, "the mean recall of the classes")
	share("accuracy", s.Accuracy, s.AccuracyInterval, "the share of the cells that are named rightly")
	if s.Coherence != nil {
		fmt.Fprintf(out, "  %-18s %5.1f%%  two cells that lie close together share a niche\n", "coherence", 100**s.Coherence)
	}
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

func printCounts(cmd *cobra.Command, counts []metrics.Count) {
	const maxClasses = 40
	if len(counts) == 0 {
		return
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "    phenotype\t  called\tlabelled")
	for _, count := range counts[:min(len(counts), maxClasses)] {
		fmt.Fprintf(table, "    %s\t%8d\t%8d\n", count.Class, count.Called, count.Labelled)
	}
	table.Flush()
	if len(counts) > maxClasses {
		fmt.Fprintf(cmd.OutOrStdout(), "    and %d more, in the JSON\n", len(counts)-maxClasses)
	}
}
