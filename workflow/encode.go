package workflow

import (
	"context"
	"os"
	"path/filepath"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue/patches"
)

// Encoding describes the encoding of tables into one file.
type Encoding struct {
	// Paths names the tables, and Table says how to read them.
	Paths []string
	Table tables.Options
	// Out gets one row for each cell: its other columns, then symbol, word, phenotype, confidence, novelty and novel.
	// For sequences the symbol is the place in the lexicon, and a further column holds the message itself.
	Out string
	// These are as in [Staining].
	AsIs, AnyScale bool
	Corrected      func(sample string, correction cells.Correction)
	// Slide, in place of Paths, is for a model that looks at pixels. The other columns are then each cell's id and place.
	Slide *Slide

	pixels  *patchTable
	trained *trainedRows
}

func (e Encoding) staining() Staining { return Staining{e.AsIs, e.AnyScale, e.Corrected} }

// Encode applies the sender of a run folder or an ONNX file to tables of any length, and returns the number of cells.
func Encode(ctx context.Context, modelPath string, e Encoding) (int, error) {
	model, err := escell.Load(modelPath)
	if err != nil {
		return 0, err
	}
	if err := guardRun(e.Out, modelPath); err != nil {
		return 0, err
	}
	e.Table = inherit(e.Table, trainedOptions(modelPath))
	switch {
	case model.Spatial() && e.Slide == nil:
		return encodeSpatial(ctx, model, e)
	case model.Spatial():
		return 0, errNeedsTable
	case e.Slide != nil:
		if err := atomicfile.Distinct(e.Out, e.Slide.files()...); err != nil {
			return 0, err
		}
		set, err := e.Slide.Patches(ctx, model, patches.Options{Threads: e.Table.Threads}, e.staining())
		if err != nil {
			return 0, err
		}
		e.pixels, e.AsIs, e.AnyScale = &patchTable{set}, true, true
		defer e.pixels.close()
		e.Paths, e.Table = e.pixels.asTable(e.Table)
	case model.Patch != nil:
		return 0, errNeedsImage
	}
	return annotate(ctx, model, e)
}

// ModelFiles checks that a run folder or an ONNX file loads, and returns the files that its symbols depend on.
func ModelFiles(modelPath string) ([]string, error) {
	if _, err := escell.Load(modelPath); err != nil {
		return nil, err
	}
	if info, err := os.Stat(modelPath); err != nil || !info.IsDir() {
		return []string{modelPath}, err
	}
	files := []string{filepath.Join(modelPath, runfolder.Sender), filepath.Join(modelPath, runfolder.Lexicon)}
	if _, err := os.Stat(files[1]); err != nil {
		files = files[:1]
	}
	return files, nil
}

// guardRun refuses an output that would overwrite the model, or a file of its run.
func guardRun(out, modelPath string) error {
	inputs := []string{modelPath}
	for _, name := range runfolder.Files() {
		inputs = append(inputs, filepath.Join(modelPath, name))
	}
	return atomicfile.Distinct(out, inputs...)
}
