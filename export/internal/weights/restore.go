package weights

import (
	"slices"
	"strconv"

	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/onnxpb"
)

// restore puts back the layers that the exporter dropped because they start by doing nothing: a bias of zeros,
// and a batch normalisation in training mode that it folded into the layer before.
func (p *program) restore(r registry) {
	var nodes []*onnxpb.Node
	for _, node := range r.graph.Node {
		nodes = append(nodes, node)
		c, width := callOf(node), outputWidth(node, r.values)
		if width == 0 || c.weightAt() != 1 {
			continue
		}
		// filled returns a vector, which is trained if the argument is a parameter.
		filled := func(arg string, x float32) string {
			vector := ops.Const(ops.Float, slices.Repeat([]float32{x}, width), width)
			if name := p.placeholders[arg]; name != "" {
				return r.add(p.own(node, name), p.own(node, name), vector)
			}
			return r.bind(vector)
		}
		if c.foldsBatchNorm(node) && c.arg(5) == "True" {
			momentum, _ := strconv.ParseFloat(c.arg(6), 32)
			epsilon, _ := strconv.ParseFloat(c.arg(7), 32)
			output := node.Output[0]
			node.Output[0] += ".unnormalised"
			// The folded weights are already divided by the root of 1 + epsilon.
			inputs := []string{node.Output[0], filled(c.arg(1), 1), filled(c.arg(2), 0), filled("", 0), filled("", float32(1-epsilon))}
			nodes = append(nodes, &onnxpb.Node{OpType: new("BatchNormalization"), Input: inputs, Output: []string{output}, Attribute: []*onnxpb.Attribute{
				floatAttribute("momentum", 1-momentum), floatAttribute("epsilon", epsilon), trainingMode(),
			}})
		} else if len(node.Input) == 2 && p.placeholders[c.arg(2)] != "" {
			node.Input = append(node.Input, filled(c.arg(2), 0))
		}
	}
	r.graph.Node = nodes
	// The exporter writes every batch normalisation as if for evaluation.
	for _, node := range nodes {
		if node.GetOpType() == "BatchNormalization" && callOf(node).arg(5) == "True" {
			node.Attribute = append(node.Attribute, trainingMode())
		}
	}
}

func trainingMode() *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: new("training_mode"), Type: onnxpb.Attribute_INT.Enum(), I: new(int64(1))}
}

func floatAttribute(name string, x float64) *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_FLOAT.Enum(), F: new(float32(x))}
}

// outputWidth returns the number of channels that a Gemm or a convolution gives, or 0 unless its weights are trained.
func outputWidth(node *onnxpb.Node, weights map[string]*ops.Node) int {
	if len(node.Input) < 2 || len(node.Output) == 0 || weights[node.Input[1]] == nil || len(weights[node.Input[1]].Shape) < 2 {
		return 0
	}
	shape, settings := weights[node.Input[1]].Shape, map[string]int64{"group": 1}
	for _, attr := range node.Attribute {
		settings[attr.GetName()] = attr.GetI()
	}
	switch op := node.GetOpType(); {
	case op == "Conv", op == "Gemm" && settings["transB"] != 0:
		return shape[0]
	case op == "Gemm", op == "ConvTranspose" && settings["group"] > 0 && settings["group"] <= int64(shape[0]):
		return shape[1] * int(settings["group"])
	}
	return 0
}
