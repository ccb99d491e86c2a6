package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
	"github.com/escell/escell/sdk/tissue/overlay"
	"github.com/escell/escell/workflow/internal/report"
)

// Drawing describes one overlay of a run's symbols on a tissue.
type Drawing struct {
	// Image is measured within Mask as the run's features need. Nuclei is for features of compartments.
	// If the image's channels are unnamed and as many as the run's, they take the run's names, in order.
	// A run that maps regions takes no Mask.
	Image        *tissue.Image
	Mask, Nuclei *tissue.Mask
	// These are as in [Staining].
	AsIs, AnyScale bool
	Corrected      func(sample string, correction cells.Correction)

	// Symbols, if set, is a table of the image's cells, with the run's features or as the run encoded it. Nothing is measured then.
	// CellColumn names its column of the mask's ids, if that is not clear, and Table says how to read it.
	Symbols, CellColumn string
	Table               tables.Options

	// Out is the file to write. Its extension is one for which [OverlayFormat] gives a format.
	Out   string
	Title string
	View  overlay.View
	// Note, if set, is told what the user should know.
	Note func(format string, args ...any)
}

func (d Drawing) staining() Staining { return Staining{d.AsIs, d.AnyScale, d.Corrected} }

// OverlayFormat returns "png", "svg", "html", "geojson" or "tiff", by the extension of a file.
func OverlayFormat(path string) (string, error) {
	formats := map[string]string{".png": "png", ".svg": "svg", ".html": "html", ".htm": "html", ".geojson": "geojson", ".json": "geojson", ".tif": "tiff", ".tiff": "tiff"}
	if format, known := formats[strings.ToLower(filepath.Ext(path))]; known {
		return format, nil
	}
	return "", fmt.Errorf("cannot tell what to write to %s; end it in .png, .svg, .html, .geojson or .tif", path)
}

// Draw shows the symbols that a run folder or an ONNX file gives to a tissue's cells, and returns the number of those in the view.
func Draw(ctx context.Context, modelPath string, d Drawing) (int, error) {
	format, err := OverlayFormat(d.Out)
	if err == nil && d.Image != nil {
		inputs := append([]string{d.Symbols}, Slide{Image: d.Image, Mask: d.Mask}.files()...)
		err = errors.Join(guardRun(d.Out, modelPath), atomicfile.Distinct(d.Out, inputs...))
	}
	if err != nil {
		return 0, err
	}
	run, err := openRunOrModel(modelPath)
	if err != nil {
		return 0, err
	}
	scene, err := NewScene(ctx, run, d)
	if err != nil {
		return 0, err
	}
	count, err := scene.Count(ctx, d.View)
	if err != nil {
		return 0, err
	}
	return count, atomicfile.Write(d.Out, func(w io.Writer) error {
		switch format {
		case "png":
			return scene.WritePNG(ctx, w, d.View)
		case "svg":
			return scene.WriteSVG(ctx, w, d.View)
		case "html":
			return scene.WriteHTML(ctx, w, d.View)
		case "geojson":
			return scene.WriteGeoJSON(ctx, w)
		}
		return scene.WriteTIFF(ctx, w)
	})
}

// openRunOrModel reads a run folder, or an ONNX file as a run that has only its model.
func openRunOrModel(path string) (*escell.Run, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return escell.Open(path)
	}
	model, err := escell.Load(path)
	return &escell.Run{Model: model}, err
}

// NewScene gives each cell of a tissue its symbol, in the colours of the run's report. It writes nothing.
func NewScene(ctx context.Context, run *escell.Run, d Drawing) (scene *overlay.Scene, err error) {
	if d.Image == nil || d.Mask == nil && (run.Patch == nil || d.Symbols != "") {
		return nil, ErrNoMask
	}
	if d.Note == nil {
		d.Note = func(string, ...any) {}
	}
	img := *d.Image // It may be renamed.
	d.Image = &img
	scene = &overlay.Scene{Image: d.Image, Mask: d.Mask, Title: d.Title, Symbols: vocabulary(run)}
	switch {
	case d.Symbols != "":
		scene.Cells, err = listedSymbols(ctx, run.Model, d)
	case run.Spatial():
		err = errNeedsTable
	case run.Patch != nil:
		err = showPatches(ctx, scene, run.Model, d)
	default:
		scene.Cells, err = measuredSymbols(ctx, run.Model, d)
	}
	if err != nil {
		return nil, err
	}
	return scene, nil
}

// backdrop matches the classes of cells that have no marker.
var backdrop = lazy.Regexp(`(?i)^(negative|neg|others?|none|unknown|unclassified|unassigned|unlabell?ed|undefined)$`)

func vocabulary(run *escell.Run) []overlay.Symbol {
	symbols := make([]overlay.Symbol, len(run.Lexicon))
	for i, word := range run.Lexicon {
		symbols[i] = overlay.Symbol{Word: word.Word, Phenotype: word.Phenotype, Gloss: word.Gloss, Faint: backdrop().MatchString(word.Phenotype)}
	}
	summary := run.Record.Summary
	if summary == nil {
		return symbols
	}
	own, family := map[string]color.NRGBA{}, map[string]color.NRGBA{}
	for i, colour := range report.SymbolColours(summary) {
		entry := summary.Lexicon[i].Word
		own[entry.Word], family[entry.Phenotype] = colour, colour
	}
	delete(family, "")
	// A symbol that no cell had in training is not in the report, and borrows from its family.
	for i := range symbols {
		symbols[i].Colour = cmp.Or(own[symbols[i].Word], family[symbols[i].Phenotype], palette.Grey())
	}
	return symbols
}

func measuredSymbols(ctx context.Context, model *escell.Model, d Drawing) ([]overlay.Cell, error) {
	located, naming, err := Slide{Image: d.Image, Mask: d.Mask, Note: d.Note}.Name(ctx, model, measure.Options{Nuclei: d.Nuclei}, d.staining())
	if err != nil {
		return nil, err
	}
	return named(located, naming), nil
}

func named(located []tissue.Cell, naming escell.Naming) []overlay.Cell {
	shown := make([]overlay.Cell, len(located))
	for i, cell := range located {
		shown[i] = overlay.Cell{ID: cell.ID, Symbol: int(naming.Symbols[i]), Confidence: naming.Confidence[i]}
	}
	return slices.DeleteFunc(shown, func(cell overlay.Cell) bool { return cell.Symbol < 0 })
}

// nameChannels returns an error unless the image has a run's channels, or has as many unnamed ones, which it renames.
func nameChannels(img *tissue.Image, channels []string, note func(string, ...any)) error {
	missing := slices.IndexFunc(channels, func(name string) bool {
		_, err := img.Channel(name)
		return err != nil
	})
	switch {
	case missing < 0:
	case img.Unnamed && len(channels) == len(img.Channels):
		if err := img.Rename(channels); err != nil {
			return err
		}
		if note != nil {
			note("The image does not name its channels, so they are taken in the run's order: %s.", strings.Join(channels, ", "))
		}
	default:
		_, err := img.Channel(channels[missing])
		return fmt.Errorf("%w; the run needs %s, so name all the image's channels with --channels", err, strings.Join(channels, ", "))
	}
	return nil
}
