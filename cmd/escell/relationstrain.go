package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/knowledge/concepts"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/relations"
)

// trainsInto makes a command one that trains into a run folder. Train does the work, and returns the function that
// prints its result once the progress is off the screen.
func trainsInto(cmd *cobra.Command, check func(map[string]any) error, train func(paths []string, into relations.Folder) (func(), error)) {
	f := addRunFlags(cmd, "")
	addPluginFlags(cmd)
	for _, kind := range []string{"game", "sender", "receiver"} {
		cmd.Flags().String(kind, "", "`name` of another "+kind+", such as a plugin's")
	}
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		defer limitGarbage()()
		return f.train(cmd, check, func(into relations.Folder) (func(), error) { return train(paths, into) })
	}
}

func tripletsAnalogyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "analogy TABLE... --out RUN",
		Short: "Learn to retrieve places or items by a triplet, even an unseen one",
		Long: "Analogy learns joint embeddings of triplets and of the items that they describe, for escell triplets find.\n" +
			"With --labels or --label the items are pairs of neighbouring cells. Otherwise the table has a row for each\n" +
			"item: subject, predicate, object and features. Some triplets are held out, to measure what analogy gains.",
		Example: "  escell triplets analogy cells.csv --labels run/symbols.csv --out model\n" +
			"  escell triplets analogy items.csv --vectors glove.txt --out model",
		Args: cobra.MinimumNArgs(1),
	}
	var job relations.Retrieval
	cohort, flags := cohortFlags(cmd, "features", "ignore"), cmd.Flags()
	flags.StringVar(&job.Vectors, "vectors", "", "`file` of word vectors in word2vec's or GloVe's text form (default: each word's mean features)")
	flags.StringSliceVar(&job.Columns, "columns", nil, "`names` of the items' three columns (default: subject,predicate,object)")
	flags.Float64("test-fraction", 0.2, "share of the items held out for the reported figures; may be 0")
	trainsInto(cmd, analogy.CheckSettings, func(paths []string, into relations.Folder) (func(), error) {
		job.Cohort, job.Folder = cohort(paths), into
		job.Table.Threads = into.Options.Threads
		job.Read = func(table *cells.Table, layout *tables.Layout) {
			printCohort(cmd, table)
			notef(cmd, "Using %d features: %s", len(table.Features), someOf(table.Features))
			printSkipped(cmd, layout)
		}
		run, err := relations.TrainAnalogy(cmd.Context(), job)
		if err != nil {
			return nil, err
		}
		return func() { printRetrieval(cmd, run.Record) }, nil
	})
	return cmd
}

func printRetrieval(cmd *cobra.Command, r analogy.Record) {
	printNotes(cmd, r.Notes)
	rows := [][]string{{fmt.Sprintf("Mean average precision on %d test items:", r.TestItems)}, {"", "triplets", "words", "direct", "analogy", "chance"}}
	for i, s := range []analogy.Scores{r.Unseen, r.Seen} {
		if len(s.Queries) > 0 {
			row := []string{[]string{"  unseen", "  seen"}[i], fmt.Sprint(len(s.Queries))}
			rows = append(rows, withFigures(row, s.MAP[analogy.Words], s.MAP[analogy.Direct], s.MAP[analogy.ByAnalogy], s.Chance))
		}
	}
	if len(rows) == 2 {
		rows = nil
	}
	printRows(cmd, append(rows, []string{relations.DescribeGain(r.Unseen)}))
}

func withFigures(row []string, figures ...float64) []string {
	for _, figure := range figures {
		row = append(row, fmt.Sprintf("%.3f", figure))
	}
	return row
}

func tripletsConceptsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "concepts FILE... --out RUN",
		Short: "Discover kinds of entities, and the relations between them",
		Long: "Concepts lets the scorer of triplets know each entity by one symbol alone, so that symbols become concepts.\n" +
			"The run lists their members in concepts.csv and their relations in relations.csv.",
		Example: "  escell triplets concepts train.tsv --out run\n" +
			"  escell triplets concepts train.tsv --symbols 64 --types types.tsv --out run",
		Args: cobra.MinimumNArgs(1),
	}
	var job relations.Discovery
	read := tripletFlags(cmd)
	cmd.Flags().Int("symbols", 32, "most concepts")
	cmd.Flags().StringVar(&job.Types, "types", "", "`file` of entities and their types, hidden from training, to score the concepts beside k-means")
	trainsInto(cmd, concepts.CheckSettings, func(paths []string, into relations.Folder) (show func(), err error) {
		if job.Read, err = read(); err != nil {
			return nil, err
		}
		job.Paths, job.Folder = paths, into
		run, err := relations.TrainConcepts(cmd.Context(), job)
		if err != nil {
			return nil, err
		}
		return func() { printConcepts(cmd, run) }, nil
	})
	return cmd
}

func printConcepts(cmd *cobra.Command, run *concepts.Run) {
	r := run.Record
	printNotes(cmd, r.Notes)
	rows := [][]string{{fmt.Sprintf("%d entities fall into %d concepts, with %d relations between them.", r.Entities, len(r.Concepts), len(run.Relations))}}
	if j := r.TypeScores; j != nil {
		rows = append(rows, []string{fmt.Sprintf("Against the %d hidden types of %d entities:", j.Types, j.Typed)}, []string{"", "NMI", "adjusted Rand", "purity"})
		for _, g := range j.Groupings {
			rows = append(rows, withFigures([]string{"  " + g.Name}, g.Information, g.AdjustedRand, g.Purity))
		}
	}
	printRows(cmd, rows)
}
