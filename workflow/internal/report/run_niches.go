package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/escell/escell/sdk/metrics"
)

// nichesPage lays out the report of a run whose symbols are niches. Its summary's markers are cell types.
func (r Run) nichesPage(page Page, look look) Page {
	s := r.Summary
	facts := []string{counted(s.Cells, "cell"), counted(s.Features, "cell type"), counted(len(s.Lexicon), "niche")}
	if s.Samples > 1 {
		facts = append(facts, counted(s.Samples, "sample"))
	}
	page.Kind, page.Subtitle = "niches", strings.Join(facts, " · ")
	page.Sections = []Section{r.nicheOverview(look), r.tissue(look), r.nicheContents(), r.learning(), r.nicheMethod()}
	return page
}

func (r Run) nicheOverview(look look) Section {
	s := r.Summary
	how := "as asked"
	if r.Settings.Sender.Name() == "continued" {
		how = "the earlier run's, and any new ones"
	} else if r.Settings.Symbols == 0 {
		how = "each is distinct, and recurs"
	}
	keys := KeyFigures{{"Niches", Count(len(s.Lexicon)), how}}
	terms := Terms{{"Niche", "A kind of surroundings. Each cell's niche is told from the types of the cells around it, so cells of any type can share one."}}
	if coherence := r.Metrics.Coherence; coherence != nil {
		keys = append(keys, KeyFigure{"Coherence", Percent(*coherence), "of nearby cells share a niche"})
		terms = append(terms, Term{"Coherence", "How often a cell has the same niche as one drawn from about its 200 nearest. It is high where niches form wide, smooth regions, and falls as they get more numerous."})
	}
	if s.Identification != nil {
		keys = append(keys, Score("Identification", *s.Identification))
		terms = append(terms, Term{"Identification", fmt.Sprintf("How often the receiver picked the sender's place from among %d. Guessing would score %s. "+
			"It cannot tell two places of one niche apart, so a few niches keep it far from 100%%.", r.Metrics.Candidates, Percent(1/float64(max(r.Metrics.Candidates, 1))))})
	}
	blocks := []Block{append(keys, KeyFigure{capital(r.ScoredOn) + " cells", Count(s.HeldOut), "the scores come from these"})}
	if r.Simulated {
		blocks = append(blocks, Note("These cells are simulated. The report shows what escell does, and says nothing about real tissue."))
	}
	for _, note := range r.Notes {
		blocks = append(blocks, Note(capital(note)))
	}
	table := Table{
		Title: "The niches", Caption: "Each is named after the types that set it apart from the whole tissue. To rename or merge niches, edit lexicon.csv.",
		Columns: []string{"Niche", "Symbol", "Cells", "Share", "Its commonest types"}, Colours: look.shades,
	}
	for _, entry := range s.Lexicon {
		symbols := []string{metrics.Spell(entry.Message)}
		for _, merged := range entry.Merged {
			symbols = append(symbols, metrics.Spell(merged))
		}
		table.Rows = append(table.Rows, []string{entry.Word.Word, strings.Join(symbols, ", "), Count(entry.Count), Percent(float64(entry.Count) / float64(s.Cells)), entry.Gloss})
	}
	return Section{"Summary", append(blocks, table, terms)}
}

func (r Run) nicheContents() Section {
	const maxLog2, floor = 3, 0.001
	s := r.Summary
	shareOf := func(entry metrics.Entry, kind int) float64 {
		if share := at(entry.Means, kind); share != nil {
			return float64(*share)
		}
		return math.NaN()
	}
	chart := HeatMap{Rows: s.Markers, RowLabel: "Cell type", ColumnLabel: "Niche", Label: "log2 of the share over that in all cells", Diverging: true, Min: -maxLog2, Max: maxLog2}
	for _, entry := range s.Lexicon {
		chart.Columns = append(chart.Columns, entry.Word.Word)
	}
	for kind := range s.Markers {
		overall, values, texts := 0.0, []float64(nil), []string(nil)
		for _, entry := range s.Lexicon {
			if share := shareOf(entry, kind); !math.IsNaN(share) {
				overall += share * float64(entry.Count) / float64(s.Cells)
			}
		}
		for _, entry := range s.Lexicon {
			share, text := shareOf(entry, kind), ""
			if share >= 0.005 {
				text = fmt.Sprintf("%.0f%%", 100*share)
			}
			values, texts = append(values, math.Log2((share+floor)/(overall+floor))), append(texts, text)
		}
		chart.Values, chart.Text = append(chart.Values, values), append(chart.Text, texts)
	}
	caption := "The numbers are each type's share of the niche's cells. Red marks a type that is commoner there than in all the cells, and blue one that is rarer."
	if len(s.Markers) < s.Features {
		caption += fmt.Sprintf(" These are the %d commonest types.", len(s.Markers))
	}
	return Section{"What they hold", []Block{Figure{Title: "Cell types in each niche", Caption: caption, Chart: chart}}}
}

func (r Run) nicheMethod() Section {
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Settings.Surroundings), "[]"), " ", ", ")
	text := fmt.Sprintf("The sender saw the share of each type among a cell's nearest %s cells. The split left %s for training and %s for the test.",
		sizes, counted(r.Cells["training"], "cell"), some(r.Cells["test"]))
	if tested := r.Samples["test"]; tested != nil {
		text += " Training never saw " + strings.Join(tested, ", ") + "."
	} else if r.Cells["test"] > 0 {
		text += " The test cells fill whole tiles of the tissue, and no training cell had one of them in its surroundings."
	}
	return Section{"Data and settings", append([]Block{Prose(text)}, r.settings()...)}
}
