package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables"
)

func addAnyScaleFlag(cmd *cobra.Command, anyScale *bool) {
	cmd.Flags().BoolVar(anyScale, "any-scale", false, "accept a sample that is transformed otherwise than the training cells, or has a dead marker")
}

func addStainingFlags(cmd *cobra.Command, asIs, anyScale *bool) *correctionLog {
	addAnyScaleFlag(cmd, anyScale)
	cmd.Flags().BoolVar(asIs, "as-is", false, "do not correct the samples for their staining")
	return &correctionLog{cmd: cmd}
}

// correctionLog prints each sample's correction, and keeps it if it is to be written to the file out.
type correctionLog struct {
	cmd         *cobra.Command
	out         string
	samples     []string
	corrections []cells.Correction
}

func (l *correctionLog) add(sample string, correction cells.Correction) {
	notef(l.cmd, "Corrected the staining of %s: %s", sample, correction)
	if l.out != "" {
		l.samples, l.corrections = append(l.samples, sample), append(l.corrections, correction)
	}
}

func (l *correctionLog) write(modelPath string) error {
	if l.out == "" {
		return nil
	}
	model, err := escell.Load(modelPath)
	if err != nil {
		return err
	}
	columns := make([]tables.Values, 6)
	for i, correction := range l.corrections {
		for _, a := range correction {
			columns[0].Texts, columns[1].Texts = append(columns[0].Texts, l.samples[i]), append(columns[1].Texts, model.Features[a.Feature])
			for j, x := range []float32{a.Gain, a.Stretch, a.Shift, a.Cofactor} {
				columns[2+j].Floats = append(columns[2+j].Floats, x)
			}
		}
	}
	return tables.Write(l.out, []string{"sample", "feature", "gain", "stretch", "shift", "cofactor"}, func(w *tables.Writer) error { return w.Append(columns...) })
}

// printCorrections prints those of a training. Its report lists them all.
func printCorrections(cmd *cobra.Command, corrections map[string]cells.Correction) {
	const shown = 5
	log, samples := correctionLog{cmd: cmd}, slices.Sorted(maps.Keys(corrections))
	for _, sample := range samples[:min(len(samples), shown)] {
		log.add(sample, corrections[sample])
	}
	if len(samples) > shown {
		notef(cmd, "The report lists the corrections of %d more samples.", len(samples)-shown)
	}
}
