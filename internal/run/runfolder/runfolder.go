// Package runfolder reads and writes the folder of a run, whatever was trained.
package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/export"
	"github.com/escell/escell/internal/atomicfile"
)

// Format is the version of run.json and of the models' metadata. Raise it, with a migration, when an older
// escell would misread what a newer one writes.
const Format = 1

// The files of a run.
const (
	Sender   = "sender.onnx"
	Receiver = "receiver.onnx"
	Record   = "run.json"
	Symbols  = "symbols.csv"
	Report   = "report.html"
	Lexicon  = "lexicon.csv"
	ToLabel  = "to-label.csv"

	// These are the records that a run's settings may ask for. TensorBoard finds its file by the word "tfevents".
	Lines        = "records.jsonl"
	Events       = "events.out.tfevents.escell"
	Interactions = "interactions.jsonl"
)

// Files lists them all. They speak for the agents beside them, so none outlives its run.
func Files() []string {
	return []string{Sender, Receiver, Record, Symbols, Report, Lexicon, ToLabel, Lines, Events, Interactions}
}

// CheckFormat refuses what a later escell wrote.
func CheckFormat(format int) error {
	switch {
	case format < 1:
		return errors.New("it has no format version, so escell did not write it or it is cut short")
	case format > Format:
		return fmt.Errorf("it is of format %d and this escell reads up to %d; update escell", format, Format)
	}
	return nil
}

// Content is what goes into a folder.
type Content struct {
	Sender, Receiver export.Model
	// Record becomes run.json. It must have a field "format".
	Record any
	// Lexicon, if set, is the text of lexicon.csv.
	Lexicon []byte
	// Add, if set, writes further files.
	Add func(dir string) error
}

// IsRun reports whether escell wrote the run.json in a folder, and a model beside it. Other tools use that name too.
func IsRun(dir string) bool {
	var record struct {
		Format   int
		Settings map[string]json.RawMessage
	}
	data, err := os.ReadFile(filepath.Join(dir, Record))
	if err != nil || json.Unmarshal(data, &record) != nil || record.Format < 1 || record.Settings == nil {
		return false
	}
	return exists(filepath.Join(dir, Sender)) || exists(filepath.Join(dir, Receiver))
}

// Vacant returns an error unless a run can be written to dir, and nothing is there, or an empty folder, or an
// earlier run that may be replaced.
func Vacant(dir string, replace bool) error {
	entries, err := os.ReadDir(dir)
	switch {
	case dir == "":
		return errors.New("the run folder needs a name")
	case errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0:
		return atomicfile.WritableDir(dir)
	case err != nil:
		return fmt.Errorf("%s cannot be a run folder; choose another path: %w", dir, err)
	case !IsRun(dir):
		return fmt.Errorf("%s already exists and holds other files than a run's; choose a new folder", dir)
	case !replace:
		return fmt.Errorf("%s already holds a run; choose another folder, or replace it with --force", dir)
	}
	err = atomicfile.WritableDir(dir)
	for _, name := range Files() {
		if path := filepath.Join(dir, name); err == nil && exists(path) {
			err = atomicfile.Writable(path)
		}
	}
	return err
}

// Write makes the folder appear whole or not at all. The user's edits to an earlier run stay in it; see [Kept].
func Write(dir string, replace bool, c Content) error {
	if err := Vacant(dir, replace); err != nil {
		return err
	}
	var stale []string
	err := atomicfile.WriteDir(dir, func(scratch string) error {
		if err := c.fill(scratch); err != nil {
			return err
		}
		for _, name := range Files() {
			if _, err := os.Lstat(filepath.Join(scratch, name)); err != nil {
				stale = append(stale, filepath.Join(dir, name))
			}
		}
		if err := Vacant(dir, replace); err != nil { // Another run may have arrived meanwhile.
			return err
		}
		return keepEdits(dir, scratch)
	})
	for i := 0; i < len(stale) && err == nil; i++ {
		err = os.RemoveAll(stale[i])
	}
	return err
}

// fill writes the content to an empty folder.
func (c Content) fill(dir string) error {
	files := map[string]func() ([]byte, error){
		Sender:   func() ([]byte, error) { return export.Marshal(c.Sender) },
		Receiver: func() ([]byte, error) { return export.Marshal(c.Receiver) },
		Record: func() ([]byte, error) {
			text, err := json.MarshalIndent(c.Record, "", " ")
			return append(text, '\n'), err
		},
	}
	var writing, syncs errgroup.Group
	if c.Lexicon != nil {
		writing.Go(func() error { return atomicfile.WriteAhead(filepath.Join(dir, Lexicon), c.Lexicon, &syncs) })
	}
	for name, marshal := range files {
		writing.Go(func() error {
			data, err := marshal()
			if err != nil {
				return err
			}
			return atomicfile.WriteAhead(filepath.Join(dir, name), data, &syncs)
		})
	}
	err := writing.Wait()
	if err == nil && c.Add != nil {
		err = c.Add(dir)
	}
	return errors.Join(err, syncs.Wait())
}

// ReadRecord decodes a folder's run.json.
func ReadRecord(dir string, into any) error {
	path := filepath.Join(dir, Record)
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s is not a run folder; name one that a training wrote: %w", dir, err)
	}
	var version struct{ Format int }
	if err = json.Unmarshal(data, &version); err == nil {
		err = CheckFormat(version.Format)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	return nil
}

// Checkpoint returns the file that keeps the state of an unfinished run. It lies beside the run's folder.
func Checkpoint(out string) string { return filepath.Clean(out) + ".checkpoint" }

// Ready returns an error if training into out could not be saved, or would lose an earlier run or an unfinished one.
// It first clears away what a training that was killed has left there.
func Ready(out string, force, resume bool) error {
	if err := errors.Join(atomicfile.Recover(out), atomicfile.Recover(Checkpoint(out))); err != nil {
		return err
	}
	if _, err := os.Stat(Checkpoint(out)); err == nil && !force && !resume {
		return fmt.Errorf("%s holds an unfinished run; continue it with --resume, or start again with --force", Checkpoint(out))
	}
	if err := Vacant(out, force); err != nil {
		return err
	}
	return atomicfile.Writable(Checkpoint(out))
}
