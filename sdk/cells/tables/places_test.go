package tables_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/cells/tables"
)

func TestPlacesNeedNoMeasurements(t *testing.T) {
	text := "sample,x,y,label\na,1,2,T\na,3,5,B\nb,4,1,T\n"
	table, _, err := tables.ReadPlaces(t.Context(), []string{"-"}, tables.Options{Label: "label", Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(table.Len(), table.X, table.Y, table.Labels, table.Samples), "3 [1 3 4] [2 5 1] [1 0 1] [0 0 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACovariateIsNoFeature(t *testing.T) {
	text := "CD3,dose,site,CD8\n1.5,30,Oslo,2.5\n2.5,,Bern,1.1\n0.5,45.5,,7.2\n"
	table, _, err := tables.Read(t.Context(), []string{"-"}, tables.Options{Covariates: []string{"dose,site"}, Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(table.Features, table.Covariates), "[CD3 CD8] map[dose:{[30 NaN 45.5] []} site:{[1 0 NaN] [Bern Oslo]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
