package main

import (
	"context"
	"errors"
	"image"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/images"
	"github.com/escell/escell/sdk/tissue/overlay"
	"github.com/escell/escell/workflow"
	"github.com/escell/escell/workflow/study"
)

const demoOverlay = "simulated-overlay.png"

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Measure a simulated tissue, train on it, and draw its symbols",
		Long: "Demo simulates a section of colon with the paper's cells and markers, measures it, and trains. The run folder\n" +
			"also gets a viewer, the report of a small simulated study, and the image, mask and tables on which to try the\n" +
			"other commands.",
		Example: "  escell demo\n  escell demo --preset paper-informed --out paper",
		Args:    cobra.NoArgs,
	}
	f := addRunFlags(cmd, "escell-demo")
	addPartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := runfolder.Ready(f.out, f.force, f.resume); err != nil {
			return err
		}
		scratch, err := os.MkdirTemp("", "escell-demo")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		notef(cmd, "The tissue is simulated: the paper's cohort is private.")
		var compared *study.Result
		var comparing errgroup.Group
		comparing.Go(func() (err error) {
			compared, err = writeDemoStudy(cmd.Context(), scratch, f.threads)
			return err
		})
		defer func() { _ = comparing.Wait() }() // The scratch folder must outlast it.
		simulated, err := simulate.Tissue(0)
		if err != nil {
			return err
		}
		cells, labels := filepath.Join(scratch, "simulated-cells.csv"), filepath.Join(scratch, "simulated-labels.csv")
		_, _, err = writeMeasurements(cmd.Context(), slide{image: simulated.Image, mask: simulated.Mask}, cells, f.threads)
		if err := errors.Join(err, writeLabels(simulated, labels)); err != nil {
			return err
		}
		read := func(o tables.Options) tables.Options {
			o.Label, o.Labels = "label", labels
			if o.Features == nil { // The paper's 28.
				o.Features = []string{"CD3 *", "CD20 *", "CD68 *", "Claudin1 *"}
			}
			return o
		}
		err = train(cmd, f, read, workflow.Training{
			Paths: []string{cells}, Title: "Simulated colon", Simulated: true, Picture: demoOverlay,
			Add: func(dir string, run *escell.Run) error {
				if err := comparing.Wait(); err != nil {
					return err
				}
				if err := os.CopyFS(dir, os.DirFS(scratch)); err != nil {
					return err
				}
				return writeDemoImages(cmd.Context(), dir, run, simulated)
			},
		})
		if err != nil {
			return err
		}
		notef(cmd, "\nIn a simulated study, responders were given three times as many B cells, and T cells that enter the tumour.")
		printStudy(cmd, compared)
		notef(cmd, "Open %s", filepath.Join(f.out, demoStudyFolder, "report.html"))
		return nil
	}
	return cmd
}

func writeLabels(simulated *simulate.Slide, path string) error {
	ids := make([]int64, len(simulated.Labels))
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	return tables.Write(path, []string{"cell", "label"}, func(w *tables.Writer) error {
		return w.Append(tables.Values{Ints: ids}, tables.Values{Codes: simulated.Labels, Names: simulated.Classes})
	})
}

func writeDemoImages(ctx context.Context, dir string, run *escell.Run, simulated *simulate.Slide) error {
	scene, err := workflow.NewScene(ctx, run, workflow.Drawing{Image: simulated.Image, Mask: simulated.Mask, Title: "Simulated colon"})
	if err != nil {
		return err
	}
	follicleAndCrypts := overlay.View{Region: image.Rect(600, 330, 1200, 750), Zoom: 2.5}
	var group errgroup.Group
	for name, write := range map[string]func(io.Writer) error{
		demoOverlay:              func(w io.Writer) error { return scene.WritePNG(ctx, w, follicleAndCrypts) },
		"simulated-overlay.html": func(w io.Writer) error { return scene.WriteHTML(ctx, w, overlay.View{}) },
		"simulated.ome.tif":      func(w io.Writer) error { return images.WriteImage(w, simulated.Image) },
		"simulated-mask.tif":     func(w io.Writer) error { return images.WriteMask(w, simulated.Mask, nil) },
	} {
		group.Go(func() error { return atomicfile.Write(filepath.Join(dir, name), write) })
	}
	return group.Wait()
}
