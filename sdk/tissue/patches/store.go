package patches

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/numbers"
)

// store holds patches that have been cut: the first in memory, and the rest in a temporary file.
type store struct {
	slots  []int32 // each row's place
	memory []float32
	file   *os.File
}

// Keep readies the set for training, which asks for patches in random order and so would decode a compressed
// slide many times over. It cuts every patch once, in the order of the image's storage, and keeps up to the given
// number of bytes in memory and the rest in a temporary file. Call it before the set is shared, and Close after.
func (s *Set) Keep(ctx context.Context, bytes int) (err error) {
	inMemory := min(s.Len(), bytes/4/s.width)
	kept := store{slots: make([]int32, s.Len()), memory: make([]float32, inMemory*s.width)}
	if inMemory < s.Len() {
		if kept.file, err = os.CreateTemp("", "escell-patches-"); err != nil {
			return err
		}
		_ = os.Remove(kept.file.Name()) // Where an open file can go, even a killed process leaves nothing behind.
	}
	const share = 256
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cores.Count(s.threads))
	order := s.storageOrder()
	for first := 0; first < len(order); first += share {
		group.Go(func() error {
			patch := make([]float32, s.width)
			for slot := first; slot < min(first+share, len(order)); slot++ {
				kept.slots[order[slot]] = int32(slot)
				if err := cmp.Or(context.Cause(ctx), s.read(patch, order[slot]), kept.write(patch, slot)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), s.Close()); err != nil {
		return errors.Join(err, kept.close())
	}
	s.kept = kept
	return nil
}

// Close frees what Keep holds. The image and the mask stay open.
func (s *Set) Close() error { return s.kept.close() }

// storageOrder returns the rows, window by window.
func (s *Set) storageOrder() []int32 {
	window := s.image.Windows()[0].Size()
	order := numbers.Span[int32](0, s.Len())
	slices.SortStableFunc(order, func(i, j int32) int {
		a, b := &s.Cells[i], &s.Cells[j]
		return cmp.Or(int(a.Y)/window.Y-int(b.Y)/window.Y, int(a.X)/window.X-int(b.X)/window.X)
	})
	return order
}

func (k *store) write(patch []float32, slot int) error {
	at := slot * len(patch)
	if at < len(k.memory) {
		copy(k.memory[at:], patch)
	} else if _, err := k.file.WriteAt(numbers.Bytes(patch), 4*int64(at-len(k.memory))); err != nil {
		return fmt.Errorf("the patches need %d MiB of temporary space; point TMPDIR at a larger disk, or use smaller patches: %w", len(k.slots)*len(patch)>>18, err)
	}
	return nil
}

func (k *store) read(patch []float32, row int32) error {
	at := int(k.slots[row]) * len(patch)
	if at < len(k.memory) {
		copy(patch, k.memory[at:])
		return nil
	}
	_, err := k.file.ReadAt(numbers.Bytes(patch), 4*int64(at-len(k.memory)))
	return err
}

func (k *store) close() error {
	file := k.file
	if *k = (store{}); file == nil {
		return nil
	}
	defer func() { _ = os.Remove(file.Name()) }() // It is gone already, except on Windows.
	return file.Close()
}
