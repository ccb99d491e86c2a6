package tripletfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/triplets"
)

// edges writes 40 simulated edges in a layout, in which S, P and O stand for the slots, and M for the two marks in turn.
func edges(layout string, marks ...string) (text string) {
	for i := range 40 {
		mark := ""
		if marks != nil {
			mark = marks[i%2]
		}
		text += strings.NewReplacer("S", fmt.Sprint("n", i%13), "P", fmt.Sprint("r", i%3), "O", fmt.Sprint("n", (i+1)%14), "M", mark).Replace(layout) + "\n"
	}
	return text
}

func TestColumnsAndFalseRows(t *testing.T) {
	const plain, halved = "40 true from n0 r0 n1, 0 false", "20 true from n0 r0 n1, 20 false"
	like := triplets.NewSet(triplets.New("n0", "r0", "n1"), triplets.New("n2", "r1", "n3"), triplets.New("n4", "r2", "n5"))
	for name, c := range map[string]struct {
		text, want string
		options    Options
	}{
		"type last":           {text: "source,target,type\n" + edges("S,O,P"), want: plain},
		"Gephi":               {text: "Source,Target,Type,Id,Relation\n" + edges("S,O,Directed,7,P"), want: plain},
		"Neo4j":               {text: ":START_ID,:END_ID,:TYPE\n" + edges("S,O,P"), want: plain},
		"label as predicate":  {text: "from,to,label,weight\n" + edges("S,O,P,2.5"), want: plain},
		"ends named":          {text: "node1,node2,kind\n" + edges("S,O,P"), want: plain},
		"predicate named":     {text: "relation,gene,disease\n" + edges("P,gS,O"), want: "from gn0 r0 n1"},
		"by values":           {text: "gene_a,gene_b,mode\n" + edges("S,O,P"), want: plain},
		"a table":             {text: "patient,drug,outcome\n" + edges("aS,O,P"), want: "from an0 n1 r0"},
		"last unnamed":        {text: edges("S,O,P"), want: "give --columns 1,3,2 if it is, and --columns 1,2,3 if not"},
		"last of two kinds":   {text: edges("aS,O,P"), want: "give --columns 1,3,2"},
		"first unnamed":       {text: edges("P,S,O"), want: "give --columns 2,1,3"},
		"numbers":             {text: edges("S,O,P"), options: Options{Columns: []string{"1", "3", "2"}}, want: plain},
		"roles":               {text: edges("S,O,P"), options: Options{Columns: []string{"head", "tail", "relation"}}, want: plain},
		"like training":       {text: edges("S,O,P"), options: Options{Like: like}, want: plain},
		"signs":               {text: edges("S,P,O,M", "1", "-1"), want: halved},
		"floats":              {text: edges("S,P,O,M", "1.0", "0.0"), want: halved},
		"accounting":          {text: edges("S,P,O,M", "1.00E+00", "(1)"), want: halved},
		"an empty column":     {text: edges("S,,P,O,M", "1", "-1"), want: halved},
		"signs first":         {text: edges("M,S,P,O", "+1", "-1"), want: halved},
		"signs and order":     {text: edges("M,S,O,P", "1", "-1"), options: Options{Columns: []string{"2", "4", "3"}}, want: halved},
		"label":               {text: "head,relation,tail,year,label\n" + edges("S,P,O,1999,M", "TRUE", "FALSE"), want: halved},
		"negated":             {text: "subject,predicate,object,negated\n" + edges("S,P,O,M", "", "True"), want: halved},
		"all false":           {text: edges("S,P,O,-1"), want: "0 true, 40 false"},
		"doubtful":            {text: "source,type,target,sign\n" + edges("S,P,O,M", "1", "-1"), want: `give --truth "sign" if it does`},
		"told":                {text: "source,type,target,sign\n" + edges("S,P,O,M", "1", "-1"), options: Options{Truth: "sign"}, want: halved},
		"told not":            {text: edges("S,P,O,M", "1", "-1"), options: Options{Truth: "none"}, want: plain},
		"a flag among others": {text: "s,p,o,curated,year\n" + edges("S,P,O,M,1999", "1", "0"), want: plain},
		"a time and padding":  {text: edges("S,P,O,M,-1", "24", "48"), want: plain},
		"a stray mark":        {text: edges("S,P,O,M", "1", "-1") + "n0,r0,n5,maybe\n", want: `line 41: column 4 marks rows as true or false, and holds "maybe"`},
		"Windows-1252":        {text: "s,p,o\nSj\xf6gren,r,b\n", want: "from Sj\u00f6gren r b"},
		"decomposed":          {text: "s,p,o\nSjo\u0308gren,r,b\n", want: "from Sj\u00f6gren r b"},
	} {
		file, err := Read(t.Context(), write(t, "triplets.csv", c.text), c.options)
		got := fmt.Sprint(err)
		if err == nil && file.Len() == 0 {
			got = fmt.Sprintf("0 true, %d false", file.False.Len())
		} else if err == nil {
			got = fmt.Sprintf("%d true from %v, %d false", file.Len(), file.Rows[0].Triplet, file.False.Len())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s; want %s", name, got, c.want)
		}
	}
}
