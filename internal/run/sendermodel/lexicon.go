package sendermodel

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/sdk/metrics"
	"github.com/escell/escell/sdk/phenotypes"
)

// NewLexicon returns a lexicon whose entries each name one of some classes, or -1 for none. They have no words yet.
func NewLexicon(classes []int32, names []string) []phenotypes.Word {
	lexicon := make([]phenotypes.Word, len(classes))
	for symbol, class := range classes {
		if lexicon[symbol].Symbol = int64(symbol); class >= 0 {
			lexicon[symbol].Phenotype = names[class]
		}
	}
	return lexicon
}

// Number gives each entry of the lexicon its word: its phenotype, with a number if several share it, or else its message.
func (d Description) Number() {
	sizes, used := map[string]int{}, map[string]int{}
	for _, w := range d.Lexicon {
		sizes[w.Phenotype]++
	}
	for i, w := range d.Lexicon {
		switch used[w.Phenotype]++; {
		case w.Phenotype == "":
			d.Lexicon[i].Word = plainWord(d.message(i))
		case sizes[w.Phenotype] == 1:
			d.Lexicon[i].Word = w.Phenotype
		default:
			// A class may itself be called "T/1".
			for sizes[Numbered(w.Phenotype, used[w.Phenotype])] == 1 {
				used[w.Phenotype]++
			}
			d.Lexicon[i].Word = Numbered(w.Phenotype, used[w.Phenotype])
		}
	}
}

// Numbered returns the word of one of a phenotype's symbols.
func Numbered(phenotype string, number int) string {
	if !strings.ContainsFunc(phenotype, unicode.IsLetter) { // A spreadsheet would take 3/2 for a date.
		return fmt.Sprintf("%s/v%d", phenotype, number)
	}
	return fmt.Sprintf("%s/%d", phenotype, number)
}

// plainWord starts with a letter, as a spreadsheet would take 7-2-5 for a date.
func plainWord(message []int64) string { return "s" + metrics.Spell(message) }

// message returns the symbol, or the sequence, of one entry.
func (d Description) message(entry int) []int64 {
	if d.Messages != nil {
		return d.Messages[entry]
	}
	return []int64{int64(entry)}
}

// WithLexicon returns the sender with other names for the same symbols. Its confidence is that of the new phenotypes.
func (s *Sender) WithLexicon(lexicon []phenotypes.Word) (*Sender, error) {
	text, err := json.Marshal(lexicon)
	if err != nil {
		return nil, err
	}
	model := export.Model{Function: s.Function, Metadata: maps.Clone(s.Metadata)}
	model.Metadata[keyLexicon] = string(text)
	var c *Calibration
	if err := runfolder.ReadMetadata(model, map[string]any{keyCalibration: &c}); err != nil {
		return nil, err
	}
	if c != nil && s.Length == 1 {
		model.Function = c.Confident(model.Function, lexicon)
		if err := s.addTypes(&model, c, lexicon); err != nil {
			return nil, err
		}
	}
	return Read(model)
}

// Words returns the lexicon as a summary takes it.
func (s *Sender) Words() []metrics.Word {
	words := make([]metrics.Word, len(s.Lexicon))
	for i, w := range s.Lexicon {
		words[i] = metrics.Word{Message: s.message(i), Word: w.Word, Phenotype: w.Phenotype, Gloss: w.Gloss}
	}
	return words
}

// ClassesAmong returns the place among some classes of the one that each entry of the lexicon names, or -1.
// Letter case matters only where it tells two classes apart.
func (s *Sender) ClassesAmong(names []string) []int32 {
	var wanted []string
	for _, w := range s.Lexicon {
		wanted = append(wanted, w.Phenotype, w.Family())
	}
	found, classes := label.Match(wanted, names), make([]int32, len(s.Lexicon))
	for entry := range classes {
		// A phenotype that the user has renamed still names its class, unless the new name is there too.
		if classes[entry] = int32(found[2*entry]); classes[entry] < 0 {
			classes[entry] = int32(found[2*entry+1])
		}
	}
	return classes
}
