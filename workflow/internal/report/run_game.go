package report

import "fmt"

// game says what the networks played, and on what.
func (r Run) game() []Block {
	if r.Tiles {
		return []Block{
			Prose(fmt.Sprintf("Two networks played a game on patches of %d by %[1]d pixels. The sender looked at a patch and sent a symbol, and the receiver "+
				"used that symbol to find a patch among others. The image is cut into tiles, each gets the symbol of the patch around it, and the symbols make a map of regions.", r.Patch)),
			Note("There was no mask. Where this report speaks of a cell it means a tile, and its markers are the tile's mean intensities."),
		}
	}
	seen, task := "a cell", "pick the cell out from among others"
	if r.Patch > 0 {
		seen = fmt.Sprintf("the %d by %[1]d pixels around a cell", r.Patch)
	}
	if r.Classifies {
		task = "name the cell's phenotype"
	} else if r.Metrics.Reconstruction != nil {
		task = "rebuild the cell's features"
	} else if r.Summary.Identification == nil {
		task = "give the answer that the game asked for"
	}
	text := "Two networks played a game. The sender looked at " + seen + " and sent a symbol, and the receiver used that symbol to " + task +
		". The language that they settled on gives every cell a symbol."
	if r.Patch > 0 {
		text += " The markers in this report are each cell's mean intensities."
	}
	return []Block{Prose(text)}
}
