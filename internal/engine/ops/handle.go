package ops

import "errors"

// The public types graph.Value and graph.Function are defined over these handles, so code inside this
// module can reach the nodes and code outside cannot.
type (
	// Handle hides a node.
	Handle struct{ node *Node }
	// FunctionHandle hides a function.
	FunctionHandle struct{ function *Function }
)

// Wrap hides a node.
func Wrap(n *Node) Handle { return Handle{n} }

// WrapFunction hides a function.
func WrapFunction(f *Function) FunctionHandle { return FunctionHandle{f} }

// NodeOf returns the node of a graph.Value. The zero value gives a failed node.
func NodeOf[V ~struct{ node *Node }](v V) *Node {
	if n := Handle(v).node; n != nil {
		return n
	}
	return Fail(errors.New("a value was used before it was set"))
}

// NodesOf is NodeOf for several values.
func NodesOf[V ~struct{ node *Node }](values []V) []*Node {
	nodes := make([]*Node, len(values))
	for i, v := range values {
		nodes[i] = NodeOf(v)
	}
	return nodes
}

// FunctionOf returns the function of a graph.Function. The zero value gives an empty one.
func FunctionOf[F ~struct{ function *Function }](f F) *Function {
	if hidden := FunctionHandle(f).function; hidden != nil {
		return hidden
	}
	return &Function{}
}
