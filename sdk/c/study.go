package main

// #include "escell.h"
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/study"
)

func compare(pointer unsafe.Pointer) (unsafe.Pointer, error) {
	request := (*C.escell_study)(pointer)
	o, err := studyOf(request)
	if err != nil {
		return nil, err
	}
	var result *study.Result
	err = progressCallback{unsafe.Pointer(request.progress), request.user}.follow(func(ctx context.Context, _ func(sdk.Progress)) (err error) {
		result, err = study.Compare(ctx, o)
		return err
	})
	if err != nil {
		return nil, err
	}
	var a allocation
	var made []C.escell_table
	for _, name := range slices.Sorted(maps.Keys(result.Tables)) {
		frame := result.Tables[name]
		columns := make([]C.escell_column, len(frame.Columns))
		for i := range columns {
			columns[i] = a.column(frame.Columns[i], frame.Values(i, 0, frame.Rows))
		}
		made = append(made, C.escell_table{name: a.text(name), columns: copyOut(&a, columns...), column_count: C.size_t(len(columns)), rows: C.size_t(frame.Rows)})
	}
	comparison := copyOut(&a, C.escell_comparison{
		design: a.text(result.Design), notes: a.texts(result.Notes), note_count: C.size_t(len(result.Notes)),
		tables: copyOut(&a, made...), table_count: C.size_t(len(made)),
	})
	return a.handOver(unsafe.Pointer(comparison)), nil
}

func studyOf(request *C.escell_study) (o study.Options, err error) {
	if request == nil || request.options == nil {
		return o, errors.New("the study or its options are a null pointer")
	}
	decoder := json.NewDecoder(strings.NewReader(C.GoString(request.options)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, fmt.Errorf("the options are not a JSON object of a study's keys: %w", err)
	}
	held, err := view[C.escell_table]("tables", unsafe.Pointer(request.tables), request.table_count, 1)
	o.Table.Frames, o.Table.Threads = map[string]tables.Frame{}, int(request.threads)
	for i := 0; i < len(held) && err == nil; i++ {
		o.Table.Frames[C.GoString(held[i].name)], err = frameOf(held[i].columns, held[i].column_count, held[i].rows)
	}
	return o, err
}

// column copies texts, whole numbers, floats or doubles.
func (a *allocation) column(name string, values tables.Values) C.escell_column {
	c := C.escell_column{name: a.text(name)}
	switch {
	case values.Ints != nil:
		c._type, c.data = C.ESCELL_INT64, unsafe.Pointer(copyOut(a, values.Ints...))
	case values.Floats != nil:
		c._type, c.data = C.ESCELL_FLOAT, unsafe.Pointer(copyOut(a, values.Floats...))
	case values.Doubles != nil:
		c._type, c.data = C.ESCELL_DOUBLE, unsafe.Pointer(copyOut(a, values.Doubles...))
	default:
		var names []string
		codes, known := make([]int32, len(values.Texts)), map[string]int32{"": -1}
		for i, text := range values.Texts {
			if _, seen := known[text]; !seen {
				known[text], names = int32(len(names)), append(names, text)
			}
			codes[i] = known[text]
		}
		c._type, c.data, c.texts, c.text_count = C.ESCELL_TEXT, unsafe.Pointer(copyOut(a, codes...)), a.texts(names), C.size_t(len(names))
	}
	return c
}
