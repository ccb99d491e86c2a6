package agents

import (
	"slices"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
	"github.com/escell/escell/sdk/triplets"
)

const notRetrieval = "it is made for the retrieval game; use it with escell triplets analogy"

// analogySender is the sender of the retrieval game (Peyre and others, 2019). It projects word vectors into the four
// joint spaces. By analogy, a phrase u is the sum of G(t, u) (w_t + Γ(t, u)) over the source phrases t that are
// most like it by G. Every embedding has length 1.
type analogySender struct {
	Hidden  int       `json:"hidden" help:"the width of the hidden layer of each projection"`
	Gamma   int       `json:"gamma" help:"the width of the hidden layer of the transformation; a wide one learns the training phrases by heart"`
	Sources int       `json:"sources" help:"how many source phrases an analogy starts from"`
	Alpha   []float64 `json:"alpha" help:"how much the subjects, the predicates and the objects count in the similarity of two phrases"`
	// The joint spaces are trained to tell words apart, so they forget which words are alike.
	Joint bool `json:"joint" help:"measure that similarity in the joint spaces, as Peyre and others do, and not between the word vectors"`
}

// phraseSpace holds the sender's embeddings of every word, by slot.
type phraseSpace struct {
	size    int
	sources [][3]int32
	// compared is what G is measured on, and hidden is the word's share of the phrase projection's hidden layer.
	compared, hidden [3]graph.Value
}

// Send implements sdk.Sender.
func (a analogySender) Send(spec sdk.Spec, seen graph.Value) graph.Value {
	data, err := triplets.DataOf(spec.Tables)
	space := phraseSpace{size: spec.Symbols / triplets.Parts, sources: data.Sources}
	switch {
	case err != nil || len(data.Sources) == 0:
		return graph.Errorf(notRetrieval)
	case len(a.Alpha) != 3 || slices.Min(a.Alpha) < 0 || a.Sources < 1 || a.Sources > space.size:
		return graph.Errorf("alpha takes three numbers of at least 0, and sources must be from 1 to the dimension, %d", space.size)
	}
	var words, own [3]graph.Value
	for slot, name := range slotNames {
		vectors := graph.Const(data.Words[slot].Values, data.Words[slot].Len(), data.Words[slot].Width)
		joint := unit(graph.Dense(name, graph.Hidden(name+".hidden", vectors, a.Hidden), space.size))
		space.compared[slot], space.hidden[slot] = vectors, graph.Linear("phrase."+name, vectors, a.Hidden)
		if a.Joint {
			space.compared[slot] = graph.StopGradient(joint)
		}
		words[slot] = graph.Reshape(graph.Slice(seen, 1, slot, slot+1), -1)
		own[slot] = graph.Gather(joint, 0, words[slot])
	}
	asks := func(request int) graph.Value {
		return graph.Equal(graph.Slice(seen, 1, 3, 4), graph.Indices([]int{request}))
	}
	rows, similarities := a.choose(space, words)
	phrase := graph.Where(asks(triplets.ByAnalogy), a.transfer(space, words, rows, similarities), space.phrase(words))
	message := graph.Concat(1, own[0], own[1], own[2], phrase)

	pairs := graph.Flatten(graph.Concat(2, graph.Column(graph.Cast(rows, graph.Float)), graph.Column(similarities)), 1)
	listed := graph.Concat(1, pairs, graph.Scale(graph.Slice(message, 1, pairs.Dim(1), spec.Symbols), 0))
	return graph.Training(message, graph.Where(asks(triplets.Sources), listed, message))
}

var slotNames = [3]string{"subject", "predicate", "object"}

func unit(x graph.Value) graph.Value {
	return graph.Div(x, graph.Column(graph.Sqrt(graph.Add(graph.Sum(graph.Mul(x, x), -1), graph.Scalar(1e-12)))))
}

// project finishes the phrase projection from the sum of its words' shares.
func (s phraseSpace) project(hidden graph.Value) graph.Value {
	bias := graph.Weights("phrase.hidden.bias", 0, hidden.Dim(-1))
	return unit(graph.Dense("phrase", graph.Relu(graph.Add(hidden, bias)), s.size))
}

func (s phraseSpace) phrase(words [3]graph.Value) graph.Value {
	share := func(slot int) graph.Value { return graph.Gather(s.hidden[slot], 0, words[slot]) }
	return s.project(graph.Add(graph.Add(share(0), share(1)), share(2)))
}

// sourceWords returns one slot's word of every source phrase.
func (s phraseSpace) sourceWords(slot int) graph.Value {
	words := make([]int32, len(s.sources))
	for i, phrase := range s.sources {
		words[i] = phrase[slot]
	}
	return graph.Indices(words)
}

// choose returns the source phrases with the highest G, and their G, as [N, Sources+1]. A phrase is never its own
// source, so that training meets each as if it were unseen.
func (a analogySender) choose(space phraseSpace, words [3]graph.Value) (rows, similarities graph.Value) {
	const never = 1e3
	var asked, offered []graph.Value
	for slot, vectors := range space.compared {
		asked = append(asked, graph.Scale(graph.Gather(vectors, 0, words[slot]), a.Alpha[slot]))
		offered = append(offered, graph.Gather(vectors, 0, space.sourceWords(slot)))
	}
	g := graph.MatMul(graph.Concat(1, asked...), graph.Transpose(graph.Concat(1, offered...), 1, 0))
	count := min(a.Sources+1, g.Dim(1))
	left, places := g, graph.Range(g.Dim(1))
	var best []graph.Value
	for range count {
		best = append(best, graph.Column(graph.ArgMax(left)))
		left = graph.Where(graph.Equal(best[len(best)-1], places), graph.Scalar(-never), left)
	}
	rows = graph.Concat(1, best...)
	// The phrase itself, if it is a source, has the highest G. One more than is needed was taken, and either
	// that one or the last counts for nothing.
	itself := graph.Scalar(1)
	for slot := range words {
		itself = graph.Mul(itself, graph.Cast(graph.Equal(graph.Gather(space.sourceWords(slot), 0, rows), graph.Column(words[slot])), graph.Float))
	}
	last := make([]float32, count)
	if count > a.Sources {
		last[a.Sources] = 1
	}
	spare := graph.Add(itself, graph.Mul(graph.Const(last), graph.Column(graph.Sub(graph.Scalar(1), graph.Sum(itself, 1)))))
	return rows, graph.Mul(graph.GatherElements(g, 1, rows), graph.Sub(graph.Scalar(1), spare))
}

// transfer returns the phrase as made from its sources. Its loss trains Γ, and shapes the sources so that they transfer.
func (a analogySender) transfer(space phraseSpace, words [3]graph.Value, rows, similarities graph.Value) graph.Value {
	var from [3]graph.Value
	var differences []graph.Value
	for slot := range words {
		from[slot] = graph.Gather(space.sourceWords(slot), 0, rows)
		alone := graph.StopGradient(space.project(space.hidden[slot])) // as a phrase whose other words are zero
		differences = append(differences, graph.Sub(graph.Gather(alone, 0, graph.Column(words[slot])), graph.Gather(alone, 0, from[slot])))
	}
	// Γ has no bias, so that it leaves a phrase as it is when no word changes.
	hidden := graph.Relu(graph.Linear("gamma.hidden", graph.Concat(2, differences...), a.Gamma))
	gamma := graph.Linear("gamma", hidden, space.size)
	return unit(graph.Sum(graph.Mul(graph.Add(space.phrase(from), gamma), graph.Column(similarities)), 1))
}

// jointReceiver is the receiver of the retrieval game. It projects an item into the four joint spaces. After training its
// score is the logarithm of the product of the four sigmoids.
type jointReceiver struct {
	Hidden  []int   `json:"hidden" help:"the width of each hidden layer of each projection"`
	Dropout float64 `json:"dropout" help:"the share of the last hidden layer that is dropped in training"`
}

// Receive implements sdk.Receiver.
func (j jointReceiver) Receive(spec sdk.Spec, message, candidates graph.Value) graph.Value {
	data, err := triplets.DataOf(spec.Tables)
	if err != nil || len(data.Sources) == 0 {
		return graph.Errorf(notRetrieval)
	}
	size := spec.Symbols / triplets.Parts
	var embeddings []graph.Value
	logProduct := graph.Scalar(0)
	for part, name := range append(slotNames[:], "phrase") {
		features := candidates
		if part < len(data.Views) && len(data.Views[part]) > 0 {
			features = graph.Gather(candidates, 2, graph.Indices(data.Views[part]))
		}
		embeddings = append(embeddings, graph.Dense(name, graph.Dropout(graph.Hidden(name+".hidden", features, j.Hidden...), j.Dropout), size))
		logit := graph.Match(graph.Slice(message, 1, part*size, (part+1)*size), embeddings[part])
		logProduct = graph.Sub(logProduct, graph.Softplus(graph.Neg(logit)))
	}
	return graph.Training(graph.Match(message, graph.Concat(2, embeddings...)), logProduct)
}
