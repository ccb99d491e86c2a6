package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/workflow"
)

// batchFlags holds the flags of a command that can spread its work over the cores or over a Slurm cluster.
type batchFlags struct {
	own *pflag.FlagSet
	workflow.Batch
}

func addBatchFlags(cmd *cobra.Command) *batchFlags {
	f := &batchFlags{own: pflag.NewFlagSet("slurm", pflag.ContinueOnError)}
	f.own.BoolVar(&f.Slurm, "slurm", false, "run as a Slurm job array; repeat the command to join it again")
	f.own.StringVar(&f.Partition, "partition", "", "with --slurm: the partition's `name`")
	f.own.StringVar(&f.Account, "account", "", "with --slurm: the account's `name`")
	f.own.StringVar(&f.Time, "time", "", "with --slurm: the time `limit` of each job, such as 1:30:00")
	f.own.StringVar(&f.Memory, "mem", "", "with --slurm: the `memory` of each job, such as 4G")
	f.own.IntVar(&f.Jobs, "jobs", 0, "with --slurm: the most jobs in the array (default: the cluster's limit)")
	f.own.BoolVar(&f.Detach, "detach", false, "with --slurm: submit, and do not wait")
	f.own.BoolVar(&f.Cancel, "cancel", false, "with --slurm: cancel the jobs, and keep what they finished")
	f.Command, f.Note = runInProcess, func(line string) { notef(cmd, "%s", line) }
	cmd.Flags().AddFlagSet(f.own)
	cmd.MarkFlagsMutuallyExclusive("detach", "cancel")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		f.own.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && !f.Slurm && flag.Name != "slurm" {
				err = fmt.Errorf("--%s needs --slurm", flag.Name)
			}
		})
		return err
	}
	return f
}

// forwarded returns the flags that the user gave, for a task to repeat: all but these, --out, --force, --threads and the named ones.
func (f *batchFlags) forwarded(cmd *cobra.Command, except ...string) []string {
	var args []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if f.own.Lookup(flag.Name) != nil || slices.Contains(append(except, "out", "force", "threads"), flag.Name) {
			return
		}
		for _, value := range flagValues(flag) {
			if flag.Value.Type() == "stringSlice" {
				args = append(args, config.ListFlag(flag.Name, value))
			} else {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	return args
}

// runInProcess runs escell with some arguments, and writes all that it prints to log.
func runInProcess(ctx context.Context, args []string, log io.Writer) error {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(""))
	root.SetOut(log)
	root.SetErr(log)
	return root.ExecuteContext(ctx)
}

func taskCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "task PLAN",
		Short:  "Do one job's share of the work that --slurm submitted",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return workflow.RunTasks(cmd.Context(), args[0], runInProcess)
		},
	}
}
