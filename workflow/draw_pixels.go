package workflow

import (
	"context"
	"io"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/sdk/tissue/overlay"
	"github.com/escell/escell/sdk/tissue/patches"
)

// The further files of a run on a slide: the symbols on the tissue and, for a map of regions, as a label image.
const slidePicture, regionsMask = "overlay.png", "regions.tif"

// showPatches completes a scene for a model that looks at pixels.
func showPatches(ctx context.Context, scene *overlay.Scene, model *escell.Model, d Drawing) error {
	if err := nameChannels(d.Image, model.Features, d.Note); err != nil { // The legend shows the names too.
		return err
	}
	set, err := Slide{Image: d.Image, Mask: d.Mask}.Patches(ctx, model, patches.Options{}, d.staining())
	if err != nil {
		return err
	}
	return showSet(scene, model, set)
}

func showSet(scene *overlay.Scene, model *escell.Model, set *patches.Set) error {
	naming, err := model.NamePatches(set.Table, 0, set.Len())
	if err != nil {
		return err
	}
	scene.Mask, scene.Tiles, scene.Cells = set.Mask, model.Patch.Tiles, named(set.Cells, naming)
	return nil
}

// draw writes the pictures of a run on a slide into its folder.
func (l *patchTable) draw(ctx context.Context, dir string, run *escell.Run, t Training) error {
	scene := &overlay.Scene{Image: t.Slide.Image, Title: t.Title, Symbols: vocabulary(run)}
	if err := showSet(scene, run.WithThreads(t.Options.Threads), l.Set); err != nil {
		return err
	}
	const panel = 1200 // pixels, which keeps the report small
	view := overlay.View{Zoom: panel / float64(max(scene.Image.Width, scene.Image.Height))}
	err := atomicfile.Write(filepath.Join(dir, slidePicture), func(w io.Writer) error { return scene.WritePNG(ctx, w, view) })
	if err != nil || !scene.Tiles {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, regionsMask), func(w io.Writer) error { return scene.WriteTIFF(ctx, w) })
}
