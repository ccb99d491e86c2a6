package main

import (
	"fmt"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/escell/escell/workflow/study"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare TABLE... --by COL --out DIR",
		Short: "Compare groups of samples in their composition, contacts and niches",
		Long: "Compare takes encoded cells, or any table with samples and labels, and tests which labels, contacts and\n" +
			"niches differ between groups. The patient is the replicate, and patients who are in every group are paired.\n" +
			"The folder gets composition.csv, tests.csv, contacts.csv, the quality of each slide, and report.html.",
		Example: "  escell compare run/symbols.csv --by response --out study\n" +
			"  escell compare slides/ --label Phenotype --samples samples.xlsx --by arm --out study\n" +
			"  escell compare symbols.csv --by response --run run --measurements cells.csv --out study",
		Args: cobra.MinimumNArgs(1),
	}
	var o study.Options
	read, flags := tableFlags(cmd, "group", "ignore", "rename"), cmd.Flags()
	cmd.Flag("group").Usage = "a further `column` that tells samples apart; the groups to compare are --by"
	flags.StringVar(&o.By, "by", "", "`column` of the groups, in the tables or in --samples")
	flags.StringVar(&o.Out, "out", "", "`folder` to write")
	flags.String("label", "", "`column` that holds each cell's class (default: the phenotypes and words of encode)")
	flags.StringVar(&o.Samples, "samples", "", "`file` with a row for each sample or patient")
	flags.StringVar(&o.Patient, "patient", "", "`column` of the replicates (default: one named patient, subject, mouse or the like, or else the sample)")
	flags.StringVar(&o.Reference, "reference", "", "`group` that effects are measured from (default: one named control or the like, or else the first)")
	flags.StringVar(&o.Niche, "niche", "", "`column` that holds each cell's niche (default: niche)")
	flags.Float64Var(&o.Touch, "touch", 0, "greatest `distance` between the centres of touching cells (default: 1.5 times each sample's median distance to the nearest cell)")
	flags.StringArrayVar(&o.Measurements, "measurements", nil, "`table` or folder that was encoded, for the staining of each slide; may be repeated")
	flags.StringVar(&o.Run, "run", "", "run `folder` that encoded the cells, for the correction of each slide")
	addThreadsFlag(cmd, &o.Table.Threads)
	force := addForceFlag(cmd)
	require(cmd, "by", "out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		o.Paths, o.Table, o.Force = paths, read(o.Table), *force
		result, err := study.Compare(cmd.Context(), o)
		if err != nil {
			return err
		}
		printStudy(cmd, result)
		notef(cmd, "Wrote the study to %s; open %s", o.Out, filepath.Join(o.Out, "report.html"))
		return nil
	}
	return cmd
}

func printStudy(cmd *cobra.Command, result *study.Result) {
	const shown = 15
	notef(cmd, "Compared %s", result.Design)
	for _, note := range result.Notes {
		notef(cmd, "%s", note)
	}
	found := 0
	for found < len(result.Tests) && result.Tests[found].Found() {
		found++
	}
	if len(result.Tests) == 0 {
		return
	}
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%d of %d tests have q at most 0.05\n", found, len(result.Tests))
	for _, t := range result.Tests[:min(found, shown)] {
		fmt.Fprintf(out, "  %s\t%s\tlog2 %s / %s\t%+.2f (%.2f to %.2f)\tq = %.2g\n", t.Kind, t.Name(), t.Group, t.Reference, t.Effect, t.Low, t.High, t.Q)
	}
	_ = out.Flush() // Like any print, it has no one to tell of a failure.
	if found > shown {
		notef(cmd, "The report lists %d more.", found-shown)
	}
}
