package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const fcsHeader = 58 // bytes

// keywords holds the TEXT segments of an FCS file, by name in upper case.
type keywords map[string]string

func (k keywords) upper(name string) string { return strings.ToUpper(k[name]) }

// integer returns a keyword's value, or -1.
func (k keywords) integer(name string) int64 { return integer(k[name]) }

func integer(text string) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// decimal returns a number's value, or NaN.
func decimal(text string) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

func readKeywords(content *io.SectionReader) (words keywords, dataStart int64, err error) {
	header := make([]byte, fcsHeader)
	if _, err := content.ReadAt(header, 0); err != nil {
		return nil, 0, err
	}
	offset := func(field int) int64 { return integer(string(header[10+8*field:][:8])) }
	words = keywords{}
	if err := words.read(content, offset(0), offset(1)); err != nil {
		return nil, 0, err
	}
	if start := words.integer("$BEGINSTEXT"); start > 0 && start != offset(0) {
		_ = words.read(content, start, words.integer("$ENDSTEXT")) // It is optional, and some makers put other things there.
	}
	// The header has room for eight digits, so larger files give the place in a keyword alone.
	inHeader, inKeyword := max(offset(2), 0), words.integer("$BEGINDATA")
	if inHeader > 0 && inKeyword > 0 && inHeader != inKeyword {
		return nil, 0, errors.New("its header and its keywords disagree on where the data starts")
	}
	return words, cmp.Or(inHeader, inKeyword), nil
}

// read adds the keywords of a segment. Its first byte is the delimiter, which is doubled inside a value.
func (k keywords) read(content *io.SectionReader, first, last int64) error {
	if first < fcsHeader || last <= first || last >= content.Size() || last-first > MaxLine {
		return errors.New("its keywords are not where its header says")
	}
	text := make([]byte, last-first+1)
	if n, err := content.ReadAt(text, first); n < len(text) {
		return err
	}
	fields := bytes.Split(text[1:], text[:1])
	for i := 0; i+1 < len(fields); i += 2 {
		name, value := strings.ToUpper(string(bytes.TrimSpace(fields[i]))), slices.Clone(fields[i+1])
		// An empty field straight after a name is an empty value, which the standard forbids and instruments write.
		for len(value) > 0 && i+3 < len(fields) && len(fields[i+2]) == 0 {
			value, i = append(append(value, text[0]), fields[i+3]...), i+2
		}
		if _, ok := k[name]; !ok {
			k[name] = string(bytes.TrimSpace(value))
		}
	}
	return nil
}
