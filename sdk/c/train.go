package main

// #include "escell.h"
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/plugins"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
)

func train(pointer unsafe.Pointer, pluginPaths []string) (run *escell.Run, err error) {
	request := (*C.escell_training)(pointer)
	t, err := trainingOf(request)
	if err != nil {
		return nil, err
	}
	work := workflow.Fit
	if request.out != nil {
		work = workflow.Train
	}
	err = progressCallback{unsafe.Pointer(request.progress), request.user}.follow(func(ctx context.Context, tell func(sdk.Progress)) (err error) {
		t.Options.Progress, t.Options.Registry = tell, escell.Builtins()
		if len(pluginPaths) > 0 {
			set, err := plugins.Load(ctx, t.Options.Registry, pluginPaths, plugins.Options{}, nil)
			if err != nil {
				return err
			}
			defer set.Close()
		}
		run, err = work(ctx, t)
		return err
	})
	return run, err
}

func trainingOf(request *C.escell_training) (t workflow.Training, err error) {
	if request == nil {
		return t, errors.New("the training is a null pointer")
	}
	var changes map[string]any
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(C.GoString(request.settings), "{}")))
	decoder.UseNumber()
	if err := decoder.Decode(&changes); err != nil {
		return t, fmt.Errorf("the settings are not a JSON object: %w", err)
	}
	if t.From, changes, err = settings.Cut[string](changes, "from"); err != nil {
		return t, err
	}
	weight, changes, err := settings.Cut[string](changes, "weight")
	if err != nil {
		return t, err
	}
	if t.Table, t.Changes, err = config.SplitTable(changes); err != nil {
		return t, err
	}
	t.Out, t.Force, t.CellTypes = C.GoString(request.out), request.force != 0, C.GoString(request.cell_types)
	t.Options = escell.Options{Threads: int(request.threads), Resume: request.resume != 0}
	table := C.GoString(request.path)
	switch {
	case request.path != nil && request.column_count > 0:
		return t, errors.New("give either columns or a path, and not both")
	case request.column_count > 0:
		frame, err := frameOf(request.columns, request.column_count, request.cells)
		if err != nil {
			return t, err
		}
		table = "the table"
		t.Table.Frames, t.Title = map[string]tables.Frame{table: frame}, "Cells in memory"
	case table == "" && request.image == nil:
		return t, errors.New("give columns, a path or an image to train on")
	}
	if weight != "" {
		if err := weigh(&t, t.Table.Frames[table], weight); err != nil {
			return t, err
		}
	}
	if request.image == nil {
		t.Paths = []string{table}
		return t, nil
	}
	t.Table.Labels, t.Title = cmp.Or(table, t.Table.Labels), "An image in memory"
	t.Slide, err = slideOf(request.image)
	return t, err
}

func frameOf(first *C.escell_column, count, cells C.size_t) (tables.Frame, error) {
	columns, err := view[C.escell_column]("columns", unsafe.Pointer(first), count, 1)
	frame, names := tables.Frame{Rows: int(cells)}, make([][]string, len(columns))
	if err != nil || cells > tables.MaxRows {
		return frame, cmp.Or(err, fmt.Errorf("%d cells are more than the limit of %d", cells, tables.MaxRows))
	}
	for i, c := range columns {
		if c.name == nil || c.data == nil || c._type < 0 || c._type > C.ESCELL_TEXT {
			return frame, fmt.Errorf("columns[%d] needs a name, data, and one of the four types of column", i)
		}
		frame.Columns = append(frame.Columns, C.GoString(c.name))
		if names[i], err = texts(fmt.Sprintf("columns[%d].texts", i), unsafe.Pointer(c.texts), c.text_count); err != nil {
			return frame, err
		}
	}
	frame.Values = func(i, first, rows int) tables.Values {
		switch c := &columns[i]; c._type {
		case C.ESCELL_FLOAT:
			return tables.Values{Floats: gather[float32](c, first, rows)}
		case C.ESCELL_DOUBLE:
			return tables.Values{Doubles: gather[float64](c, first, rows)}
		case C.ESCELL_INT64:
			return tables.Values{Ints: gather[int64](c, first, rows)}
		default:
			return tables.Values{Codes: gather[int32](c, first, rows), Names: names[i]}
		}
	}
	return frame, nil
}

func gather[T any](c *C.escell_column, first, rows int) []T {
	values := make([]T, rows)
	stride := cmp.Or(int(c.stride), int(unsafe.Sizeof(values[0])))
	for i := range values {
		values[i] = *(*T)(unsafe.Add(c.data, (first+i)*stride))
	}
	return values
}
