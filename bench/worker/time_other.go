//go:build !unix

package main

import "time"

// The benchmark runs on Linux. This lets the module build elsewhere.
func processorTime() time.Duration { return 0 }
