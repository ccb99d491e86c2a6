// Package bioimageio writes a sender as a model package of bioimage.io, in version 0.5 of its specification.
package bioimageio

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/internal/run/sendermodel"
	"github.com/escell/escell/sdk/graph"
)

type object = map[string]any

// archive is a zip file in memory, whose writes cannot fail.
type archive struct{ *zip.Writer }

// add stores a file, and returns the description's reference to it.
func (a archive) add(name string, data []byte) object {
	if file, err := a.Create(name); err == nil {
		_, _ = file.Write(data)
	}
	return object{"source": name, "sha256": fmt.Sprintf("%x", sha256.Sum256(data))}
}

// Package returns the zip file of a sender. Onnx is its checked file, and trial holds made-up cells, which become the
// package's test. The package names no author and no licence, which are for its publisher to add.
func Package(sender *sendermodel.Sender, onnx []byte, trial []float32) ([]byte, error) {
	var model onnxpb.Model
	if err := proto.Unmarshal(onnx, &model); err != nil {
		return nil, err
	}
	runner, err := sender.Function.Compile(0)
	if err != nil {
		return nil, err
	}
	results, err := runner.Run(trial)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	zipped := archive{zip.NewWriter(&file)}
	var outputs []object
	for i, name := range sender.Function.Names() {
		outputs = append(outputs, zipped.tensor(name, sender.Function.Output(name), results[i]))
	}
	input := zipped.tensor("features", sender.Function.Inputs()[0], trial)
	if sender.Patch != nil {
		axes, planes := input["axes"].([]object), sender.Shape()[0]
		axes[1] = object{"type": "channel", "channel_names": append(slices.Clone(sender.Features), "cell mask")[:planes]}
		axes[2], axes[3] = object{"type": "space", "id": "y", "size": sender.Patch.Size}, object{"type": "space", "id": "x", "size": sender.Patch.Size}
	}
	weights := zipped.add("sender.onnx", onnx)
	weights["opset_version"] = model.GetOpsetImport()[0].GetVersion()
	var words []object
	for _, word := range sender.Lexicon {
		words = append(words, object{"word": word.Word, "phenotype": word.Phenotype})
	}
	description, err := yaml.Marshal(object{
		"type": "model", "format_version": "0.5.12", "name": "escell sender",
		"description":   "Gives each cell of a multiplexed image a symbol, which names its phenotype.",
		"tags":          []string{"classification", "multiplexed-imaging", "onnx"},
		"documentation": zipped.add("README.md", []byte(readme)),
		"inputs":        []object{input}, "outputs": outputs, "weights": object{"onnx": weights},
		"config": object{"escell": object{"features": sender.Features, "lexicon": words}},
	})
	if err != nil {
		return nil, err
	}
	zipped.add("rdf.yaml", description)
	_ = zipped.SetComment("escell sender") // By this escell knows a package that it may replace.
	err = zipped.Close()
	return file.Bytes(), err
}

const readme = `# escell sender

The input holds the raw values of each cell, in the order of config.escell.features in rdf.yaml, with NaN for a missing one.
The output symbol (for a sender of sequences, entry) is a place in config.escell.lexicon, or -1 for a cell with no value.
The output confidence is the probability that its phenotype is right.

# Validation

The test tensors are made-up cells, and show only that the model runs as it did in escell.
The model sees one cell at a time, so it does not correct a slide's staining; escell encode does.
`

// tensor describes an input or an output, and stores its test values.
func (a archive) tensor(name string, value graph.Value, values []float32) object {
	axes, shape := []object{{"type": "batch"}}, slices.Clone(value.Shape())
	shape[0] = len(values)
	for i, size := range shape[1:] {
		axes, shape[0] = append(axes, object{"type": "index", "id": fmt.Sprint("index", i+1), "size": size}), shape[0]/size
	}
	kind, test := "float32", npy("<f4", shape, values)
	if value.Type() != graph.Float {
		whole := make([]int64, len(values))
		numbers.Copy(whole, values)
		kind, test = "int64", npy("<i8", shape, whole)
	}
	return object{"id": name, "axes": axes, "data": object{"type": kind}, "test_tensor": a.add("test_"+name+".npy", test)}
}

// npy returns an array in NumPy's format 1.0.
func npy[T float32 | int64](dtype string, shape []int, values []T) []byte {
	const prefix, alignment = "\x93NUMPY\x01\x00", 64
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s,)}", dtype, sizes)
	header += strings.Repeat(" ", alignment-1-(len(prefix)+2+len(header))%alignment) + "\n"
	file := append(binary.LittleEndian.AppendUint16([]byte(prefix), uint16(len(header))), header...)
	file, _ = binary.Append(file, binary.LittleEndian, values) // Both types have a fixed size.
	return file
}
