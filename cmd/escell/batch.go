package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/escell/escell/internal/batch"
	"github.com/escell/escell/internal/slurm"
)

// batchFlags holds the flags of a command that can spread its work over the cores or over a Slurm cluster.
type batchFlags struct {
	own                   *pflag.FlagSet
	slurm, detach, cancel bool
	cluster               slurm.Cluster
}

func addBatchFlags(cmd *cobra.Command) *batchFlags {
	f := &batchFlags{own: pflag.NewFlagSet("slurm", pflag.ContinueOnError)}
	f.own.BoolVar(&f.slurm, "slurm", false, "run as a Slurm job array; repeat the command to join it again")
	f.own.StringVar(&f.cluster.Partition, "partition", "", "with --slurm: the partition's `name`")
	f.own.StringVar(&f.cluster.Account, "account", "", "with --slurm: the account's `name`")
	f.own.StringVar(&f.cluster.Time, "time", "", "with --slurm: the time `limit` of each job, such as 1:30:00")
	f.own.StringVar(&f.cluster.Memory, "mem", "", "with --slurm: the `memory` of each job, such as 4G")
	f.own.IntVar(&f.cluster.Jobs, "jobs", 0, "with --slurm: the most jobs in the array (default: the cluster's limit)")
	f.own.BoolVar(&f.detach, "detach", false, "with --slurm: submit, and do not wait")
	f.own.BoolVar(&f.cancel, "cancel", false, "with --slurm: cancel the jobs, and keep what they finished")
	cmd.Flags().AddFlagSet(f.own)
	cmd.MarkFlagsMutuallyExclusive("detach", "cancel")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		f.own.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed && !f.slurm && flag.Name != "slurm" {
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
				args = append(args, batch.ListItem(flag.Name, value))
			} else {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	return args
}

// run does the tasks, and reports whether they have all ended, well or badly. Dir holds a cluster's files.
// On this machine, threads tasks of one thread each run at a time; on a cluster each job gets that many threads.
func (f *batchFlags) run(cmd *cobra.Command, dir string, tasks []batch.Task, threads int) (ended bool, err error) {
	each := 1
	if f.slurm {
		each = max(threads, 1)
	}
	for i, task := range tasks {
		tasks[i].Args = slices.Insert(task.Args, slices.Index(task.Args, "--"), "--threads="+strconv.Itoa(each))
	}
	if f.slurm {
		f.cluster.CPUs = each
		return f.onCluster(cmd, dir, tasks)
	}
	var mu sync.Mutex
	count := len(tasks) - len(batch.Missing(tasks))
	if count > 0 {
		notef(cmd, "%d of %d tasks were done before.", count, len(tasks))
	}
	err = batch.Local(cmd.Context(), tasks, threads, runInProcess, func(task batch.Task) {
		mu.Lock()
		defer mu.Unlock()
		count++
		outcome := "done"
		if !task.Done() {
			outcome = "FAILED"
		}
		notef(cmd, "%d of %d %s: %s", count, len(tasks), outcome, task.Name)
	})
	if errors.Is(err, errInterrupted) {
		err = fmt.Errorf("%w; repeating the command does only what is missing", err)
	}
	return err == nil, err
}

func (f *batchFlags) onCluster(cmd *cobra.Command, dir string, tasks []batch.Task) (ended bool, err error) {
	program, err := os.Executable()
	if err != nil {
		return false, err
	}
	cluster := f.cluster
	cluster.Dir, cluster.Program, cluster.Say = dir, []string{program, "task"}, func(line string) { notef(cmd, "%s", line) }
	if f.cancel {
		count, err := cluster.Cancel(cmd.Context())
		if err == nil {
			notef(cmd, "Cancelled %d jobs. %d of %d tasks are done and kept.", count, len(tasks)-len(batch.Missing(tasks)), len(tasks))
		}
		return false, err
	}
	const wayOn = "repeat the command to follow them and gather the results, or add --cancel"
	switch err := cluster.Run(cmd.Context(), tasks, !f.detach); {
	case errors.Is(err, slurm.ErrRunning):
		notef(cmd, "The jobs go on; %s.", wayOn)
		return false, nil
	case errors.Is(err, errInterrupted):
		return false, fmt.Errorf("%w, and the jobs go on; %s", err, wayOn)
	default:
		return err == nil, err
	}
}

// runInProcess is a batch.Command.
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
			return slurm.Element(cmd.Context(), args[0], runInProcess)
		},
	}
}
