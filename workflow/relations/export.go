package relations

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/escell/escell/export"
	"github.com/escell/escell/export/runtimes"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/knowledge/concepts"
	"github.com/escell/escell/sdk/graph"
)

// Export writes a run of triplets or of retrieval as one ONNX file, which goes from a question to the scores: the
// sender joined to the receiver, with the metadata of both. Of a run of concepts it writes the sender, which gives an
// entity's concept. The file appears only after it has been read back and checked.
func Export(dir, out, runtime string) error {
	if plain := runtimes.Names()[0]; runtime != plain {
		return fmt.Errorf("%s is a run of %s, which needs ops that %s lacks; export it for %s", dir, run.KindOf(dir), runtime, plain)
	}
	for _, name := range append(runfolder.Files(), knowledge.KnownFile, membersFile, relationsFile) {
		if err := atomicfile.Distinct(out, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	model, err := export.ReadFile(filepath.Join(dir, runfolder.Sender))
	if err != nil {
		return err
	}
	if run.KindOf(dir) != concepts.Kind {
		receiver, err := export.ReadFile(filepath.Join(dir, runfolder.Receiver))
		if err != nil {
			return err
		}
		if model.Function, err = joined(model.Function, receiver.Function); err != nil {
			return fmt.Errorf("the two models in %s do not belong together: %w", dir, err)
		}
		maps.Copy(model.Metadata, receiver.Metadata)
	}
	// Zeros are a whole question: they stand for unknown names, or for the first words.
	var trial [][]float32
	for _, input := range model.Function.Inputs() {
		size := 1
		for _, axis := range input.Shape() {
			size *= max(axis, 1)
		}
		trial = append(trial, make([]float32, size))
	}
	file, err := export.Marshal(model)
	if err == nil {
		err = export.Check(file, model.Function, 1, trial...)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be exported: %w", dir, err)
	}
	return atomicfile.WriteBytes(out, file)
}

// joined feeds the sender's message to the receiver, and keeps the receiver's other inputs.
func joined(sender, receiver graph.Function) (graph.Function, error) {
	// All the outputs are applied at once, or the subjects and the objects would each get a copy of one graph.
	heard, others := ops.FunctionOf(receiver), ops.NodesOf(receiver.Inputs()[1:])
	outputs, err := heard.Apply(append([]*ops.Node{ops.NodeOf(sender.Output("message"))}, others...), nil)
	return graph.Function(ops.WrapFunction(&ops.Function{Inputs: slices.Concat(ops.FunctionOf(sender).Inputs, others), Outputs: outputs, Names: heard.Names})), err
}
