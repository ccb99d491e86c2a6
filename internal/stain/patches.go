package stain

import "github.com/escell/escell/sdk/cells"

// CorrectPatches returns patches whose channels have a correction's gains.
func CorrectPatches(patches *cells.Patches, c cells.Correction) *cells.Patches {
	if len(c) == 0 {
		return patches
	}
	return &cells.Patches{Patch: patches.Patch, Source: correctedPatches{patches, c}}
}

type correctedPatches struct {
	*cells.Patches
	correction cells.Correction
}

func (p correctedPatches) Len() int { return p.Source.Len() }

func (p correctedPatches) Gather(dst []float32, rows []int32) error {
	if err := p.Source.Gather(dst, rows); err != nil {
		return err
	}
	for i := range rows {
		patch := dst[i*(len(dst)/len(rows)):]
		for _, a := range p.correction {
			plane := patch[a.Feature*p.Size*p.Size:][:p.Size*p.Size]
			for j := range plane {
				plane[j] *= a.Gain
			}
		}
	}
	return nil
}
