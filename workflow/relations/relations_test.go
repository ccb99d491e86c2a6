package relations

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

func ExampleFind() {
	const table = "sample,x,y,word\nA,0,0,T\nA,5,0,CK\nB,0,0,T\nB,40,0,CK\n"
	found, err := Find(context.Background(), Search{
		Triplet: triplets.Key{"T", "touches", "CK"},
		Cohort:  Cohort{Paths: []string{"-"}, Table: tables.Options{Stdin: strings.NewReader(table)}, Touch: 8},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range found.Text(10) {
		fmt.Println(row)
	}
	// Output:
	// [sample x y row object_x object_y object_row distance]
	// [A 0 0 1 5 0 2 5]
}

// The two files lie on top of each other and differ in their labels, so only mixing them would show structure.
func TestFilesWithoutStructureGiveNoTriplet(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	job := Relating{Out: filepath.Join(dir, "out.csv"), Report: filepath.Join(dir, "out.html")}
	for _, file := range []string{"a", "b"} {
		text := "x,y,word\n"
		for range 200 {
			text += fmt.Sprintf("%.1f,%.1f,%s%d\n", 100*random.Float64(), 100*random.Float64(), file, random.IntN(3))
		}
		job.Paths = append(job.Paths, filepath.Join(dir, file+".csv"))
		if err := os.WriteFile(job.Paths[len(job.Paths)-1], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Cells(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	table, _ := os.ReadFile(job.Out)
	page, _ := os.ReadFile(job.Report)
	if string(table) != "subject,predicate,object,count,expected,z,p,holds,samples\n" || !strings.Contains(string(page), "No relation stands out") {
		t.Errorf("wrote %q", table)
	}
	found, err := Find(t.Context(), Search{Triplet: triplets.Key{"a0", "near", "b0"}, Cohort: job.Cohort, Out: job.Out, Report: job.Report})
	if err != nil || found.Total != 0 {
		t.Errorf("found %+v across the files: %v", found, err)
	}
}
