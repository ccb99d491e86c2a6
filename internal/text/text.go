// Package text is the one place where the bytes of a user's file become text.
//
// The encoding is what golang.org/x/net/html/charset finds: UTF-8, UTF-16 with a byte-order mark, or else
// Windows-1252. The result is valid UTF-8 with no leading byte-order mark and no U+FFFD.
package text

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"
)

// Error is a place that cannot be decoded. Its message follows a file's name and a comma.
type Error struct{ Line int }

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: a character cannot be decoded, or was lost when the file was converted; "+
		`correct it, and save the file as UTF-8 (in Excel, "CSV UTF-8")`, e.Line)
}

// Decode returns data as UTF-8, or an [*Error].
func Decode(data []byte) ([]byte, error) {
	return io.ReadAll(newReader(bytes.NewReader(data), min(len(data), bufferSize)))
}

// ReadFile returns a file's content as UTF-8. Its errors name the file.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = Decode(data); err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return data, nil
}

// NewReader streams r as UTF-8. It delivers everything before a character that cannot be decoded, and then
// fails with an [*Error]. Errors of r pass unchanged.
func NewReader(r io.Reader) io.Reader { return newReader(r, bufferSize) }

// NewKeepingReader is [NewReader], but passes a U+FFFD that a UTF-8 file itself holds. It is for files of which
// most text is discarded, such as the comments of an ontology. The caller must refuse one in what it stores.
func NewKeepingReader(r io.Reader) io.Reader {
	keeping := newReader(r, bufferSize)
	keeping.keepLost = true
	return keeping
}

const (
	bufferSize = 64 << 10
	window     = 1024 // what the library looks at
)

func newReader(r io.Reader, size int) *reader {
	return &reader{in: bufio.NewReaderSize(&sticky{r: r}, max(size, window)), line: 1}
}

type reader struct {
	in      *bufio.Reader
	known   bool // the encoding is known, and in delivers UTF-8
	checked int  // bytes at the start of in that are good text
	line    int  // the line that follows them

	keepLost bool // a U+FFFD is good text
}

func (r *reader) Read(p []byte) (int, error) {
	for r.checked == 0 {
		head, err := r.in.Peek(1)
		if err != nil {
			return 0, err
		}
		if head[0] >= utf8.RuneSelf {
			if !r.known {
				r.setEncoding()
				continue
			}
			if head, err = r.in.Peek(utf8.UTFMax); !utf8.FullRune(head) && err != io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
				return 0, err
			}
		}
		head, _ = r.in.Peek(r.in.Buffered())
		if r.checked = r.goodPrefix(head); r.checked == 0 {
			return 0, &Error{r.line}
		}
		r.line += bytes.Count(head[:r.checked], []byte{'\n'})
	}
	n, err := r.in.Read(p[:min(len(p), r.checked)])
	r.checked -= n
	return n, err
}

// setEncoding asks the library at the first byte that is not ASCII, since a table may have none in its first rows.
func (r *reader) setEncoding() {
	head, _ := r.in.Peek(window - 1)
	// The library discards a last character, which it takes for one that the window cut.
	if len(head) < window-1 {
		head = append(bytes.Clone(head), '\n')
	}
	encoding, name, _ := charset.DetermineEncoding(head, "")
	if r.known = true; name != "utf-8" {
		r.keepLost = false
		r.in = bufio.NewReaderSize(transform.NewReader(r.in, encoding.NewDecoder()), r.in.Size())
	}
	const mark = "\ufeff"
	if head, _ := r.in.Peek(len(mark)); string(head) == mark {
		_, _ = r.in.Discard(len(mark))
	}
}

// goodPrefix returns the length of the start of data that can be delivered.
func (r *reader) goodPrefix(data []byte) int {
	rest := data
	for {
		for len(rest) >= 32 && (word(rest)|word(rest[8:])|word(rest[16:])|word(rest[24:]))&0x8080808080808080 == 0 {
			rest = rest[32:]
		}
		for len(rest) > 0 && rest[0] < utf8.RuneSelf {
			rest = rest[1:]
		}
		c, size := utf8.DecodeRune(rest)
		if !r.known || c == utf8.RuneError && (size < 3 || !r.keepLost) {
			return len(data) - len(rest)
		}
		rest = rest[size:]
	}
}

func word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

// sticky repeats a reader's first error, which bufio would report once and forget.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}
