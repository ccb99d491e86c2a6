//go:build !amd64

package kernel

// Mode is a thread's floating-point mode.
type Mode struct{}

// FlushDenormals does nothing: these processors handle denormal numbers at full speed.
func FlushDenormals() Mode { return Mode{} }

// Restore undoes FlushDenormals.
func (Mode) Restore() {}
