// Command embed-go trains on annotated cells, with progress and cancel, saves the run, and labels new cells with
// it, as imaging software would. The cells are simulated.
//
//	go run ./examples/embed-go run
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embed-go RUN")
	}
	if err := train(annotated(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
	if err := label(os.Args[1], []float32{15, 1.5, 1.5, 1.5, 15, 1.5, 1.5, 1.5, 15}); err != nil {
		log.Fatal(err)
	}
}

func train(table *cells.Table, folder string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	run, err := escell.Train(ctx, table, escell.DefaultSettings(table), escell.Options{
		Progress: func(p sdk.Progress) { fmt.Fprintf(os.Stderr, "\rstep %d of %d", p.Step, p.Steps) },
	})
	if fmt.Fprintln(os.Stderr); err != nil {
		return err
	}
	return run.Save(folder, escell.SaveOptions{})
}

func label(folder string, slide []float32) error {
	model, err := escell.Load(folder)
	if err != nil {
		return err
	}
	if _, err := model.Correct(slide); err != nil { // for its staining
		return err
	}
	naming, err := model.Name(slide)
	if err != nil {
		return err
	}
	for cell, symbol := range naming.Symbols {
		word := model.Lexicon[symbol]
		fmt.Printf("%s\t%s\t%.2f\n", word.Phenotype, word.Word, naming.Confidence[cell])
	}
	return nil
}

// annotated simulates three types of cell, each bright in one marker. Only half of the cells have a label.
func annotated() *cells.Table {
	table, types := &cells.Table{Features: []string{"CD3", "CD20", "PanCK"}}, []string{"T cell", "B cell", "Tumour"}
	labels, random := make([]string, 600), rand.New(rand.NewPCG(1, 1))
	for cell := range labels {
		row := []float32{1 + random.Float32(), 1 + random.Float32(), 1 + random.Float32()}
		if row[cell%3] *= 10; cell%2 == 0 {
			labels[cell] = types[cell%3]
		}
		table.Values = append(table.Values, row...)
	}
	table.SetLabels(labels)
	return table
}
