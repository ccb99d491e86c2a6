package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/images"
	"github.com/escell/escell/workflow"
)

// isPattern reports whether a path stands for many images.
func isPattern(path string) bool {
	_, missing := os.Stat(path)
	return missing != nil && strings.Contains(path, "*")
}

// imageJobs returns a job for each image that a pattern matches, with its masks. Any operands go before the image.
func (f *batchFlags) imageJobs(cmd *cobra.Command, in *imageInput, pattern string, operands ...string) ([]workflow.SlideCall, error) {
	if !strings.Contains(pattern, "*") {
		return nil, usagef("--slurm needs many slides: write the image and the mask in quotes, with a * for the slide's name")
	}
	slides, err := images.Match(pattern, in.mask, in.nuclei)
	if err != nil {
		return nil, err
	}
	var shared []string
	if names := in.options.Channels; len(names) == 1 {
		if _, missing := os.Stat(names[0]); missing == nil {
			shared = names
		}
	}
	jobs := make([]workflow.SlideCall, len(slides))
	for i, files := range slides {
		args, inputs := append([]string{cmd.Name()}, f.forwarded(cmd, "mask", "nuclei")...), slices.Concat(files[:1], shared)
		for j, flag := range []string{"--mask=", "--nuclei="} {
			if file := files[1+j]; file != "" {
				args, inputs = append(args, flag+file), append(inputs, file)
			}
		}
		jobs[i] = workflow.SlideCall{Name: files[0], Args: slices.Concat(args, []string{"--"}, operands, files[:1]), Inputs: inputs}
	}
	return jobs, nil
}

// overSlides makes a call for each slide, and merges their tables into out.
func (f *batchFlags) overSlides(cmd *cobra.Command, out string, threads int, calls []workflow.SlideCall, before string) error {
	if _, err := tables.Extension(out); err != nil {
		return usageError{err}
	}
	return f.Slides(cmd.Context(), out, threads, calls, before)
}
