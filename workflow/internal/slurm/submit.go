package slurm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/workflow/internal/batch"
)

// Cluster runs the tasks of one piece of work.
type Cluster struct {
	// Dir holds the job's files, and must be the same path on every node. It identifies the work.
	Dir string
	// Program is the command that runs Element, without its last argument, the plan.
	Program []string
	// These are passed to sbatch where they are set. Time and Memory are for one element of the array.
	Partition, Account, Time, Memory string
	CPUs                             int
	// Jobs, if not 0, limits the size of the array. Beyond any limit, an element does several tasks in turn.
	Jobs int
	// Say is given a line of progress now and then.
	Say func(line string)
}

// plan is what the elements of one array read. It never changes once it is submitted.
type plan struct {
	// Dir is the working directory, from which the tasks' paths count.
	Dir      string       `json:"dir"`
	Elements int          `json:"elements"`
	Tasks    []batch.Task `json:"tasks"`
}

// script passes its arguments on untouched, so no file name is ever read by a shell.
const script = "#!/bin/sh\nexec \"$@\"\n"

// name returns the name of the work's jobs.
func (c Cluster) name() string {
	path, _ := filepath.Abs(c.Dir)
	if parent, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(parent, filepath.Base(path))
	}
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("escell-%x", sum[:6])
}

// submit sends tasks as one array, and returns its id.
func (c Cluster) submit(ctx context.Context, tasks []batch.Task) (string, error) {
	limit, err := arrayLimit(ctx)
	if err != nil {
		return "", err
	}
	p := plan{Elements: min(len(tasks), limit), Tasks: tasks}
	if c.Jobs > 0 {
		p.Elements = min(p.Elements, c.Jobs)
	}
	if p.Elements == 0 {
		return "", errors.New("this cluster allows no job arrays (MaxArraySize is 0); run without --slurm inside one job")
	}
	dir, dirErr := filepath.Abs(c.Dir)
	p.Dir, err = os.Getwd()
	text, textErr := json.MarshalIndent(p, "", " ")
	if err := errors.Join(dirErr, err, textErr); err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	planPath, scriptPath := filepath.Join(dir, fmt.Sprintf("plan-%x.json", sum[:6])), filepath.Join(dir, "job.sh")
	if err := errors.Join(atomicfile.WriteBytes(planPath, text), atomicfile.WriteBytes(scriptPath, []byte(script))); err != nil {
		return "", err
	}

	args := []string{
		"--parsable", "--job-name=" + c.name(), fmt.Sprintf("--array=0-%d", p.Elements-1), "--chdir=" + dir,
		"--output=" + logPattern(dir), "--open-mode=append", "--requeue", "--ntasks=1", "--cpus-per-task=" + strconv.Itoa(max(c.CPUs, 1)),
	}
	for _, option := range [][2]string{{"partition", c.Partition}, {"account", c.Account}, {"time", c.Time}, {"mem", c.Memory}} {
		if option[1] != "" {
			args = append(args, "--"+option[0]+"="+option[1])
		}
	}
	// If escell is killed before it has sbatch's answer, the next call asks every cluster that may have the job.
	if err := atomicfile.WriteBytes(c.clusterPath(), []byte(requestedClusters())); err != nil {
		return "", err
	}
	out, err := call(ctx, "sbatch", append(append(append(args, scriptPath), c.Program...), planPath)...)
	if err != nil {
		return "", err
	}
	id, cluster, named := strings.Cut(strings.TrimSpace(out), ";")
	where := ""
	if named {
		where, err = " on "+cluster, atomicfile.WriteBytes(c.clusterPath(), []byte(cluster))
	}
	c.Say(fmt.Sprintf("Submitted %d tasks as Slurm job %s%s, an array of %d.", len(tasks), id, where, p.Elements))
	return id, err
}

// logPattern names each element's log in dir. Slurm expands a % anywhere in the whole path, even in the part that
// comes from the working directory, and no pattern can spell a backslash.
func logPattern(dir string) string {
	if strings.Contains(dir, `\`) {
		return os.DevNull
	}
	return filepath.Join(strings.ReplaceAll(dir, "%", "%%"), "slurm-%A_%a.out")
}

// Element does the share of a plan's tasks that falls to the calling element of the array.
// It changes the working directory of the process.
func Element(ctx context.Context, planPath string, command batch.Command) error {
	var p plan
	text, err := os.ReadFile(planPath)
	if err == nil {
		err = json.Unmarshal(text, &p)
	}
	if err != nil {
		return fmt.Errorf("cannot read the plan %s; the output folder must be shared by the nodes: %w", planPath, err)
	}
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || index < 0 || index >= p.Elements {
		return fmt.Errorf("SLURM_ARRAY_TASK_ID must be a number below %d", p.Elements)
	}
	if err := os.Chdir(p.Dir); err != nil {
		return fmt.Errorf("the folder that escell was called in must be shared by the nodes: %w", err)
	}
	var failures []error
	for i := index; i < len(p.Tasks); i += p.Elements {
		task := p.Tasks[i]
		if err := task.Run(ctx, command); err != nil {
			return err
		}
		if failure := task.Failure(); failure != "" {
			failures = append(failures, fmt.Errorf("%s: %s", task.Name, failure))
		}
	}
	return errors.Join(failures...)
}
