package main

/*
#include "escell.h"

static int read_region(const escell_image *image, int plane, size_t x, size_t y, size_t width, size_t height, void *values) {
	return (plane < 0 ? image->read_mask : image->read)(image->user, plane, x, y, width, height, values);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"image"
	"unsafe"

	"github.com/escell/escell/sdk/tissue"
)

// hostPlane is a channel, or the mask, that the host reads a region at a time.
type hostPlane[S tissue.Number, T float32 | uint64] struct {
	image   *C.escell_image
	index   int
	convert func(dst []T, src []S) error
}

func (p hostPlane[S, T]) Read(region image.Rectangle, dst []T, stride int) error {
	width, height := region.Dx(), region.Dy()
	values := make([]S, width*height)
	status := C.read_region(p.image, C.int(p.index), C.size_t(region.Min.X), C.size_t(region.Min.Y), C.size_t(width), C.size_t(height), unsafe.Pointer(&values[0]))
	if status != 0 {
		return fmt.Errorf("the region %v could not be read", region)
	}
	for y := range height {
		if err := p.convert(dst[y*stride:], values[y*width:][:width]); err != nil {
			return err
		}
	}
	return nil
}

func gridOf(given *C.escell_image, name string) tissue.Grid {
	block := image.Pt(int(min(given.block_width, given.width)), int(min(given.block_height, given.height)))
	return tissue.Grid{Name: name, Width: int(given.width), Height: int(given.height), Block: block}
}

func imageByRegion[T tissue.Number](given *C.escell_image, names []string) (*tissue.Image, error) {
	const maxPlanes = 1 << 16
	if given.read == nil || given.plane_count == 0 || given.plane_count > maxPlanes {
		return nil, errors.New("the image needs `planes` or `read`, and from 1 to 65536 channels")
	}
	img := &tissue.Image{Grid: gridOf(given, "the image")}
	for i := range int(given.plane_count) {
		img.Planes = append(img.Planes, hostPlane[T, float32]{given, i, tissue.Intensities[T]})
	}
	if names == nil {
		names = make([]string, len(img.Planes))
	}
	return img, img.Rename(names)
}

// maskOf returns nil for an image without a mask.
func maskOf(given *C.escell_image) (*tissue.Mask, error) {
	switch {
	case given.mask != nil:
		ids, err := view[int32]("mask", unsafe.Pointer(given.mask), given.height, int(given.width))
		if err != nil {
			return nil, err
		}
		return tissue.NewMask(int(given.width), int(given.height), ids)
	case given.planes == nil && given.read_mask != nil: // A host that gives planes may be older than the field.
		return &tissue.Mask{Grid: gridOf(given, "the mask"), Plane: hostPlane[int32, uint64]{given, -1, tissue.IDs[int32]}}, nil
	}
	return nil, nil
}
