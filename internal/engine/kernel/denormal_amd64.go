package kernel

import "runtime"

func floatMode() uint32
func setFloatMode(mode uint32)

// Mode is a thread's floating-point mode.
type Mode uint32

// FlushDenormals makes the calling goroutine treat numbers below 1e-38 as zero, until it calls Restore on the
// result. Gradients behind a saturated softmax are that small, and Intel's processors take a hundred times as
// long over them.
func FlushDenormals() Mode {
	const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
	runtime.LockOSThread()
	before := floatMode()
	setFloatMode(before | flushToZero | denormalsAreZero)
	return Mode(before)
}

// Restore undoes FlushDenormals.
func (m Mode) Restore() {
	setFloatMode(uint32(m))
	runtime.UnlockOSThread()
}
