package report

import (
	"fmt"
	"image/color"
	"testing"

	"github.com/escell/escell/sdk/metrics"
)

func TestAnEditRecoloursOnlyWhatItMoves(t *testing.T) {
	colours := func(s *metrics.Summary) map[int64]color.NRGBA {
		bySymbol := map[int64]color.NRGBA{}
		for i, colour := range SymbolColours(s) {
			bySymbol[s.Lexicon[i].Message[0]] = colour
		}
		return bySymbol
	}
	for _, labelled := range []bool{true, false} {
		for _, c := range []struct {
			phenotypes map[int64]string
			moves      bool
		}{
			{map[int64]string{4: "AAA", 5: "AAA"}, false},
			{map[int64]string{0: "zzz", 1: "zzz"}, false},
			{map[int64]string{2: "AAA"}, true},
			{map[int64]string{0: "type3", 1: "type3"}, true},
		} {
			s := play(t, madeUp(600, 4, 4, 0, func(kind string, i int) string { return fmt.Sprint(kind, i) }), 2).Summary
			if !labelled {
				s.Classes = nil
			}
			before := colours(s)
			var words []metrics.Word
			for symbol, name := range c.phenotypes {
				words = append(words, metrics.Word{Message: []int64{symbol}, Word: fmt.Sprint(name, "+", symbol), Phenotype: name})
			}
			s.Rename(words)
			for symbol, colour := range colours(s) {
				if want := c.moves && c.phenotypes[symbol] != ""; (colour != before[symbol]) != want {
					t.Errorf("after the edit %v, symbol %d went from %v to %v", c.phenotypes, symbol, before[symbol], colour)
				}
			}
		}
	}
}
