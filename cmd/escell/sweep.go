package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow"
)

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep FILE.toml --out DIR",
		Short: "Train over a grid or a random search of settings and seeds",
		Long: `Sweep trains every point with every seed, picks the best by its validation figures, and writes
results.csv, trials.csv, report.html and best.toml.
Run again, it does only what is missing. A file looks like this:

  tables = ["cells.csv"]
  seeds = [0, 1, 2]
  [settings]
  table.label = "Phenotype"
  [search]
  sender = ["gated", "dense"]
  training.rate = [0.003, 0.01]`,
		Example: "  escell sweep sweep.toml --out sweep\n  escell sweep sweep.toml --out sweep --slurm --partition short --time 10",
		Args:    cobra.ExactArgs(1),
	}
	out, threads := cmd.Flags().String("out", "", "`folder` for the trials and the results"), 0
	force := addForceFlag(cmd)
	addPluginFlags(cmd)
	addThreadsFlag(cmd, &threads)
	f := addBatchFlags(cmd)
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ranking, err := f.Sweep(cmd.Context(), workflow.Sweep{
			File: args[0], Out: *out, Force: *force, Flags: f.forwarded(cmd), Threads: threads,
			Parts: func() (*sdk.Registry, func(), error) { return loadParts(cmd) },
		})
		fmt.Fprint(cmd.OutOrStdout(), ranking)
		return err
	}
	return cmd
}
