package export

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/export/internal/weights"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// Agent is a network from another program's ONNX file, as a trainable sender or receiver. It starts from the
// file's weights. docs/pytorch.md says what is trained and what is shared.
type Agent struct {
	// Name is the file's name without its folder. SHA256 is the digest of the file, followed by any weights
	// that it keeps in another file.
	Name, SHA256 string

	graph   *onnxpb.Graph
	weights map[string]*ops.Node
}

var (
	_ sdk.Sender   = (*Agent)(nil)
	_ sdk.Receiver = (*Agent)(nil)
)

// ReadAgent reads an ONNX file of opset 13 or later. Its errors name the file, and every op that escell lacks.
func ReadAgent(path string) (*Agent, error) {
	data, err := readModelFile(path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	hash.Write(data)
	file, err := parse(data)
	if err == nil {
		err = loadExternalData(file.Graph, filepath.Dir(path), hash)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Agent{filepath.Base(path), fmt.Sprintf("%x", hash.Sum(nil)), file.Graph, weights.Extract(file)}, nil
}

// loadExternalData reads the weights that lie in another file of the same folder, as PyTorch leaves them by default.
func loadExternalData(g *onnxpb.Graph, dir string, digest io.Writer) error {
	files, total := map[string][]byte{}, 0
	for _, t := range g.Initializer {
		if t.GetDataLocation() == 0 {
			continue
		}
		where := entries(t.ExternalData)
		name := where["location"]
		if files[name] == nil {
			if !filepath.IsLocal(name) {
				return fmt.Errorf("its weights are in %q, outside its folder; save the model as one file", name)
			}
			var err error
			if files[name], err = readModelFile(filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("keep the file of its weights beside it: %w", err)
			}
		}
		offset, _ := strconv.Atoi(where["offset"])
		length, err := strconv.Atoi(where["length"])
		if err != nil {
			length = len(files[name]) - offset
		}
		if offset < 0 || length < 0 || length > len(files[name])-offset {
			return fmt.Errorf("%s is cut short, or belongs to another model", name)
		}
		if total += length; total > maxFileSize {
			return errors.New("its weights take more than the limit of 2 GiB")
		}
		t.RawData, t.DataLocation = files[name][offset:][:length], nil
		_, _ = digest.Write(t.RawData) // A hash takes all.
	}
	return nil
}

// Send implements sdk.Sender.
func (a *Agent) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	want := []int{graph.N, spec.Symbols}
	if spec.Length > 1 {
		want = []int{graph.N, spec.Length, spec.Symbols}
	}
	return a.apply(want, "a score for each symbol", seen)
}

// Receive implements sdk.Receiver. The file may list its two inputs in either order.
func (a *Agent) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	want, meaning := []int{graph.N, graph.K}, "a score for each candidate"
	if spec.Outputs > 0 {
		want, meaning = []int{graph.N, spec.Outputs}, "its answer"
	}
	if candidates.Err() != nil {
		return a.apply(want, meaning, message)
	}
	if inputs := inputsOf(a.graph); len(inputs) == 2 && !fits(declared(inputs[0]), message.Shape()) && fits(declared(inputs[0]), candidates.Shape()) {
		return a.apply(want, meaning, candidates, message)
	}
	return a.apply(want, meaning, message, candidates)
}

func (a *Agent) apply(want []int, meaning string, args ...graph.Value) graph.Value {
	var has, needs []string
	inputs := inputsOf(a.graph)
	ok := len(inputs) == len(args)
	for i, info := range inputs {
		has, ok = append(has, ops.FormatDims(declared(info))), ok && fits(declared(info), args[i].Shape())
	}
	for _, arg := range args {
		needs = append(needs, ops.FormatDims(arg.Shape()))
	}
	gives := declared(a.graph.Output[0])
	if ok {
		t, err := a.trace(ops.NodesOf(args))
		if err != nil {
			return graph.Errorf("%s: %w", a.Name, err)
		}
		if t.gives(want) {
			scores, err := t.generalize(want, ops.SourceAt(a.Name))
			if err != nil {
				return graph.Errorf("%s: %w", a.Name, err)
			}
			return graph.Value(ops.Wrap(scores))
		}
		gives = t.outputDims()
	}
	return graph.Errorf("%s takes %s and gives %s; this game needs a network that takes %s and gives %s, %s",
		a.Name, strings.Join(has, " and "), ops.FormatDims(gives), strings.Join(needs, " and "), ops.FormatDims(want), meaning)
}

// fits reports whether the sizes that a file declares agree with the game's, wherever both are fixed.
func fits(declared, given []int) bool {
	return slices.EqualFunc(declared, given, func(a, b int) bool { return a < 0 || b < 0 || a == b })
}
