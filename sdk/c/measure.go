package main

// #include "escell.h"
import "C"

import (
	"context"
	"errors"
	"image"
	"sync/atomic"
	"unsafe"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
	"github.com/escell/escell/workflow"
)

// measureImage returns an escell_measurements.
func measureImage(pixels, settings unsafe.Pointer) (unsafe.Pointer, error) {
	given := (*C.escell_measuring)(settings)
	if given == nil {
		given = new(C.escell_measuring)
	}
	slide, err := slideOf((*C.escell_image)(pixels))
	if err != nil {
		return nil, err
	}
	options, err := measuringOf(given, slide)
	if err != nil {
		return nil, err
	}
	m := find(given.model)
	if given.model != 0 && m == closed {
		return nil, errClosed
	}
	var table *cells.Table
	var located []tissue.Cell
	err = progressCallback{unsafe.Pointer(given.progress), given.user}.follow(func(ctx context.Context, tell func(sdk.Progress)) (err error) {
		slide.Mask = withProgress(slide.Mask, tell)
		if m == closed {
			table, located, err = measure.Table(ctx, slide.Image, slide.Mask, nil, options)
		} else {
			table, located, err = slide.Measure(ctx, m.Model, options)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	ids := make([]C.int64_t, len(located))
	for i, cell := range located {
		ids[i] = C.int64_t(cell.ID)
	}
	a := new(allocation)
	floats := func(values []float32) *C.float { return (*C.float)(copyOut(a, values...)) }
	return a.handOver(unsafe.Pointer(copyOut(a, C.escell_measurements{
		cells: C.size_t(len(ids)), feature_count: C.size_t(len(table.Features)), features: a.texts(table.Features),
		ids: copyOut(a, ids...), x: floats(table.X), y: floats(table.Y), values: floats(table.Values),
	}))), nil
}

// measuringOf may replace the slide's mask by a grown one.
func measuringOf(given *C.escell_measuring, slide *workflow.Slide) (o measure.Options, err error) {
	o.Threads = int(given.threads)
	switch {
	case slide.Mask == nil:
		err = errors.New("the image needs a `mask` to be measured")
	case given.nuclei != nil && given.grow != 0:
		err = errors.New("give `nuclei` or `grow`, and not both")
	case given.grow != 0:
		o.Nuclei = slide.Mask
		slide.Mask, err = o.Nuclei.Grow(float64(given.grow))
	case given.nuclei != nil:
		if o.Nuclei, err = maskOf(given.nuclei); err == nil && o.Nuclei == nil {
			err = errors.New("`nuclei` has no mask")
		}
	}
	return o, err
}

// withProgress returns a mask that tells how many of its rows have been measured. Measuring reads it twice.
func withProgress(mask *tissue.Mask, tell func(sdk.Progress)) *tissue.Mask {
	if mask == nil {
		return nil
	}
	var pixels atomic.Int64
	watched := *mask
	watched.Plane = watchedPlane{mask.Plane, func(region image.Rectangle) {
		rows := pixels.Add(int64(region.Dx()*region.Dy())) / int64(2*mask.Width)
		tell(sdk.Progress{Step: min(int(rows), mask.Height), Steps: mask.Height})
	}}
	return &watched
}

type watchedPlane struct {
	tissue.Plane[uint64]
	watch func(image.Rectangle)
}

func (p watchedPlane) Read(region image.Rectangle, dst []uint64, stride int) error {
	p.watch(region)
	return p.Plane.Read(region, dst, stride)
}
