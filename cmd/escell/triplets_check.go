package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/triplets"
)

func tripletsCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check RUN",
		Short: "Verify the ontology's rules on a trained run",
		Long: "Check tries every axiom on the run's ONNX files, with no tolerance, and exits with 1 if one is broken\nor none binds. " +
			"It also lists the statements that are not enforced, and the entities that the data puts in\ndisjoint classes.",
		Example: "  escell triplets check run",
		Args:    cobra.ExactArgs(1),
	}
	asJSON, open := cmd.Flags().Bool("json", false, "print each axiom's verdict as JSON"), tripletRun(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := open(args[0])
		if err != nil {
			return err
		}
		verdicts, err := run.Check(cmd.Context())
		if err != nil {
			return err
		}
		broken, rules := slices.DeleteFunc(slices.Clone(verdicts), func(v knowledge.Verdict) bool { return v.Broken == 0 }), run.Record.Rules
		if rules == nil {
			rules = new(knowledge.Rules)
		}
		binding := len(slices.DeleteFunc(slices.Clone(verdicts), func(v knowledge.Verdict) bool { return v.Cases == 0 }))
		if *asJSON {
			err = printJSON(cmd, map[string]any{"broken": len(broken), "binding": binding, "verdicts": verdicts, "unenforced": rules.Unenforced, "conflicts": rules.Conflicts})
		} else {
			printVerdicts(cmd, verdicts, broken, rules)
		}
		if err == nil && len(broken) > 0 {
			err = fmt.Errorf("%d of the %d rules are broken", len(broken), len(verdicts))
		}
		if err == nil && run.Ontology != nil && binding == 0 {
			err = unboundError(run, verdicts)
		}
		return err
	}
	return cmd
}

func unboundError(run *knowledge.Run, verdicts []knowledge.Verdict) error {
	if len(verdicts) == 0 {
		return errors.New("no rule binds, as the ontology has none that can be enforced; nothing was checked")
	}
	return fmt.Errorf("no rule binds, so nothing was checked; the ontology must name things as the triplets do, "+
		"and it has %q where they have %q (a domain, a range or a subclass binds through disjoint classes)",
		verdicts[0].Axiom.Terms, run.Training.Rows[0].Key())
}

func printVerdicts(cmd *cobra.Command, verdicts, broken []knowledge.Verdict, rules *knowledge.Rules) {
	out := cmd.OutOrStdout()
	if rules.Enforced == nil {
		fmt.Fprintln(out, "The run has no ontology, so there is no rule to check.")
		return
	}
	totals := map[triplets.Kind][4]int{}
	for _, v := range verdicts {
		t := totals[v.Axiom.Kind]
		totals[v.Axiom.Kind] = [4]int{t[0] + 1, t[1] + min(v.Cases, 1), t[2] + v.Cases, t[3] + v.Broken}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rule\taxioms\tbearing on the data\tcases tried\tbroken")
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", kind, totals[kind][0], totals[kind][1], totals[kind][2], totals[kind][3])
	}
	table.Flush()
	for _, statement := range rules.Unenforced {
		fmt.Fprintln(out, "Not enforced:", statement)
	}
	for _, conflict := range rules.Conflicts {
		fmt.Fprintf(out, "The data puts %s in disjoint classes: %s\n", conflict.Entity, conflict.Reason)
	}
	for _, v := range broken {
		fmt.Fprintf(out, "Broken: %v, in %d of %d cases; %s\n", v.Axiom, v.Broken, v.Cases, v.Example)
	}
	if len(broken) == 0 && slices.ContainsFunc(verdicts, func(v knowledge.Verdict) bool { return v.Cases > 0 }) {
		fmt.Fprintln(out, "No rule is broken.")
	}
}
