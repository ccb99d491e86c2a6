package phenotypes

import "cmp"

// Word is what one symbol is called.
type Word struct {
	Symbol int64 `json:"symbol"`
	// Word is the phenotype with a number, such as "CD8+/2", or the message, such as "s7", where there is no phenotype.
	// Symbols that a user has merged share one word.
	Word string `json:"word"`
	// Phenotype is a class or, in a run without labels, the symbol's positive markers.
	Phenotype string `json:"phenotype"`
	// Gloss describes the symbol's cells, as in "CD3+ CD8hi FoxP3-".
	Gloss string `json:"gloss,omitempty"`
	// Rule picks them out by a few thresholds on raw values.
	Rule *Rule `json:"rule,omitempty"`
	// Taught is the phenotype that training gave the symbol, if the user has since changed it.
	Taught string `json:"taught,omitempty"`
}

// Family returns the phenotype that training gave the symbol, whatever it is called now.
func (w Word) Family() string { return cmp.Or(w.Taught, w.Phenotype) }

// Findings is what a run's symbols show beyond the labels.
type Findings struct {
	// Populations lists the distinct populations of each family that has several. Without labels, all the symbols are
	// one family, which has no name.
	Populations []Population `json:"populations,omitempty"`
	// SlideSymbols only mark one sample.
	SlideSymbols []sampleSymbol `json:"slide_symbols,omitempty"`
	// WorthLabelling holds the rows, counted from 0, of the unlabelled cells to label next. The most useful is first.
	WorthLabelling []int32 `json:"worth_labelling,omitempty"`
}
