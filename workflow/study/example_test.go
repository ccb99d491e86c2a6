package study_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow/study"
)

func Example() {
	// Simulated counts of eight mice, of which the infected ones have more macrophages.
	text := "mouse,group,label\n"
	for mouse, macrophages := range []int{10, 12, 9, 11, 44, 39, 41, 47} {
		for label, count := range map[string]int{"Macrophage": macrophages, "T cell": 30 + mouse%3, "B cell": 20 + mouse%2} {
			text += strings.Repeat(fmt.Sprintf("m%d,%s,%s\n", mouse, []string{"mock", "infected"}[mouse/4], label), count)
		}
	}
	result, err := study.Compare(context.Background(), study.Options{
		Paths: []string{"-"}, Table: tables.Options{Stdin: strings.NewReader(text)}, By: "group",
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, test := range result.Tests {
		if test.Found() {
			fmt.Printf("%s: log2 %s / %s = %.0f\n", test.Name(), test.Group, test.Reference, test.Effect)
		}
	}
	// Output: Macrophage: log2 infected / mock = 2
}
