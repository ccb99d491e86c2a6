// Package nicherun is the kind of run that gives each cell a symbol for its surroundings.
//
// A cell's surroundings are the shares of the cell types among its nearest cells, at several sizes. A k-means
// partition of a sample of them starts the sender, and decides the number of niches unless the user has.
// The game then moves the borders. Its settings, record and sender are those of any run on cells.
package nicherun
