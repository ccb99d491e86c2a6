// Package checkpoint keeps the state of unfinished trainings in a file.
package checkpoint

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/sdk"
)

// A file is the magic text, a format byte, the gob of content and of any pieces, and the CRC-32 of all that.
const (
	magic  = "escell checkpoint\n"
	format = 2
)

// File is the checkpoint of one run, which may hold several trainings. It is safe for concurrent use.
type File struct {
	path     string
	identity func() map[string]string
	old      bool // it was read from an earlier format

	mu        sync.Mutex
	stages    map[string]*sdk.State
	restarted bool
}

// ErrChanged is wrapped by the error for a checkpoint of other data or settings.
var ErrChanged = errors.New("changed since it was written; undo that, or start again with --force in place of --resume")

var errDamaged = errors.New("it is damaged, or not a checkpoint; start again with --force in place of --resume")

// For returns the checkpoint at path; with an empty path nothing is stored. If resume is set and the file
// exists, it is read.
func For(path string, resume bool, id Identity) (*File, error) {
	f := &File{path: path, identity: sync.OnceValue(id.digests), stages: map[string]*sdk.State{}}
	if !resume || path == "" {
		return f, nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err == nil {
		err = f.decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot resume from %s: %w", path, err)
	}
	return f, nil
}

func (f *File) decode(data []byte) error {
	body, ours := bytes.CutPrefix(data, []byte(magic))
	if ours && len(body) > 0 && body[0] > format {
		return fmt.Errorf("it is of format %d and this escell reads up to %d; update escell", body[0], format)
	}
	end := len(data) - crc32.Size
	if !ours || len(body) <= crc32.Size || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return errDamaged
	}
	c, err := readContent(bytes.NewReader(body[1 : len(body)-crc32.Size]))
	if err != nil {
		return errDamaged
	}
	now := f.identity()
	if f.old = body[0] < format; f.old && now[Samples] != "" {
		// Format 1 split and corrected samples otherwise, so its weights may have learned from the test cells of today.
		now, c.Stages, f.restarted = maps.Clone(now), nil, true
		delete(now, Samples)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(c.Identity))) {
		switch {
		case same(now[name], c.Identity[name]):
		case f.old && name == settingsName && sameChoices(now[name], c.Identity[name]):
			c.Stages, f.restarted = nil, true
		default:
			return fmt.Errorf("%s %w", name, ErrChanged)
		}
	}
	maps.Copy(f.stages, c.Stages)
	return nil
}

// Train runs a job as the named stage, from wherever that stage had come to.
func (f *File) Train(ctx context.Context, stage string, job sdk.Job) (*sdk.Result, error) {
	if f.path == "" {
		return sdk.Train(ctx, job)
	}
	f.mu.Lock()
	job.Resume = f.stages[stage]
	f.mu.Unlock()
	job.Save = func(state *sdk.State) error {
		f.keep(stage, state)
		return f.Flush()
	}
	result, err := sdk.Train(ctx, job)
	if err != nil && f.old && job.Resume != nil && ctx.Err() == nil {
		job.Resume = nil // The built-in agents may have another shape by now.
		f.mu.Lock()
		clear(f.stages) // The others fit no better, and must not be stored under today's format.
		f.restarted = true
		f.mu.Unlock()
		result, err = sdk.Train(ctx, job)
	}
	if err == nil {
		f.keep(stage, result.State)
	}
	return result, err
}

// Restarted reports whether a stored training was of no use to this version, and began again from its first step.
func (f *File) Restarted() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.restarted
}

func (f *File) keep(stage string, state *sdk.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stages[stage] = state
}

// Flush writes what is known of every stage, finished ones included.
func (f *File) Flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.stages) == 0 {
		return nil
	}
	return atomicfile.Write(f.path, func(file io.Writer) error {
		sum := crc32.NewIEEE()
		summed := io.MultiWriter(file, sum)
		if _, err := summed.Write(append([]byte(magic), format)); err != nil {
			return err
		}
		if err := (content{f.identity(), f.stages}).write(summed); err != nil {
			return err
		}
		return binary.Write(file, binary.LittleEndian, sum.Sum32())
	})
}
