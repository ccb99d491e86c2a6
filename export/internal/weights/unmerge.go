package weights

import (
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/onnxpb"
)

// After it has merged equal weights, the default exporter eliminates common subexpressions. Two copies of a layer
// that read the same input thus become one node. The passes here make them two again.

// unmergeAttention gives each cross-attention its own projections. Once the exporter has merged the equal weights of two such
// layers, it also merges the nodes that split those weights and that apply them to the same memory.
func (p *program) unmergeAttention(g *onnxpb.Graph) {
	// makers holds the node that makes each value of a projection, and parts says which of those values are weights.
	makers, parts, copied := map[string]*onnxpb.Node{}, map[string]bool{}, map[string]bool{}
	var nodes []*onnxpb.Node
	var copyFor func(reader *onnxpb.Node, name string) string
	copyFor = func(reader *onnxpb.Node, name string) string {
		maker, suffix := makers[name], "@"+moduleOf(reader)
		if maker == nil {
			return name
		}
		if !copied[name+suffix] {
			scopes := &onnxpb.Entry{Key: new(scopesKey), Value: new(entry(reader.MetadataProps, scopesKey))}
			node := &onnxpb.Node{OpType: maker.OpType, Attribute: maker.Attribute, MetadataProps: append([]*onnxpb.Entry{scopes}, maker.MetadataProps...)}
			for _, output := range maker.Output {
				node.Output, copied[output+suffix] = append(node.Output, output+suffix), true
			}
			for _, input := range maker.Input {
				node.Input = append(node.Input, copyFor(reader, input))
			}
			nodes = append(nodes, node)
		}
		return name + suffix
	}
	for _, node := range g.Node {
		op, in := node.GetOpType(), append(slices.Clone(node.Input), "", "")
		isPart := op == "Split" && p.parameters[in[0]] && callOf(node).op == "" || op == "Transpose" && parts[in[0]]
		projects := (op == "MatMul" || op == "Gemm") && parts[in[1]] ||
			slices.Contains([]string{"Add", "Gather", "Mul", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}, op) && makers[in[0]] != nil
		if isPart || projects && p.counterpart("in_proj_weight", moduleOf(node)) != "" {
			for _, output := range node.Output {
				makers[output], parts[output] = node, isPart
			}
			delete(makers, "")
			continue
		}
		for slot, name := range node.Input {
			node.Input[slot] = copyFor(node, name)
		}
		nodes = append(nodes, node)
	}
	g.Node = nodes
}

// unmergeLayers copies a value for a reader that knows it by the name of another call of the same op, if the layer
// that made the value has a sibling of which the file has no node.
func (p *program) unmergeLayers(g *onnxpb.Graph) {
	m := merger{program: p, absent: p.absentModules(g), makers: map[string]*onnxpb.Node{}, copies: map[[2]string]string{}, twins: map[string][2]string{}}
	if len(m.absent) == 0 {
		return
	}
	present, readers := map[string]bool{}, map[string][]string{}
	for _, node := range g.Node {
		name := callOf(node).name
		present[name] = true
		for _, input := range node.Input {
			if node.GetOpType() != "Shape" {
				readers[input] = append(readers[input], opOf(name))
			}
		}
	}
	taken := map[[2]string]bool{} // by a call, among its arguments
	for _, node := range g.Node {
		c := callOf(node)
		for slot, input := range node.Input {
			maker := m.makers[input]
			if c.op == "stack" && maker.GetOpType() == "Unsqueeze" && callOf(maker).name == c.name && len(maker.Input) > 0 {
				maker = m.makers[maker.Input[0]]
			}
			made := callOf(maker).name
			if made == "" || made == c.name || len(readers[input]) < 2 || node.GetOpType() == "Shape" {
				continue
			}
			// The copies are equal, so it does not matter which of a call's reads gets which argument. The eliminated
			// call may also be the twin of another reader, and have been fused into this node.
			names := slices.DeleteFunc(append([]string{made}, c.references()...), func(name string) bool {
				eliminated := !present[name] && (opOf(name) == opOf(made) || slices.Contains(readers[input], opOf(name)))
				return taken[[2]string{c.name, name}] || !eliminated && (name != made || !slices.Contains(c.references(), made))
			})
			if len(names) > 0 {
				if taken[[2]string{c.name, names[0]}] = true; names[0] != made {
					node.Input[slot] = m.twinOf(input, names[0])
				}
			}
		}
		for _, output := range node.Output {
			m.makers[output] = node
		}
		delete(m.makers, "") // the name of whatever is left out
		m.nodes = append(m.nodes, node)
	}
	g.Node = m.nodes
}

// opOf returns "%linear" for the call "%linear_2".
func opOf(call string) string { return repeatedCall.ReplaceAllString(call, "") }

// absentModules lists the modules of which the file has neither a node nor a parameter.
func (p *program) absentModules(g *onnxpb.Graph) []string {
	absent := map[string]bool{}
	for name := range p.parameters {
		absent[ownerOf(name)] = true
	}
	for name, sources := range p.sources {
		if p.tensors[name] != nil {
			delete(absent, ownerOf(sources[0]))
		}
	}
	for _, node := range g.Node {
		delete(absent, moduleOf(node))
		for _, name := range callOf(node).references() {
			delete(absent, ownerOf(p.placeholders[name]))
		}
	}
	return slices.Sorted(maps.Keys(absent))
}

func ownerOf(parameter string) string { return parameter[:max(strings.LastIndex(parameter, "."), 0)] }

type merger struct {
	*program
	absent []string
	nodes  []*onnxpb.Node
	makers map[string]*onnxpb.Node
	// twins holds, for each call that was eliminated, the prefix of the modules that remain and that of its own.
	twins map[string][2]string
	// copies holds each value as it is under such a prefix.
	copies map[[2]string]string
}

// twinOf returns the value of an eliminated call, given the value that took its place.
func (m *merger) twinOf(value, call string) string {
	if _, known := m.twins[call]; !known {
		m.twins[call] = m.claim(value)
	}
	if prefixes := m.twins[call]; prefixes[1] != "" {
		return m.copy(value, prefixes[0], prefixes[1])
	}
	return value
}

// claim finds the last layer before a value, and an absent module whose name differs from that layer's in one part.
func (m *merger) claim(value string) (prefixes [2]string) {
	node := m.makers[value]
	for node != nil && len(node.Input) > 0 && m.parameterOf(node) == "" {
		node = m.makers[node.Input[0]]
	}
	parameter := m.parameterOf(node)
	kept := strings.SplitAfter(parameter, ".")
	for _, module := range m.absent {
		own := strings.SplitAfter(m.counterpart(parameter, module), ".")
		if len(own) != len(kept) || len(own) < 2 {
			continue
		}
		at := 0
		for at < len(own)-1 && own[at] == kept[at] {
			at++
		}
		if slices.Equal(own[at+1:], kept[at+1:]) {
			prefixes = [2]string{strings.Join(kept[:at+1], ""), strings.Join(own[:at+1], "")}
			m.absent = slices.DeleteFunc(m.absent, func(other string) bool { return strings.HasPrefix(other+".", prefixes[1]) })
			break
		}
	}
	return prefixes
}

// copy returns a value as the modules under one prefix compute it in place of those under another.
func (m *merger) copy(value, from, to string) string {
	maker := m.makers[value]
	if _, done := m.copies[[2]string{value, to}]; !done && maker != nil {
		node := &onnxpb.Node{OpType: maker.OpType, Attribute: maker.Attribute, MetadataProps: maker.MetadataProps}
		for _, input := range maker.Input {
			node.Input = append(node.Input, m.copy(input, from, to))
		}
		suffix := ""
		if strings.HasPrefix(m.parameterOf(maker), from) || !slices.Equal(node.Input, maker.Input) {
			suffix, m.nodes, m.renamed[node] = "@"+to, append(m.nodes, node), [2]string{from, to}
		}
		for _, output := range maker.Output {
			node.Output, m.copies[[2]string{output, to}] = append(node.Output, output+suffix), output+suffix
		}
	}
	if maker == nil {
		return value
	}
	return m.copies[[2]string{value, to}]
}
