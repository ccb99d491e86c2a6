package workflow

import (
	"math"
	"math/rand/v2"

	"github.com/escell/escell"
	"github.com/escell/escell/export"
	"github.com/escell/escell/export/runtimes"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/workflow/relations"
)

// Export writes the sender of a run as an ONNX file for one of [runtimes.Names].
func Export(modelPath, out, runtime string) error {
	if run.KindOf(modelPath) != "" {
		return relations.Export(modelPath, out, runtime)
	}
	model, err := escell.Load(modelPath)
	if err != nil {
		return err
	}
	return ExportModel(model, modelPath, out, runtime)
}

// ExportModel is Export for a model in memory. ModelPath, if not empty, is where it came from, and is never
// overwritten. The file appears only after it has been read back and checked.
func ExportModel(model *escell.Model, modelPath, out, runtime string) error {
	if modelPath != "" {
		if err := guardRun(out, modelPath); err != nil {
			return err
		}
	}
	file, err := model.ONNX()
	if err != nil {
		return err
	}
	sender, err := export.Unmarshal(file)
	if err != nil {
		return err
	}
	trial, err := trialCells(sender)
	if err != nil {
		return err
	}
	if file, err = runtimes.Marshal(sender, runtime, trial); err != nil {
		return err
	}
	return atomicfile.WriteBytes(out, file)
}

// trialCells makes up cells on the scale of the training cells, which a model does not keep.
func trialCells(sender export.Model) ([]float32, error) {
	const most, mostValues, rowsPerGap = 200, 1 << 20, 4
	s, err := sendermodel.Read(sender)
	if err != nil {
		return nil, err
	}
	checker, err := s.Checker()
	profile := checker.Profile
	width, plane := ops.Shape(s.Shape()).Size(), ops.Shape(s.Shape()[1:]).Size()
	values, random := make([]float32, width*min(most, 2+mostValues/width)), rand.New(rand.NewPCG(1, 1))
	for i := 0; i < len(values); i += plane {
		size := float32(1) // The last plane of a patch has no profile.
		if feature := i % width / plane; feature < len(profile) && len(profile[feature].Quantiles) > 0 {
			size = profile[feature].Quantiles[random.IntN(len(profile[feature].Quantiles))]
		}
		for j := range plane {
			values[i+j] = 2 * size * random.Float32()
		}
	}
	// Some cells lack a value, which a patch never does.
	for row := 0; row < len(values)/width && s.Patch == nil; row += rowsPerGap {
		values[row*width+random.IntN(width)] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[row%3])
	}
	return values, err
}
