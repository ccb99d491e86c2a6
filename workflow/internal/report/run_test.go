package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/cellrun"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

var pagesFolder = flag.String("pages", "", "a folder in which to keep the pages, for checks/test_report.py")

// play makes up a run: each class has a family of symbols, and one cell in twenty is misnamed.
func play(t testing.TB, table *cells.Table, family int) Run {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	record := metrics.Record{Table: table, HeldOut: &metrics.Interaction{}}
	for symbol := range len(table.Classes) * family {
		class := table.Classes[symbol/family]
		record.Words = append(record.Words, metrics.Word{Message: []int64{int64(symbol)}, Word: fmt.Sprintf("%s/%d", class, symbol%family+1), Phenotype: class})
	}
	for row := range table.Len() {
		symbol := min(random.IntN(family), random.IntN(family+2))
		if table.Labels != nil {
			class := int(table.Labels[row])
			if random.IntN(20) == 0 {
				class = random.IntN(len(table.Classes))
			}
			symbol += class * family
		}
		record.Symbols = append(record.Symbols, int64(symbol))
		if held := record.HeldOut; row%5 == 0 {
			held.Symbols, held.Hits = append(held.Symbols, int64(symbol)), append(held.Hits, random.IntN(30) > 0)
			if table.Labels != nil {
				held.Labels = append(held.Labels, table.Labels[row])
			}
		}
	}
	record.Curves = []metrics.Curve{{Measure: "loss", Split: "training"}, {Measure: "loss", Split: "validation"}, {Measure: "identification", Split: "validation"}}
	for step := 1; step <= 1500; step++ {
		left := math.Exp(-float64(step) / 200)
		for i, value := range []float64{0.2 + left + 0.1*random.Float64(), 0.35 + left, 0.97 - left/2} {
			curve := &record.Curves[i]
			curve.Steps, curve.Values = append(curve.Steps, step), append(curve.Values, value)
		}
	}
	summary, err := metrics.Summarise(record)
	if err != nil {
		t.Fatal(err)
	}
	n := table.Len()
	return Run{
		Record: cellrun.Record{
			Header: run.Header{Title: "cohort.csv"}, Summary: summary, Families: table.Labels != nil, Metrics: metrics.Scores{Candidates: max(5, len(table.Classes))},
			Cells: map[string]int{"training": n * 64 / 100, "validation": n * 16 / 100, "test": n / 5},
		},
		Lexicon: make([]phenotypes.Word, max(1, len(table.Classes))*family), Length: 1, Used: table.Features, Skipped: []Skipped{{"Cell ID", "it is an identifier"}},
	}
}

// madeUp returns a table of noise in which each class raises some features.
func madeUp(n, features, classes, samples int, name func(kind string, i int) string) *cells.Table {
	random := rand.New(rand.NewPCG(3, 4))
	table := &cells.Table{}
	for i := range features {
		table.Features = append(table.Features, name("marker", i))
	}
	for i := range classes {
		table.Classes = append(table.Classes, name("type", i))
	}
	for i := range samples {
		table.SampleNames = append(table.SampleNames, name("slide", i))
	}
	for row := range n {
		class := random.IntN(max(classes, 1))
		for feature := range features {
			value := random.Float32()
			if classes > 0 && feature%classes == class {
				value += 3
			}
			table.Values = append(table.Values, value)
		}
		if classes > 0 {
			table.Labels = append(table.Labels, int32(class))
		}
		if samples > 0 {
			table.Samples = append(table.Samples, int32(row*samples/n))
			table.X, table.Y = append(table.X, 1400*random.Float32()), append(table.Y, 1000*random.Float32())
		}
	}
	return table
}

const markup = `<script>window.ran=1</script><b x="'&amp;`

func runs(t testing.TB) map[string]Run {
	plain := func(kind string, i int) string { return fmt.Sprint(kind, " ", i) }
	long := func(kind string, i int) string {
		return fmt.Sprintf("Entire Cell %s %d %s(Normalized Counts, Total Weighting)", kind, i, strings.Repeat("unbroken_", i%9))
	}
	odd := func(kind string, i int) string { return fmt.Sprint(i, markup, "\n\x00\xff細胞") }
	all := map[string]Run{
		"cohort":     play(t, simulate.Cohort(1), 8),
		"unlabelled": play(t, madeUp(2000, 7, 0, 1, plain), 32),
		"bare":       play(t, madeUp(300, 7, 4, 0, plain), 1),
		"large":      play(t, madeUp(40_000, 100, 30, 200, plain), 8),
		"long":       play(t, madeUp(400, 2000, 6, 2, long), 3),
		"markup":     play(t, madeUp(200, 3, 3, 2, odd), 2),
		"one":        play(t, madeUp(1, 1, 1, 1, plain), 1),
		"empty":      {},
	}
	cohort, marked := all["cohort"], all["markup"]
	cohort.Simulated, cohort.Notes = true, []string{"the class “Mast” has 2 cells, too few to split"}
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 60, 40))); err != nil {
		t.Fatal(err)
	}
	marked.Title, marked.Settings.Preset, marked.Notes, marked.GroupedBy, marked.Overlay = markup, markup, []string{markup}, markup, picture.Bytes()
	marked.Summary.Lexicon[0].Gloss = markup
	all["cohort"], all["markup"] = cohort, marked
	return all
}

// written returns a page's HTML, once it has checked that each drawing is sound.
func written(t *testing.T, name string, page Page) string {
	t.Helper()
	var b strings.Builder
	if err := page.Write(&b); err != nil {
		t.Fatal(err)
	}
	html := b.String()
	for _, part := range strings.Split(html, "<svg")[1:] {
		svg, _, _ := strings.Cut(part, "</svg>")
		decoder := xml.NewDecoder(strings.NewReader("<svg" + svg + "</svg>"))
		for {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s: a drawing is not XML: %v", name, err)
			}
		}
	}
	for _, fault := range []string{"NaN", "Inf", "ZgotmplZ", "%!", "<script>window"} {
		if i := strings.Index(html, fault); i >= 0 {
			t.Errorf("%s: the page holds %q", name, html[max(0, i-60):min(len(html), i+60)])
		}
	}
	if *pagesFolder != "" && name != "" {
		if err := os.WriteFile(filepath.Join(*pagesFolder, name+".html"), []byte(html), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return html
}

func TestRunReports(t *testing.T) {
	headings := regexp.MustCompile(`<h2>(.*)</h2>`)
	want := map[string]string{
		"cohort":     "Summary, Phenotypes, Lexicon, Cells in place, Learning, Data and settings",
		"unlabelled": "Summary, Lexicon, Cells in place, Learning, Data and settings",
		"bare":       "Summary, Phenotypes, Lexicon, Learning, Data and settings",
		"empty":      "Summary",
	}
	for name, run := range runs(t) {
		html := written(t, name, run.Page())
		var sections []string
		for _, match := range headings.FindAllStringSubmatch(html, -1) {
			sections = append(sections, match[1])
		}
		if got := strings.Join(sections, ", "); want[name] != "" && got != want[name] {
			t.Errorf("%s has the sections %s, want %s", name, got, want[name])
		}
		if len(html) > 1500<<10 {
			t.Errorf("%s takes %d kB", name, len(html)>>10)
		}
		if name == "markup" {
			continue // JSON does not keep its invalid UTF-8.
		}
		stored, err := json.Marshal(run.Summary)
		again := run
		again.Summary = nil
		if err == nil {
			err = json.Unmarshal(stored, &again.Summary)
		}
		var redrawn strings.Builder
		if err = errors.Join(err, again.Write(&redrawn)); err != nil || redrawn.String() != html {
			t.Errorf("%s: the report drawn from JSON differs (error: %v)", name, err)
		}
	}
}

func TestTheReportSaysWhereItsScoresComeFrom(t *testing.T) {
	run := play(t, simulate.Cohort(1), 2)
	run.ScoredOn, run.Families = "validation", false
	html := written(t, "", run.Page())
	if !strings.Contains(html, "no test cells") || strings.Contains(html, "Test cells") || strings.Contains(html, "grounded") {
		t.Error("want validation cells named throughout, and no word of families")
	}
}

// run.json can be edited by hand, so its lists need not agree.
func TestASummaryWhoseListsDisagreeStillDraws(t *testing.T) {
	for i, damage := range []func(s *metrics.Summary){
		func(s *metrics.Summary) { s.Classes = s.Classes[:1] },
		func(s *metrics.Summary) { s.Lexicon = s.Lexicon[:1] },
		func(s *metrics.Summary) { s.Lexicon, s.ClassSizes = nil, nil },
		func(s *metrics.Summary) { s.Markers, s.Majorities = nil, s.Majorities[:1] },
		func(s *metrics.Summary) { s.Confusion, s.Cells = [][]int{{1}, nil}, 0 },
		func(s *metrics.Summary) { s.Curves[0].Values, s.Maps[0].Spots, s.Lexicon[0].Means = nil, nil, nil },
	} {
		run := play(t, madeUp(100, 3, 3, 1, func(kind string, i int) string { return fmt.Sprint(kind, i) }), 2)
		damage(run.Summary)
		if html := written(t, "", run.Page()); !strings.Contains(html, "</html>") {
			t.Errorf("damage %d cut the page short", i)
		}
	}
}

func TestWithoutSharedWords(t *testing.T) {
	short, pattern := withoutSharedWords([]string{"Entire Cell CD8 Mean (Counts)", "Entire Cell PD L1 Mean (Counts)"})
	if !slices.Equal(short, []string{"CD8", "PD L1"}) || pattern != "Entire Cell … Mean (Counts)" {
		t.Errorf("got %q and %q", short, pattern)
	}
}

func BenchmarkRunReport(b *testing.B) {
	run := play(b, simulate.Cohort(1), 8)
	for b.Loop() {
		if err := run.Write(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func TestSplitKeepsGroupsWhole(t *testing.T) {
	groups := strings.Split("aabbbccccc", "")
	var got []string
	for _, part := range (HeatMap{Rows: groups, Groups: groups, Values: make([][]float64, 10), Colours: make([]color.NRGBA, 10)}).split(4) {
		got = append(got, strings.Join(part.Rows, ""))
	}
	if want := []string{"aa", "bbb", "cccc", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMergedMajoritySymbolKeepsItsWord(t *testing.T) {
	run := play(t, simulate.Cohort(0), 2)
	majority := run.Summary.Majorities[0].Message
	var words []metrics.Word
	for _, entry := range run.Summary.Lexicon[:2] {
		words = append(words, metrics.Word{Message: entry.Message, Word: "Merged", Phenotype: entry.Phenotype})
	}
	if slices.Equal(words[0].Message, majority) { // The first entry absorbs the second.
		run.Summary.Majorities[0].Message = words[1].Message
	}
	run.Summary.Rename(words)
	var page strings.Builder
	if err := run.Write(&page); err != nil || !strings.Contains(page.String(), "Merged (no. ") {
		t.Errorf("the table of majorities does not name the merged symbol (%v)", err)
	}
}
