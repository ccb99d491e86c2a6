package main

// #include "escell.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/escell/escell"
	"github.com/escell/escell/workflow"
)

// nameTable fills the caller's arrays with what a spatial model says of the cells of a request.
func (m *model) nameTable(pointer unsafe.Pointer, flags C.int, entries, confidence unsafe.Pointer) error {
	request := (*C.escell_training)(pointer)
	if request == nil || request.column_count == 0 || request.image != nil {
		return errors.New("give the cells as columns")
	}
	if !m.Spatial() {
		return errors.New("the model looks at each cell alone; call escell_name")
	}
	t, err := trainingOf(request)
	named, namedErr := view[int64]("entries", entries, request.cells, 1)
	sure, sureErr := view[float32]("confidence", confidence, request.cells, 1)
	if err := cmp.Or(err, namedErr, sureErr); err != nil {
		return err
	}
	if len(t.Changes) > 0 {
		return fmt.Errorf("only the settings under \"table\" apply here, and there are %d others", len(t.Changes))
	}
	t.Table.Threads = int(m.threads.Load())
	staining := workflow.Staining{AnyScale: flags&^asIs != 0, AsIs: flags&asIs != 0}
	naming, err := workflow.NameRows(context.Background(), cmp.Or(m.run, &escell.Run{Model: m.Model}), t.Paths, t.Table, staining)
	copy(named, naming.Symbols)
	copy(sure, naming.Confidence)
	return err
}
