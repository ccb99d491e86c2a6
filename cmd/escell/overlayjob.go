package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/tissue/images"
	"github.com/escell/escell/workflow"
)

// overlayJob is the overlay of one slide or, while its paths are patterns, of a cohort.
type overlayJob struct {
	run, image string
	in         imageInput
	drawing    workflow.Drawing
}

func (j overlayJob) inputs() []string {
	return append([]string{j.run, j.image, j.in.mask, j.in.nuclei, j.drawing.Symbols}, j.in.options.Channels...)
}

func (j overlayJob) draw(cmd *cobra.Command) error {
	s, err := j.in.open(cmd, j.image)
	defer s.close()
	if err != nil {
		return err
	}
	d := j.drawing
	d.Image, d.Mask, d.Nuclei = s.image, s.mask, s.nuclei
	count, err := workflow.Draw(cmd.Context(), j.run, d)
	if errors.Is(err, workflow.ErrNoMask) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if format, _ := workflow.OverlayFormat(d.Out); (format == "png" || format == "svg") && s.image.PixelSize == 0 {
		notef(cmd, "The image does not give its pixel size, so there is no scale bar; --pixel-size adds one.")
	}
	notef(cmd, "Wrote the symbols of %d %s to %s", count, rowsOf(s.mask != nil), d.Out)
	return nil
}

// slides returns a job for each image that the pattern matches. One table or title may serve them all.
func (j overlayJob) slides() ([]overlayJob, error) {
	if strings.Count(j.drawing.Out, "*") != strings.Count(j.image, "*") {
		return nil, usagef("--out needs a * for each one in %s, as in 'figures/*.png'", j.image)
	}
	fields := func(j *overlayJob) []*string {
		optional := slices.DeleteFunc([]*string{&j.drawing.Symbols, &j.drawing.Title}, func(s *string) bool { return !strings.Contains(*s, "*") })
		return append(optional, &j.in.mask, &j.in.nuclei, &j.drawing.Out)
	}
	var patterns []string
	for _, field := range fields(&j) {
		patterns = append(patterns, *field)
	}
	rows, err := images.Match(j.image, patterns...)
	jobs := slices.Repeat([]overlayJob{j}, len(rows))
	for i, row := range rows {
		for k, field := range append([]*string{&jobs[i].image}, fields(&jobs[i])...) {
			*field = row[k]
		}
	}
	return jobs, err
}

// drawCohort checks every output first, and then draws all the slides that it can.
func (j overlayJob) drawCohort(cmd *cobra.Command, force bool) error {
	jobs, err := j.slides()
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := output.Overlay.Check(job.drawing.Out, force, job.inputs()...); err != nil {
			return err
		}
	}
	failed := 0
	for _, job := range jobs {
		switch err := job.draw(cmd); {
		case err == nil:
		case cmd.Context().Err() != nil || errors.As(err, new(usageError)):
			return err
		default:
			failed++
			notef(cmd, "Failed: %s: %v", job.image, err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d slides failed", failed, len(jobs))
	}
	return nil
}
