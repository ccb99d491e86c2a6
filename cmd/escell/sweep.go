package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/sweep"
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
		plan, err := sweep.Read(args[0])
		if err != nil {
			return err
		}
		if err := plan.CheckFolder(*out, args[0], *force); err != nil {
			return err
		}
		registry, closePlugins, err := loadParts(cmd)
		if err != nil {
			return err
		}
		tasks, err := plan.Trials(*out, f.forwarded(cmd), registry)
		if closePlugins(); err != nil { // Each trial starts its own.
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if ended, err := f.run(cmd, filepath.Join(*out, "slurm"), tasks, threads); !ended {
			return err
		}
		results, err := plan.Collect(tasks)
		if err != nil {
			return err
		}
		for _, task := range results.Failed {
			notef(cmd, "Failed: %s: %s", task.Name, task.Failure())
		}
		if err := results.Write(*out, filepath.Base(args[0])); err != nil {
			return err
		}
		printSweep(cmd, results, *out)
		return nil
	}
	return cmd
}

func printSweep(cmd *cobra.Command, r *sweep.Results, out string) {
	const shown = 10
	w := cmd.OutOrStdout()
	fmt.Fprintf(w, "By %s, as means over the seeds with 95%% intervals:\n", r.Ranking())
	for rank, point := range r.Points[:min(len(r.Points), shown)] {
		fmt.Fprintf(w, "%3d. %-17s %s", rank+1, sweep.Format(r.Score(point)), r.Describe(point.Index))
		if failed := point.Failures(); failed > 0 {
			fmt.Fprintf(w, " (%d failed)", failed)
		}
		fmt.Fprintln(w)
	}
	if verdict := r.Verdict(); verdict != "" {
		fmt.Fprintln(w, "The first is the best.", verdict)
	}
	fmt.Fprintf(w, "Wrote %s; open %s\n", filepath.Join(out, sweep.TableFile), filepath.Join(out, sweep.PageFile))
}
