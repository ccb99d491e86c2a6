package main

/*
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
typedef const char escell_chars;
typedef const char *const escell_string;
typedef const int32_t escell_classes;
typedef const void escell_result;
typedef const struct escell_image escell_pixels;
typedef const struct escell_measuring escell_measure_options;
typedef struct escell_measurements escell_measured;
typedef struct escell_simulation escell_simulated;
typedef struct escell_cell escell_named;
typedef int (*escell_listener)(void *, int64_t, int64_t, double);
*/
import "C"

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/escell/escell/workflow"
)

// asIs is ESCELL_AS_IS.
const asIs = 2

//export escell_measure
func escell_measure(image *C.escell_pixels, options *C.escell_measure_options, message *C.char, size C.size_t) *C.escell_measured {
	return (*C.escell_measured)(produce(message, size, func() (unsafe.Pointer, error) {
		return measureImage(unsafe.Pointer(image), unsafe.Pointer(options))
	}))
}

//export escell_channels
func escell_channels(path *C.escell_chars, message *C.char, size C.size_t) *C.escell_string {
	return (*C.escell_string)(produce(message, size, func() (unsafe.Pointer, error) { return channelsOf(C.GoString(path)) }))
}

//export escell_simulate
func escell_simulate(seed C.uint64_t, message *C.char, size C.size_t) *C.escell_simulated {
	return (*C.escell_simulated)(produce(message, size, func() (unsafe.Pointer, error) { return simulation(uint64(seed)) }))
}

//export escell_release
func escell_release(result *C.escell_result) { releaseResult(unsafe.Pointer(result)) }

//export escell_colours
func escell_colours(classes *C.escell_classes, count C.size_t, rgb *C.uint32_t, message *C.char, size C.size_t) C.int {
	return attempt(message, size, func() error {
		given, givenErr := view[int32]("classes", unsafe.Pointer(classes), count, 1)
		out, outErr := view[uint32]("rgb", unsafe.Pointer(rgb), count, 1)
		if err := cmp.Or(givenErr, outErr); err != nil {
			return err
		}
		return colours(given, out)
	})
}

//export escell_name_image
func escell_name_image(handle C.uintptr_t, image *C.escell_pixels, flags C.int, progress C.escell_listener, user unsafe.Pointer, cells **C.escell_named, count *C.size_t, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		if cells == nil || count == nil {
			return errors.New("cells or count is a null pointer")
		}
		first, n, err := m.nameImage(unsafe.Pointer(image), workflow.Staining{AnyScale: flags&^asIs != 0, AsIs: flags&asIs != 0}, progressCallback{unsafe.Pointer(progress), user})
		*cells, *count = (*C.escell_named)(first), C.size_t(n)
		return err
	})
}

//export escell_free
func escell_free(cells *C.escell_named) { C.free(unsafe.Pointer(cells)) }
