package training

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/records"
)

// recorder keeps the records that a run's settings ask for. A run folder appears only at the end, so until then
// they grow in a folder beside it, where they can be watched.
type recorder struct {
	run.Records
	live    string
	resume  bool
	entries []records.Entry
	files   []*os.File
	writers []records.Writer
}

// newRecorder adds its callback to the options, if there is anything to record.
func newRecorder(want run.Records, out string, o *escell.Options) *recorder {
	r := &recorder{Records: want, live: filepath.Clean(out) + ".records", resume: o.Resume}
	if r.Lines || r.TensorBoard {
		o.Callbacks = append(slices.Clone(o.Callbacks), records.Callback(r.add))
	}
	return r
}

// open starts the live files again from what an interrupted run had written.
func (r *recorder) open() error {
	if earlier, err := os.ReadFile(filepath.Join(r.live, runfolder.Lines)); err == nil && r.resume {
		for line := range bytes.Lines(earlier) {
			var entry records.Entry
			if json.Unmarshal(line, &entry) == nil { // The last line may be cut short.
				r.entries = append(r.entries, entry)
			}
		}
	}
	if err := os.MkdirAll(r.live, 0o777); err != nil {
		return err
	}
	for name, format := range formats(true, r.TensorBoard) {
		file, err := os.Create(filepath.Join(r.live, name))
		if err != nil {
			return err
		}
		write := format(file)
		r.files, r.writers = append(r.files, file), append(r.writers, write)
		if err := r.replay(write); err != nil {
			return err
		}
	}
	return nil
}

func formats(lines, events bool) map[string]func(io.Writer) records.Writer {
	chosen := map[string]func(io.Writer) records.Writer{}
	if lines {
		chosen[runfolder.Lines] = records.Lines
	}
	if events {
		chosen[runfolder.Events] = records.Events
	}
	return chosen
}

func (r *recorder) replay(write records.Writer) (err error) {
	for i := 0; i < len(r.entries) && err == nil; i++ {
		err = write(r.entries[i])
	}
	return err
}

func (r *recorder) add(entry records.Entry) (err error) {
	if r.files == nil {
		err = r.open()
	}
	// A resumed run repeats the steps since its checkpoint, with the same result.
	if last := len(r.entries) - 1; err != nil || last >= 0 && entry["step"] <= r.entries[last]["step"] {
		return err
	}
	r.entries = append(r.entries, entry)
	for _, write := range r.writers {
		err = errors.Join(err, write(entry))
	}
	return err
}

// save writes the records into a run's folder.
func (r *recorder) save(dir string, interactions func(io.Writer) error) (err error) {
	if r.files == nil && (r.Lines || r.TensorBoard) {
		err = r.open() // The run was resumed after its last check.
	}
	for name, format := range formats(r.Lines, r.TensorBoard) {
		err = errors.Join(err, atomicfile.Write(filepath.Join(dir, name), func(w io.Writer) error { return r.replay(format(w)) }))
	}
	if err != nil || !r.Interactions {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, runfolder.Interactions), interactions)
}

// finish removes the live files of a saved run. A failure loses nothing.
func (r *recorder) finish() {
	r.close()
	for _, file := range r.files {
		_ = os.Remove(file.Name())
	}
	if r.files != nil {
		_ = os.Remove(r.live) // Only if it is empty.
	}
}

func (r *recorder) close() {
	for _, file := range r.files {
		_ = file.Close() // Its writes are not buffered, and it may be closed already.
	}
}
