package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func mustRefuse(t *testing.T, line, want string) {
	t.Helper()
	if _, stderr, code := call(t, strings.Fields(line)...); code != 1 || !strings.Contains(stderr, want) {
		t.Errorf("escell %s: exit %d and %q; want 1 and %q", line, code, stderr, want)
	}
}

func TestCommandsReplaceOnlyTheirOwnOutput(t *testing.T) {
	enterCopy(t, "testdata/formats/1")
	const overlay = "overlay pixels-run image.tif --mask mask.tif --out "
	mustCall(t, "measure", "image.tif", "--mask", "mask.tif", "--out", "measured.csv")
	mustCall(t, "encode", "pixels-run", "image.tif", "--mask", "mask.tif", "--out", "encoded.csv")
	mustCall(t, "triplets", "score", "triplets-run", "triplets.tsv", "--out", "scored.csv")
	writeText(t, "weighted.csv", "subject,predicate,object,confidence\na,b,c,0.93\n")
	writeText(t, "labelled.csv", "cell,symbol,word,phenotype,confidence,mine\n1,0,A/1,A,1,B\n")
	tables := []string{".csv", ".tsv.gz", ".parquet"}
	for _, c := range []struct {
		call       string
		extensions []string
		others     []string
	}{
		{"encode cells-run cells.csv --out ", tables, []string{"measured.csv", "labelled.csv", "scored.csv"}},
		{"measure image.tif --mask mask.tif --out ", tables, []string{"encoded.csv", "cells.csv"}},
		{"triplets score triplets-run triplets.tsv --out ", tables, []string{"weighted.csv", "encoded.csv"}},
		{"triplets cells encoded.csv --shuffles 199 --out ", tables[:1], []string{"scored.csv"}},
		{"triplets cells encoded.csv --shuffles 199 --out relations.csv --report ", []string{".html"}, nil},
		{overlay, []string{".png", ".html", ".geojson", ".tif"}, nil},
		{"export cells-run --out ", []string{".onnx"}, []string{"pixels-run/sender.onnx"}},
	} {
		for _, extension := range c.extensions {
			out := filepath.Join(t.TempDir(), "out"+extension)
			args := append(strings.Fields(c.call), out)
			mustCall(t, args...)
			mustCall(t, args...)
			const mine = "id,CD3\n1,2\n"
			writeText(t, out, mine)
			if _, stderr, code := call(t, args...); code != 1 || !strings.Contains(stderr, "--force") || readText(t, out) != mine {
				t.Errorf("escell %s: exit %d and %q; want the user's file kept, and a pointer to --force", args, code, stderr)
			}
			if mustCall(t, append(args, "--force")...); readText(t, out) == mine {
				t.Errorf("escell %s --force left the old file", args)
			}
		}
		for _, other := range c.others {
			mustRefuse(t, c.call+other, "already exists")
		}
	}
	mustCall(t, "encode", "cells-run", "cells.csv", "--out", "encoded.csv")
	writeText(t, "raw.tif", readText(t, "image.tif"))
	mustRefuse(t, overlay+"raw.tif", "already exists")
	mustRefuse(t, overlay+"mask.tif --force", "also an input")
	mustRefuse(t, "encode cells-run cells.csv --out cells-run/lexicon.csv --force", "also an input")
	mustRefuse(t, "triplets score triplets-run triplets.tsv --out triplets.tsv --force", "also an input")
	if err := os.Chmod("raw.tif", 0o444); err != nil {
		t.Fatal(err)
	}
	mustRefuse(t, overlay+"raw.tif --force", "read-only")
}

func TestForceKeepsEditsAndPermissions(t *testing.T) {
	enterCopy(t, "testdata/formats/1")
	lines := strings.Split(readText(t, "cells.csv"), "\n")
	train := func() string {
		t.Helper()
		_, stderr, code := call(t, "train", "cells.csv", "--labels", "few.csv", "--label", "kind", "--steps", "20", "--out", "pixels-run", "--force")
		if code != 0 {
			t.Fatal(stderr)
		}
		return stderr
	}
	few := "kind\n"
	for i := range len(lines) - 2 {
		few += map[int]string{0: "A", 5: "B"}[i%10] + "\n"
	}
	writeText(t, "few.csv", strings.ReplaceAll(strings.ReplaceAll(few, "\n\n", "\nNA\n"), "\n\n", "\nNA\n"))
	if os.Chmod("pixels-run", 0o700) != nil || os.Chmod("pixels-run/run.json", 0o600) != nil {
		t.Fatal("cannot make the run private")
	}
	if printed := train() + train(); strings.Contains(printed, "edited") {
		t.Errorf("nothing was edited, but the command printed %q", printed)
	}
	for _, suffix := range []string{".edited.csv", ".edited-2.csv"} {
		edited := map[string]string{}
		for _, name := range []string{"lexicon", "to-label", "symbols"} {
			path := filepath.Join("pixels-run", name)
			edited[path+suffix] = strings.Replace(readText(t, path+".csv"), "\n", ",note"+suffix+"\n", 1)
			writeText(t, path+".csv", edited[path+suffix])
		}
		printed := train()
		for path, want := range edited {
			if !strings.Contains(printed, path) || readText(t, path) != want {
				t.Errorf("%s is not kept or not named in %q", path, printed)
			}
		}
	}
	for path, want := range map[string]os.FileMode{"pixels-run": 0o700, "pixels-run/run.json": 0o600} {
		if info, err := os.Stat(path); runtime.GOOS != "windows" && (err != nil || info.Mode().Perm() != want) {
			t.Errorf("%s is %v, %v; want the mode %v", path, info, err, want)
		}
	}
}

func TestTrainingChecksItsFolderFirst(t *testing.T) {
	enterCopy(t, "testdata/formats/1")
	if os.Mkdir("other", 0o777) != nil || os.Chmod("pixels-run/sender.onnx", 0o444) != nil {
		t.Fatal("cannot make the folders")
	}
	writeText(t, "other/run.json", `{"format": 1, "flowcell": "A"}`)
	writeText(t, "other/results.csv", "sample,yield\n")
	// The table is missing, so any other error came before it was read.
	for _, train := range []string{"train missing.csv --force --out ", "triplets train missing.tsv --force --out "} {
		mustRefuse(t, train+"other", "other files than a run's")
		mustRefuse(t, train+"pixels-run", "read-only")
		mustRefuse(t, train+"cells.csv/run", "cells.csv")
		mustRefuse(t, train+strings.Repeat("x", 250), "cannot write")
	}
	mustRefuse(t, "encode cells-run missing.csv --out cells.csv/out.csv", "cannot write")
	mustRefuse(t, "sweep sweep.toml --out other", "already exists")
}
