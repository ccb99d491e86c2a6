package wire

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/escell/escell/agents"
	"github.com/escell/escell/internal/engine/ops"
	"github.com/escell/escell/internal/pluginpb"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/graph"
)

// fill gives every field a value of its own, other than zero.
func fill(t *testing.T, v reflect.Value, next *int) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[graph.Value]():
		v.Set(reflect.ValueOf(graph.Value(ops.Wrap(ops.Const(ops.Float, []float32{float32(*next)}, 1).From(ops.SourceAt("mine/game.go:7"))))))
	case v.Type() == reflect.TypeOf(sdk.Rules{}.Draw): // It is a call of its own.
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(t, value, next)
			}
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), next)
		fill(t, v.Index(1), next)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, next)
		fill(t, value, next)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(float64(*next) + 0.1)
	case v.CanInt(), v.CanUint(), v.Kind() == reflect.String:
		v.Set(reflect.ValueOf(rune(*next)).Convert(v.Type()))
	default:
		t.Fatalf("a field of type %v cannot cross the wire", v.Type())
	}
}

func survives[T any, Message proto.Message](t *testing.T) {
	var sent T
	fill(t, reflect.ValueOf(&sent).Elem(), new(int))
	message, err := Convert[Message](sent)
	if err != nil {
		t.Fatal(err)
	}
	bytes, _ := proto.Marshal(message)
	if err := proto.Unmarshal(bytes, message); err != nil {
		t.Fatal(err)
	}
	got, err := Convert[T](message)
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range reflect.ValueOf(sent).Fields() {
		if have := reflect.ValueOf(got).FieldByName(field.Name); !reflect.DeepEqual(have.Interface(), want.Interface()) {
			t.Errorf("%T.%s was sent as %+v and arrived as %+v; add the field to plugins/escell.proto and run go generate ./internal/pluginpb", sent, field.Name, want, have)
		}
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	survives[sdk.Spec, *pluginpb.Spec](t)
	survives[sdk.World, *pluginpb.World](t)
	survives[sdk.Rules, *pluginpb.Rules](t)
}

func TestBadGraphsAreRefused(t *testing.T) {
	const seen = `nodes {op: "Input" name: "seen"} `
	for text, want := range map[string]string{
		``:                                    "0 nodes",
		seen + `nodes {op: "Relu" inputs: 1}`: "cycle",
		seen + `nodes {op: "Relu" inputs: 2} nodes {op: "Relu" inputs: 1}`:  "cycle",
		seen + `nodes {op: "Relu" inputs: -1}`:                              "out of range",
		seen + `nodes {op: "Hardmax" inputs: 0}`:                            `no op "Hardmax"`,
		seen + `nodes {op: "ReluGrad" inputs: [0, 0]}`:                      `no op "ReluGrad"`,
		seen + `nodes {op: "MatMul" inputs: [0, 0]}`:                        "node 1",
		seen + `nodes {op: "Relu" inputs: 0 attrs {key: "alpha" value {}}}`: "alpha",
		`nodes {op: "Call" attrs {key: "shape" value {values: 1}}}`:         "no inputs",
		`nodes {op: "Input" name: "labels"}`:                                `no input "labels"`,
		`nodes {op: "Param" shape: 3}`:                                      "needs a name",
		`nodes {op: "Param" name: "w" shape: [1000000, 1000000]}`:           "at most",
		`nodes {op: "Param" name: "w" shape: [20000, 20000]}`:               "limit",
		`nodes {op: "Param" name: "w" shape: [4611686018427387904, 4]}`:     "at most",
		`nodes {op: "Param" name: "w" shape: -1}`:                           "at least 1",
		`nodes {op: "Param" name: "w" shape: 2 values: [1, inf]}`:           "finite",
		`nodes {op: "Const" shape: 3 values: [1, 2]}`:                       "needs 3",
		`nodes {op: "Const" values: nan}`:                                   "NaN",
		`nodes {op: "Const" type: TYPE_INDEX values: 0.5}`:                  "whole number",
		`nodes {op: "Const" type: 3 values: 1}`:                             "element type",
	} {
		encoded := new(pluginpb.Graph)
		if err := prototext.Unmarshal([]byte(text), encoded); err != nil {
			t.Fatal(err)
		}
		if _, err := DecodeGraph(encoded, graph.Input("seen", graph.Float, graph.N, 4)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDamagedGraphsNeverPanic(t *testing.T) {
	f, err := sdk.DescribeSender(agents.Transformer{Embedding: 4, Heads: 2, Hidden: 4, Layers: 1}, sdk.Spec{Seen: sdk.Item{Shape: []int{3}}, Symbols: 3, Length: 2})
	if err != nil {
		t.Fatal(err)
	}
	whole, _ := EncodeGraph(f.Output("scores"))
	random, names, refused := rand.New(rand.NewPCG(1, 2)), ops.Names(), 0
	odd := []int64{0, -1, -2, 1, 2, 9, -9, 1 << 40, math.MaxInt64, math.MinInt64}
	for range 1500 {
		place := random.IntN(len(whole.Nodes))
		node := proto.CloneOf(whole.Nodes[place])
		switch random.IntN(3) {
		case 0:
			node.Op = names[random.IntN(len(names))]
		case 1:
			node.Inputs = append(node.Inputs, int32(random.IntN(place+1)))[random.IntN(2):]
		default:
			for _, attr := range node.Attrs {
				attr.Values = append(attr.Values, odd[random.IntN(len(odd))])[random.IntN(2):]
			}
		}
		if _, err := DecodeGraph(&pluginpb.Graph{Nodes: append(whole.Nodes[:place:place], node)}, f.Inputs()...); err != nil {
			refused++
		}
	}
	if refused < 300 {
		t.Errorf("only %d damaged graphs were refused", refused)
	}
}

func TestSettingsAreCheckedByTheHost(t *testing.T) {
	entry := sdk.Entry{Settings: []sdk.Setting{{Name: "hidden", Type: "list of integer"}, {Name: "noise.spread", Type: "number"}}}
	for text, want := range map[string]string{
		`{"hidden": [8], "noise": {"spread": 1}}`: "",
		`{"hiden": [8]}`:                `nearest are "hidden"`,
		`{"hidden": [0.5]}`:             "list of integer",
		`{"noise": {"spread": "wide"}}`: `"noise.spread" must be`,
	} {
		var changes map[string]any
		if err := DecodeJSON(text, &changes); err != nil {
			t.Fatal(err)
		}
		if _, err := Choose(entry, changes); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
