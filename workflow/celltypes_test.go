package workflow

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/phenotypes"
)

func TestReadCellTypes(t *testing.T) {
	read := func(name, text string) ([]phenotypes.Type, error) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		guide, err := ReadCellTypes(t.Context(), path)
		return guide.Types, err
	}
	flat := []phenotypes.Type{{Name: "B", All: []string{"CD20"}}, {Name: "T", All: []string{"CD3", "CD45"}}}
	for _, c := range []struct {
		name, text string
		want       []phenotypes.Type
	}{
		{"a.yml", "cell_states:\n  dividing: [Ki67]\ncell_types:\n  T:\n    - CD3\n    - CD45\n  B: [CD20]\nhierarchy:\n  immune: [T, B]\n", flat},
		{"a.csv", ",,CD3,CD20,CD45\nall,B,,pos,\nall,T,allpos,,allpos\n", flat},
		{"a.csv", ",CD3,note,type,CD20,parent,CD45\n0,,rare,B,pos,all,\n1,pos,common,T,,all,pos\n", flat},
		{"a.csv", "all,T\nT,Tc\n", []phenotypes.Type{{Name: "T"}, {Name: "Tc", Parent: "T"}}},
		{"a.csv", "parent,type\nall,T\nT,Tc\n", []phenotypes.Type{{Name: "T"}, {Name: "Tc", Parent: "T"}}},
		{"a.csv", "type;CD3;CD20;CD45\nB;;POS;NA\nT;pos;;pos\n", flat},
		{"a.csv", ",,A,B,C\nall,X,anypos,anypos,neg\nX-rest,Y,anyneg,anyneg\n", []phenotypes.Type{
			{Name: "X", Any: []string{"A", "B"}, None: []string{"C"}}, {Name: "Y", Parent: "X", Leftover: true, NotAll: []string{"A", "B"}},
		}},
	} {
		if got, err := read(c.name, c.text); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q gave %+v (%v), want %+v", c.text, got, err, c.want)
		}
	}
	for _, c := range [][3]string{
		{"a.yml", "types:\n  T: [CD3]\n", "no section cell_types"},
		{"a.yml", "hierarchy:\n  a: [T]\n  b: [T]\n", `line 3 puts "T" under a second parent`},
		{"a.yml", "cell_types: [T, B]\n", "list of markers"},
		{"a.csv", ",,CD3,CD20\nall,T,pos,\nall,B,,high\n", `line 3, under "CD20"`},
		{"a.csv", ",,CD3,CD20\nall,T,high,\nall,B,,pos\n", `line 2, under "CD3"`},
		{"a.csv", ",,CD3,CD20\nall,T,pos,\n,B,,pos\n", "no parent"},
		{"a.csv", ",,CD3,CD20\nall,T,pos,\nall,B,,pos\nall,,pos,pos\n", "line 4 names no cell type"},
		{"a.csv", "CD3,CD20\n1,2\n", "header of markers"},
	} {
		if _, err := read(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave the error %v, want one with %q", c[1], err, c[2])
		}
	}
}

func TestToLabelCopiesWholeRows(t *testing.T) {
	dir, long := t.TempDir(), strings.Repeat("x", 1<<17)
	if err := os.WriteFile(filepath.Join(dir, "symbols.csv"), []byte("id,symbol\n\"a\n\"\"b\",0\n"+long+",1\nd,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := runfolder.ToLabelText(dir, []int32{2, 0})
	if err != nil {
		t.Fatal(err)
	}
	if want := "rank,table_row,id,symbol\n1,3,d,2\n2,1,\"a\n\"\"b\",0\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
