package phenotypes_test

import (
	"fmt"
	"slices"

	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

func ExampleStrata() {
	table := &cells.Table{
		Features: []string{"Cell: CD3 mean", "Cell: CD20 mean"},
		Values:   slices.Repeat([]float32{9, 1, 8, 2, 10, 1, 1, 7, 2, 9, 1, 8}, 4),
	}
	rows, symbols := make([]int32, table.Len()), slices.Repeat([]int64{0, 0, 0, 1, 1, 1}, 4)
	for i := range rows {
		rows[i] = int32(i)
	}
	strata := phenotypes.NewStrata(table, rows, symbols, 2)
	fmt.Println(strata.Glosses()[0].Text)
	fmt.Println(strata.Rules(nil, nil)[0])
	// Output:
	// CD3+ CD20-
	// Cell: CD3 mean > 2
}
