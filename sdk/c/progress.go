package main

/*
#include "escell.h"

static int hear(void *progress, void *user, int64_t done, int64_t total, double loss) {
	return progress ? ((escell_progress)progress)(user, done, total, loss) : 0;
}
*/
import "C"

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/escell/escell/sdk"
)

var errCancelled = errors.New("the work was cancelled")

// progressCallback is a host's escell_progress, which may be null, with its argument.
type progressCallback struct{ progress, user unsafe.Pointer }

// follow works on another goroutine, so that the host hears of progress on its own thread, and can cancel in any phase.
func (l progressCallback) follow(work func(ctx context.Context, tell func(sdk.Progress)) error) error {
	var latest atomic.Pointer[sdk.Progress]
	latest.Store(new(sdk.Progress))
	goOn := func() bool {
		p := latest.Load()
		return C.hear(l.progress, l.user, C.int64_t(p.Step), C.int64_t(p.Steps), C.double(p.Loss)) == 0
	}
	if !goOn() {
		return errCancelled
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	done := make(chan error)
	go func() {
		done <- calmly(func() error { return work(ctx, func(p sdk.Progress) { latest.Store(&p) }) })
	}()
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case err := <-done:
			if err == nil {
				goOn() // The last step; it is too late to cancel.
			}
			return err
		case <-tick:
			if !goOn() {
				cancel(errCancelled)
				tick = nil
			}
		}
	}
}
