// Package config reads and writes the TOML files that hold settings and sweeps.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/cells/tables"
)

// settingsFormat is the version of settings files and sweep files, which their key "format" may state.
const settingsFormat = 1

// ReadTOML reads a settings file as it is, but for its format version. Whoever applies the result refuses unknown keys.
func ReadTOML(path string) (map[string]any, error) {
	const largest = 1 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > largest {
		return nil, fmt.Errorf("%s is larger than 1 MiB, so it is not a settings file", path)
	}
	data, err := text.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	overrides := map[string]any{}
	if err := toml.Unmarshal(data, &overrides); err != nil {
		if place, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := place.Position()
			return nil, fmt.Errorf("%s, line %d, column %d: %w", path, line, column, err)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	switch format, _ := overrides["format"].(int64); {
	case format > settingsFormat:
		return nil, fmt.Errorf("%s: it is of format %d and this escell reads up to %d; update escell", path, format, settingsFormat)
	case format < 1 && overrides["format"] != nil:
		return nil, fmt.Errorf("%s: format is the file's version; write format = %d, or leave it out", path, settingsFormat)
	}
	delete(overrides, "format")
	return overrides, nil
}

// SplitTable separates the settings under "table", which say how to read the cells, from those of the training.
func SplitTable(overrides map[string]any) (tables.Options, map[string]any, error) {
	return settings.Cut[tables.Options](overrides, "table")
}

// FormatTOML writes settings as a file that --config reads.
func FormatTOML(settings any) (string, error) {
	var plain map[string]any
	text, err := json.Marshal(settings)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&plain)
	}
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "format = %d\n", settingsFormat)
	err = toml.NewEncoder(&out).SetMarshalJSONNumbers(true).Encode(plain)
	return out.String(), err
}

// ListFlag returns the argument that adds one value to a flag of names, which reads its values as CSV.
func ListFlag(flag, value string) string {
	return "--" + flag + `="` + strings.ReplaceAll(value, `"`, `""`) + `"`
}
