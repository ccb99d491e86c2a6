package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/workflow/relations"
)

// cohortFlags adds the flags that say how to read cells with coordinates, and returns the function that gives their values.
func cohortFlags(cmd *cobra.Command, roles ...string) func(paths []string) relations.Cohort {
	read := tableFlags(cmd, append(roles, "label", "group")...)
	cmd.Flag("label").Usage = "`column` that holds each cell's label (default: word)"
	cmd.Flag("group").Usage = "a further `column` that tells samples apart; neighbours never cross them"
	touch := cmd.Flags().Float64("touch", 0, "greatest `distance` between the centres of touching cells (default: 1.5 times the median distance to the nearest cell)")
	return func(paths []string) relations.Cohort {
		return relations.Cohort{Paths: paths, Table: read(tables.Options{}), Touch: *touch, Read: func(table *cells.Table, layout *tables.Layout) {
			printCohort(cmd, table)
			for _, note := range layout.Notes {
				notef(cmd, "%s", note)
			}
		}}
	}
}

func printCohort(cmd *cobra.Command, table *cells.Table) {
	if table.X == nil {
		notef(cmd, "Read %d rows.", table.Len())
		return
	}
	notef(cmd, "Read %d cells; labels: %d; samples: %d.", table.Len(), len(table.Classes), max(len(table.SampleNames), 1))
}

func tripletsCellsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cells TABLE... --out FILE",
		Short: "Turn encoded cells with coordinates into spatial triplets",
		Long: "Cells writes the relations, such as (CD8+/2, touches, CK+/1), that stand out from shuffles of the labels\n" +
			"within each sample, corrected for all that are tested. The predicates are touches, near, among and avoids.",
		Example: "  escell triplets cells run/symbols.csv --out relations.csv --report relations.html\n" +
			"  escell triplets cells cells.csv --label Phenotype --touch 12 --out relations.csv",
		Args: cobra.MinimumNArgs(1),
	}
	var job relations.Relating
	cohort, flags := cohortFlags(cmd), cmd.Flags()
	flags.StringVar(&job.Out, "out", "", "`file` to write: .csv, .tsv or .parquet")
	flags.StringVar(&job.Report, "report", "", "HTML `file` that shows them")
	flags.IntVar(&job.Test.Shuffles, "shuffles", 999, "how many shuffles each relation is compared with")
	flags.Float64Var(&job.Test.Alpha, "alpha", 0.01, "greatest chance of any finding where the labels lie at random")
	flags.Uint64Var(&job.Test.Seed, "seed", 0, "seed of the shuffles")
	addThreadsFlag(cmd, &job.Test.Threads)
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if job.Test.Shuffles < 1 || !(job.Test.Alpha > 0) {
			return usagef("--shuffles and --alpha must be above 0")
		}
		job.Cohort = cohort(paths)
		job.Table.Threads = job.Test.Threads
		r, err := relations.Cells(cmd.Context(), job)
		if err != nil {
			return err
		}
		if r.Neighbours.Unplaced > 0 {
			notef(cmd, "%d cells lack a coordinate, and are left out.", r.Neighbours.Unplaced)
		}
		notef(cmd, "Cells touch within %.4g; the average cell has %.1f neighbours within twice that.", r.Neighbours.Touch, float64(r.Neighbours.Len())/float64(r.Table.Len()-r.Neighbours.Unplaced))
		fmt.Fprintf(cmd.OutOrStdout(), "%d of %d triplets stand out from %d shuffles\n", len(r.Found), len(r.Relations), r.Options.Shuffles)
		notef(cmd, "Wrote the triplets to %s", job.Out)
		return nil
	}
	guardOutputs(cmd, outputs{"out": output.Relations, "report": output.RelationsPage})
	return cmd
}

func tripletsFindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find SUBJECT PREDICATE OBJECT TABLE...",
		Short: "Retrieve the places, or the items, that match a triplet",
		Long: "Find lists the cells of an encoded cohort at which a relation holds: touches, near or among.\n" +
			"With --run, a model from escell triplets analogy ranks cells or items by their features alone,\n" +
			"even for a combination that it never saw.",
		Example: "  escell triplets find CD8+/2 touches CK+/1 run/symbols.csv --out places.csv\n" +
			"  escell triplets find CD8+/2 among CK+/1 new.csv --run model --report places.html",
		Args: cobra.MinimumNArgs(4),
	}
	var s relations.Search
	cohort, flags := cohortFlags(cmd), cmd.Flags()
	flags.StringVar(&s.Run, "run", "", "`folder` of a retrieval model (default: the cells' labels decide)")
	method := flags.String("method", "", "`how` the model embeds the phrase: words, direct or analogy (default: the run decides)")
	flags.IntVar(&s.Top, "top", 0, "most results (default: all in a file, and 20 on the screen)")
	flags.Float64Var(&s.MinScore, "min-score", 0.05, "lowest `score` of a model's, from 0 to 1, that counts as a result")
	flags.StringVar(&s.Out, "out", "", "`file` to write: .csv, .tsv or .parquet")
	flags.StringVar(&s.Report, "report", "", "HTML `file` with maps of the places")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if s.Top < 0 || !(s.MinScore >= 0 && s.MinScore <= 1) || *method != "" && s.Run == "" {
			return usagef("--top cannot be negative, --min-score is from 0 to 1, and --method needs --run")
		}
		s.Triplet, s.Cohort, s.Method = triplets.Key(args), cohort(args[3:]), analogy.Method(*method)
		r, err := relations.Find(cmd.Context(), s)
		if err != nil {
			return err
		}
		printQuery(cmd, r)
		if s.Out != "" {
			notef(cmd, "Wrote the results to %s", s.Out)
			return nil
		}
		printRows(cmd, r.Text(cmp.Or(s.Top, 20)))
		return nil
	}
	guardOutputs(cmd, outputs{"out": output.Matches, "report": output.MatchesPage})
	return cmd
}

func printQuery(cmd *cobra.Command, r *relations.Results) {
	if r.Query == nil {
		notef(cmd, "The relation holds at %d places.", r.Total)
		return
	}
	seen := "never saw"
	if r.Query.Seen {
		seen = "saw"
	}
	notef(cmd, "Training %s this triplet. By the method %q, %d results reach --min-score; the highest score is %.3g.", seen, r.Query.Method, r.Total, r.Highest)
	for _, source := range r.Query.Sources {
		notef(cmd, "  from %s, similarity %.2f", relations.FormatTriplet(source.Triplet), source.Similarity)
	}
}

func printRows(cmd *cobra.Command, rows [][]string) {
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(out, strings.Join(row, "\t"))
	}
	out.Flush()
}
