// Package slurm runs a batch of tasks as a Slurm job array, over a folder that the nodes share.
//
// It uses sbatch, squeue, scontrol and scancel, and never sacct, which sites without accounting lack. The files
// say which tasks are done; the queue says only whether anything may still be working on them.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// call runs one of Slurm's commands and returns what it prints. No shell sees the arguments.
func call(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	// These variables are filters that users set for their own viewing, and could hide our jobs. Only sbatch
	// may choose a cluster; the other commands are told which.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_") ||
			name != "sbatch" && strings.HasPrefix(entry, "SLURM_CLUSTERS=")
	})
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%w; use --slurm on a machine from which you can submit jobs", err)
	case err != nil:
		return "", fmt.Errorf("%s failed (%w): %s", name, err, strings.TrimSpace(stderr.String()))
	}
	return string(out), nil
}

var arrayLimits = regexp.MustCompile(`(?m)(?:^MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`)

// largestArray returns the most elements that the site allows in one array. Indices run up to MaxArraySize-1,
// and max_array_tasks may lower the count further.
func largestArray(config string) int {
	largest := 1001 // Slurm's default
	for i, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		if limit, err := strconv.Atoi(match[1]); err == nil && (i == 0 || limit < largest) {
			largest = limit
		}
	}
	return largest
}

// element is one element of an array.
type element struct{ array, state, reason string }

// ended holds the states that a job never leaves. Any other, such as one that a later Slurm adds, may still run.
var ended = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}

func (e element) active() bool { return !slices.Contains(ended, e.state) }

// requestedClusters returns the clusters that the user's environment tells sbatch to choose among, or "".
func requestedClusters() string {
	return cmp.Or(os.Getenv("SLURM_CLUSTERS"), os.Getenv("SBATCH_CLUSTERS"))
}

// clusterPath keeps the name of the cluster that took the latest jobs, since a later call may have another
// environment. It is empty for the local one.
func (c Cluster) clusterPath() string { return filepath.Join(c.Dir, "cluster") }

// on returns the flag that sends a command to some clusters. The local one needs none, and a site without
// accounting would refuse it.
func on(clusters string) []string {
	if clusters == "" {
		return nil
	}
	return []string{"--clusters=" + clusters}
}

// ours selects this user's jobs for the work. Asking by name, and not by id, works after the jobs have left
// the queue, and finds a job that was submitted just before escell was killed.
func (c Cluster) ours() []string {
	clusters := requestedClusters()
	if kept, err := os.ReadFile(c.clusterPath()); err == nil {
		clusters = string(kept)
	}
	return append(on(clusters), "--name="+c.name(), "--user="+strconv.Itoa(os.Getuid()))
}

// arrayLimit returns the largest array that every one of the requested clusters allows.
func arrayLimit(ctx context.Context) (int, error) {
	limit := math.MaxInt
	for cluster := range strings.SplitSeq(requestedClusters(), ",") { // scontrol takes one at a time.
		if cluster == "all" {
			cluster = ""
		}
		config, err := call(ctx, "scontrol", append(on(cluster), "show", "config")...)
		if err != nil {
			return 0, err
		}
		limit = min(limit, largestArray(config))
	}
	return limit, nil
}

// queue lists the elements that Slurm still remembers: by default, for five minutes after their end.
func (c Cluster) queue(ctx context.Context) ([]element, error) {
	out, err := call(ctx, "squeue", append(c.ours(), "--all", "--array", "--noheader", "--states=all", "--format=%F|%T|%r")...)
	var elements []element
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 3); len(fields) == 3 {
			elements = append(elements, element{fields[0], fields[1], fields[2]})
		}
	}
	return elements, err
}
