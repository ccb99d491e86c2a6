package metrics

import (
	"fmt"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

// Language holds the figures that describe a language itself. One that the game or the items cannot give is nil.
type Language struct {
	// Reconstruction is the share of the scaled features' variance that the receiver's answers explain. In a
	// world of attributes it is the share of items whose every attribute is right, and AttributeAccuracy that of attributes.
	Reconstruction    *float64 `json:"reconstruction,omitempty"`
	AttributeAccuracy *float64 `json:"attribute_accuracy,omitempty"`
	// MessageLength is the mean number of symbols before the end mark.
	MessageLength *float64 `json:"message_length,omitempty"`
	// MutualInformation, in bits, and Purity compare the messages with the labels.
	MutualInformation *float64 `json:"mutual_information,omitempty"`
	Purity            *float64 `json:"purity,omitempty"`
	// These three are those of package  The last two need a [World].
	TopographicSimilarity     *float64 `json:"topographic_similarity,omitempty"`
	PositionalDisentanglement *float64 `json:"positional_disentanglement,omitempty"`
	BagDisentanglement        *float64 `json:"bag_disentanglement,omitempty"`
}

// Figure is one number of a [Language], as it is shown to people.
type Figure struct {
	Name, Meaning string
	Value         *float64
}

// Figures lists the language's figures, absent ones included, always in the same order.
func (l Language) Figures() []Figure {
	rebuilt := "the share of the features' variance that the receiver explains"
	if l.AttributeAccuracy != nil {
		rebuilt = "the share of items whose every attribute the receiver names"
	}
	return []Figure{
		{"reconstruction", rebuilt, l.Reconstruction},
		{"attribute accuracy", "the same for single attributes", l.AttributeAccuracy},
		{"message length", "symbols before the end mark", l.MessageLength},
		{"mutual information", "what a message tells of the label, in bits", l.MutualInformation},
		{"purity", "the share of items in their message's commonest class", l.Purity},
		{"topographic", "like items get like messages", l.TopographicSimilarity},
		{"positional", "each position speaks of one attribute", l.PositionalDisentanglement},
		{"bag of symbols", "each symbol speaks of one attribute", l.BagDisentanglement},
	}
}

// languageOf measures a record of play on some rows of a table.
func languageOf(p *Interaction, table *cells.Table, rows []int32, attributes int) (Language, error) {
	var l Language
	outside := func(row int32) bool { return row < 0 || int(row) >= table.Len() }
	if table == nil || len(rows) != p.Len() || slices.ContainsFunc(rows, outside) {
		return l, fmt.Errorf("metrics: a record of %d rows needs as many rows of a table", p.Len())
	}
	if attributes < 0 || len(table.Features)%max(attributes, 1) != 0 {
		return l, fmt.Errorf("metrics: %d features are not %d attributes of equally many values", len(table.Features), attributes)
	}
	if p.Length > 1 {
		symbols := 0
		for row := range p.Len() {
			symbols += len(p.Message(row))
		}
		l.MessageLength = new(float64(symbols) / float64(p.Len()))
	}
	if slices.ContainsFunc(p.Labels, func(label int32) bool { return label >= 0 }) {
		l.MutualInformation, l.Purity = new(MutualInformation(p)), new(Purity(p))
	}
	l.Reconstruction, l.AttributeAccuracy = Reconstruction(p, attributes)

	maxRows := 500 // as many as topographic similarity looks at
	if attributes > 0 {
		maxRows = 100_000
	}
	few, length := &Interaction{Length: p.Length, Width: len(table.Features)}, max(p.Length, 1)
	for _, place := range cells.Thin(numbers.Span[int](0, len(rows)), maxRows) {
		few.Symbols = append(few.Symbols, p.Symbols[place*length:][:length]...)
		few.Inputs = append(few.Inputs, table.Row(int(rows[place]))...)
	}
	if attributes > 0 {
		few.Inputs, few.Width = attributeValues(few.Inputs, few.Width/attributes), attributes
		l.TopographicSimilarity = new(TopographicSimilarity(few, Hamming))
		l.PositionalDisentanglement, l.BagDisentanglement = new(PositionalDisentanglement(few)), new(BagDisentanglement(few))
		return l, nil
	}
	scaling := cells.FitScaling(table, cells.Thin(rows, maxRows)).Function()
	var err error
	if few.Inputs, err = scaling.Run(scaling.Names()[0], few.Inputs); err == nil {
		l.TopographicSimilarity = new(TopographicSimilarity(few, Euclidean))
	}
	return l, err
}

// Reconstruction returns the two figures of [Language] that judge a receiver's answers. Attributes is as for [ScoreAll].
func Reconstruction(p *Interaction, attributes int) (whole, single *float64) {
	if !p.hasInputs() || p.Len() == 0 || len(p.Answers) != len(p.Inputs) {
		return nil, nil
	}
	rows := float64(p.Len())
	if n := attributes; n > 0 && p.Width%n == 0 {
		got, want := attributeValues(p.Answers, p.Width/n), attributeValues(p.Inputs, p.Width/n)
		var wrongItems, wrongValues float64
		for row := range p.Len() {
			wrong := Hamming(got[row*n:][:n], want[row*n:][:n])
			wrongItems, wrongValues = wrongItems+min(wrong, 1), wrongValues+wrong
		}
		return new(1 - wrongItems/rows), new(1 - wrongValues/rows/float64(n))
	}
	means := make([]float64, p.Width)
	for i, x := range p.Inputs {
		means[i%p.Width] += float64(x) / rows
	}
	var missed, varied float64
	for i, x := range p.Inputs {
		miss, deviation := float64(x-p.Answers[i]), float64(x)-means[i%p.Width]
		missed, varied = missed+miss*miss, varied+deviation*deviation
	}
	if varied == 0 {
		return nil, nil
	}
	return new(1 - missed/varied), nil
}

// attributeValues returns the value that each run of features, or of a receiver's scores, stands for.
func attributeValues(rows []float32, run int) []float32 {
	values := make([]float32, 0, len(rows)/run)
	for scores := range slices.Chunk(rows, run) {
		values = append(values, float32(slices.Index(scores, slices.Max(scores))))
	}
	return values
}
