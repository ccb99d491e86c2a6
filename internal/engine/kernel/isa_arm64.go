package kernel

// supported lists this processor's instruction sets, slowest first. Go requires NEON on arm64.
func supported() []isa { return []isa{plain, neon} }

const spareAdders = false

var tileFamilies = [...][]tileFamily{plain: tilesGo, neon: tilesNEON}
