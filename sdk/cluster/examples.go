package cluster

import (
	"math/rand/v2"

	"github.com/escell/escell/sdk"
)

// EmbeddingOf returns the embedding of a training's examples. It is fitted once, for the game and both agents.
func EmbeddingOf(examples sdk.Examples) (*Embedding, error) {
	type fitted struct {
		embedding *Embedding
		err       error
	}
	f := sdk.Once(examples, fitted{}, func() (f fitted) {
		f.embedding, f.err = newEmbedding(Matrix{examples.Values, len(examples.Values) / max(len(examples.Rows), 1)}, rand.New(rand.NewPCG(1, 2)))
		return f
	})
	return f.embedding, f.err
}
