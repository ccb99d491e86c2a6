package main

// #include <stdlib.h>
import "C"

import (
	"sync"
	"unsafe"
)

// allocation is the C memory behind one result, which escell_release frees together.
type allocation []unsafe.Pointer

// results maps each result that a host holds to its allocation.
var results sync.Map

// copyOut returns a copy of some values in C's memory. They must hold no Go pointer.
func copyOut[T any](a *allocation, values ...T) *T {
	size := C.size_t(len(values)) * C.size_t(unsafe.Sizeof(*new(T)))
	first := C.calloc(size+1, 1)
	if first == nil {
		panic("out of memory") // The call turns it into an error.
	}
	*a = append(*a, first)
	copy(unsafe.Slice((*T)(first), len(values)), values)
	return (*T)(first)
}

func (a *allocation) text(text string) *C.char {
	return (*C.char)(unsafe.Pointer(copyOut(a, []byte(text)...)))
}

func (a *allocation) texts(texts []string) **C.char {
	pointers := make([]*C.char, len(texts)+1)
	for i, text := range texts {
		pointers[i] = a.text(text)
	}
	return copyOut(a, pointers...)
}

// handOver gives the host a result that points into the allocation.
func (a *allocation) handOver(result unsafe.Pointer) unsafe.Pointer {
	results.Store(uintptr(result), *a)
	return result
}

func releaseResult(result unsafe.Pointer) {
	if held, found := results.LoadAndDelete(uintptr(result)); found {
		for _, block := range held.(allocation) {
			C.free(block)
		}
	}
}
