//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

func inheritOwner(path string, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && os.Chown(path, int(stat.Uid), int(stat.Gid)) != nil {
		_ = os.Chown(path, -1, int(stat.Gid)) // Only root may give a file away.
	}
}
