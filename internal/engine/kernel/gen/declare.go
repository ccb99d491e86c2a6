package main

import (
	"bytes"
	"fmt"
	"go/format"
	"slices"
	"strings"
)

// declaration is a kernel as Go sees it.
type declaration struct{ name, params string }

// call passes the parameters on to the version with that suffix.
func (d declaration) call(suffix string) string {
	var names []string
	for param := range strings.SplitSeq(d.params, ",") {
		names = append(names, strings.Fields(param)[0])
	}
	return fmt.Sprintf("%s%s(%s)", d.name, suffix, strings.Join(names, ", "))
}

func (d declaration) stub(suffix string) string {
	return fmt.Sprintf("//go:noescape\nfunc %s%s(%s)\n\n", d.name, suffix, d.params)
}

// goFiles declares the assembly and picks each kernel's version. It uses a switch and not a table
// of functions, through which every argument would escape to the heap.
func goFiles(kernels map[string][]declaration) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, arch := range []string{"amd64", "arm64", "other"} {
		text := bytes.NewBufferString(header)
		if arch == "other" {
			text.WriteString("//go:build !amd64 && !arm64\n\n")
		}
		text.WriteString("package kernel\n\n")
		for _, d := range kernels["amd64"] { // which has them all
			if slices.Contains(kernels[arch], d) {
				d.dispatch(text, architectures[arch])
			} else {
				fmt.Fprintf(text, "func %s(%s) {\n%s\n}\n\n", d.name, d.params, d.call("Go"))
			}
		}
		for _, set := range architectures[arch] {
			declareTiles(text, set)
		}
		source, err := format.Source(text.Bytes())
		if err != nil {
			return nil, err
		}
		files["dispatch_"+arch+".go"] = source
	}
	return files, nil
}

func (d declaration) dispatch(w *bytes.Buffer, sets []isa) {
	var cases, stubs string
	for _, set := range sets {
		cases += fmt.Sprintf("case %s:\n%s\n", strings.ToLower(set.suffix), d.call(set.suffix))
		stubs += d.stub(set.suffix)
	}
	fmt.Fprintf(w, "func %s(%s) {\nswitch active {\n%sdefault:\n%s\n}\n}\n\n%s", d.name, d.params, cases, d.call("Go"), stubs)
}

// declareTiles lists the tiles of each width, at every height up to the tallest.
func declareTiles(w *bytes.Buffer, set isa) {
	var stubs string
	fmt.Fprintf(w, "var tiles%s = []tileFamily{\n", set.suffix)
	for v, tallest := range set.heights {
		fmt.Fprintf(w, "{%d, %d, []tileFunc{\n", v*set.lanes+1, (v+1)*set.lanes)
		for height := 1; height <= tallest; height++ {
			d := declaration{tileName(height, v+1), tileParams}
			fmt.Fprintf(w, "%s%s,\n", d.name, set.suffix)
			stubs += d.stub(set.suffix)
		}
		fmt.Fprint(w, "}},\n")
	}
	fmt.Fprint(w, "}\n\n", stubs)
}
