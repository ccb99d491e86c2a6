// Package kernel holds the numeric loops that training and encoding spend their time in.
//
// All data is row-major, and float32 but for distances and labels. No call allocates, and calls with distinct outputs may run
// concurrently. A slice that is too short for its shape is a bug in the caller and panics before
// any assembly runs.
//
// Every kernel has a twin in plain Go, which defines it and serves processors that have no vector
// version. The vector versions are written by the program in gen. Within one instruction set an
// element's bits do not depend on where it stands in its slice, nor a row's on the rows around it.
package kernel

//go:generate go run -C gen .
