//go:build !unix

package kernel

import "testing"

// fenced gives ordinary memory here; only Unix tests catch an access past the end.
func fenced(_ *testing.T, n int) []float32 { return make([]float32, n) }
