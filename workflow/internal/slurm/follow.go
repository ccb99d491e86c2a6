package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/workflow/internal/batch"
)

// ErrRunning is returned by a Run that did not wait.
var ErrRunning = errors.New("the jobs are still in the queue")

// Run returns when every task is done or has failed by itself. It joins the work's jobs if they are in the queue,
// and otherwise submits what is missing. Tasks that were killed are submitted again, twice at most.
// Cancelling the context, or not asking to wait, leaves the jobs running.
func (c Cluster) Run(ctx context.Context, tasks []batch.Task, wait bool) error {
	const submissions = 3
	if err := errors.Join(os.MkdirAll(c.Dir, 0o777), os.RemoveAll(c.cancelledPath())); err != nil {
		return err
	}
	elements, err := c.queue(ctx)
	if err != nil {
		return err
	}
	var array string
	if i := slices.IndexFunc(elements, element.active); i >= 0 {
		array = elements[i].array
		c.Say("Joining Slurm job " + array + ".")
	} else {
		for _, task := range tasks {
			if err := task.Forget(); err != nil {
				return err
			}
		}
	}
	for submitted := 0; ; array = "" {
		if array == "" {
			if len(untried(tasks)) == 0 {
				return nil
			}
			if submitted++; submitted > submissions {
				return c.unfinished(tasks, "were killed three times")
			}
			if array, err = c.submit(ctx, untried(tasks)); err != nil {
				return err
			}
		}
		if !wait {
			return ErrRunning
		}
		states, err := c.follow(ctx, array, tasks)
		if err != nil {
			return err
		}
		if why := c.obstacle(states); why != "" && len(untried(tasks)) > 0 {
			return c.unfinished(tasks, why)
		}
	}
}

// untried returns the tasks that have neither an output nor a failure of their own.
func untried(tasks []batch.Task) []batch.Task {
	return slices.DeleteFunc(batch.Missing(tasks), func(t batch.Task) bool { return t.Failure() != "" })
}

// obstacle says why submitting again would be wrong or in vain, or returns "".
func (c Cluster) obstacle(states map[string]int) string {
	_, notCancelled := os.Stat(c.cancelledPath())
	switch {
	case notCancelled == nil || states["CANCELLED"] > 0:
		return "were cancelled"
	case states["TIMEOUT"] > 0:
		return "ran out of time (raise --time)"
	case states["OUT_OF_MEMORY"] > 0:
		return "ran out of memory (raise --mem)"
	}
	return ""
}

func (c Cluster) unfinished(tasks []batch.Task, why string) error {
	left := untried(tasks)
	return fmt.Errorf("%d of %d tasks, such as %s, %s; Slurm's logs are in %s, and repeating the command does only what is missing",
		len(left), len(tasks), left[0].Name, why, c.Dir)
}

// follow waits until none of the work's jobs can still run, and returns the states that an array's elements ended in.
func (c Cluster) follow(ctx context.Context, array string, tasks []batch.Task) (map[string]int, error) {
	// The controller is shared by a whole institute, so the questions thin out. It may also restart meanwhile.
	const soonest, latest, patience = 300 * time.Millisecond, 30 * time.Second, 10 * time.Minute
	start, answered, said := time.Now(), time.Now(), ""
	endings := map[string]int{}
	for {
		elements, err := c.queue(ctx)
		if err != nil && (ctx.Err() != nil || time.Since(answered) > patience) {
			return nil, err
		}
		if err == nil {
			answered = time.Now()
			active := map[string]int{}
			for _, e := range elements {
				if e.active() {
					active[describe(e)]++
				} else if e.array == array {
					endings[e.state]++
				}
			}
			if line := progress(tasks, active); line != said {
				said = line
				c.Say(line)
			}
			if len(active) == 0 {
				return endings, nil
			}
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(min(max(time.Since(start)/10, soonest), latest)):
		}
	}
}

// describe adds the reason to a job that waits for something other than its turn.
func describe(e element) string {
	state := strings.ToLower(e.state)
	if e.state == "PENDING" && !slices.Contains([]string{"None", "Priority", "Resources", ""}, e.reason) {
		return state + " (" + e.reason + ")"
	}
	return state
}

func progress(tasks []batch.Task, active map[string]int) string {
	missing := batch.Missing(tasks)
	line := fmt.Sprintf("%d of %d tasks done", len(tasks)-len(missing), len(tasks))
	if failed := len(missing) - len(untried(missing)); failed > 0 {
		line += fmt.Sprintf(", %d failed", failed)
	}
	for _, state := range slices.Sorted(maps.Keys(active)) {
		line += fmt.Sprintf("; %d %s", active[state], state)
	}
	return line
}

// cancelledPath marks the work as cancelled for whoever still follows it, as the queue soon forgets.
func (c Cluster) cancelledPath() string { return filepath.Join(c.Dir, "cancelled") }

// Cancel ends the work's jobs, and returns how many there were. What they have finished is kept.
func (c Cluster) Cancel(ctx context.Context) (int, error) {
	elements, err := c.queue(ctx)
	count := len(slices.DeleteFunc(elements, func(e element) bool { return !e.active() }))
	if err != nil || count == 0 {
		return 0, err
	}
	if err := atomicfile.WriteBytes(c.cancelledPath(), nil); err != nil {
		return 0, err
	}
	_, err = call(ctx, "scancel", c.ours()...)
	return count, err
}
