//go:build !unix

package atomicfile

import "io/fs"

func inheritOwner(string, fs.FileInfo) {}
