package images

import (
	"image"
	"math"
	"slices"

	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// dropAlpha leaves out the samples that are a picture's transparency. The tag alone cannot tell, as tifffile and
// OpenCV call the last of any four markers alpha. So the sample must also be unnamed, and mostly opaque.
func (s *stack) dropAlpha() error {
	var err error
	s.layers = slices.DeleteFunc(s.layers, func(l layer) (opaque bool) {
		if err == nil && l.name == "" && l.page.IsAlpha(l.sample) {
			opaque, err = isOpaque(l)
		}
		return opaque
	})
	return err
}

// isOpaque looks at a few squares along the diagonal.
func isOpaque(l layer) (bool, error) {
	const squares, side = 5, 64
	opaque := float32(math.Exp2(float64(l.page.Bits)) - 1)
	if l.page.Format == tiff.Float {
		opaque = 1
	}
	plane, _ := planes(tiff.NewCache(0), l)
	var full, partial int
	for i := range squares {
		corner := image.Pt(l.page.Width*i/squares, l.page.Height*i/squares)
		region := image.Rectangle{corner, corner.Add(image.Pt(side, side))}.Intersect(image.Rect(0, 0, l.page.Width, l.page.Height))
		values := make([]float32, region.Dx()*region.Dy())
		if err := plane.Read(region, values, region.Dx()); err != nil {
			return false, err
		}
		for _, v := range values {
			if v == opaque {
				full++
			} else if v != 0 {
				partial++
			}
		}
	}
	return full > 4*partial, nil
}
