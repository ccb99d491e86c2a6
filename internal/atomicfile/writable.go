package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Writable returns the error that Write would return for lack of permission or of a place, and writes nothing.
func Writable(path string) error {
	if path == "" {
		return errors.New("the output needs a name")
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return failure(path, err)
	case err == nil && !info.Mode().IsRegular() && !info.IsDir():
		return nil
	case err == nil:
		if err := replaceable(path, info); err != nil {
			return err
		}
	}
	return probe(path, filepath.Dir(resolve(path)))
}

// WritableDir is Writable for WriteDir.
func WritableDir(path string) error {
	target := resolve(path)
	info, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return probe(path, filepath.Dir(target))
	} else if err != nil {
		return failure(path, err)
	}
	if info.Mode().Perm()&0o222 == 0 {
		return readOnly(path)
	}
	inside, err := os.MkdirTemp(target, probePattern)
	if err != nil {
		return failure(path, err)
	}
	// This move fails where the folder's own would: under a parent that cannot be written, and at a mount point.
	outside := filepath.Join(filepath.Dir(target), filepath.Base(inside))
	if os.Rename(inside, outside) != nil {
		_ = os.Remove(inside)
		return fmt.Errorf("cannot write %s: the folder cannot be replaced; name a new folder inside it", path)
	}
	return failure(path, os.Remove(outside))
}

const probePattern = ".escell-*.tmp"

// probe tries to make an entry in a folder or, if that is yet to be made, in the nearest one above it.
func probe(path, dir string) error {
	entry, err := os.MkdirTemp(dir, probePattern)
	if err == nil {
		return failure(path, os.Remove(entry))
	}
	if _, missing := os.Lstat(dir); errors.Is(missing, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return probe(path, filepath.Dir(dir))
	}
	return failure(path, err)
}

// replaceable refuses a file that may not be written to. A rename would replace it all the same.
func replaceable(path string, info fs.FileInfo) error {
	if info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder; name a file", path)
	}
	if info.Mode().Perm()&0o222 == 0 { // Root may open any file.
		return readOnly(path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return readOnly(path)
	} else if err == nil {
		_ = file.Close()
	}
	return nil
}

func readOnly(path string) error {
	return fmt.Errorf("cannot write %s: it is read-only; choose another name, or make it writable", path)
}

// inherit gives a new file or folder the owner, the group and the mode of the one that it replaces, as far as the
// file system and the user's rights allow.
func inherit(path string, old fs.FileInfo) {
	inheritOwner(path, old)
	_ = os.Chmod(path, old.Mode()&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky))
}
