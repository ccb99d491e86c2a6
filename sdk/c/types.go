package main

/*
#include <stddef.h>
#include <stdint.h>
typedef const float escell_floats;
*/
import "C"

import (
	"cmp"
	"unsafe"
)

//export escell_confident_types
func escell_confident_types(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, types *C.int64_t, probabilities *C.float, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		names, _ := m.Types()
		deepest, all, err := m.limited.Load().ConfidentTypes(values)
		if err != nil {
			return err
		}
		outTypes, typesErr := view[int64]("types", unsafe.Pointer(types), cells, 1)
		outAll, allErr := view[float32]("probabilities", unsafe.Pointer(probabilities), cells, len(names))
		copy(outTypes, deepest)
		copy(outAll, all)
		return cmp.Or(typesErr, allErr)
	})
}
