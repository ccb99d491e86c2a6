package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each folder in testdata/formats holds what one version of escell stored, and what it answered. None is ever rewritten.

func TestStoredFilesGiveTheSameAnswers(t *testing.T) {
	sets, _ := filepath.Glob("testdata/formats/*/cells.csv")
	if len(sets) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, set := range sets {
		t.Run(filepath.Base(filepath.Dir(set)), func(t *testing.T) {
			enterCopy(t, filepath.Dir(set))
			for name, got := range fixtureAnswers(t) {
				want, differ := strings.Split(readText(t, filepath.Join("answers", name)), "\n"), 0
				for i := range min(len(got), len(want)) {
					if got[i] != want[i] {
						differ++
					}
				}
				// The steps after a checkpoint round differently on other instruction sets.
				if len(got) != len(want) || differ > 0 && name != "resumed.txt" || differ > len(want)/50 {
					t.Errorf("%s: %d of %d answers differ from the %d stored", name, differ, len(got), len(want))
				}
			}
			for _, line := range []string{"report cells-run", "report pixels-run", "report triplets-run", "eval cells-run cells.csv", "sweep sweep.toml --out sweep"} {
				if stdout := mustCall(t, strings.Fields(line)...); strings.Contains(stdout, "failed") {
					t.Errorf("escell %s: %s", line, stdout)
				}
			}
		})
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	const resume = "train cells.csv --config settings.toml --resume --out resumed"
	for _, c := range []struct{ file, old, new, call string }{
		{"cells-run/run.json", `"format": 1`, `"format": 9`, "report cells-run"},
		{"pixels-run/run.json", `"format": 1`, `"format": 9`, "report pixels-run"},
		{"triplets-run/run.json", `"format": 1`, `"format": 9`, "triplets eval triplets-run triplets.tsv"},
		{"cells-run/lexicon.csv", ",1\n", ",9\n", "encode cells-run cells.csv --out out.csv"},
		{"resumed.checkpoint", "checkpoint\n\x01", "checkpoint\n\x09", resume},
		{"settings.toml", "format = 1", "format = 9\nnovelty = true", resume},
		{"sweep.toml", "format = 1", "format = 9", "sweep sweep.toml --out sweep"},
	} {
		t.Run(c.file, func(t *testing.T) {
			enterCopy(t, "testdata/formats/1")
			writeText(t, c.file, strings.Replace(readText(t, c.file), c.old, c.new, 1))
			_, stderr, code := call(t, strings.Fields(c.call)...)
			if code != 1 || !strings.Contains(stderr, "format 9 and this escell reads up to") || !strings.Contains(stderr, filepath.Base(c.file)) {
				t.Errorf("exit %d and %q; want 1, the file and both versions", code, stderr)
			}
		})
	}
}

func enterCopy(t *testing.T, dir string) {
	t.Helper()
	scratch := t.TempDir()
	if err := os.CopyFS(scratch, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(scratch)
}

// fixtureAnswers uses the stored files in the working directory, and returns what they say, as lines by file name.
func fixtureAnswers(t *testing.T) map[string][]string {
	t.Helper()
	encode := func(inputs string) (lines []string) {
		mustCall(t, strings.Fields("encode "+inputs+" --out out.csv")...)
		rows := readRows(t, "out.csv")
		symbol := slices.Index(rows[0], "symbol")
		for _, row := range rows[1:] {
			lines = append(lines, strings.Join(row[symbol:symbol+3], ",")) // with its word and phenotype
		}
		return lines
	}
	if first := trainUnfinished(t, true); first <= fixtureStop {
		t.Errorf("the resumed training came to step %d; want it to go on after step %d", first, fixtureStop)
	}
	return map[string][]string{
		"cells.txt":    encode("cells-run/sender.onnx cells.csv"),
		"lexicon.txt":  encode("cells-run cells.csv"),
		"pixels.txt":   encode("pixels-run image.tif --mask mask.tif"),
		"resumed.txt":  encode("resumed cells.csv"),
		"triplets.txt": bestCompletions(t),
	}
}

// The first version was interrupted in each of these, and its checkpoint is in testdata/checkpoints.
func TestFirstCheckpointsResumeAndFinish(t *testing.T) {
	const onnx = "train cells.csv --label label --sender batchnorm.onnx --receiver dot --game discrimination --symbols 9 --steps 3000"
	for _, c := range []struct{ name, line, want string }{
		{"triplets", "triplets train triplets.tsv --set dimension=4 --steps 1500", "Wrote"},
		{"concepts", "triplets concepts triplets.tsv --symbols 2 --steps 1000", "Wrote"},
		{"default", "train cells.csv --label label --symbols 6 --set sender.hidden=4 --set receiver.hidden=4 --steps 2000", "Wrote"},
		// Its batch normalisation has other weights by now.
		{"onnx", onnx, "started again"},
		{"onnx", onnx + " --seed 1", "a setting changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			stored, _ := filepath.Abs("testdata/checkpoints")
			enterCopy(t, "testdata/formats/1")
			if err := os.CopyFS(".", os.DirFS(stored)); err != nil {
				t.Fatal(err)
			}
			stdout, stderr, code := call(t, strings.Fields(c.line+" --resume --out "+c.name)...)
			if refused := strings.Contains(c.want, "changed"); (code != 0) != refused || !strings.Contains(stdout+stderr, c.want) {
				t.Errorf("exit %d with %q and %q; want %q", code, stdout, stderr, c.want)
			}
		})
	}
}
