package triplets_test

import (
	"reflect"
	"testing"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/triplets"
)

// The tables are those of version 1 of the plugin protocol.
func TestGameDataIsStoredAsPluginsExpect(t *testing.T) {
	table := func(width int, values ...int32) sdk.Table { return sdk.Table{Width: width, Values: values} }
	data := triplets.GameData{
		Pools: []triplets.Pool{{Questions: table(4, 2, 5, 6, 0), Candidates: table(1, 7)}}, Ties: []triplets.Tie{{Term: 1, Source: 2, Factor: -1}},
		Descriptions: []triplets.Description{{Item: 9, Phrase: [3]int32{0, 1, 2}}}, Sources: [][3]int32{{3, 4, 5}},
		Words: [3]sdk.Matrix{1: {Width: 2, Values: []float32{0.5, -1}}}, Views: [3][]int32{2: {4, 6}},
		Entities: table(2, 3, 1), Links: []triplets.Link{{Entity: 0, Role: 1, Other: 2}},
	}
	tables := map[string]sdk.Table{
		"questions/0": table(4, 2, 5, 6, 0), "candidates/0": table(1, 7), "ties": table(3, 1, 2, -1),
		"phrases": table(4, 9, 0, 1, 2), "sources": table(3, 3, 4, 5), "words/1": table(2, 1<<19, -1<<20), "view/2": table(1, 4, 6),
		"entities": table(2, 3, 1), "links": table(3, 0, 1, 2),
	}
	if got := data.Tables(); !reflect.DeepEqual(got, tables) {
		t.Errorf("the tables are %v; want %v", got, tables)
	}
	if got, err := triplets.DataOf(tables); err != nil || !reflect.DeepEqual(got, data) {
		t.Errorf("the data is %+v, %v; want %+v", got, err, data)
	}
	if _, err := triplets.DataOf(map[string]sdk.Table{"links": table(3, 1, 2)}); err == nil {
		t.Error("a table with part of a row was read")
	}
}
