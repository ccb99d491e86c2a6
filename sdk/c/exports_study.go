package main

/*
#include <stddef.h>
typedef const struct escell_study escell_study_request;
typedef struct escell_comparison escell_compared;
*/
import "C"

import "unsafe"

//export escell_compare
func escell_compare(study *C.escell_study_request, message *C.char, size C.size_t) *C.escell_compared {
	return (*C.escell_compared)(produce(message, size, func() (unsafe.Pointer, error) { return compare(unsafe.Pointer(study)) }))
}
