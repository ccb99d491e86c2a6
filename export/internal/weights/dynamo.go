package weights

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
)

// program reads a file of PyTorch's default exporter. It merges equal tensors without a trace, even a weight with a
// constant. But its metadata lists the module's parameters, and gives each node the PyTorch call that it came from.
type program struct {
	// placeholders maps an argument such as "%p_fc_weight" to its parameter, or to "" for a buffer or a constant.
	placeholders map[string]string
	parameters   map[string]bool
	tensors      map[string]*ops.Node
	// sources holds the parameters that a tensor is, or was folded from.
	sources map[string][]string
	// firstReader holds the layer that first read each tensor.
	firstReader map[string]string
	// renamed holds, for a node that is a copy, the prefix of the parameters that it names and that of its own.
	renamed map[*onnxpb.Node][2]string
}

var (
	signatureLine = regexp.MustCompile(`(?m)^(\w+): (PARAMETER|BUFFER|CONSTANT_TENSOR) target='(.*?)'`)
	quoted        = regexp.MustCompile(`'(.*?)'`)
	callText      = regexp.MustCompile(`(?s)^(%\w+) .*?target=torch\.ops\.\w+\.(\w+)\.\w+\]\(args = \((.*)\), kwargs`)
	argumentText  = regexp.MustCompile(`\[.*?\]|[^, ]+`)
	reference     = regexp.MustCompile(`%\w+`)
	// factory matches the results of calls that make a tensor from nothing.
	factory = regexp.MustCompile(`^%(zeros|ones|full|new_|empty|eye|arange|linspace|scalar_tensor|lift_fresh|convert_element_type)`)
)

func entry(entries []*onnxpb.Entry, key string) string {
	for _, e := range entries {
		if e.GetKey() == key {
			return e.GetValue()
		}
	}
	return ""
}

// readProgram returns nil for a file without that metadata.
func readProgram(g *onnxpb.Graph, tensors map[string]*ops.Node) *program {
	signature := entry(g.MetadataProps, "pkg.torch.export.ExportedProgram.graph_signature")
	if signature == "" {
		return nil
	}
	p := &program{map[string]string{}, map[string]bool{}, tensors, map[string][]string{}, map[string]string{}, map[*onnxpb.Node][2]string{}}
	for _, line := range signatureLine.FindAllStringSubmatch(signature, -1) {
		if p.placeholders["%"+line[1]] = ""; line[2] == "PARAMETER" {
			p.placeholders["%"+line[1]], p.sources[line[3]], p.parameters[line[3]] = line[3], line[3:], true
		}
	}
	for _, info := range g.ValueInfo {
		for _, name := range quoted.FindAllStringSubmatch(entry(info.MetadataProps, "pkg.onnxscript.optimizer.folded_from"), -1) {
			if p.parameters[name[1]] {
				p.sources[info.GetName()] = append(p.sources[info.GetName()], name[1])
			}
		}
	}
	return p
}

// call is a call of one of PyTorch's ops. An argument is a list, a literal, or a reference such as "%relu".
type call struct {
	name, op string
	args     []string
}

func callOf(node *onnxpb.Node) call {
	match := callText.FindStringSubmatch(entry(node.GetMetadataProps(), "pkg.torch.onnx.fx_node"))
	if match == nil {
		return call{}
	}
	c := call{match[1], match[2], argumentText.FindAllString(match[3], -1)}
	if c.op == "cat" || c.op == "stack" {
		c.args = c.references()
	}
	return c
}

func (c call) references() []string { return reference.FindAllString(strings.Join(c.args, ","), -1) }

// parameterOf returns the first parameter that a node's call names, or "".
func (p *program) parameterOf(node *onnxpb.Node) (parameter string) {
	for _, name := range callOf(node).references() {
		parameter = cmp.Or(parameter, p.placeholders[name])
	}
	return parameter
}

// own returns the name of a weight for the node that reads it, which may be a copy.
func (p *program) own(node *onnxpb.Node, weight string) string {
	prefixes, copied := p.renamed[node]
	if rest, under := strings.CutPrefix(weight, prefixes[0]); copied && under {
		return prefixes[1] + rest
	}
	return weight
}

func (c call) arg(i int) string {
	if i < len(c.args) {
		return c.args[i]
	}
	return ""
}

// weightAt returns the place of the weight among the arguments of a layer, which the bias follows. It is 0 for other ops.
func (c call) weightAt() int {
	switch {
	case c.op == "layer_norm", c.op == "group_norm", c.op == "rms_norm":
		return 2
	case c.op == "linear", c.op == "instance_norm", strings.Contains(c.op, "batch_norm"), strings.HasPrefix(c.op, "conv") && !strings.HasPrefix(c.op, "convert"):
		return 1
	}
	return 0
}

// foldsBatchNorm reports whether the exporter has folded a batch normalisation into the node.
func (c call) foldsBatchNorm(node *onnxpb.Node) bool {
	return strings.Contains(c.op, "batch_norm") && slices.Contains([]string{"Conv", "ConvTranspose", "Gemm"}, node.GetOpType())
}

// oneToOne lists PyTorch's ops whose arguments are the inputs of one ONNX node, in order.
var oneToOne = []string{"add", "bmm", "cat", "div", "embedding", "matmul", "maximum", "minimum", "mm", "mul", "pow", "sub", "where"}

// argument returns what PyTorch passed where a node reads a tensor, or "" if that is not known.
func (p *program) argument(c call, u use) string {
	op, weight := u.node.GetOpType(), c.weightAt()
	switch {
	case c.foldsBatchNorm(u.node):
	case op == "InstanceNormalization" && c.op == "group_norm":
		return "None"
	case op == "RNN" || op == "GRU" || op == "LSTM":
		const firstState = 5
		if states := reference.FindAllString(c.arg(1), -1); u.slot >= firstState && u.slot-firstState < len(states) {
			return states[u.slot-firstState]
		}
	case weight > 0 && u.slot > 0 && op == "Add":
		return c.arg(weight + 1)
	case weight > 0 && u.slot > 0 && (op == "Mul" || op == "MatMul" || op == "Gemm" || strings.HasPrefix(op, "Conv") || strings.HasSuffix(op, "Normalization")):
		return c.arg(weight + u.slot - 1)
	case slices.Contains(oneToOne, c.op), weight == 0 && p.placeholders[c.arg(u.slot)] != "":
		return c.arg(u.slot)
	}
	return ""
}

func (p *program) identify(u use) string { return p.own(u.node, p.weightOf(u)) }

func (p *program) weightOf(u use) string {
	c, sources := callOf(u.node), p.sources[u.name]
	arg := p.argument(c, u)
	if parameter, given := p.placeholders[arg]; given && (sources != nil || len(u.tensor.Data) > 1) {
		return parameter
	}
	if sources == nil || arg != "" && (arg[0] != '%' || factory.MatchString(arg)) {
		return ""
	}
	// The tensor comes from parameters by way of other ops. It belongs to the layer whose parameters the call names,
	// or else to the module that made the call.
	module, passed := moduleOf(u.node), p.parameterOf(u.node)
	if slices.ContainsFunc(c.references(), func(name string) bool { return p.placeholders[name] == u.name }) {
		return u.name
	}
	source := sources[max(slices.IndexFunc(sources, func(name string) bool { return p.tensors[name] != nil && isRepeated(p.tensors[name], u.tensor) }), 0)]
	if own := p.counterpart(source, module); own != "" && passed == "" && (c.op == "" || !u.uniform()) {
		return own
	}
	if u.uniform() {
		switch {
		case arg == "%"+u.name:
			return u.name
		case arg == "" && passed == "" && c.op != "":
			return "" // a constant of the exporter's that equals a weight
		}
		return u.private()
	}
	reader := cmp.Or(passed, module, "the root")
	if p.firstReader[u.name] = cmp.Or(p.firstReader[u.name], reader); p.firstReader[u.name] != reader {
		return u.name + "@" + reader
	}
	return source
}

const scopesKey = "pkg.torch.onnx.name_scopes"

// moduleOf returns the name of the innermost module that made a node.
func moduleOf(node *onnxpb.Node) string {
	scopes := quoted.FindAllStringSubmatch(entry(node.MetadataProps, scopesKey), -1)
	if len(scopes) < 2 { // The last is the node's own name.
		return ""
	}
	return scopes[len(scopes)-2][1]
}

// counterpart returns the module's own parameter of the same last name as another, or "".
func (p *program) counterpart(parameter, module string) string {
	if name := module + "." + parameter[strings.LastIndex(parameter, ".")+1:]; p.parameters[name] {
		return name
	}
	return ""
}
