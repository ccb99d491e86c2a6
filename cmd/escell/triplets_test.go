package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTripletCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "Head,Relation,Tail,confidence\n"
	for i := range 40 {
		text += fmt.Sprintf("%03d,knows,%03d,high\n", i%20, (i+1+i/20)%20)
	}
	for name, content := range map[string]string{
		"train.csv": text, "rules.tsv": "knows\trdf:type\towl:SymmetricProperty\nknows\trdf:type\towl:TransitiveProperty\n",
		"bad.tsv": "A\tsubClassOf\tB\nA\tdisjointWith\tB\n", "settings.toml": "dimension = 8\n[files]\nontology = 'rules.tsv'\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	mustCall(t, "triplets", "train", "train.csv", "--out", "run", "--steps", "30", "--config", "settings.toml")
	mustCall(t, "triplets", "train", "train.csv", "--out", "plain", "--steps", "30", "--set", "dimension=8")
	// The plain model, under the other run's rules, stands for a run that breaks them.
	for _, name := range []string{"run.json", "triplets.json"} {
		data, _ := os.ReadFile(filepath.Join("run", name))
		if err := os.WriteFile(filepath.Join("plain", name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		call, want string
		code       int
	}{
		{"triplets eval run train.csv --json", `"mrr_by_slot"`, 0},
		{"triplets eval run train.csv", "also training triplets", 0},
		{"triplets complete run 007 knows ?", "confidence  Tail", 0},
		{"triplets complete run 7 knows ?", `nearest are "007"`, 1},
		{"triplets complete run ? knows ?", "exactly one", 2},
		{"triplets check run", "Not enforced: knows type TransitiveProperty", 0},
		{"triplets check plain", "Broken: knows is symmetric", 1},
		{"triplets score run train.csv --out train.csv", "train.csv", 1},
		{"triplets score run train.csv --out scored.csv", "calibrated against", 0},
		{"triplets train train.csv --out run", "--force", 1},
		{"triplets train train.csv --out new --ontology bad.tsv", "A subClassOf B; A disjointWith B", 1},
		{"triplets train train.csv --out new --set dimensions=8", `"dimension"`, 2},
		{"triplets train train.csv --out new --sender dense --receiver dot", "sender", 1},
		{"report run", "report.html", 0},
	} {
		if stdout, stderr, code := call(t, strings.Fields(c.call)...); code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("escell %s: exit %d and\n%s%s\nwant %d and %q", c.call, code, stdout, stderr, c.code, c.want)
		}
	}
	if scored, _ := os.ReadFile("scored.csv"); !strings.HasPrefix(string(scored), "Head,Relation,Tail,input_confidence,confidence\n000,knows,001,high,") {
		t.Errorf("score wrote %.80q", scored)
	}
}

func TestFalseRowsAndRulesThatBindNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	var signed string
	for i := range 120 { // A simulated graph in which every true edge stays within a clan, and no false one does.
		s, step := i%40, 1+i/40
		signed += fmt.Sprintf("CL:%d\tRO:1\tCL:%d\t1\nCL:%[1]d\tRO:1\tCL:%[3]d\t-1\n", s, (s+8*step)%40, (s+step)%40)
	}
	writeText(t, "signed.tsv", signed)
	const symmetric = "<http://purl.obolibrary.org/obo/%s> a <http://www.w3.org/2002/07/owl#SymmetricProperty> ."
	for _, id := range []string{"RO_1", "RO_2"} {
		writeText(t, id+".ttl", fmt.Sprintf(symmetric, id))
		mustCall(t, "triplets", "train", "signed.tsv", "--ontology", id+".ttl", "--out", id, "--steps", "60", "--set", "dimension=16", "--set", "compare=false")
	}
	mustCall(t, "triplets", "check", "RO_1")
	if _, stderr, code := call(t, "triplets", "check", "RO_2"); code != 1 || !strings.Contains(stderr, "no rule binds") {
		t.Errorf("check gave %d and %s", code, stderr)
	}
	var scores struct {
		Triplets       int
		InTraining     int `json:"in_training"`
		Classification struct{ False, Accuracy float64 }
	}
	if err := json.Unmarshal([]byte(mustCall(t, "triplets", "eval", "RO_1", "signed.tsv", "--json")), &scores); err != nil {
		t.Fatal(err)
	}
	if scores.Triplets != 120 || scores.InTraining != 120 || scores.Classification.False != 120 || scores.Classification.Accuracy < 0.9 {
		t.Errorf("eval gave %+v", scores)
	}
	mustCall(t, "triplets", "score", "RO_1", "signed.tsv", "--out", "scored.csv")
	scored, _ := os.ReadFile("scored.csv")
	rows := strings.Split(string(scored), "\n")
	confidence, err := strconv.ParseFloat(strings.TrimPrefix(rows[2], "CL:0,RO:1,CL:1,-1,"), 64)
	if len(rows) != 242 || rows[0] != "subject,predicate,object,truth,confidence" || err != nil || confidence > 0.5 {
		t.Errorf("score wrote %d lines, from %q", len(rows), rows[:3])
	}
}
