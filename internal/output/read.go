package output

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
)

// These read a little of a file, in the forms that escell writes. They return nothing for one that cannot be read.

const maxHead = 1 << 20

func head(path string, size int64) []byte { return section(path, 0, size) }

func tail(path string, size int64) []byte {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return section(path, max(info.Size()-size, 0), size)
}

func section(path string, at, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.NewSectionReader(file, at, size))
	return data
}

// firstRows returns a table's header and up to count rows.
func firstRows(path string, count int) (names []string, rows [][]string) {
	const maxText = 32 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()
	magic := head(path, 4)
	if string(magic) == "PAR1" {
		return parquetRows(file, count)
	}
	for _, separator := range ",\t" {
		var text io.Reader = io.NewSectionReader(file, 0, maxText)
		if bytes.HasPrefix(magic, []byte("\x1f\x8b")) {
			if text, err = gzip.NewReader(text); err != nil {
				return nil, nil
			}
		}
		reader := csv.NewReader(io.LimitReader(text, maxText))
		reader.Comma = separator
		header, err := reader.Read()
		if err != nil || len(header) <= len(names) {
			continue
		}
		names, rows = header, nil
		for range count {
			row, err := reader.Read()
			if err != nil {
				break
			}
			rows = append(rows, row)
		}
	}
	return names, rows
}

// parquetRows fills in only the values of a row that are doubles.
func parquetRows(file *os.File, count int) (names []string, rows [][]string) {
	defer func() {
		if recover() != nil { // The library panics on some damaged files.
			names, rows = nil, nil
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, nil
	}
	table, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil || table.Schema().Name() != "cells" { // Other writers call it "schema", or name it after themselves.
		return nil, nil
	}
	for _, field := range table.Schema().Fields() {
		names = append(names, field.Name())
	}
	if count == 0 || len(table.RowGroups()) == 0 {
		return names, nil
	}
	reader, stored := table.RowGroups()[0].Rows(), make([]parquet.Row, count)
	defer func() { _ = reader.Close() }()
	count, _ = reader.ReadRows(stored)
	for _, values := range stored[:count] {
		row := make([]string, len(values))
		for i, value := range values {
			if value.Kind() == parquet.Double {
				row[i] = strconv.FormatFloat(value.Double(), 'g', -1, 64)
			}
		}
		rows = append(rows, row)
	}
	return names, rows
}
