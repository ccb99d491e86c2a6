// Package spatial turns labelled cells with coordinates into triplets such as (CD8+/2, touches, CK+/1).
//
// [Link] finds each cell's neighbours, which never lie in another sample. [Neighbours.Test] keeps the relations
// that are more common, or rarer, than when the labels are shuffled over the positions of each sample.
// [Neighbours.Pairs] lists the places at which relations hold. [CountContacts] compares one sample with chance
// exactly, without shuffles. Time and memory grow in step with the number of cells.
package spatial
