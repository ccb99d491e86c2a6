// Package atomicfile writes files and folders that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// Write calls fill with a buffered writer and puts the result at path only if everything succeeded.
// A file that is replaced keeps its permissions, and a link keeps pointing at it. A read-only file is refused.
// A device or a pipe, such as /dev/stdout, is written directly.
func Write(path string, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() && !old.IsDir() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failure(path, err)
		}
		return errors.Join(buffered(named{file, path}, fill), file.Close())
	}
	if err == nil {
		if err := replaceable(path, old); err != nil {
			return err
		}
	}
	target := resolve(path)
	if err := Recover(target); err != nil {
		return err
	}
	var file *os.File
	scratch, err := newScratch(target, func(scratch string) (err error) {
		file, err = os.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	defer removeScratch(scratch)
	if err != nil {
		return failure(path, err)
	}
	defer func() { _ = file.Close() }() // It does nothing after a success.
	if old != nil {
		inherit(scratch, old)
	}
	disk := &syncing{named: named{file, path}}
	disk.syncs.SetLimit(1)
	if err := cmp.Or(buffered(disk, fill), failure(path, disk.syncs.Wait())); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return failure(path, err)
	}
	return failure(path, os.Rename(scratch, target))
}

// WriteBytes is Write for content that is already in memory.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// WriteDir calls fill with an empty folder and then moves that folder to path, in place of any that is there.
// Entries of the old folder that the new one lacks are kept. The folder and the other entries keep their permissions.
func WriteDir(path string, fill func(dir string) error) error {
	target := resolve(path)
	if err := Recover(target); err != nil {
		return err
	}
	scratch, err := newScratch(target, func(scratch string) error { return os.Mkdir(scratch, 0o777) })
	defer removeScratch(scratch)
	if err != nil {
		return failure(path, err)
	}
	if info, err := os.Stat(target); err == nil {
		inherit(scratch, info)
	}
	if err := fill(scratch); err != nil {
		return err
	}
	entries, _ := os.ReadDir(scratch)
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(target, entry.Name())); err == nil && info.IsDir() == entry.IsDir() {
			inherit(filepath.Join(scratch, entry.Name()), info)
		}
	}
	old := scratch + replaced
	if err := os.Rename(target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return failure(path, err)
	}
	return errors.Join(failure(path, os.Rename(scratch, target)), keep(old, target))
}

// WriteAhead writes a new file in the folder that [WriteDir] gave, and leaves the wait for the disk to a group.
func WriteAhead(path string, content []byte, syncs *errgroup.Group) error {
	file, err := os.Create(path)
	if err == nil {
		_, err = file.Write(content)
		syncs.Go(func() error { return failure(path, errors.Join(file.Sync(), file.Close())) })
	}
	return failure(path, err)
}

// Distinct returns an error if output is the same file as one of the inputs.
func Distinct(output string, inputs ...string) error {
	for _, input := range inputs {
		in, inErr := os.Stat(input)
		out, outErr := os.Stat(output)
		if inErr == nil && outErr == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s is also an input (%s); choose another output path", output, input)
		}
	}
	return nil
}

func buffered(to io.Writer, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(to, 1<<18)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// named reports failed writes under the user's path and not the scratch file's.
type named struct {
	file *os.File
	path string
}

func (n named) Write(p []byte) (int, error) {
	count, err := n.file.Write(p)
	return count, failure(n.path, err)
}

// syncing sends a long file to the disk while it is being made, so that there is little to wait for at its end.
type syncing struct {
	named
	syncs   errgroup.Group
	pending int
}

func (s *syncing) Write(p []byte) (int, error) {
	if s.pending += len(p); s.pending > 32<<20 && s.syncs.TryGo(s.file.Sync) {
		s.pending = 0
	}
	return s.named.Write(p)
}

func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
