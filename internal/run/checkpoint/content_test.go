package checkpoint

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk"
)

func TestWeightsOfSeveralPiecesComeBackWhole(t *testing.T) {
	large := numbers.Span[float32](1, 2*pieceSize+3)
	want := content{map[string]string{"the data": "1"}, map[string]*sdk.State{
		"training": {Step: 7, Weights: map[string]sdk.WeightState{"large": {Values: large[1:], Variance: large[:len(large)-1], Age: 7}, "small": {Values: large[:2]}}},
		"refit":    {Step: 3, Weights: map[string]sdk.WeightState{"large": {Values: large[:pieceSize+1], Mean: large[1 : pieceSize+2], Age: 3}}},
	}}
	var file bytes.Buffer
	if err := want.write(&file); err != nil {
		t.Fatal(err)
	}
	if got, err := readContent(&file); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the content changed on its way through a file; the error is %v", err)
	}
}
