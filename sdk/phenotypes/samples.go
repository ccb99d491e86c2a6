package phenotypes

import (
	"slices"

	"github.com/escell/escell/sdk/metrics"
)

// Presence tells how some cells are spread over the samples. It is zero for a table of one sample.
type Presence struct {
	// In counts the Samples where the cells are found: at a fifth of their overall rate or more.
	In      int `json:"in_samples,omitempty"`
	Samples int `json:"samples,omitempty"`
	// Only names the sample that holds nine in ten of the cells, at ten times the rate of the other samples.
	// They may then mark its staining, and not a kind of cell.
	Only string `json:"only_in,omitempty"`
}

// sampleSymbol is a symbol that only marks one sample.
type sampleSymbol struct {
	Symbol int64  `json:"symbol"`
	Sample string `json:"sample"`
}

// Count sets the populations' shares and samples, and the symbols that only mark one sample, from a summary of the whole table.
func (f *Findings) Count(summary *metrics.Summary) {
	s := summary.AsTrained()
	if s.SampleSizes != nil {
		f.SlideSymbols = nil
		for _, entry := range s.Lexicon {
			if only := PresenceOf(s, entry).Only; only != "" && len(entry.Message) == 1 {
				f.SlideSymbols = append(f.SlideSymbols, sampleSymbol{entry.Message[0], only})
			}
		}
	}
	for i := range f.Populations {
		p := &f.Populations[i]
		var members []metrics.Entry
		var own, family float64
		for _, entry := range s.Lexicon {
			if len(entry.Message) == 1 && slices.Contains(p.Symbols, entry.Message[0]) {
				members, own = append(members, entry), own+float64(entry.Count)
			}
			if p.Family == "" || entry.Phenotype == p.Family {
				family += float64(entry.Count)
			}
		}
		p.Share, p.Presence = rounded(own/max(family, 1)), PresenceOf(s, members...)
	}
}

// PresenceOf tells how the cells of some of a summary's entries are spread over its samples.
func PresenceOf(s *metrics.Summary, entries ...metrics.Entry) Presence {
	const rarely, nearlyAll, enriched = 0.2, 0.9, 10
	var total float64
	for _, entry := range entries {
		total += float64(entry.Count)
	}
	var p Presence
	for sample, cells := range s.SampleSizes[:min(len(s.SampleSizes), len(s.SampleNames))] {
		if cells == 0 {
			continue
		}
		here, size, all := 0.0, float64(cells), float64(s.Cells)
		for _, entry := range entries {
			here += float64(entry.BySample[sample])
		}
		if p.Samples++; here > 0 && here/size >= rarely*total/all {
			p.In++
		}
		// One more cell elsewhere keeps a small sample's bad luck from counting as absence.
		if here >= minCells && here >= nearlyAll*total && here/size >= enriched*(total-here+1)/(all-size) {
			p.Only = s.SampleNames[sample]
		}
	}
	return p
}
