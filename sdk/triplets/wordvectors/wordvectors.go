package wordvectors

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell/internal/text"
)

// maxWidth is the limit on the numbers in a vector.
const maxWidth = 8192

// Read returns the vector of each name, and keeps no other in memory. A name is looked up as it is, and then in any
// letter case and with underscores for its spaces. Failing that, it gets the mean of its words' vectors.
// A name that has no vector is an error.
func Read(ctx context.Context, path string, names []string) (map[string][]float32, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the word vectors: %w", err)
	}
	defer func() { _ = file.Close() }()
	r := reader{exact: map[string][]float32{}, loose: map[string][]float32{}}
	for _, name := range names {
		for _, word := range append(wordsOf(name), name) {
			r.exact[word], r.loose[fold(word)] = nil, nil
		}
	}
	if err := r.read(ctx, file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	vectors := map[string][]float32{}
	var missing []string
	for _, name := range names {
		if vectors[name] = r.vector(name); vectors[name] == nil && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s has no vector for %d of the words, such as %q; add them, or train without word vectors", path, len(missing), missing[:min(len(missing), 5)])
	}
	return vectors, nil
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' || unicode.IsSpace(r) })
}

func fold(word string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(word)), "_"))
}

// reader has a key for each word that is wanted: as it is, and folded.
type reader struct {
	exact, loose map[string][]float32
	width        int
}

func (r *reader) read(ctx context.Context, file io.Reader) error {
	buffered := bufio.NewReader(file)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if file, err = gzip.NewReader(buffered); err != nil {
			return err
		}
	}
	lines := bufio.NewScanner(text.NewReader(file))
	lines.Buffer(nil, 64*maxWidth)
	lines.Split(scanLines)
	promised, words := 0, 0
	for line := 1; lines.Scan() && ctx.Err() == nil; line++ {
		// Only these part the fields: published files have words that are other kinds of space.
		fields := strings.FieldsFunc(lines.Text(), func(r rune) bool { return r == ' ' || r == '\t' })
		if len(fields) == 0 {
			continue
		}
		if r.width == 0 {
			if promised, r.width = sizes(fields); promised > 0 {
				continue
			}
		}
		if err := r.add(fields); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		words++
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(lines.Err(), new(*text.Error)):
		return lines.Err()
	case lines.Err() != nil:
		return fmt.Errorf("it is not whole, or not in word2vec's or GloVe's text form: %w", lines.Err())
	case words == 0:
		return errors.New("it holds no vectors")
	case words < promised:
		return fmt.Errorf("its first line promises %d words, and it has %d; copy it again, or correct that line", promised, words)
	}
	return nil
}

// scanLines is bufio.ScanLines that also ends a line at a carriage return alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if at := bytes.IndexAny(data, "\r\n"); at >= 0 && at+1 < len(data) && data[at] == '\r' && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// sizes reads the first line: word2vec's numbers of words and of dimensions, or else GloVe's first vector.
func sizes(fields []string) (words, width int) {
	if len(fields) == 2 {
		words, _ = strconv.Atoi(fields[0])
		if width, _ = strconv.Atoi(fields[1]); words > 0 && width > 0 {
			return words, width
		}
	}
	for width = 0; width < len(fields)-1 && isNumber(fields[len(fields)-1-width]); {
		width++
	}
	return 0, width
}

func isNumber(field string) bool {
	_, err := strconv.ParseFloat(field, 32)
	return err == nil
}

// add takes the last fields as the vector, and those before as the word, which may have spaces.
func (r *reader) add(fields []string) error {
	const form = "a line is a word and then numbers with decimal points, parted by spaces or tabs (save word2vec's binary form as text)"
	first := len(fields) - r.width
	switch {
	case r.width < 2 || r.width > maxWidth:
		return fmt.Errorf("it does not end in 2 to %d numbers; %s", maxWidth, form)
	case first < 1:
		return fmt.Errorf("it has fewer than the %d numbers of a vector; %s", r.width, form)
	}
	word := strings.Join(fields[:first], " ")
	known, wanted := r.loose[fold(word)]
	if !wanted {
		return nil
	}
	vector := make([]float32, r.width)
	for i, field := range fields[first:] {
		value, err := strconv.ParseFloat(field, 32)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("%.40q is not a finite number; %s", field, form)
		}
		vector[i] = float32(value)
	}
	if known == nil {
		r.loose[fold(word)] = vector
	}
	if known, wanted := r.exact[word]; wanted && known == nil {
		r.exact[word] = vector
	}
	return nil
}

func (r *reader) lookUp(word string) []float32 {
	if vector := r.exact[word]; vector != nil {
		return vector
	}
	return r.loose[fold(word)]
}

func (r *reader) vector(name string) []float32 {
	words := wordsOf(name)
	if vector := r.lookUp(name); vector != nil || len(words) == 0 {
		return vector
	}
	mean := make([]float32, r.width)
	for _, word := range words {
		vector := r.lookUp(word)
		if vector == nil {
			return nil
		}
		for i, value := range vector {
			mean[i] += value / float32(len(words))
		}
	}
	return mean
}
