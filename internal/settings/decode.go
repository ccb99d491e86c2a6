package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"

	"github.com/escell/escell/internal/suggest"
)

// Apply returns defaults with the overrides applied, and leaves the original alone. Tables are merged, and lists
// are replaced. It refuses unknown names and wrong types.
func Apply[T any](defaults T, overrides map[string]any) (T, error) {
	if len(overrides) == 0 {
		return defaults, nil
	}
	return decode(defaults, overrides, "")
}

// Cut decodes the setting under one key, and returns the other overrides, normalised.
func Cut[T any](overrides map[string]any, key string) (setting T, rest map[string]any, err error) {
	rest = Normalise(overrides)
	setting, err = decode(setting, rest[key], key)
	delete(rest, key)
	return setting, rest, err
}

// decode returns defaults with a value decoded over it. Root is the value's own name, if it has one.
func decode[T any](defaults T, value any, root string) (T, error) {
	result, keys := defaults, mapstructure.Metadata{}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: &result, Metadata: &keys, RootName: root, TagName: "json", Squash: true,
		DecodeHook: convert, MatchName: func(key, field string) bool { return key == field },
	})
	if err == nil {
		err = decoder.Decode(value)
	}
	if wrong, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		err = fmt.Errorf("the setting %q %w", wrong.Name(), wrong.Unwrap())
	}
	for _, unknown := range slices.Sorted(slices.Values(keys.Unused)) {
		var names []string
		for _, field := range Describe(defaults) {
			names = append(names, strings.TrimPrefix(root+"."+field.Name, "."))
		}
		err = errors.Join(err, suggest.Unknown("setting", unknown, names))
	}
	if err != nil {
		return defaults, err
	}
	return result, nil
}

// convert is the decoder's hook. It leaves structs to the decoder, and sets every other value by the rules of
// encoding/json, which refuse 1.5 for an integer and respect a type's own UnmarshalJSON.
func convert(from, to reflect.Value) (any, error) {
	_, isTable := from.Interface().(map[string]any)
	fresh := reflect.New(to.Type())
	switch {
	case isTable && to.Kind() == reflect.Struct:
		return from.Interface(), nil
	case isTable && to.Kind() == reflect.Pointer && to.Elem().Kind() == reflect.Struct:
		copied := reflect.New(to.Type().Elem()) // The defaults share what it points to.
		copied.Elem().Set(to.Elem())
		to.Set(copied)
		return from.Interface(), nil
	case to.Kind() == reflect.Map:
		if err := throughJSON(to.Interface(), fresh); err != nil {
			return nil, err
		}
	}
	if err := throughJSON(from.Interface(), fresh); err != nil {
		return nil, err
	}
	to.Set(fresh.Elem())
	return nil, nil
}

func throughJSON(value any, pointer reflect.Value) error {
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, pointer.Interface())
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("must be of type %s, and is a %s", typeName(wrong.Type), wrong.Value)
	} else if err != nil {
		return fmt.Errorf("is not a plain, finite value: %w", err)
	}
	return nil
}
