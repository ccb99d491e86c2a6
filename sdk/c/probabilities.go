package main

/*
#include <stddef.h>
#include <stdint.h>
typedef const float escell_floats;
*/
import "C"

import (
	"fmt"
	"unsafe"
)

//export escell_probabilities
func escell_probabilities(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, probabilities *C.float, width C.size_t, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		found, phenotypes, err := m.limited.Load().Probabilities(values)
		if err != nil {
			return err
		}
		if width != C.size_t(len(phenotypes)) {
			return fmt.Errorf("`phenotypes` is %d, and the model has %d", width, len(phenotypes))
		}
		out, err := view[float32]("probabilities", unsafe.Pointer(probabilities), cells, len(phenotypes))
		copy(out, found)
		return err
	})
}
