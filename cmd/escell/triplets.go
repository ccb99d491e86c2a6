package main

import (
	"github.com/spf13/cobra"

	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets/tripletfile"
)

func tripletsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triplets",
		Short: "Learn, complete and score knowledge triplets",
		Long: "Triplets such as (variation, drug, phenotype) are learned by a sender and a receiver, like cells.\n" +
			"This is a research tool. What it predicts is not clinical advice.",
		Example: "  escell triplets train train.tsv --valid valid.tsv --out run\n" +
			"  escell triplets complete run rs4149056 '?' Myopathy",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		tripletsTrainCommand(),
		tripletsEvalCommand(),
		tripletsScoreCommand(),
		tripletsCompleteCommand(),
		tripletsCheckCommand(),
		tripletsCellsCommand(),
		tripletsAnalogyCommand(),
		tripletsFindCommand(),
		tripletsConceptsCommand(),
	)
	return cmd
}

// tripletFlags adds the flags that say how to read triplets, and returns the function that gives their values.
func tripletFlags(cmd *cobra.Command) func() (tripletfile.Options, error) {
	o := tripletfile.Options{Note: func(note string) { notef(cmd, "%s", note) }}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Columns, "columns", nil, "`names` or numbers of the three slots' columns, as A,B,C or 1,3,2 (default: found from the file)")
	flags.StringVar(&o.Truth, "truth", "", "`column` that marks each row as true or false, by name or number, or none (default: found from the file)")
	flags.StringVar(&o.Header, "header", "", "`yes` or no: whether the first row is a header, if the file does not show it")
	sheet := flags.String("sheet", "", "`name` of the sheet to read from a workbook")
	return func() (tripletfile.Options, error) {
		o.Table = tables.Options{Sheet: *sheet, Stdin: cmd.InOrStdin()}
		switch {
		case len(o.Columns) != 0 && len(o.Columns) != 3:
			return o, usagef("--columns takes three names, not %d; name side columns with --side", len(o.Columns))
		case o.Header != "" && o.Header != "yes" && o.Header != "no":
			return o, usagef("--header takes yes or no")
		}
		return o, nil
	}
}

// tripletRun adds --threads, and returns the function that opens a run with it.
func tripletRun(cmd *cobra.Command) func(dir string) (*knowledge.Run, error) {
	var threads int
	addThreadsFlag(cmd, &threads)
	return func(dir string) (*knowledge.Run, error) {
		run, err := knowledge.Open(dir)
		if err != nil {
			return nil, err
		}
		return run.WithThreads(threads), nil
	}
}
