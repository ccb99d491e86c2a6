// Package phenotypes puts a language for cells into a biologist's terms, and makes the most of few labels.
//
// A [Strata] is a bounded sample of the cells that a sender gave each symbol. From it come each symbol's gloss and
// gating rule, and the distinct populations within a family. [Novelty] scores how unlike the training cells a cell
// is. [Spread] infers labels from a few, [Guide] from a table of cell types and their markers, and [WorthLabelling]
// picks the cells to label next.
//
// Nothing here knows a game or an agent. Every function reads its table only, and gives the same result each time.
package phenotypes
