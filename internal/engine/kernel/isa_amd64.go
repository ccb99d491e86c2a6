package kernel

import "golang.org/x/sys/cpu"

// supported lists this processor's instruction sets, slowest first.
func supported() []isa {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasFMA:
		return []isa{plain}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasBMI2:
		return []isa{plain, avx2}
	}
	return []isa{plain, avx2, avx512}
}

// spareAdders says that the processor can add vectors while all of its multipliers are busy, as AMD's can.
var spareAdders = vendor() == 'A'|'u'<<8|'t'<<16|'h'<<24

// vendor returns the first four letters of the maker's name, which for AMD is "AuthenticAMD".
func vendor() uint32

var tileFamilies = [...][]tileFamily{plain: tilesGo, avx2: tilesAVX2, avx512: tilesAVX512}
