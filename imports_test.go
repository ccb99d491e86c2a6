package escell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/escell/escell"

// layers lists the packages from the bottom up. A package imports only from its own layer and those below.
// A name stands for the packages under it too, unless one of them is listed itself.
var layers = [][]string{
	{"internal/engine/kernel", "internal/cores", "internal/numbers", "internal/reservoir", "internal/atomicfile", "internal/lazy", "internal/suggest", "internal/settings", "internal/testenv", "internal/palette", "internal/natural", "internal/text", "internal/label", "internal/hierarchy", "internal/onnxpb", "internal/pluginpb"},
	{"internal/engine/ops", "internal/nearest"},
	{"internal/engine"},
	{"sdk/graph"},
	{"sdk", "internal/prior"},
	{"agents", "games", "export", "plugins", "internal", "internal/run/runfolder", "internal/run/checkpoint"},
	{"internal/run"},
	{"internal/run/cellrun", "internal/run/nicherun"},
	{".", "records"},
	{"knowledge", "hosts"},
	{"workflow/internal", "plugins/conformance"},
	{"workflow"},
	{"sdk/c"},
	{"cmd", "examples", "bench"},
}

func layerOf(path string) int {
	name := strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
	for name != "" {
		if layer := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) }); layer >= 0 {
			return layer
		}
		if name = name[:max(strings.LastIndex(name, "/"), 0)]; name == "" {
			return -1
		}
	}
	return layerOf(".")
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		if layerOf(paths[0]) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		// Built-in parts show what a plugin can do only if they use nothing that a plugin cannot.
		part := strings.HasPrefix(paths[0], module+"/agents") || strings.HasPrefix(paths[0], module+"/games")
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && (layerOf(imported) > layerOf(paths[0]) || part && strings.HasPrefix(imported, module+"/internal")) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestEmbeddersAndPluginsLinkNoFileFormats(t *testing.T) {
	heavy := []string{"workflow/internal/report", "gonum.org/v1/plot", "golang.org/x/image", "tissue/images", "cells/tables", "excelize", "parquet", "hdf5", "rdf"}
	for _, path := range goList(t, "-deps", ".", "./plugins", "./agents", "./games") {
		if slices.ContainsFunc(heavy, func(word string) bool { return strings.Contains(path, word) }) {
			t.Errorf("a program that only encodes, or a plugin, would link %s", path)
		}
	}
}
