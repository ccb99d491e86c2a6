package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
	"github.com/escell/escell/workflow/relations"
)

func trainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train TABLE...|IMAGE --out RUN",
		Short: "Learn a language from per-cell tables, or from the pixels of an image",
		Long: "Train learns a symbol for every cell, and writes a run folder with both agents as ONNX files,\n" +
			"each cell's symbol and a report. Its figures come from test cells that training never saw.\n" +
			"Without --label it finds populations, and names them after their markers.\n" +
			"With --preset niches each symbol is for a cell's surroundings, from the labels and positions alone.\n\n" +
			"Given an image and its --mask, the agents look at the pixels around each cell. Given an image alone,\n" +
			"they map its regions.",
		Example: "  escell train cells.csv --label Phenotype --out run\n" +
			"  escell train cells.csv --out populations\n" +
			"  escell train cells.csv slide2.csv --from run --out run2\n" +
			"  escell train cells.csv --cell-types phenotype_workflow.csv --out run\n" +
			"  escell train cells.csv --label Phenotype --preset niches --out niches\n" +
			"  escell train slides/ --label Class --group file --ignore 'DAPI*' --out run\n" +
			"  escell train cells.csv --label Phenotype --preset paper-target --out paper\n" +
			"  escell train slide.ome.tif --mask cells.tif --labels labels.csv --label Phenotype --out run\n" +
			"  escell train slide.ome.tif --symbols 5 --out regions",
		Args: cobra.ArbitraryArgs, // A world of attributes needs no table.
	}
	f, read := addRunFlags(cmd, ""), tableFlags(cmd, "label", "group", "features", "ignore", "covariates")
	addPartFlags(cmd)
	addPluginFlags(cmd)
	cellTypes := cmd.Flags().String("cell-types", "", "`file` of cell types and their markers to use in place of labels, or beside them for its hierarchy: scimap's CSV or Astir's YAML")
	gates := cmd.Flags().String("gates", "", "`thresholds` for --cell-types, such as CD3=120,CD8=80, or one number for all markers (default: fitted to the cells)")
	from := cmd.Flags().String("from", "", "`run` to continue with more labels, slides or classes; its symbols keep their numbers, words and colours")
	in := imageFlags(cmd)
	cmd.Flags().Bool("as-is", false, "do not correct the samples for their staining, now or when the run is used")
	cmd.Flags().Int("patch", 0, "side of an image's patches, in `pixels` (default: fitted to the cells, or 32 without a mask)")
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		slide, done, err := in.openSlide(cmd, paths)
		defer done()
		if err != nil {
			return err
		}
		if slide != nil {
			paths = nil
		}
		return train(cmd, f, read, workflow.Training{Paths: paths, Slide: slide, From: *from, CellTypes: *cellTypes, Gates: *gates})
	}
	return cmd
}

// train completes a training from the flags, runs it and prints its figures.
func train(cmd *cobra.Command, f *runFlags, read func(tables.Options) tables.Options, t workflow.Training) error {
	// The collector counts this memory, which is never touched, and so does not run again and again while the heap is tiny.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	return f.train(cmd, workflow.CheckSettings, func(into relations.Folder) (printResult func(), err error) {
		if t.Table, t.Changes, err = config.SplitTable(into.Changes); err != nil {
			return nil, err
		}
		t.Table, t.Out, t.Force, t.Options = read(t.Table), into.Out, into.Force, into.Options
		t.Read = func(table *cells.Table, layout *tables.Layout) { printLayout(cmd, table, layout) }
		run, err := workflow.Train(cmd.Context(), t)
		if errors.Is(err, workflow.ErrNoTable) {
			return nil, usageError{err}
		}
		return func() {
			printNiches(cmd, run.Model)
			printRun(cmd, run.Record, rowsOf(t.Slide == nil || t.Slide.Mask != nil))
		}, err
	})
}

func printRun(cmd *cobra.Command, r escell.Record, rows string) {
	printNotes(cmd, r.Notes)
	printCorrections(cmd, r.Corrections)
	printFigures(cmd, r.Figures)
	if tested := r.Samples[r.ScoredOn]; tested != nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Scored on samples that training never saw: %s\n", someOf(tested))
	}
	printScores(cmd, r.Metrics, r.ScoredOn+" "+rows)
}

func printNiches(cmd *cobra.Command, model *escell.Model) {
	if model.NicheTypes == nil {
		return
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Niches:")
	for _, w := range model.Lexicon {
		fmt.Fprintf(cmd.OutOrStdout(), "  %d  %s  (%s)\n", w.Symbol, w.Word, w.Gloss)
	}
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		notef(cmd, "%s", note)
	}
}
