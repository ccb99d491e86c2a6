package games

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

// retrievalGame is the game of finding the items that a triplet describes (Peyre and others, 2019). The sender embeds
// a phrase, and the receiver says of each item whether it fits. The loss is the sum of four logistic losses, for
// the subject, the predicate, the object and the whole phrase, and a fifth for the phrase as made by analogy.
// The receiver gets one part at a time, with zeros for the rest, and answers with a logit.
type retrievalGame struct {
	Phrases int     `json:"phrases" help:"the number of phrases in a step, each with one item that it describes"`
	Others  int     `json:"others" help:"the number of further items in a step"`
	Analogy float64 `json:"analogy" help:"the weight of the loss on phrases made by analogy"`
}

// Rules implements sdk.Game.
func (g retrievalGame) Rules(world sdk.World) (sdk.Rules, error) {
	const steps, maxItems = 4000, 4096
	if g.Phrases < 1 || g.Others < 0 || g.Phrases+g.Others > maxItems || !(g.Analogy >= 0) {
		return sdk.Rules{}, fmt.Errorf("phrases must be positive, others and analogy at least 0, and phrases and others at most %d together", maxItems)
	}
	data, err := triplets.DataOf(world.Tables)
	if err != nil {
		return sdk.Rules{}, err
	}
	book, err := newPhraseIndex(data.Descriptions, world.Size)
	if err != nil {
		return sdk.Rules{}, err
	}
	data.Descriptions = nil // They are the answers.
	spec := sdk.Spec{Candidate: world.Item, Symbols: cmp.Or(world.Symbols, 32*triplets.Parts), Tables: data.Tables()}
	spec.Seen = sdk.Item{Shape: []int{4}, Range: triplets.Sources + 1}
	for _, words := range data.Words {
		spec.Seen.Range = max(spec.Seen.Range, words.Len())
	}
	if spec.Symbols%triplets.Parts != 0 {
		return sdk.Rules{}, fmt.Errorf("a message of %d numbers does not have %d equal parts", spec.Symbols, triplets.Parts)
	}
	items := g.Phrases + g.Others
	// Each phrase is sent directly, and then by analogy.
	messages := spec.Transmit(spec.Send(world.Indices("phrases", 2*g.Phrases, 4)))
	var heard []graph.Value
	for term := range triplets.Parts + 1 {
		width, first := spec.Symbols/triplets.Parts, term/triplets.Parts*g.Phrases
		keep := make([]float32, spec.Symbols)
		copy(keep[min(term, triplets.Parts-1)*width:], slices.Repeat([]float32{1}, width))
		heard = append(heard, graph.Mul(graph.Slice(messages, 0, first, first+g.Phrases), graph.Const(keep)))
	}
	logits := graph.Reshape(spec.Receive(graph.Concat(0, heard...), world.Items("items", 1, items)), len(heard), g.Phrases, items)
	truth := graph.Cast(world.Indices("truth", triplets.Parts, g.Phrases, items), graph.Float)
	truth = graph.Concat(0, truth, graph.Slice(truth, 0, triplets.Parts-1, triplets.Parts))
	losses := graph.Mean(graph.Sub(graph.Softplus(logits), graph.Mul(truth, logits)), 2)
	loss := graph.Sum(graph.Mul(losses, graph.Const([]float32{1, 1, 1, 1, float32(g.Analogy)}, len(heard), 1)), 0)
	return sdk.Rules{Spec: spec, Loss: loss, Steps: steps, Draw: func(deal sdk.Deal) error {
		g.draw(deal, book)
		return nil
	}}, nil
}

// phraseIndex knows which phrases describe which items.
type phraseIndex struct {
	phrases [][3]int32
	items   [][]int32    // of each phrase
	of      [][][3]int32 // each item
}

func newPhraseIndex(descriptions []triplets.Description, size int) (phraseIndex, error) {
	if len(descriptions) == 0 {
		return phraseIndex{}, errors.New("it is played over items that triplets describe; use it with escell triplets analogy")
	}
	book, numbers := phraseIndex{of: make([][][3]int32, size)}, map[[3]int32]int{}
	for _, d := range descriptions {
		item, phrase := d.Item, d.Phrase
		if item < 0 || int(item) >= size {
			return book, fmt.Errorf("a phrase describes item %d, and there are %d", item, size)
		}
		if _, known := numbers[phrase]; !known {
			numbers[phrase], book.phrases, book.items = len(book.phrases), append(book.phrases, phrase), append(book.items, nil)
		}
		book.items[numbers[phrase]], book.of[item] = append(book.items[numbers[phrase]], item), append(book.of[item], phrase)
	}
	return book, nil
}

// draw takes phrases evenly, so that rare ones are learned too, and the other items as they come.
func (g retrievalGame) draw(deal sdk.Deal, book phraseIndex) {
	random, count := deal.Rand(), g.Phrases+g.Others
	for step := range deal.Steps {
		items, sent := deal.Rows["items"][step*count:][:count], deal.Rows["phrases"][step*8*g.Phrases:]
		for i := range items {
			if i >= g.Phrases {
				items[i] = random.Int32N(int32(len(book.of)))
				continue
			}
			phrase := random.IntN(len(book.phrases))
			items[i] = book.items[phrase][random.IntN(len(book.items[phrase]))]
			for _, request := range []int{triplets.Direct, triplets.ByAnalogy} {
				row := sent[4*(request*g.Phrases+i):]
				row[copy(row, book.phrases[phrase][:])] = int32(request)
			}
		}
		plane := g.Phrases * count
		truth := deal.Rows["truth"][step*triplets.Parts*plane:][:triplets.Parts*plane]
		clear(truth)
		for j, item := range items {
			for _, own := range book.of[item] {
				for i := range g.Phrases {
					phrase := [3]int32(sent[4*i:])
					for slot, word := range own {
						if word == phrase[slot] {
							truth[slot*plane+i*count+j] = 1
						}
					}
					if own == phrase {
						truth[3*plane+i*count+j] = 1
					}
				}
			}
		}
	}
}
