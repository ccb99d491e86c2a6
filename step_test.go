package escell_test

import (
	"testing"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/simulate"
)

// BenchmarkStep times one training step of each preset on one thread, with the drawing of its episodes.
// It is for profiling; bench races the peers.
func BenchmarkStep(b *testing.B) {
	table := simulate.Cohort(0)
	for _, name := range []string{"paper-informed", "paper-target", "default"} {
		b.Run(name, func(b *testing.B) {
			s, err := escell.Preset(name)
			if err != nil {
				b.Fatal(err)
			}
			s.Training.Steps, s.Training.Checks = b.N, 1
			mustTrain(b, table, s, escell.Options{Threads: 1})
		})
	}
}
