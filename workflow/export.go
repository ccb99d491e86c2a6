package workflow

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/export/runtimes"
	"github.com/escell/escell/hosts/qupath"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/tissue/overlay"
	"github.com/escell/escell/workflow/internal/bioimageio"
	"github.com/escell/escell/workflow/relations"
)

// ExportTargets lists what a sender can be written for: the runtimes, which take an ONNX file; "qupath", which takes a
// Groovy script; and "bioimageio", which takes a zip file.
func ExportTargets() []string { return append(runtimes.Names(), "qupath", "bioimageio") }

// Export writes the sender of a run for one of [ExportTargets].
func Export(modelPath, out, target string) error {
	if run.KindOf(modelPath) != "" {
		return relations.Export(modelPath, out, target)
	}
	opened, err := new(escell.Run), error(nil)
	if target == "qupath" { // It takes its colours from the run's record.
		opened, err = openRunOrModel(modelPath)
	} else {
		opened.Model, err = escell.Load(modelPath)
	}
	if err != nil {
		return err
	}
	return exportRun(opened, modelPath, out, target)
}

// ExportModel is Export for a model in memory. ModelPath, if not empty, is where it came from, and is never
// overwritten. The file appears only after the sender in it has been read back and checked.
func ExportModel(model *escell.Model, modelPath, out, target string) error {
	return exportRun(&escell.Run{Model: model}, modelPath, out, target)
}

func exportRun(r *escell.Run, modelPath, out, target string) error {
	if modelPath != "" {
		if err := guardRun(out, modelPath); err != nil {
			return err
		}
	}
	file, err := r.ONNX()
	if err != nil {
		return err
	}
	model, err := export.Unmarshal(file)
	if err != nil {
		return err
	}
	sender, err := sendermodel.Read(model)
	if err != nil {
		return err
	}
	trial, err := trialCells(sender)
	if err != nil {
		return err
	}
	switch target {
	case "qupath":
		file, err = qupathScript(r, sender, trial)
	case "bioimageio":
		file, err = bioimageioPackage(sender, trial)
	default:
		file, err = runtimes.Marshal(model, target, trial)
	}
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(out, file)
}

func qupathScript(r *escell.Run, sender *sendermodel.Sender, trial []float32) ([]byte, error) {
	if sender.Patch != nil {
		return nil, errors.New("the run looks at pixels, and the script for QuPath reads measurements; bring its cells in as the .geojson of escell overlay")
	}
	if sender.Neighbours > 0 || sender.Surroundings != nil {
		return nil, errors.New("the run looks at each cell's neighbours, and the script for QuPath sees one cell at a time; apply it with escell encode")
	}
	checker, err := sender.Checker()
	if err != nil {
		return nil, err
	}
	onnx, err := runtimes.Marshal(sender.Model, "opencv", trial)
	if err != nil {
		return nil, err
	}
	var lexicon []qupath.Word
	for i, class := range (&overlay.Scene{Symbols: vocabulary(r)}).Classes() {
		lexicon = append(lexicon, qupath.Word{Word: r.Lexicon[i].Word, Class: class.Name, Colour: class.Colour})
	}
	return qupath.Script(onnx, sender.Entry(), lexicon, checker)
}

func bioimageioPackage(sender *sendermodel.Sender, trial []float32) ([]byte, error) {
	const testCells = 8
	onnx, err := runtimes.Marshal(sender.Model, "onnxruntime", trial)
	if err != nil {
		return nil, err
	}
	var whole []float32
	width := ops.Shape(sender.Shape()).Size()
	for cell := range slices.Chunk(trial, width) {
		if len(whole) < testCells*width && !slices.ContainsFunc(cell, func(x float32) bool { return x-x != 0 }) {
			whole = append(whole, cell...)
		}
	}
	return bioimageio.Package(sender, onnx, whole)
}

// trialCells makes up cells on the scale of the training cells, which a model does not keep.
func trialCells(s *sendermodel.Sender) ([]float32, error) {
	const maxCells, maxValues, rowsPerGap = 200, 1 << 20, 4
	checker, err := s.Checker()
	profile := checker.Profile
	width, plane := ops.Shape(s.Shape()).Size(), ops.Shape(s.Shape()[1:]).Size()
	values, random := make([]float32, width*min(maxCells, 2+maxValues/width)), rand.New(rand.NewPCG(1, 1))
	for i := 0; i < len(values); i += plane {
		size := float32(1) // The last plane of a patch has no profile.
		if feature := i % width / plane; feature < len(profile) && len(profile[feature].Quantiles) > 0 {
			size = profile[feature].Quantiles[random.IntN(len(profile[feature].Quantiles))]
		}
		for j := range plane {
			values[i+j] = 2 * size * random.Float32()
		}
	}
	// Some cells lack a value, which a patch or a niche's surroundings never do.
	for row := 0; row < len(values)/width && s.Patch == nil && s.Surroundings == nil; row += rowsPerGap {
		values[row*width+random.IntN(width)] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[row%3])
	}
	return values, err
}
