package main

// #include <stdlib.h>
// #include "escell.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
	"github.com/escell/escell/sdk/tissue/patches"
	"github.com/escell/escell/workflow"
)

// slideOf returns a view of the host's pixels.
func slideOf(given *C.escell_image) (slide *workflow.Slide, err error) {
	const longestSide = 1 << 20
	switch {
	case given == nil:
		return nil, errors.New("the image is a null pointer")
	case min(given.width, given.height) == 0 || max(given.width, given.height) > longestSide:
		return nil, fmt.Errorf("the image is %d by %d pixels, and each side must be from 1 to %d", given.width, given.height, longestSide)
	case !(given.pixel_size >= 0 && given.pixel_size < math.MaxFloat32):
		return nil, fmt.Errorf("`pixel_size` is %v, and must be 0 or a positive number of micrometres", given.pixel_size)
	}
	slide = new(workflow.Slide)
	switch given._type {
	case C.ESCELL_FLOAT:
		slide.Image, err = imageOf[float32](given)
	case C.ESCELL_UINT8:
		slide.Image, err = imageOf[uint8](given)
	case C.ESCELL_UINT16:
		slide.Image, err = imageOf[uint16](given)
	default:
		err = errors.New("the image's type must be ESCELL_FLOAT, ESCELL_UINT8 or ESCELL_UINT16")
	}
	if err != nil {
		return nil, err
	}
	slide.Image.PixelSize = float64(given.pixel_size)
	slide.Mask, err = maskOf(given)
	return slide, err
}

func imageOf[T tissue.Number](given *C.escell_image) (_ *tissue.Image, err error) {
	var names []string
	if given.channels != nil {
		if names, err = texts("channels", unsafe.Pointer(given.channels), given.plane_count); err != nil {
			return nil, err
		}
	}
	if given.planes == nil {
		return imageByRegion[T](given, names)
	}
	pointers, err := view[unsafe.Pointer]("planes", unsafe.Pointer(given.planes), given.plane_count, 1)
	planes := make([][]T, len(pointers))
	for i := 0; i < len(planes) && err == nil; i++ {
		planes[i], err = view[T](fmt.Sprintf("planes[%d]", i), pointers[i], given.height, int(given.width))
	}
	if err != nil {
		return nil, err
	}
	return tissue.NewImage(int(given.width), int(given.height), names, planes)
}

// nameImage returns an array of escell_cell in C's memory.
func (m *model) nameImage(image unsafe.Pointer, staining workflow.Staining, l progressCallback) (first unsafe.Pointer, count int, err error) {
	slide, err := slideOf((*C.escell_image)(image))
	if err != nil {
		return nil, 0, err
	}
	var cells []C.escell_cell
	add := func(located []tissue.Cell, naming escell.Naming) {
		for i, entry := range naming.Symbols {
			cell := located[i]
			cells = append(cells, C.escell_cell{
				id: C.int64_t(cell.ID), entry: C.int64_t(entry), x: C.float(cell.X), y: C.float(cell.Y), confidence: C.float(naming.Confidence[i]),
			})
		}
	}
	limited, threads := m.limited.Load(), int(m.threads.Load())
	err = l.follow(func(ctx context.Context, tell func(sdk.Progress)) error {
		if m.Patch == nil {
			slide.Mask = withProgress(slide.Mask, tell)
			located, naming, err := slide.Name(ctx, limited, measure.Options{Threads: threads}, staining)
			add(located, naming)
			return err
		}
		const block = 1 << 10
		set, err := slide.Patches(ctx, m.Model, patches.Options{Threads: threads}, staining)
		if err != nil {
			return err
		}
		for row := 0; row < set.Len() && ctx.Err() == nil; row += block {
			naming, err := limited.NamePatches(set.Table, row, min(block, set.Len()-row))
			if err != nil {
				return err
			}
			add(set.Cells[row:], naming)
			tell(sdk.Progress{Step: len(cells), Steps: set.Len()})
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, 0, err
	}
	if first = C.calloc(C.size_t(len(cells)+1), C.sizeof_escell_cell); first == nil {
		return nil, 0, fmt.Errorf("there is no memory for %d cells", len(cells))
	}
	return first, copy(unsafe.Slice((*C.escell_cell)(first), len(cells)), cells), nil
}
