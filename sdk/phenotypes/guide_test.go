package phenotypes

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells"
)

var immuneTypes = []Type{
	{Name: "Immune", All: []string{"CD45"}}, {Name: "Tumour", All: []string{"CK"}},
	{Name: "T", Parent: "Immune", All: []string{"CD3"}}, {Name: "Tc", Parent: "T", All: []string{"CD8"}},
}

// slide is a simulated sample: the types that its cells take in turn, and a factor on all its stains.
type slide struct {
	types string
	gain  float64
}

func cohort(seed uint64, noise float64, slides ...slide) (table *cells.Table, truth []string) {
	positive := map[string]string{"Immune": "CD45", "T": "CD45 CD3", "Tc": "CD45 CD3 CD8", "Tumour": "CK"}
	table, random := &cells.Table{Features: []string{"CD45", "CD3", "CD8", "CK"}}, rand.New(rand.NewPCG(seed, 1))
	for sample, s := range slides {
		table.SampleNames = append(table.SampleNames, fmt.Sprint("s", sample))
		for i, types := 0, strings.Fields(s.types); i < 900; i++ {
			truth, table.Samples = append(truth, types[i%len(types)]), append(table.Samples, int32(sample))
			for _, marker := range table.Features {
				level := 10.0
				if strings.Contains(positive[types[i%len(types)]], marker) {
					level = 100
				}
				table.Values = append(table.Values, float32(s.gain*level*math.Exp(noise*random.NormFloat64())))
			}
		}
	}
	return table, truth
}

func TestGatesFollowEachSample(t *testing.T) {
	const mixed = "Other Other Tumour Tumour Immune T Tc"
	for name, slides := range map[string][]slide{
		"stained differently":          {{mixed, 1}, {mixed, 6}, {mixed, 0.2}},
		"a dim sample, all immune":     {{mixed, 1}, {mixed, 1}, {"Immune T Tc", 0.5}},
		"a bright sample, none immune": {{mixed, 1}, {mixed, 1}, {"Tumour Other", 2}},
		"one type on each slide":       {{"Tc", 1}, {"Tumour", 1}, {"Immune", 1}},
		"sorted immune cells":          {{"Immune T Tc", 1}},
		"no CD8 anywhere":              {{"Other Tumour Immune T", 1}, {"Other Tumour Immune T", 1.5}},
	} {
		for seed := range uint64(3) {
			table, truth := cohort(seed, 0.35, slides...)
			notes, err := Guide{Types: immuneTypes, Rest: "Other"}.Label(table)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			wrong := 0
			for row, want := range truth {
				if table.Classes[table.Labels[row]] != want {
					wrong++
				}
			}
			if wrong > len(truth)/50 {
				t.Errorf("%s, seed %d: %d of %d cells got the wrong type; %q", name, seed, wrong, len(truth), notes)
			}
		}
	}
}

func TestAGivenGateHoldsExactlyBesideFittedOnes(t *testing.T) {
	const mixed = "Other Tumour Immune T Tc"
	table, _ := cohort(1, 0.6, slide{mixed, 1}, slide{mixed, 3})
	gate := table.Row(3)[1]
	if _, err := (Guide{Types: immuneTypes, Rest: "Other", Gates: []MarkerGate{{"CD3", gate}}}).Label(table); err != nil {
		t.Fatal(err)
	}
	for row, class := range table.Labels {
		name, positive := table.Classes[class], table.Row(row)[1] >= gate
		if name == "Immune" && positive || (name == "T" || name == "Tc") && !positive {
			t.Fatalf("row %d is %s with a CD3 of %v, and the gate is %v", row, name, table.Row(row)[1], gate)
		}
	}
}

func TestMissingAndConstantValuesAreGated(t *testing.T) {
	table, truth := cohort(1, 0.3, slide{"Other Tumour Immune T", 1})
	nan := float32(math.NaN())
	for row := range table.Len() {
		table.Row(row)[2] = []float32{0, nan}[row%2]
	}
	copy(table.Row(0), []float32{nan, nan, nan, nan})
	if _, err := (Guide{Types: immuneTypes, Rest: "Other"}).Label(table); err != nil {
		t.Fatal(err)
	}
	if table.Labels[0] != cells.Unlabelled || table.Classes[table.Labels[3]] != truth[3] || len(table.Classes) != 4 {
		t.Errorf("got the labels %v of %v", table.Labels[:4], table.Classes)
	}
}

func TestArrangeGivesLabelsTheirParents(t *testing.T) {
	guide := Guide{Groups: map[string]string{"Immune": "Live"}, Types: append([]Type{
		{Name: "Th", Parent: "T"}, {Name: "Treg", Parent: "Th"}, {Name: "Treg", Parent: "Tc"},
	}, immuneTypes...)}
	table := &cells.Table{Classes: []string{"Mast", "TC", "Treg"}}
	notes, err := guide.Arrange(table)
	want := map[string]string{"Mast": "", "Live": "", "Immune": "Live", "T": "Immune", "TC": "T", "Treg": "T"}
	if err != nil || !maps.Equal(table.Parents, want) || len(notes) != 1 || !strings.Contains(notes[0], "Mast") {
		t.Errorf("got %v and %q (%v), want %v and a note on Mast", table.Parents, notes, err, want)
	}
	guide.Groups["Live"] = "T"
	if _, err := guide.Arrange(table); err == nil || !strings.Contains(err.Error(), "own ancestor") {
		t.Errorf("a cycle gave the error %v", err)
	}
	if _, err := guide.Arrange(&cells.Table{Classes: []string{"1", "2"}}); err == nil || !strings.Contains(err.Error(), "none of the labels") {
		t.Errorf("foreign labels gave the error %v", err)
	}
}
