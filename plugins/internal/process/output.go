package process

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/escell/escell/plugins/internal/wire"
)

// Limits on what a program prints, in bytes.
const (
	maxShown = 4 << 10
	maxKept  = 2 << 10
	flood    = 16 << 20
)

// Output shows the start of what a program prints and keeps the end. It is safe for concurrent use.
type Output struct {
	show    io.Writer // may be nil
	flooded func(error)

	mu    sync.Mutex
	total int
	kept  []byte
}

// Write never fails, so that the program never blocks.
func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rest := data
	if room := maxShown - o.total; o.show != nil && room > 0 {
		shown := data[:min(room, len(data))]
		fmt.Fprint(o.show, wire.Printable(string(shown)))
		if rest = data[len(shown):]; len(shown) == room {
			fmt.Fprintln(o.show, "\n(The plugin's further output is not shown.)")
		}
	}
	o.kept = append(o.kept, rest[max(len(rest)-maxKept, 0):]...)
	o.kept = o.kept[max(len(o.kept)-maxKept, 0):]
	if o.total += len(data); o.total > flood {
		o.flooded(fmt.Errorf("it flooded its output with more than %d MiB, and was stopped", flood>>20))
	}
	return len(data), nil
}

// LastWords returns the end of what was printed and not shown, unless it was a flood.
func (o *Output) LastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total > flood {
		return ""
	}
	return strings.TrimSpace(wire.Printable(string(o.kept)))
}
