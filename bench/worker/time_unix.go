//go:build unix

package main

import (
	"syscall"
	"time"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
