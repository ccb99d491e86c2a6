package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/internal/run/runfolder"
)

// Each kind of run, on the stored simulated data.
var everyKind = map[string]string{
	"cells":      "train cells.csv --label label",
	"pixels":     "train image.tif --mask mask.tif --labels labels.csv --label label --patch 8",
	"attributes": "train --preset attributes",
	"triplets":   "triplets train triplets.tsv --set dimension=8",
	"analogy":    "triplets analogy items.csv --set dimension=8",
	"concepts":   "triplets concepts triplets.tsv --symbols 4",
}

func TestEveryKindWritesRecordsAndRedrawsItsReport(t *testing.T) {
	for kind, line := range everyKind {
		t.Run(kind, func(t *testing.T) {
			enterCopy(t, "testdata/formats/1")
			mustCall(t, strings.Fields(line+" --out run --steps 8 --set training.checks=4"+
				" --set records.lines=true --set records.tensorboard=true --set records.interactions=true")...)
			lines := strings.Split(strings.TrimSpace(readText(t, "run/records.jsonl")), "\n")
			var last map[string]float64
			if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || len(lines) != 4 || last["step"] != 8 || last["loss"] == 0 {
				t.Errorf("the records are %q (%v); want four checks with a loss, up to step 8", lines, err)
			}
			if _, has := last["mrr"]; has != (kind == "triplets") {
				t.Errorf("the last record is %v; want an mrr for completion alone", last)
			}
			for _, name := range []string{runfolder.Events, runfolder.Interactions} {
				if readText(t, filepath.Join("run", name)) == "" {
					t.Errorf("%s is empty", name)
				}
			}
			written := readText(t, "run/report.html")
			mustCall(t, "report", "run")
			if readText(t, "run/report.html") != written {
				t.Error("the report that is drawn from the folder differs from the one that training wrote")
			}
		})
	}
}
