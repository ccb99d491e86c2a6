package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// limitGarbage makes the collector run more often as the heap grows, until the returned function is called. By default
// a heap doubles between collections. That of a large graph is mostly tables of numbers, which cost the collector
// nothing to scan. A user's own GOGC is left alone.
func limitGarbage() (restore func()) {
	const allowed, minPercent, usualPercent = 48 << 20, 15, 100
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ticker, stop, stopped := time.NewTicker(50*time.Millisecond), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		for percent := usualPercent; ; {
			select {
			case <-stop:
				return
			case <-ticker.C:
			}
			metrics.Read(heap)
			live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
			// Garbage of as much as must be scanned keeps the collector's share of the time as it is for other programs.
			if next := int(min(max(100*max(allowed, scanned)/max(live, 1), minPercent), usualPercent)); next != percent {
				percent = next
				debug.SetGCPercent(percent)
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		ticker.Stop()
		debug.SetGCPercent(usualPercent)
	}
}
