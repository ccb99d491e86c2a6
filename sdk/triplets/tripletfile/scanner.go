package tripletfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanner reads the tokens of Turtle from a stream, and holds only a window of it. After its first error it
// behaves as if the text had ended, so callers need to check err only once.
type scanner struct {
	input  io.Reader // nil after its end
	window []byte
	line   int
	token  []byte
	err    error
}

// end is what peek returns after the last byte.
const end = -1

// peek returns the byte that is some places ahead.
func (s *scanner) peek(ahead int) int {
	if ahead < len(s.window) {
		return int(s.window[ahead])
	}
	return s.fill(ahead)
}

func (s *scanner) fill(ahead int) int {
	for ahead >= len(s.window) {
		if s.input == nil {
			return end
		}
		s.window = slices.Grow(s.window, 1<<14)
		n, err := s.input.Read(s.window[len(s.window):cap(s.window)])
		s.window = s.window[:len(s.window)+n]
		if errors.Is(err, io.EOF) {
			s.input = nil
		} else if err != nil {
			s.stop(err)
		}
	}
	return int(s.window[ahead])
}

// next consumes a byte and returns it.
func (s *scanner) next() int {
	c := s.peek(0)
	if c == end {
		return end
	}
	s.window = s.window[1:]
	if c == '\n' || c == '\r' && s.peek(0) != '\n' {
		s.line++
	}
	return c
}

// take moves a byte to the token.
func (s *scanner) take() { s.token = append(s.token, byte(s.next())) }

func (s *scanner) stop(err error) {
	if s.err == nil {
		s.err = err
	}
	s.input, s.window = nil, nil
}

// expected stops with an error that shows the text at fault.
func (s *scanner) expected(what string) {
	const shown = 30
	found := "the end of the file"
	if s.peek(shown); len(s.window) > 0 {
		text, _, _ := strings.Cut(string(s.window[:min(len(s.window), shown)]), "\n")
		found = strconv.Quote(strings.ToValidUTF8(text, ""))
	}
	s.stop(fmt.Errorf("line %d: expected %s, and found %s; mend it, or save the file again as Turtle, RDF/XML or N-Triples", s.line, what, found))
}

// skipSpace passes white space and comments, and returns the byte after them without consuming it.
func (s *scanner) skipSpace() int {
	for comment := false; ; s.next() {
		switch c := s.peek(0); {
		case c == '\n' || c == '\r':
			comment = false
		case c == '#':
			comment = true
		case c == end || !comment && c != ' ' && c != '\t':
			return c
		}
	}
}

// accept consumes a punctuation mark, if it comes next.
func (s *scanner) accept(mark int) bool { return s.skipSpace() == mark && s.next() == mark }

func (s *scanner) expect(mark int) {
	if !s.accept(mark) {
		s.expected(strconv.Quote(string(rune(mark))))
	}
}

func isDigit(c int) bool  { return '0' <= c && c <= '9' }
func isLetter(c int) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isNameByte(c int) bool {
	return isLetter(c) || isDigit(c) || c >= utf8.RuneSelf || c == '_' || c == '-' || c == ':' || c == '%' || c == '\\'
}

// name reads a prefixed name, a blank node's label or a keyword. It may hold full stops, but not end in one.
func (s *scanner) name() string {
	s.token = s.token[:0]
	for {
		stops := 0
		for len(s.token) > 0 && s.peek(stops) == '.' {
			stops++
		}
		if !isNameByte(s.peek(stops)) || stops > 0 && s.token[len(s.token)-1] == ':' && slices.Index(s.token, ':') == len(s.token)-1 {
			return string(s.token)
		}
		for range stops {
			s.take()
		}
		if s.peek(0) == '\\' {
			s.next()
		}
		s.take()
	}
}

// iri reads <...>, and returns what stands between the brackets.
func (s *scanner) iri() string {
	s.expect('<')
	for s.token = s.token[:0]; ; {
		switch c := s.peek(0); {
		case c == '>':
			s.next()
			return string(s.token)
		case c == '\\':
			s.escape()
		case c <= ' ' || c == '<':
			s.expected(`an IRI without spaces that ends in ">"`)
			return ""
		default:
			s.take()
		}
	}
}

// quoted reads a string in single or triple quotes of either kind, and returns its text.
func (s *scanner) quoted() string {
	quote, quotes := s.peek(0), 1
	triple := func() bool { return s.peek(1) == quote && s.peek(2) == quote }
	if triple() {
		quotes = 3
	}
	s.window = s.window[min(quotes, len(s.window)):]
	for s.token = s.token[:0]; ; {
		switch c := s.peek(0); {
		case c == quote && (quotes == 1 || triple()):
			s.window = s.window[quotes:]
			return string(s.token)
		case c == '\\':
			s.escape()
		case c == end || quotes == 1 && (c == '\n' || c == '\r'):
			s.expected("a closing quote")
			return ""
		default:
			s.take()
		}
	}
}

// escape adds to the token the character that a backslash introduces.
func (s *scanner) escape() {
	const longest = len(`\U0010FFFF`)
	s.peek(longest)
	text, quote := string(s.window[:min(len(s.window), longest)]), byte('"')
	if strings.HasPrefix(text, `\'`) {
		quote = '\''
	}
	r, _, rest, err := strconv.UnquoteChar(text, quote)
	if err != nil {
		s.expected(`an escape such as \n or \u00E9`)
		return
	}
	s.token, s.window = utf8.AppendRune(s.token, r), s.window[len(text)-len(rest):]
}

// number reads an integer, a decimal or a double. A full stop that no digit or exponent follows is not part of it.
func (s *scanner) number() string {
	isSign := func(c int) bool { return c == '+' || c == '-' }
	exponentAt := func(i int) bool {
		return (s.peek(i) == 'e' || s.peek(i) == 'E') && (isDigit(s.peek(i+1)) || isSign(s.peek(i+1)) && isDigit(s.peek(i+2)))
	}
	digits := func() {
		for isDigit(s.peek(0)) {
			s.take()
		}
	}
	s.token = s.token[:0]
	if isSign(s.peek(0)) {
		s.take()
	}
	if !isDigit(s.peek(0)) && (s.peek(0) != '.' || !isDigit(s.peek(1))) {
		s.expected("a term")
	}
	digits()
	if s.peek(0) == '.' && (isDigit(s.peek(1)) || exponentAt(1)) {
		s.take()
		digits()
	}
	if exponentAt(0) {
		s.take()
		s.take()
		digits()
	}
	return string(s.token)
}

// language passes a literal's language tag, such as @en-GB.
func (s *scanner) language() {
	for c := s.peek(0); isLetter(c) || isDigit(c) || c == '-'; c = s.peek(0) {
		s.next()
	}
}
