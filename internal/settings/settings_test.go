package settings

import (
	"reflect"
	"strings"
	"testing"
)

type inner struct {
	Rate float64 `json:"rate" help:"how fast"`
}

type outer struct {
	Widths []int          `json:"widths"`
	Inner  inner          `json:"inner"`
	Part   map[string]any `json:"part"`
}

func defaults() outer { return outer{[]int{1, 2}, inner{0.5}, map[string]any{"name": "a"}} }

func TestApplyLeavesTheDefaultsAlone(t *testing.T) {
	base := defaults()
	got, err := Apply(base, map[string]any{"widths": []any{7}, "part": map[string]any{"x": true}})
	if want := (outer{[]int{7}, inner{0.5}, map[string]any{"name": "a", "x": true}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if !reflect.DeepEqual(base, defaults()) {
		t.Errorf("the defaults became %+v", base)
	}
}

func TestApplyRefuses(t *testing.T) {
	for want, overrides := range map[string]map[string]any{
		`no setting "inner.rte"; the nearest are "inner.rate"`: {"inner": map[string]any{"rte": 1}},
		`no setting "rate"; the nearest are "inner.rate"`:      {"rate": 1},
		`"inner.rate" must be of type number`:                  {"inner": map[string]any{"rate": "fast"}},
		`"widths" must be of type list of integer`:             {"widths": 3},
	} {
		if _, err := Apply(defaults(), overrides); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v; want %s", overrides, err, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	if got, want := Describe(defaults())[1], (Field{"inner.rate", "number", 0.5, "how fast"}); got != want {
		t.Errorf("got %+v; want %+v", got, want)
	}
}

func TestOverlaySpellsOutShorthandsAndDropsAReplacedPartsSettings(t *testing.T) {
	type table = map[string]any
	base := table{"sender": "lstm", "sender.hidden": 8, "game": table{"name": "a", "batch": 4}, "training": table{"rate": 1, "clip": 2}}
	got := Overlay(base, table{"game": "b", "training.rate": 3, "sender": table{"layers": 2}})
	want := table{"sender": table{"name": "lstm", "hidden": 8, "layers": 2}, "game": table{"name": "b"}, "training": table{"rate": 3, "clip": 2}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if base["sender"] != "lstm" || base["training"].(table)["rate"] != 1 {
		t.Errorf("the base became %v", base)
	}
}
