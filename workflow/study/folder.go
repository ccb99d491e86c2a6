package study

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/cells/tables"
)

const reportFile = "report.html"

// checkOut refuses to replace an input or, without Force, a file that no study wrote.
func (s *study) checkOut(context.Context) error {
	if s.Out == "" {
		return nil
	}
	if info, err := os.Stat(s.Out); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and the study needs a folder; choose another name", s.Out)
	}
	files, _ := tables.Files(slices.Concat(s.Paths, s.Measurements)) // Reading them reports any fault.
	if atomicfile.Distinct(s.Out, slices.Concat(s.Paths, s.Measurements, []string{s.Run})...) != nil {
		return fmt.Errorf("%s is also an input; choose another folder for the study", s.Out)
	}
	if _, err := os.Stat(s.Out); err != nil {
		return atomicfile.WritableDir(s.Out)
	}
	inputs := append(files, s.Samples)
	errs := []error{output.StudyPage.Check(filepath.Join(s.Out, reportFile), s.Force, inputs...)}
	for _, name := range tableNames {
		errs = append(errs, output.StudyTable.Check(filepath.Join(s.Out, name+".csv"), s.Force, inputs...))
	}
	return errors.Join(errs...)
}

// write makes the tables, and the folder if there is to be one.
func (s *study) write(context.Context) error {
	s.makeTables()
	if s.Out == "" {
		return nil
	}
	fill := func(dir string) error {
		reported := make(chan error, 1)
		go func() { reported <- atomicfile.Write(filepath.Join(dir, reportFile), s.page().Write) }()
		var errs []error
		for _, name := range tableNames {
			path := filepath.Join(dir, name+".csv")
			if frame, made := s.Tables[name]; made {
				errs = append(errs, writeFrame(path, frame, s.Table.Threads))
			} else if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) { // It would pass for a part of this study.
				errs = append(errs, err)
			}
		}
		return errors.Join(append(errs, <-reported)...)
	}
	if _, err := os.Stat(s.Out); err == nil { // It may be the working folder, which must stay where it is.
		return fill(s.Out)
	}
	return atomicfile.WriteDir(s.Out, fill)
}

func writeFrame(path string, frame tables.Frame, threads int) error {
	const blockRows = 4096
	return tables.Write(path, frame.Columns, func(w *tables.Writer) error {
		return w.AppendBlocks((frame.Rows+blockRows-1)/blockRows, threads, func(i int) []tables.Values {
			block := make([]tables.Values, len(frame.Columns))
			for column := range block {
				block[column] = frame.Values(column, i*blockRows, min(blockRows, frame.Rows-i*blockRows))
			}
			return block
		})
	})
}
