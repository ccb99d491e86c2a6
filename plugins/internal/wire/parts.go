package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/pluginpb"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk"
)

// EncodePart describes an entry.
func EncodePart(entry sdk.Entry) (*pluginpb.Part, error) {
	part := &pluginpb.Part{Kind: string(entry.Kind), Name: entry.Name, Summary: entry.Summary}
	for _, s := range entry.Settings {
		text, err := json.Marshal(s.Default)
		if err != nil {
			return nil, fmt.Errorf("the setting %q of the %s %q: %w", s.Name, entry.Kind, entry.Name, err)
		}
		part.Settings = append(part.Settings, &pluginpb.Setting{Name: s.Name, Type: s.Type, DefaultJson: string(text), Help: s.Help})
	}
	return part, nil
}

func plainName(name string) bool {
	const maxLength = 100
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	return name != "" && len(name) <= maxLength && !strings.ContainsFunc(name, odd)
}

// DecodePart returns the entry that a part describes, without its constructor.
func DecodePart(part *pluginpb.Part) (sdk.Entry, error) {
	entry := sdk.Entry{Kind: sdk.Kind(part.GetKind()), Name: part.GetName(), Summary: line(part.GetSummary())}
	if !slices.Contains([]sdk.Kind{sdk.KindSender, sdk.KindReceiver, sdk.KindGame}, entry.Kind) {
		return entry, fmt.Errorf("the kind %.40q is not sender, receiver or game", entry.Kind)
	}
	if !plainName(entry.Name) {
		return entry, fmt.Errorf("the name %.40q of a %s may hold only letters, digits, dots, hyphens and underscores", entry.Name, entry.Kind)
	}
	for _, s := range part.GetSettings() {
		setting := sdk.Setting{Name: s.GetName(), Type: line(s.GetType()), Help: line(s.GetHelp())}
		if !plainName(setting.Name) || setting.Name == "name" {
			return entry, fmt.Errorf("the %s %q cannot have a setting named %.40q", entry.Kind, entry.Name, setting.Name)
		}
		if err := DecodeJSON(s.GetDefaultJson(), &setting.Default); err != nil {
			return entry, fmt.Errorf("the default of the setting %q of the %s %q is not JSON: %w", setting.Name, entry.Kind, entry.Name, err)
		}
		entry.Settings = append(entry.Settings, setting)
	}
	return entry, nil
}

// DecodeJSON reads one value and keeps every digit of its numbers.
func DecodeJSON(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Choose checks a user's settings against those that an entry describes, and encodes them.
func Choose(entry sdk.Entry, changes map[string]any) (*pluginpb.Choice, error) {
	if err := checkSettings(entry.Settings, changes, ""); err != nil {
		return nil, err
	}
	if changes == nil {
		changes = map[string]any{}
	}
	text, err := json.Marshal(changes)
	return &pluginpb.Choice{Name: entry.Name, SettingsJson: string(text)}, err
}

func checkSettings(known []sdk.Setting, changes map[string]any, prefix string) error {
	var names []string
	for _, setting := range known {
		names = append(names, setting.Name)
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		name, value := prefix+key, changes[key]
		table, isTable := value.(map[string]any)
		switch i := slices.Index(names, name); {
		case i >= 0:
			text, err := json.Marshal(value)
			if err != nil || json.Unmarshal(text, reflect.New(goType(known[i].Type)).Interface()) != nil {
				errs = append(errs, fmt.Errorf("the setting %q must be of type %s, and is %v", name, known[i].Type, value))
			}
		case isTable && slices.ContainsFunc(names, func(inner string) bool { return strings.HasPrefix(inner, name+".") }):
			errs = append(errs, checkSettings(known, table, name+"."))
		default:
			errs = append(errs, suggest.Unknown("setting", name, names))
		}
	}
	return errors.Join(errs...)
}

// goType returns a type that takes just the JSON values of a setting's type. One that it does not know takes any.
func goType(name string) reflect.Type {
	if element, ok := strings.CutPrefix(name, "list of "); ok {
		return reflect.SliceOf(goType(element))
	}
	examples := map[string]any{"integer": int64(0), "number": 0.0, "bool": false, "string": "", "table": map[string]any{}}
	if example, ok := examples[name]; ok {
		return reflect.TypeOf(example)
	}
	return reflect.TypeFor[any]()
}

// Printable drops whatever a terminal would obey and not show, but for tabs and the ends of lines.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func line(text string) string {
	return strings.Join(strings.Fields(Printable(fmt.Sprintf("%.500s", text))), " ")
}
