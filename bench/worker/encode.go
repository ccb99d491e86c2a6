package main

import "github.com/escell/escell"

// prepareEncode readies the encoding of cells that are in memory.
func prepareEncode(r request) (work, error) {
	model, err := escell.Load(r.Run)
	if err != nil {
		return nil, err
	}
	values, err := readNumbers[float32](r.Values)
	model, symbols := model.WithThreads(r.Threads), make([]int64, r.Shape[0])
	return func() (lap, error) {
		since := stopwatch()
		if err := model.EncodeInto(symbols, values); err != nil {
			return lap{}, err
		}
		took := since()
		return took, writeNumbers(r.Out, symbols)
	}, err
}
