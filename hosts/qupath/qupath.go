// Package qupath writes the Groovy script that classifies cells inside QuPath, on the OpenCV that QuPath bundles.
package qupath

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/color"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/escell/escell/internal/reservoir"
	"github.com/escell/escell/internal/stain"
)

var (
	//go:embed apply.groovy
	applyScript string
	//go:embed staining.groovy
	stainingScript string
)

// Word is a symbol's word, and the class that its cells get.
type Word struct {
	Word, Class string
	Colour      color.NRGBA
}

// Script returns a script that holds a sender's ONNX file for OpenCV. Output names the one of its outputs that is a
// place in the lexicon. All names are stored as data, so none can be taken for code.
func Script(onnx []byte, output string, lexicon []Word, checker stain.Checker) ([]byte, error) {
	type object = map[string]any
	words := make([]object, len(lexicon))
	for i, w := range lexicon {
		opaque := -1<<24 | int(w.Colour.R)<<16 | int(w.Colour.G)<<8 | int(w.Colour.B)
		words[i] = object{"word": w.Word, "name": w.Class, "colour": opaque}
	}
	const upperQuartile = 2
	typical := make([]float32, len(checker.Features))
	for f, magnitudes := range checker.Profile {
		if len(magnitudes.Quantiles) > upperQuartile {
			typical[f] = magnitudes.Quantiles[upperQuartile]
		}
	}
	model := object{"features": checker.Features, "lexicon": words, "output": output, "typical": typical, "sampleSize": reservoir.Capacity(len(typical))}
	if r := checker.Reference; r != nil {
		var populations []object
		for _, p := range r.Populations {
			populations = append(populations, object{"phenotype": p.Class, "cells": p.Cells, "mean": p.Mean, "variance": p.Variance, "nonzero": p.Nonzero})
		}
		model["mixture"] = object{
			"policy": r.Policy, "markers": r.Markers, "shapes": r.Shapes, "discrete": r.Discrete, "spread": r.Spread,
			"cofactor": r.Scaling.Cofactor, "gain": r.Scaling.Gain, "offset": r.Scaling.Offset, "populations": populations,
		}
	}
	description, err := json.Marshal(model)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s\nclass Stored {\n    static final List<String> DESCRIPTION = [%s]\n    static final List<String> NETWORK = [%s]\n}\n",
		applyScript, stainingScript, literals(description), literals(onnx)), nil
}

// literals returns data, gzipped and in base 64, as Groovy strings that each fit in a constant of the JVM.
func literals(data []byte) (text []byte) {
	const maxConstant, lineLength = 60_000, 120
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(data) // A buffer takes every write.
	_ = packer.Close()
	for constant := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, packed.Bytes()), maxConstant) {
		text = fmt.Appendf(text, "'''\n%s''', ", bytes.Join(slices.Collect(slices.Chunk(constant, lineLength)), []byte("\n")))
	}
	return text
}
