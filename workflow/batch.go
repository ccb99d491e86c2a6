package workflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/internal/batch"
	"github.com/escell/escell/workflow/internal/slurm"
)

// Batch runs many calls of the escell command, on this machine or as a Slurm job array. A call whose output exists
// is not repeated, so a batch that was cut short continues where it stopped.
type Batch struct {
	// Command runs escell with some arguments in this process, and writes all that it prints to log.
	Command func(ctx context.Context, args []string, log io.Writer) error
	// Note is given a line of progress now and then.
	Note func(line string)
	// Slurm submits the calls to a cluster, whose jobs run this program with the arguments "task PLAN". It must
	// then call [RunTasks]. Detach does not wait for the jobs, and Cancel cancels them.
	Slurm, Detach, Cancel bool
	// These are passed to sbatch where they are set. Time and Memory are for one job.
	Partition, Account, Time, Memory string
	// Jobs, if not 0, limits the size of the array.
	Jobs int
}

// RunTasks does one job's share of the calls that a [Batch] submitted to Slurm.
func RunTasks(ctx context.Context, plan string, command func(ctx context.Context, args []string, log io.Writer) error) error {
	return slurm.Element(ctx, plan, command)
}

// run does the tasks, and reports whether they have all ended, well or badly. Dir holds a cluster's files.
// On this machine, threads tasks of one thread each run at a time; on a cluster each job gets that many threads.
func (b Batch) run(ctx context.Context, dir string, tasks []batch.Task, threads int) (ended bool, err error) {
	each := 1
	if b.Slurm {
		each = max(threads, 1)
	}
	for i, task := range tasks {
		tasks[i].Args = slices.Insert(task.Args, slices.Index(task.Args, "--"), "--threads="+strconv.Itoa(each))
	}
	if b.Slurm {
		return b.runOnCluster(ctx, dir, tasks, each)
	}
	var mu sync.Mutex
	count := len(tasks) - len(batch.Missing(tasks))
	if count > 0 {
		b.notef("%d of %d tasks were done before.", count, len(tasks))
	}
	err = batch.Local(ctx, tasks, threads, b.Command, func(task batch.Task) {
		mu.Lock()
		defer mu.Unlock()
		count++
		outcome := "done"
		if !task.Done() {
			outcome = "FAILED"
		}
		b.notef("%d of %d %s: %s", count, len(tasks), outcome, task.Name)
	})
	if interrupted(ctx, err) {
		err = fmt.Errorf("%w; repeating the command does only what is missing", err)
	}
	return err == nil, err
}

func (b Batch) runOnCluster(ctx context.Context, dir string, tasks []batch.Task, cpus int) (ended bool, err error) {
	program, err := os.Executable()
	if err != nil {
		return false, err
	}
	cluster := slurm.Cluster{
		Dir: dir, Program: []string{program, "task"}, Say: func(line string) { b.notef("%s", line) },
		Partition: b.Partition, Account: b.Account, Time: b.Time, Memory: b.Memory, CPUs: cpus, Jobs: b.Jobs,
	}
	if b.Cancel {
		count, err := cluster.Cancel(ctx)
		if err == nil {
			b.notef("Cancelled %d jobs. %d of %d tasks are done and kept.", count, len(tasks)-len(batch.Missing(tasks)), len(tasks))
		}
		return false, err
	}
	const advice = "repeat the command to follow them and gather the results, or add --cancel"
	switch err := cluster.Run(ctx, tasks, !b.Detach); {
	case errors.Is(err, slurm.ErrRunning):
		b.notef("The jobs go on; %s.", advice)
		return false, nil
	case interrupted(ctx, err):
		return false, fmt.Errorf("%w, and the jobs go on; %s", err, advice)
	default:
		return err == nil, err
	}
}

func interrupted(ctx context.Context, err error) bool {
	return ctx.Err() != nil && errors.Is(err, context.Cause(ctx))
}

func (b Batch) notef(format string, args ...any) {
	if b.Note != nil {
		b.Note(fmt.Sprintf(format, args...))
	}
}

// noteFailures names each task that failed, with its error.
func (b Batch) noteFailures(tasks []batch.Task) {
	for _, task := range tasks {
		b.notef("Failed: %s: %s", task.Name, task.Failure())
	}
}

// SlideCall is one call of measure or encode on one slide.
type SlideCall struct {
	Name string
	// Args holds the call's arguments without --out, and Inputs the files that its result depends on.
	Args, Inputs []string
}

// Slides makes a call for each slide, and keeps their tables in a folder beside out until all are there.
// Then it merges them, with the column "file" before the named one.
func (b Batch) Slides(ctx context.Context, out string, threads int, calls []SlideCall, before string) error {
	extension, err := tables.Extension(out)
	if err != nil {
		return err
	}
	work := out + ".escell-parts"
	tasks, parts, names := make([]batch.Task, len(calls)), make([]string, len(calls)), make([]string, len(calls))
	for i, call := range calls {
		id, err := batch.ID(call.Args, call.Inputs...)
		if err = errors.Join(err, atomicfile.Distinct(out, call.Inputs...)); err != nil {
			return err
		}
		parts[i], names[i] = filepath.Join(work, id+extension), call.Name
		tasks[i] = batch.Task{Name: call.Name, Output: parts[i], Args: slices.Insert(slices.Clone(call.Args), 1, "--out="+parts[i])}
	}
	if ended, err := b.run(ctx, work, tasks, threads); !ended {
		return err
	}
	if failed := batch.Missing(tasks); len(failed) > 0 {
		b.noteFailures(failed)
		return fmt.Errorf("%d of %d slides failed, so %s is not written; the rest are kept in %s, and repeating the command does only what is missing", len(failed), len(tasks), out, work)
	}
	rows, err := tables.Merge(ctx, parts, names, before, out)
	if err != nil {
		return err
	}
	b.notef("Wrote %d rows of %d slides to %s", rows, len(calls), out)
	return os.RemoveAll(work)
}
