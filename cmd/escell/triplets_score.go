package main

import (
	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/workflow/relations"
)

func tripletsScoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "score RUN FILE --out FILE",
		Short:   "Give each triplet of a file a confidence",
		Long:    "Score writes each row again, under a header, with the calibrated probability that its triplet is true.",
		Example: "  escell triplets score run candidates.tsv --out scored.tsv",
		Args:    cobra.ExactArgs(2),
	}
	out, open, read := cmd.Flags().String("out", "", "`file` to write: .csv, .tsv or .parquet"), tripletRun(cmd), tripletFlags(cmd)
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := read()
		if err != nil {
			return err
		}
		run, err := open(args[0])
		if err != nil {
			return err
		}
		scored, err := relations.Score(cmd.Context(), run, args[1], o, *out)
		if err != nil {
			return err
		}
		if scored.Unknown > 0 {
			notef(cmd, "%d rows have a name that training never saw, such as %q; their confidence rests on the rest of the row.", scored.Unknown, scored.Example)
		}
		if scored.Classification != nil {
			notef(cmd, "%s", describeClassification(*scored.Classification))
		}
		noteCalibration(cmd, run)
		notef(cmd, "Wrote %d rows to %s", scored.Rows, *out)
		return nil
	}
	guardOutputs(cmd, outputs{"out": output.Scores})
	return cmd
}
