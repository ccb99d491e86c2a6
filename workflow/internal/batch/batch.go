// Package batch runs many calls of the command, each of which writes one output whole or not at all.
// A task is done when its output exists. That is all the state there is, so a task may be killed, or run
// twice, on any machine that shares the folder.
package batch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/cores"
)

// Task is one call.
type Task struct {
	// Name stands for the task in messages.
	Name string   `json:"name"`
	Args []string `json:"args"`
	// Output is what the call writes. The task's log lies beside it.
	Output string `json:"output"`
}

// Command runs escell with some arguments, and writes all that it prints to log.
type Command func(ctx context.Context, args []string, log io.Writer) error

// ID returns a name for a task that changes with its description and with the size or the time of any input.
// An input may be a folder.
func ID(description []string, inputs ...string) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", description)
	for _, input := range inputs {
		real, err := filepath.EvalSymlinks(input)
		if err == nil {
			err = filepath.WalkDir(real, func(path string, entry fs.DirEntry, err error) error {
				if err != nil {
					return err
				}
				info, err := os.Stat(path)
				if err == nil && !info.IsDir() {
					fmt.Fprintf(hash, "%q %d %d", entry.Name(), info.Size(), info.ModTime().UnixNano())
				}
				return err
			})
		}
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", input, err)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}

// Done reports whether the task's output is there.
func (t Task) Done() bool {
	_, err := os.Stat(t.Output)
	return err == nil
}

// Log returns the file that holds what the task printed.
func (t Task) Log() string { return t.Output + ".log" }

func (t Task) failurePath() string { return t.Output + ".failed" }

// Failure returns the error that the task last ended with, or "". A task that was killed has none.
func (t Task) Failure() string {
	text, err := os.ReadFile(t.failurePath())
	if err != nil || t.Done() {
		return ""
	}
	return strings.TrimSpace(string(text))
}

// Forget clears the task's failure, so that it counts as not yet tried.
func (t Task) Forget() error {
	if err := os.Remove(t.failurePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Run does the task unless it is done, and keeps any failure. It returns an error only if it was cut short or
// cannot write to its folder.
func (t Task) Run(ctx context.Context, command Command) error {
	if t.Done() {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(t.Output), 0o777), t.Forget()); err != nil {
		return err
	}
	log, err := os.Create(t.Log())
	if err != nil {
		return err
	}
	failure := command(ctx, t.Args, log)
	switch err := log.Close(); {
	case t.Done(): // Perhaps by a twin, which is as good.
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failure == nil:
		return errors.Join(err, fmt.Errorf("%s did not write %s", t.Name, t.Output))
	}
	return atomicfile.WriteBytes(t.failurePath(), []byte(failure.Error()+"\n"))
}

// Missing returns the tasks that are not done.
func Missing(tasks []Task) []Task { return slices.DeleteFunc(slices.Clone(tasks), Task.Done) }

// Local runs the tasks on this machine, some at a time, where 0 means one for each core. A task that fails
// does not stop the rest. Finished is called after each task that was not done before, concurrently.
func Local(ctx context.Context, tasks []Task, atATime int, command Command, finished func(Task)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count(atATime))
	for _, task := range Missing(tasks) {
		group.Go(func() error {
			err := context.Cause(ctx)
			if err == nil {
				err = task.Run(ctx, command)
			}
			if err == nil {
				finished(task)
			}
			return err
		})
	}
	return group.Wait()
}
