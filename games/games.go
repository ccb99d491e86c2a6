package games

import "github.com/escell/escell/sdk"

// Entries lists the built-in games.
func Entries() []sdk.Entry {
	return []sdk.Entry{
		sdk.GameEntry("families", "Each phenotype owns a small family of symbols", Families{Batch: 128}),
		sdk.GameEntry("views", "No labels: find a cell from another noisy view of it, with rare kinds drawn more often", viewsGame{Batch: 128, Noise: 0.3, Mixing: 8}),
		sdk.GameEntry("discrimination", "The paper's game: find the target among cells of other classes", Discrimination{Batch: 32, Alone: 0.5}),
		sdk.GameEntry("retrieval", "For triplets: find the items that a triplet describes", retrievalGame{Phrases: 64, Others: 64, Analogy: 1}),
		sdk.GameEntry("concepts", "For triplets: find an entity's link from its symbol alone", conceptsGame{Batch: 256}),
		sdk.GameEntry("reconstruction", "Rebuild the sender's item from the message alone", Reconstruction{Batch: 64}),
		sdk.GameEntry("classification", "Name the cell's phenotype from the message alone", Classification{Batch: 128, Balance: 1}),
		sdk.GameEntry("segmentation", "On an image: find the patch that lies beside the sender's", Segmentation{Batch: 64, Balance: 0.1}),
		sdk.GameEntry("niches", "For cells with positions: find a place that lies close to the sender's", nichesGame{Batch: 512, Types: 3}),
		sdk.GameEntry("completion", "For triplets: find the third term from the other two", completionGame{Batch: 256, Epochs: 30, Candidates: 2048, Predicates: 0.25, Forget: 0.2}),
	}
}
