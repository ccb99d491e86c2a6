package main

// Go copies this preamble into the header that it generates, so it must not need escell.h.

/*
#include <stddef.h>
#include <stdint.h>
typedef const char escell_chars;
typedef const char *const escell_string;
typedef const float escell_floats;
typedef const struct escell_training escell_request;
*/
import "C"

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/escell/escell/export/runtimes"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
)

//export escell_open
func escell_open(path *C.escell_chars, message *C.char, size C.size_t) (handle C.uintptr_t) {
	attempt(message, size, func() error {
		if path == nil {
			return errors.New("the path is a null pointer")
		}
		m, err := open(C.GoString(path))
		if err == nil {
			handle = m.register()
		}
		return err
	})
	return handle
}

//export escell_close
func escell_close(handle C.uintptr_t) { release(handle) }

//export escell_encode
func escell_encode(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, symbols *C.int64_t, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		out, err := view[int64]("symbols", unsafe.Pointer(symbols), cells, m.Length)
		if err != nil {
			return err
		}
		return m.limited.Load().EncodeInto(out, values)
	})
}

//export escell_name
func escell_name(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, entries *C.int64_t, confidence *C.float, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		named, namedErr := view[int64]("entries", unsafe.Pointer(entries), cells, 1)
		sure, sureErr := view[float32]("confidence", unsafe.Pointer(confidence), cells, 1)
		if err := cmp.Or(namedErr, sureErr); err != nil {
			return err
		}
		naming, err := m.limited.Load().Name(values)
		copy(named, naming.Symbols)
		copy(sure, naming.Confidence)
		return err
	})
}

//export escell_name_table
func escell_name_table(handle C.uintptr_t, request *C.escell_request, flags C.int, entries *C.int64_t, confidence *C.float, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		return m.nameTable(unsafe.Pointer(request), flags, unsafe.Pointer(entries), unsafe.Pointer(confidence))
	})
}

//export escell_novelty
func escell_novelty(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, novelty *C.float, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		out, err := view[float32]("novelty", unsafe.Pointer(novelty), cells, 1)
		if err != nil {
			return err
		}
		scores, err := m.limited.Load().Novelty(values)
		copy(out, scores)
		return err
	})
}

//export escell_check_scale
func escell_check_scale(handle C.uintptr_t, features *C.escell_floats, cells C.size_t, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error { return m.CheckScale(values) })
}

//export escell_correct
func escell_correct(handle C.uintptr_t, features *C.float, cells C.size_t, correction *C.float, message *C.char, size C.size_t) C.int {
	return withCells(handle, features, cells, message, size, func(m *model, values []float32) error {
		corrected, err := m.Correct(values)
		if correction == nil || err != nil {
			return err
		}
		out := unsafe.Slice((*[6]float32)(unsafe.Pointer(correction)), len(m.Features))
		for f := range out {
			out[f] = [6]float32{1, 1, 0, 1, 1, 1}
		}
		for _, a := range corrected {
			out[a.Feature] = [6]float32{a.Gain, a.Stretch, a.Shift, a.Cofactor, a.Dim, a.Bright}
		}
		return nil
	})
}

//export escell_roles
func escell_roles(names *C.escell_string, count C.size_t, roles *C.int, message *C.char, size C.size_t) C.int {
	return attempt(message, size, func() error {
		columns, columnsErr := texts("names", unsafe.Pointer(names), count)
		out, outErr := view[C.int]("roles", unsafe.Pointer(roles), count, 1)
		if err := cmp.Or(columnsErr, outErr); err != nil {
			return err
		}
		for i, role := range tables.RolesByName(columns) {
			out[i] = map[tables.Role]C.int{tables.Sample: 1, tables.Position: 2}[role]
		}
		return nil
	})
}

//export escell_match
func escell_match(handle C.uintptr_t, names *C.escell_string, count C.size_t, places *C.size_t, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		columns, columnsErr := texts("names", unsafe.Pointer(names), count)
		out, outErr := view[C.size_t]("places", unsafe.Pointer(places), 1, len(m.Features))
		if err := cmp.Or(columnsErr, outErr); err != nil {
			return err
		}
		found, err := tables.Match(m.Features, columns)
		for i, place := range found {
			out[i] = C.size_t(place)
		}
		return err
	})
}

//export escell_set_threads
func escell_set_threads(handle C.uintptr_t, threads C.int, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		m.limited.Store(m.WithThreads(int(threads)))
		m.threads.Store(int32(threads))
		return nil
	})
}

//export escell_feature_count
func escell_feature_count(handle C.uintptr_t) C.size_t { return C.size_t(len(find(handle).features)) }

//export escell_feature
func escell_feature(handle C.uintptr_t, index C.size_t) *C.escell_chars {
	return at(find(handle).features, int64(index))
}

//export escell_message_length
func escell_message_length(handle C.uintptr_t) C.size_t { return C.size_t(find(handle).length) }

//export escell_patch_size
func escell_patch_size(handle C.uintptr_t) C.size_t { return C.size_t(find(handle).patchSize) }

//export escell_lexicon_size
func escell_lexicon_size(handle C.uintptr_t) C.size_t { return C.size_t(len(find(handle).words)) }

//export escell_word
func escell_word(handle C.uintptr_t, entry C.int64_t) *C.escell_chars {
	return at(find(handle).words, int64(entry))
}

//export escell_phenotype
func escell_phenotype(handle C.uintptr_t, entry C.int64_t) *C.escell_chars {
	return at(find(handle).phenotypes, int64(entry))
}

//export escell_gloss
func escell_gloss(handle C.uintptr_t, entry C.int64_t) *C.escell_chars {
	return at(find(handle).glosses, int64(entry))
}

//export escell_describe
func escell_describe(handle C.uintptr_t) *C.escell_chars { return find(handle).description }

//export escell_train
func escell_train(training *C.escell_request, message *C.char, size C.size_t) C.uintptr_t {
	return escell_train_with(training, nil, 0, message, size)
}

//export escell_train_with
func escell_train_with(training *C.escell_request, plugins *C.escell_string, count C.size_t, message *C.char, size C.size_t) (handle C.uintptr_t) {
	attempt(message, size, func() error {
		paths, err := texts("plugins", unsafe.Pointer(plugins), count)
		if err != nil {
			return err
		}
		run, err := train(unsafe.Pointer(training), paths)
		if err == nil {
			handle = (&model{Model: run.Model, run: run}).register()
		}
		return err
	})
	return handle
}

//export escell_save
func escell_save(handle C.uintptr_t, folder *C.escell_chars, force C.int, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		if m.run == nil {
			return errors.New("the model is a sender alone, and no whole run; export it instead")
		}
		return workflow.Save(m.run, C.GoString(folder), force != 0)
	})
}

//export escell_export
func escell_export(handle C.uintptr_t, path, target *C.escell_chars, message *C.char, size C.size_t) C.int {
	return withModel(handle, message, size, func(m *model) error {
		if C.GoString(path) == "" {
			return errors.New("the file needs a name")
		}
		return workflow.ExportModel(m.Model, m.source, C.GoString(path), cmp.Or(C.GoString(target), runtimes.Names()[0]))
	})
}
