package cellrun

import (
	"fmt"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/metrics"
)

// World describes made-up items in place of cells: every combination of some attributes' values, once each.
// So the test part of a split holds combinations that training never saw. The zero value is no such world.
type World struct {
	Attributes int `json:"attributes" help:"play on every combination of this many attributes, in place of a table"`
	Values     int `json:"values" help:"the values that each attribute can take"`
}

func (w World) check() error {
	const maxValues = 1 << 25
	switch {
	case w == World{}:
	case w.Attributes < 1 || w.Values < 2:
		return fmt.Errorf("world.attributes is %d and world.values is %d; they must be at least 1 and 2", w.Attributes, w.Values)
	case math.Pow(float64(w.Values), float64(w.Attributes+1))*float64(w.Attributes) > maxValues:
		return fmt.Errorf("a world of %d attributes with %d values has too many combinations: its table may hold %d numbers", w.Attributes, w.Values, maxValues)
	}
	return nil
}

// Table returns the world's items, to train on with settings that hold the same world. A feature such as "a2=5" is
// 1 where the second attribute has the value 5, and otherwise 0.
func (w World) Table() (*cells.Table, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	table, combinations := new(cells.Table), 1
	for attribute := range w.Attributes {
		for value := range w.Values {
			table.Features = append(table.Features, fmt.Sprintf("a%d=%d", attribute+1, value))
		}
		combinations *= w.Values
	}
	table.Values = make([]float32, combinations*len(table.Features))
	for row := range combinations {
		for attribute, rest := w.Attributes-1, row; attribute >= 0; attribute, rest = attribute-1, rest/w.Values {
			table.Row(row)[attribute*w.Values+rest%w.Values] = 1
		}
	}
	return table, nil
}

// holds returns an error unless the table is the world's own, or there is no world.
func (w World) holds(table *cells.Table) error {
	if w == (World{}) {
		return nil
	}
	own, err := w.Table()
	if err == nil && (table == nil || !slices.Equal(table.Values, own.Values) || len(table.Features) != len(own.Features)) {
		return fmt.Errorf("the settings describe a world of %d attributes, which brings its own items; leave out the table or the world", w.Attributes)
	}
	return err
}

// attributes is the modality of a [World]. Its zeros and ones have no staining, scaling or markers to explain.
type attributes struct{ measurements }

func (attributes) correct() error      { return nil }
func (attributes) explain(named) error { return nil }

func (a attributes) describe(job *sdk.Job) { job.World.Attributes = a.settings.World.Attributes }

// adjustSplit holds out nothing if there is no test, as the items are all different and one that is held out is never learned.
func (a attributes) adjustSplit() error {
	if a.settings.TestFraction == 0 {
		clear(a.split.Parts)
	}
	return nil
}

// addScores measures the language on the validation combinations, on those of training, and on all.
func (a attributes) addScores(validated *metrics.Interaction) (err error) {
	record := &a.result.Record
	if validated != nil {
		if *record.Validation, err = a.score(validated, a.split.Rows(cells.Validation)); err != nil {
			return err
		}
	}
	record.World = map[string]metrics.Scores{}
	for name, rows := range map[string][]int32{"training": a.split.Rows(cells.Training), "all": numbers.Span[int32](0, a.table.Len())} {
		played, err := a.evaluator.Evaluate(a.result.Sender, a.result.Receiver.Function, rows)
		if err == nil {
			record.World[name], err = a.score(played, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
