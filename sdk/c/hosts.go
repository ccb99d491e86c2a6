package main

// #include "escell.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/internal/palette"
	"github.com/escell/escell/internal/simulate"
	"github.com/escell/escell/sdk/tissue/images"
)

// channelsOf returns the names that a file gives its channels, as a list that ends in a null pointer.
func channelsOf(path string) (unsafe.Pointer, error) {
	img, err := images.Open(path, images.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { _ = img.Close() }()
	if img.Unnamed {
		img.Channels = nil
	}
	a := new(allocation)
	return a.handOver(unsafe.Pointer(a.texts(img.Channels))), nil
}

func colours(classes []int32, rgb []uint32) error {
	const maxClasses = 1 << 12
	if slices.ContainsFunc(classes, func(class int32) bool { return class < -1 || class >= maxClasses }) {
		return fmt.Errorf("each of `classes` must be from -1 to %d", maxClasses-1)
	}
	for i, c := range palette.Symbols(classes) {
		rgb[i] = uint32(c.R)<<16 | uint32(c.G)<<8 | uint32(c.B)
	}
	return nil
}

// simulation returns an escell_simulation.
func simulation(seed uint64) (unsafe.Pointer, error) {
	slide, err := simulate.Tissue(seed)
	if err != nil {
		return nil, err
	}
	img, area := slide.Image, slide.Image.Width*slide.Image.Height
	pixels, ids := make([]float32, area*len(img.Planes)), make([]uint64, area)
	if err := errors.Join(img.Read(img.Bounds(), pixels), slide.Mask.Read(img.Bounds(), ids)); err != nil {
		return nil, err
	}
	a := new(allocation)
	var planes []unsafe.Pointer
	for plane := range slices.Chunk(pixels, area) {
		planes = append(planes, unsafe.Pointer(copyOut(a, plane...)))
	}
	mask := make([]C.int32_t, area)
	for i, id := range ids {
		mask[i] = C.int32_t(id)
	}
	return a.handOver(unsafe.Pointer(copyOut(a, C.escell_simulation{
		image: C.escell_image{
			width: C.size_t(img.Width), height: C.size_t(img.Height), planes: copyOut(a, planes...), plane_count: C.size_t(len(planes)),
			_type: C.ESCELL_FLOAT, channels: a.texts(img.Channels), mask: copyOut(a, mask...), pixel_size: C.double(img.PixelSize),
		},
		cells: C.size_t(len(slide.Labels)), classes: a.texts(numbers.Pick(slide.Classes, slide.Labels)),
	}))), nil
}
