package settings

import (
	"maps"
	"slices"
	"strings"
)

// PartKeys are the settings that each hold a part: its name, and its own settings.
var PartKeys = [...]string{"game", "sender", "receiver"}

// Normalise returns a copy of some overrides without their two shorthands. A key with dots, as in "training.rate", becomes
// nested tables, and wins over a table that is given whole. A part that is given by its name alone, as in
// sender = "lstm", becomes a table with that name.
func Normalise(overrides map[string]any) map[string]any {
	normal := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		value, path := overrides[key], strings.Split(key, ".")
		if name, ok := value.(string); ok && slices.Contains(PartKeys[:], key) {
			value = map[string]any{"name": name}
		}
		for _, inner := range slices.Backward(path[1:]) {
			value = map[string]any{strings.TrimSpace(inner): value}
		}
		normal = Merge(normal, map[string]any{strings.TrimSpace(path[0]): value})
	}
	return normal
}

// PartName returns the name that some overrides, which [Normalise] has returned, give a part, or "".
func PartName(overrides map[string]any, key string) string {
	part, _ := overrides[key].(map[string]any)
	name, _ := part["name"].(string)
	return name
}

// Overlay returns base with the settings of over on top, normalised. Where over names another sender, receiver or
// game, base's settings for the old one are dropped.
func Overlay(base, over map[string]any) map[string]any {
	base, over = Normalise(base), Normalise(over)
	for _, key := range PartKeys {
		if was, now := PartName(base, key), PartName(over, key); was != "" && now != "" && was != now {
			delete(base, key)
		}
	}
	return Merge(base, over)
}

// Merge returns the settings of base with those of over on top. Tables are merged, and all else is replaced.
func Merge(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for name, value := range over {
		below, _ := merged[name].(map[string]any)
		if table, ok := value.(map[string]any); ok {
			value = Merge(below, table)
		}
		merged[name] = value
	}
	return merged
}

// ResetPart empties a part's default settings if some normalised overrides name another part under its key.
func ResetPart[Part ~map[string]any](part *Part, overrides map[string]any, key string) {
	if name := PartName(overrides, key); name != "" && name != (*part)["name"] {
		*part = Part{}
	}
}
