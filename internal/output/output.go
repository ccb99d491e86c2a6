// Package output decides whether a command may write to a path. A file is recognised as escell's by its content,
// so it stays recognised after a copy, on any file system, and no list of past outputs is kept.
package output

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/run/runfolder"
)

// Kind is a kind of file that a command writes.
type Kind struct {
	name    string
	matches func(path string) bool
}

// Check returns an error if path is one of the inputs, which may be folders, or cannot be written. Unless force is set, it also refuses
// to replace a file of a run, or any file that escell did not write as this kind.
func (k Kind) Check(path string, force bool, inputs ...string) error {
	if err := atomicfile.Distinct(path, inputs...); err != nil {
		return err
	}
	if err := atomicfile.Writable(path); err != nil {
		return err
	}
	if !hasContent(path) {
		return nil
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	folder := filepath.Dir(target)
	inRun := runfolder.IsRun(folder)
	ofRun := inRun && slices.Contains(runfolder.Files(), filepath.Base(target))
	const remedy = "choose another name, or replace it with --force"
	switch {
	case !ofRun && k.matches(path):
		return nil
	case (ofRun || !inRun) && atomicfile.Distinct(folder, inputs...) != nil:
		return fmt.Errorf("%s is also an input, as a part of %s; choose another output path", path, folder)
	case force:
		return nil
	case ofRun:
		return fmt.Errorf("%s already exists and is part of a run; %s", path, remedy)
	}
	return fmt.Errorf("%s already exists and is not %s as escell writes it; %s", path, k.name, remedy)
}

// hasContent is false for a missing or empty file, a device and a pipe.
func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}
