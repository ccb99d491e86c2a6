package triplets

// In the retrieval game a triplet is a phrase: three words, each numbered from 0 within its slot. The sender sees
// a phrase and then one of these requests. Its message has Parts equal parts: the embeddings of the subject, the
// predicate, the object and the whole phrase.
const (
	// Direct asks for the phrase's own embedding.
	Direct = iota
	// ByAnalogy asks for one that is made from other phrases.
	ByAnalogy
	// Sources asks which phrases those are. The message then holds pairs of a place in GameData.Sources and its
	// similarity, and zeros after them.
	Sources
)

// Parts is the number of embeddings in a message of the retrieval game.
const Parts = 4
