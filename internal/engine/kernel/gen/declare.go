package main

import (
	"bytes"
	"fmt"
	"go/format"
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
func goFiles(kernels []declaration) (map[string][]byte, error) {
	const start = "package kernel\n\n"
	amd64, arm64 := bytes.NewBufferString(header+start), bytes.NewBufferString(header+start)
	other := bytes.NewBufferString(header + "//go:build !amd64\n\n" + start)
	for _, d := range kernels {
		fmt.Fprintf(amd64, "func %s(%s) {\nswitch active {\ncase avx512:\n%s\ncase avx2:\n%s\ndefault:\n%s\n}\n}\n\n%s%s",
			d.name, d.params, d.call(avx512.suffix), d.call(avx2.suffix), d.call("Go"), d.stub(avx512.suffix), d.stub(avx2.suffix))
		fmt.Fprintf(other, "func %s(%s) {\n%s\n}\n\n", d.name, d.params, d.call("Go"))
	}
	for _, set := range []isa{avx512, avx2} {
		var families []family
		for v, height := range set.heights {
			families = append(families, family{v + 1, v*set.lanes + 1, (v + 1) * set.lanes, height})
		}
		declareTiles(amd64, set.suffix, families)
	}
	var families []family
	for _, width := range neonWidths {
		families = append(families, family{width, width, width, neonHeight})
	}
	declareTiles(arm64, "NEON", families)

	files := map[string][]byte{}
	for name, text := range map[string]*bytes.Buffer{"amd64": amd64, "arm64": arm64, "other": other} {
		source, err := format.Source(text.Bytes())
		if err != nil {
			return nil, err
		}
		files["dispatch_"+name+".go"] = source
	}
	return files, nil
}

// family is the tiles of one size, at every height up to the tallest.
type family struct{ size, narrowest, widest, tallest int }

func declareTiles(w *bytes.Buffer, suffix string, families []family) {
	var stubs string
	fmt.Fprintf(w, "var tiles%s = []tileFamily{\n", suffix)
	for _, f := range families {
		fmt.Fprintf(w, "{%d, %d, []tileFunc{\n", f.narrowest, f.widest)
		for height := 1; height <= f.tallest; height++ {
			d := declaration{tileName(height, f.size), tileParams}
			fmt.Fprintf(w, "%s%s,\n", d.name, suffix)
			stubs += d.stub(suffix)
		}
		fmt.Fprint(w, "}},\n")
	}
	fmt.Fprint(w, "}\n\n", stubs)
}
