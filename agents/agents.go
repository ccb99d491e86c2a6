package agents

import "github.com/escell/escell/sdk"

// Entries lists the built-in agents.
func Entries() []sdk.Entry {
	recurrent, transformer := recurrentAgent{Hidden: 64, Embedding: 16, Layers: 1}, Transformer{Embedding: 32, Heads: 2, Hidden: 64, Layers: 1}
	return []sdk.Entry{
		sdk.SenderEntry("gated", "A sparse network over the features and over thresholds found in the labels", Gated{Hidden: 32, Gates: 128, Sparsity: 5, Noise: 0.08, Blur: 0.6}),
		sdk.SenderEntry("prototypes", "Says the symbol of the nearest prototype; they start where the populations are", prototypeAgent{Firmness: 1}),
		sdk.SenderEntry("niche", "For niches: one linear layer, which starts as the nearest centroid", nicheAgent{Firmness: 16}),
		sdk.SenderEntry("dense", "A network of dense layers", Dense{Hidden: []int{64}, Noise: 0.1}),
		sdk.SenderEntry("paper", "The paper's sender: an embedding, then two 1-D convolutions with sigmoids", paperSender{Embedding: 15, Filters: 20}),
		sdk.ReceiverEntry("gated", "Scores each candidate by how likely the symbol is for it, with the gated sender's kind of network", Gated{Hidden: 32, Gates: 48, Sparsity: 3}),
		sdk.ReceiverEntry("prototypes", "Scores each candidate by how near it is to its own prototype of the symbol", prototypeAgent{Firmness: 1}),
		sdk.ReceiverEntry("niche", "For niches: reads each place as that sender does, and learns which niches adjoin", nicheAgent{Firmness: 16}),
		sdk.ReceiverEntry("dot", "Scores each candidate by the dot product of its embedding with the symbol's", Dot{Hidden: []int{64}, Embedding: 32}),
		sdk.ReceiverEntry("dense", "A network of dense layers over the whole message", DenseReceiver{Hidden: []int{64}}),
		sdk.SenderEntry("conv", "Looks at pixels: convolutions over the patch around a cell, then the gated network", Conv{[]int{16, 32}, Gated{Hidden: 64, Gates: 64, Sparsity: 8, Noise: 0.08, Blur: 0.3}}),
		sdk.ReceiverEntry("conv", "Looks at pixels: scores each patch by how likely the symbol is for it", Conv{[]int{16}, Gated{Hidden: 32, Gates: 48}}),
		sdk.SenderEntry("analogy", "For retrieval: embeds a triplet's words and its phrase, directly or by analogy", analogySender{Hidden: 64, Gamma: 16, Sources: 5, Alpha: []float64{0.1, 0.8, 0.1}}),
		sdk.ReceiverEntry("joint", "For retrieval: embeds an item as subject, predicate, object and phrase", jointReceiver{Hidden: []int{128}, Dropout: 0.1}),
		sdk.SenderEntry("concept", "For concepts: names an entity from the roles that it plays", conceptSender{Own: 10}),
		sdk.SenderEntry("rnn", "Says one symbol at a time, with Elman's recurrent cell", rnnAgent(recurrent)),
		sdk.SenderEntry("gru", "Says one symbol at a time, with a gated recurrent unit", gruAgent(recurrent)),
		sdk.SenderEntry("lstm", "Says one symbol at a time, with a long short-term memory", lstmAgent(recurrent)),
		sdk.SenderEntry("transformer", "Says one symbol at a time, and attends to those before", transformer),
		sdk.ReceiverEntry("rnn", "Reads one symbol at a time, with Elman's recurrent cell", rnnAgent(recurrent)),
		sdk.ReceiverEntry("gru", "Reads one symbol at a time, with a gated recurrent unit", gruAgent(recurrent)),
		sdk.ReceiverEntry("lstm", "Reads one symbol at a time, with a long short-term memory", lstmAgent(recurrent)),
		sdk.ReceiverEntry("transformer", "Attends over the whole message", transformer),
		sdk.SenderEntry("complex", "For triplets: the product of complex vectors", complExSender{n3Penalty{0.01}}),
		sdk.SenderEntry("distmult", "For triplets: the product of real vectors", DistMult{n3Penalty{0.01}}),
		sdk.SenderEntry("transe", "For triplets: the predicate moves the subject", transESender{n3Penalty{0.001}}),
		sdk.SenderEntry("rotate", "For triplets: the predicate turns the subject", rotatESender{n3Penalty{0.001}}),
		sdk.ReceiverEntry("product", "For triplets: the dot product of a term's vector with the message", productReceiver{}),
		sdk.ReceiverEntry("distance", "For triplets: how near a term's vector is to the message", distanceReceiver{Scale: 4}),
	}
}
