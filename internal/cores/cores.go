// Package cores turns the number of threads that a user asked for into the number to start, and shares work among them.
package cores

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Count returns the threads to use: those asked for, but no more than there are cores. 0 asks for every core.
func Count(threads int) int {
	if all := runtime.GOMAXPROCS(0); threads <= 0 || threads > all {
		return all
	}
	return threads
}

// Each calls do with each number below count, starting them in order on the threads that were asked for.
func Each(threads, count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var group sync.WaitGroup
	for range min(Count(threads), count) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}

// All runs some jobs as [Each] does. It returns the error of the first among them that has one, whichever ended first.
func All(threads int, jobs ...func() error) error {
	errs := make([]error, len(jobs))
	Each(threads, len(jobs), func(i int) { errs[i] = jobs[i]() })
	return cmp.Or(errs...)
}
