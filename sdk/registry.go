package sdk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/internal/suggest"
)

// Kind is the role of a part.
type Kind string

// The kinds of part.
const (
	KindSender   Kind = "sender"
	KindReceiver Kind = "receiver"
	KindGame     Kind = "game"
)

// Part chooses a sender, a receiver or a game: its name under the key "name", and any of its settings.
type Part map[string]any

// Name returns the name of the part.
func (p Part) Name() string {
	name, _ := p["name"].(string)
	return name
}

// Setting describes one setting of a part.
type Setting = settings.Field

// Entry makes one part available by name.
type Entry struct {
	Kind     Kind      `json:"kind"`
	Name     string    `json:"name"`
	Summary  string    `json:"summary"`
	Settings []Setting `json:"settings"`
	// Plugin names the plugin that serves the part, if one does.
	Plugin string `json:"plugin,omitempty"`
	// New returns the Sender, Receiver or Game with some of its settings changed.
	New func(settings map[string]any) (any, error) `json:"-"`
}

// SenderEntry offers a sender whose settings are the fields of its struct, with the given defaults.
// A field's json tag names the setting, and its help tag explains it.
func SenderEntry[T Sender](name, summary string, defaults T) Entry {
	return entry(KindSender, name, summary, defaults)
}

// ReceiverEntry is SenderEntry for a receiver.
func ReceiverEntry[T Receiver](name, summary string, defaults T) Entry {
	return entry(KindReceiver, name, summary, defaults)
}

// GameEntry is SenderEntry for a game.
func GameEntry[T Game](name, summary string, defaults T) Entry {
	return entry(KindGame, name, summary, defaults)
}

func entry[T any](kind Kind, name, summary string, defaults T) Entry {
	return Entry{Kind: kind, Name: name, Summary: summary, Settings: settings.Describe(defaults), New: func(changes map[string]any) (any, error) {
		return settings.Apply(defaults, changes)
	}}
}

// Registry finds parts by name. The zero value is empty. It is safe for concurrent use once it is filled.
type Registry struct {
	entries  []Entry
	deferred func() []Entry
}

// Defer sets a source of further entries that is costly to ask. It is asked at most once: when a name is not among
// those that were added, or when all are listed.
func (r *Registry) Defer(source func() []Entry) { r.deferred = sync.OnceValue(source) }

func (r *Registry) all() []Entry {
	if r.deferred == nil {
		return r.entries
	}
	return slices.Concat(r.entries, r.deferred())
}

// Add adds entries, and refuses a name that is taken.
func (r *Registry) Add(entries ...Entry) error {
	for _, e := range entries {
		if e.Name == "" || e.New == nil {
			return fmt.Errorf("the %s %q needs a name and a constructor", e.Kind, e.Name)
		}
		if slices.Contains(names(r.entries, e.Kind), e.Name) {
			return fmt.Errorf("there is already a %s named %q; give yours another name", e.Kind, e.Name)
		}
		r.entries = append(r.entries, e)
	}
	return nil
}

// Entries lists the parts by kind and name.
func (r *Registry) Entries() []Entry {
	return slices.SortedFunc(slices.Values(r.all()), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Name, b.Name))
	})
}

// Find returns the entry of one part.
func (r *Registry) Find(kind Kind, name string) (Entry, error) {
	wanted, entries := func(e Entry) bool { return e.Kind == kind && e.Name == name }, r.entries
	if !slices.ContainsFunc(entries, wanted) {
		entries = r.all()
	}
	if i := slices.IndexFunc(entries, wanted); i >= 0 {
		return entries[i], nil
	}
	return Entry{}, fmt.Errorf("%w; if a plugin serves it, add --plugin with its path", suggest.Unknown(string(kind), name, names(entries, kind)))
}

func names(entries []Entry, kind Kind) []string {
	var names []string
	for _, e := range entries {
		if e.Kind == kind {
			names = append(names, e.Name)
		}
	}
	return names
}

// Sender returns the chosen sender, and the choice with every default filled in.
func (r *Registry) Sender(part Part) (Sender, Part, error) { return build[Sender](r, KindSender, part) }

// Receiver returns the chosen receiver, and the choice with every default filled in.
func (r *Registry) Receiver(part Part) (Receiver, Part, error) {
	return build[Receiver](r, KindReceiver, part)
}

// Game returns the chosen game, and the choice with every default filled in.
func (r *Registry) Game(part Part) (Game, Part, error) { return build[Game](r, KindGame, part) }

func build[T any](r *Registry, kind Kind, part Part) (built T, full Part, err error) {
	e, err := r.Find(kind, part.Name())
	if err != nil {
		return built, nil, err
	}
	changes := maps.Clone(part)
	delete(changes, "name")
	made, err := e.New(changes)
	if err != nil {
		return built, nil, fmt.Errorf("%s %q: %w", kind, e.Name, err)
	}
	built, ok := made.(T)
	if !ok {
		return built, nil, fmt.Errorf("%s %q: a %T is not a %s", kind, e.Name, made, kind)
	}
	full = Part{}
	for _, setting := range e.Settings {
		full[setting.Name] = setting.Default
	}
	maps.Copy(full, part)
	return built, full, nil
}
