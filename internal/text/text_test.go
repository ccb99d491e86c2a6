package text_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/escell/escell/internal/text"
)

func TestDecode(t *testing.T) {
	rows, wide := strings.Repeat("1,2,3\n", 20000), strings.Repeat("細胞 é\n", 20000)
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("µm²\n" + wide)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String("µm²\n")
	for name, c := range map[string]struct {
		given, want string
		line        int
	}{
		"empty":             {},
		"ASCII":             {given: rows, want: rows},
		"UTF-8":             {given: wide, want: wide},
		"UTF-8 at the end":  {given: rows + "é", want: rows + "é"},
		"byte-order mark":   {given: "\ufeffµ", want: "µ"},
		"only a mark":       {given: "\ufeff"},
		"UTF-16LE":          {given: little, want: "µm²\n" + wide},
		"UTF-16BE":          {given: big, want: "µm²\n"},
		"Windows-1252":      {given: "Area \xb5m^2\n" + rows + "Sj\xf6gren", want: "Area µm^2\n" + rows + "Sjögren"},
		"late Windows-1252": {given: rows + "caf\xe9", want: rows + "café"},
		"mixed":             {given: "µ\n" + rows + "\xb5m\n", line: 20002},
		"cut character":     {given: "\ufeffa\n\xc3", line: 2},
		"undefined byte":    {given: "a\nb\n\x81\n", line: 3},
		"lost earlier":      {given: "a\n\ufffdm\n", line: 2},
		"lone surrogate":    {given: "\xff\xfea\x00\n\x00\x00\xd8a\x00", line: 2},
	} {
		whole, err := text.Decode([]byte(c.given))
		slow, slowErr := io.ReadAll(iotest.OneByteReader(text.NewReader(iotest.OneByteReader(strings.NewReader(c.given)))))
		for _, err := range []error{err, slowErr} {
			if bad, ok := errors.AsType[*text.Error](err); c.line == 0 && err != nil || c.line > 0 && (!ok || bad.Line != c.line) {
				t.Errorf("%s: the error is %v, want one on line %d", name, err, c.line)
			}
		}
		if c.line == 0 && (string(whole) != c.want || string(slow) != c.want) {
			t.Errorf("%s: got %.30q and %.30q, want %.30q", name, whole, slow, c.want)
		}
	}
}

func TestReadErrorsPass(t *testing.T) {
	for _, start := range []string{"a", "µ", "\xb5m", "\ufeff\xc3"} {
		_, err := io.ReadAll(text.NewReader(io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF))))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %q the error is %v, want the reader's", start, err)
		}
	}
}
