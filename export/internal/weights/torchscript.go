package weights

import (
	"path"
	"regexp"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
)

// trace reads a file of PyTorch's TorchScript exporter (dynamo=False). Its constants are nodes, so every stored tensor
// is a parameter, a buffer, or folded from them. Where it merges equal tensors, an Identity keeps each one's name.
type trace struct {
	names   []string // of the tensors that are not folded
	tensors map[string]*ops.Node
	modules map[string]bool      // the parts of those names
	folded  map[[2]string]string // the weight for a folded tensor and the module that reads it
}

func newTrace(g *onnxpb.Graph, tensors map[string]*ops.Node) *trace {
	t := &trace{tensors: tensors, modules: map[string]bool{}, folded: map[[2]string]string{}}
	for _, stored := range g.Initializer {
		if name := stored.GetName(); tensors[name] != nil && !isFolded(name) {
			t.names = append(t.names, name)
			for part := range strings.SplitSeq(name, ".") {
				t.modules[part] = true
			}
		}
	}
	return t
}

func isFolded(name string) bool {
	return strings.HasPrefix(name, "onnx::") || strings.HasPrefix(name, "/")
}

// identify has more to do for a folded tensor, as each call of a module gets its own copy.
func (t *trace) identify(u use) string {
	if !isFolded(u.alias) || u.uniform() {
		return u.alias
	}
	for _, name := range t.names {
		if isTransposed(t.tensors[name], u.tensor) {
			return name
		}
	}
	key := [2]string{u.name, t.module(u.node)}
	if t.folded[key] == "" {
		t.folded[key] = u.alias
	}
	return t.folded[key]
}

var repeatedCall = regexp.MustCompile(`_\d+$`)

// module returns the path of the module that made a node. The second call of "fc" is written as "fc_1".
func (t *trace) module(node *onnxpb.Node) string {
	parts := strings.Split(path.Dir(node.GetName()), "/")
	for i, part := range parts {
		if !t.modules[part] {
			parts[i] = repeatedCall.ReplaceAllString(part, "")
		}
	}
	return strings.Join(parts, "/")
}
