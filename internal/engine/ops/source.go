package ops

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Source is the line of an author's code that made a node.
type Source struct {
	stack []uintptr // resolved only when it is printed
	text  string
}

// Here returns the source of the running call. In a deferred function it is that of the panic.
func Here() *Source {
	const depth = 16
	stack := make([]uintptr, depth)
	return &Source{stack: stack[:runtime.Callers(2, stack)]}
}

// SourceAt returns a source that another process has described.
func SourceAt(text string) *Source { return &Source{text: text} }

const module = "github.com/escell/escell/"

// libraries holds the prefixes of the functions that act for an author, and are passed over to find the author's line.
var libraries = []string{
	"runtime.", "internal/", "slices.", "gorgonia.org/", module + "internal/engine/ops.", module + "internal/engine.", module + "sdk/graph.",
	module + "sdk.Spec.", module + "sdk.World.", module + "sdk.Item.", module + "sdk.call", module + "sdk.blame", module + "plugins.serve",
}

// String returns a folder, file and line such as "myplugin/sender.go:17", or "" if they are not known.
func (s *Source) String() string {
	if s == nil {
		return ""
	}
	frames := runtime.CallersFrames(s.stack)
	for more := len(s.stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, module+"export.") || strings.HasPrefix(frame.Function, module+"export/") {
			break // The node comes from an ONNX file, which has no lines.
		}
		if !slices.ContainsFunc(libraries, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return fmt.Sprintf("%s:%d", path.Join(path.Base(path.Dir(frame.File)), path.Base(frame.File)), frame.Line)
		}
	}
	return s.text
}

// Wrap puts the source, if it is known, in front of an error.
func (s *Source) Wrap(err error) error {
	if text := s.String(); text != "" {
		return fmt.Errorf("%s: %w", text, err)
	}
	return err
}

// Recovered returns the error for a panic. It must be called by the deferred function that recovered.
func Recovered(cause any) error { return fmt.Errorf("it panicked at %v: %v", Here(), cause) }

// From records the source of a node that has just been made, and returns it. A node that has one keeps it.
func (n *Node) From(source *Source) *Node {
	if n.Source == nil {
		if n.Source = source; n.Err != nil {
			n.Err = source.Wrap(n.Err)
		}
	}
	return n
}

// Origin returns a clause for an error that says where a node was made, or "".
func (n *Node) Origin() string {
	place := n.layer()
	if source := n.Source.String(); source != "" {
		place = " at " + source + place
	}
	if place == "" {
		return ""
	}
	return "; it was made" + place
}

// layer names the layer whose weights a node reads, or else the nearest one before it.
func (n *Node) layer() string {
	seen, relation := map[*Node]bool{}, "in"
	for level := n.In; len(level) > 0; relation = "after" {
		var next []*Node
		for _, in := range level {
			if in.Is("Param") {
				return fmt.Sprintf(" %s the layer %q", relation, strings.TrimSuffix(strings.TrimSuffix(in.Name, ".weight"), ".bias"))
			}
			if !seen[in] {
				seen[in], next = true, append(next, in.In...)
			}
		}
		level = next
	}
	return ""
}
