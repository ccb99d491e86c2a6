package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/sdk/triplets/tripletfile"
	"github.com/escell/escell/workflow/relations"
)

func tripletsEvalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval RUN FILE",
		Short: "Rank the true answers of held-out triplets",
		Long: "Eval hides each slot of each triplet in turn, and ranks the true answer among the candidates that are\n" +
			"not known to be true from training, validation or the file. Ties take the mean rank. The overall\n" +
			"figures are over subjects and objects, as published ones are.",
		Example: "  escell triplets eval run test.tsv --json",
		Args:    cobra.ExactArgs(2),
	}
	asJSON, open, read := cmd.Flags().Bool("json", false, "print the figures as JSON"), tripletRun(cmd), tripletFlags(cmd)
	filter := cmd.Flags().StringArray("filter", nil, "`file` of further true triplets, which do not count as wrong answers")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := read()
		if err != nil {
			return err
		}
		run, err := open(args[0])
		if err != nil {
			return err
		}
		o.Like = run.Training
		file, err := tripletfile.Read(cmd.Context(), args[1], o)
		if err != nil {
			return err
		}
		if file.Len() == 0 {
			return fmt.Errorf("%s marks every row as false, and only true triplets can be ranked; use escell triplets score, or give --truth none", args[1])
		}
		known, _, err := tripletfile.ReadAll(cmd.Context(), *filter, o)
		if err != nil {
			return err
		}
		scores, err := run.Evaluate(cmd.Context(), file.Set, known)
		if err != nil {
			return err
		}
		classification, err := relations.Classify(cmd.Context(), run, file)
		if err != nil {
			return err
		}
		if scores.InTraining+scores.InValidation > 0 {
			notef(cmd, "%d of these triplets are also training triplets and %d are validation triplets, which flatters the figures.", scores.InTraining, scores.InValidation)
		}
		if *asJSON {
			return printJSON(cmd, struct {
				knowledge.Scores
				Classification *knowledge.Reliability `json:"classification,omitempty"`
			}{scores, classification})
		}
		printRanks(cmd, run, scores, "triplets")
		if classification != nil {
			fmt.Fprintln(cmd.OutOrStdout(), describeClassification(*classification))
		}
		return nil
	}
	return cmd
}

func describeClassification(r knowledge.Reliability) string {
	return fmt.Sprintf("The confidence tells %d true triplets from %d false ones with an accuracy of %.3f and an AUROC of %.3f.", r.True, r.False, r.Accuracy, r.AUROC)
}

func printRanks(cmd *cobra.Command, run *knowledge.Run, s knowledge.Scores, what string) {
	out, slots := cmd.OutOrStdout(), run.Training.Slots()
	fmt.Fprintf(out, "Filtered ranks on %d %s:\n", s.Triplets, what)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  missing\tMRR\thits@1\thits@10")
	line := func(name string, r triplets.Ranks) {
		fmt.Fprintf(table, "  %s\t%.3f ± %.3f\t%.3f\t%.3f\n", name, r.MRR, r.Margin, r.Hits1, r.Hits10)
	}
	for _, name := range slots {
		line(name, s.BySlot[name])
	}
	line(slots[triplets.Subject]+" or "+slots[triplets.Object], s.Ranks)
	table.Flush()
	if s.Unknown > 0 {
		fmt.Fprintf(out, "%d rows have a name that training never saw, such as %s. They are counted; without them the MRR is %.3f.\n",
			s.Unknown, someOf(s.UnknownNames[:min(len(s.UnknownNames), 3)]), s.Known.MRR)
	}
}
