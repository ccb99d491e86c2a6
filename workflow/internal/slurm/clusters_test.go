//go:build unix

package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/workflow/internal/batch"
)

// These stand-ins put every job on the cluster "east", where only a command that names it finds the job.
func TestJobsAreFollowedOnTheClusterThatTookThem(t *testing.T) {
	bin := t.TempDir()
	for name, script := range map[string]string{
		"sbatch":   `echo x >> "$JOBS"; echo "77;east"`,
		"scontrol": `case "$1" in *,*) exit 1;; esac`,
		"squeue":   `case "$*" in *--clusters=*east*) echo "CLUSTER: east"; if [ -s "$JOBS" ]; then echo "77|RUNNING|None"; fi;; esac`,
		"scancel":  `case "$*" in *--clusters=east*) : > "$JOBS";; esac`,
	} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	jobs := filepath.Join(bin, "jobs")
	t.Setenv("PATH", bin)
	t.Setenv("JOBS", jobs)
	t.Setenv("SLURM_CLUSTERS", "")
	submitted := func() int {
		text, _ := os.ReadFile(jobs)
		return strings.Count(string(text), "x")
	}
	c := Cluster{Dir: t.TempDir(), Say: func(string) {}}
	for _, clusters := range []string{"west,east", "west,east", ""} {
		t.Setenv("SBATCH_CLUSTERS", clusters)
		if err := c.Run(t.Context(), []batch.Task{{Output: filepath.Join(c.Dir, "out")}}, false); !errors.Is(err, ErrRunning) || submitted() != 1 {
			t.Fatalf("with SBATCH_CLUSTERS=%s: %v, and %d jobs; want one that runs", clusters, err, submitted())
		}
	}
	if count, err := c.Cancel(t.Context()); count != 1 || err != nil || submitted() != 0 {
		t.Errorf("cancelled %d jobs, with the error %v, and %d are left; want 1 and none", count, err, submitted())
	}
}
