package main

// #include <stdint.h>
// #include <stdlib.h>
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/run/runfolder"
)

// model is what a handle stands for.
type model struct {
	*escell.Model
	run     *escell.Run // nil for a sender alone
	source  string      // where it was opened from
	limited atomic.Pointer[escell.Model]
	threads atomic.Int32 // what limited is limited to

	// The rest is what C reads. Its strings are in C's memory.
	length, patchSize                    int
	features, words, phenotypes, glosses []*C.char
	description                          *C.char
}

// Handles are counted and never reused, so a stale one is an error and not another model.
var (
	models     sync.Map
	lastHandle atomic.Uintptr
	closed     = new(model)
)

var errClosed = errors.New("the model is closed, or was never opened")

func open(path string) (m *model, err error) {
	m = new(model)
	m.source, _ = filepath.Abs(path) // It only guards the run's files against an export.
	if _, missing := os.Stat(filepath.Join(path, runfolder.Record)); missing != nil {
		m.Model, err = escell.Load(path)
	} else if m.run, err = escell.Open(path); err == nil {
		m.Model = m.run.Model
	}
	return m, err
}

func (m *model) register() C.uintptr_t {
	m.limited.Store(m.Model)
	m.length = m.Length
	for _, name := range m.Features {
		m.features = append(m.features, C.CString(name))
	}
	for _, w := range m.Lexicon {
		m.words, m.phenotypes = append(m.words, C.CString(w.Word)), append(m.phenotypes, C.CString(w.Phenotype))
		m.glosses = append(m.glosses, C.CString(w.Gloss))
	}
	description := map[string]any{"features": m.Features, "lexicon": m.Lexicon, "length": m.Length, "novelty": m.HasNovelty()}
	if m.Patch != nil {
		description["patch"], m.patchSize = m.Patch, m.Patch.Size
	}
	if m.NicheTypes != nil {
		description["niche_types"] = m.NicheTypes
	}
	if m.Neighbours > 0 {
		description["neighbours"] = m.Neighbours
	}
	if names, parents := m.Types(); names != nil {
		description["types"], description["type_parents"] = names, parents
	}
	if m.run != nil {
		record := m.run.Record
		record.Summary = nil
		description["run"] = record
	}
	text, _ := json.Marshal(description) // All of it is also stored as JSON.
	m.description = C.CString(string(text))
	handle := lastHandle.Add(1)
	models.Store(handle, m)
	return C.uintptr_t(handle)
}

func find(handle C.uintptr_t) *model {
	if m, open := models.Load(uintptr(handle)); open {
		return m.(*model)
	}
	return closed
}

// release frees only C's strings, so a call that another thread is still in can finish.
func release(handle C.uintptr_t) {
	if held, open := models.LoadAndDelete(uintptr(handle)); open {
		m := held.(*model)
		for _, text := range slices.Concat(m.features, m.words, m.phenotypes, m.glosses, []*C.char{m.description}) {
			C.free(unsafe.Pointer(text))
		}
	}
}

func at(list []*C.char, i int64) *C.char {
	if i < 0 || i >= int64(len(list)) {
		return nil
	}
	return list[i]
}

// attempt runs a call, and turns its error into a status and a message.
func attempt(message *C.char, size C.size_t, call func() error) C.int {
	err := calmly(call)
	if message != nil && size > 0 {
		text := ""
		if err != nil {
			text = reword(err.Error())
			text = strings.ToValidUTF8(text[:min(C.size_t(len(text)), size-1)], "")
		}
		buffer := unsafe.Slice((*byte)(unsafe.Pointer(message)), len(text)+1)
		buffer[copy(buffer, text)] = 0
	}
	if err != nil {
		return 1
	}
	return 0
}

// produce is attempt for a call that returns a result, which is nil on failure.
func produce(message *C.char, size C.size_t, call func() (unsafe.Pointer, error)) (result unsafe.Pointer) {
	attempt(message, size, func() (err error) {
		result, err = call()
		return err
	})
	return result
}

// calmly keeps a panic from ending the host.
func calmly(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in escell: %v", cause)
		}
	}()
	return call()
}

func withModel(handle C.uintptr_t, message *C.char, size C.size_t, call func(*model) error) C.int {
	return attempt(message, size, func() error {
		m := find(handle)
		if m == closed {
			return errClosed
		}
		return call(m)
	})
}

func withCells(handle C.uintptr_t, features *C.float, cells C.size_t, message *C.char, size C.size_t, call func(*model, []float32) error) C.int {
	return withModel(handle, message, size, func(m *model) error {
		if m.Patch != nil {
			return fmt.Errorf("%w; give the image to escell_name_image", escell.ErrPixels)
		}
		if m.Spatial() {
			return errors.New("the model looks at each cell's surroundings; give whole samples to escell_name_table")
		}
		values, err := view[float32]("features", unsafe.Pointer(features), cells, len(m.Features))
		if err != nil {
			return err
		}
		return call(m, values)
	})
}

// view returns the caller's rows as a slice, without copying them.
func view[T any](what string, first unsafe.Pointer, rows C.size_t, width int) ([]T, error) {
	const mostValues = min(1<<40, math.MaxInt/8)
	switch {
	case rows == 0:
		return nil, nil
	case first == nil:
		return nil, fmt.Errorf("%s is a null pointer", what)
	case rows > mostValues/C.size_t(max(width, 1)):
		return nil, fmt.Errorf("%s: %d is more than memory holds", what, rows)
	}
	return unsafe.Slice((*T)(first), int(rows)*width), nil
}

func texts(what string, first unsafe.Pointer, count C.size_t) ([]string, error) {
	pointers, err := view[*C.char](what, first, count, 1)
	list := make([]string, len(pointers))
	for i, pointer := range pointers {
		if list[i] = C.GoString(pointer); pointer == nil {
			return nil, fmt.Errorf("%s[%d] is a null pointer", what, i)
		}
	}
	return list, err
}
