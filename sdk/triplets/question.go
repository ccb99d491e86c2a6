package triplets

// Vector, in the place of a slot, asks a sender for the plain vector of a question's first term.
const Vector = 3

// Question appends what a sender sees when one slot of an encoded triplet is missing: the slot, and then two
// terms. They are the subject and the predicate, the subject and the object, or, when the subject is missing,
// the object and the predicate read backwards.
func (v *Vocabulary) Question(dst, triplet []int32, slot int) []int32 {
	width := v.Width()
	first, second := Given(slot)
	dst = append(append(append(dst, int32(slot)), triplet[first*width:][:width]...), triplet[second*width:][:width]...)
	if slot == Subject {
		dst[len(dst)-width] = v.Reverse(dst[len(dst)-width])
	}
	return dst
}

// Given returns the slots of the first and the second term of a question.
func Given(asked int) (first, second int) {
	switch asked {
	case Subject:
		return Object, Predicate
	case Predicate:
		return Subject, Object
	}
	return Subject, Predicate
}
