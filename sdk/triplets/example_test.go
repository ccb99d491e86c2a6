package triplets_test

import (
	"fmt"

	"github.com/escell/escell/sdk/triplets"
)

func ExampleParseTerm() {
	term, err := triplets.ParseTerm(`<< Ali producer "Jon Peters" >>`)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(term.Depth(), term.Inner[triplets.Object].Name)
	// Output: 1 Jon Peters
}
