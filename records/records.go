package records

import (
	"encoding/json"
	"io"
	"maps"
	"time"

	"github.com/escell/escell"
)

// Entry holds the figures of one check by name. "step", "loss" and "time", in seconds since 1970, are always there.
// The others are the numbers in metrics.Scores, under their JSON names, and the parts' own figures, such as "game/accuracy".
type Entry map[string]float64

// newEntry returns the figures of a check.
func newEntry(check escell.Check) (Entry, error) {
	var scores map[string]any
	text, err := json.Marshal(check.Scores)
	if err == nil {
		err = json.Unmarshal(text, &scores)
	}
	entry := Entry{"step": float64(check.Step), "loss": check.Loss, "time": float64(time.Now().UnixMilli()) / 1000}
	for name, value := range scores {
		if number, ok := value.(float64); ok && check.Played != nil && name != "cells" && name != "candidates" {
			entry[name] = number
		}
	}
	maps.Copy(entry, check.Figures)
	return entry, err
}

// Writer writes entries, in the order of their steps. It is for one training.
type Writer func(Entry) error

// Lines returns a Writer of one JSON object a line.
func Lines(w io.Writer) Writer {
	encoder := json.NewEncoder(w)
	return func(entry Entry) error { return encoder.Encode(entry) }
}

// Callback returns a callback that passes each check to the writers.
func Callback(writers ...Writer) func(escell.Check) error {
	return func(check escell.Check) error {
		entry, err := newEntry(check)
		for i := 0; i < len(writers) && err == nil; i++ {
			err = writers[i](entry)
		}
		return err
	}
}
