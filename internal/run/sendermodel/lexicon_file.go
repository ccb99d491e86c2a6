package sendermodel

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/phenotypes"
)

// A run's lexicon.csv is for people to edit. The word, phenotype and gloss that it gives a symbol win over those in
// sender.onnx; its other columns are only there to be read.

// WithLexiconFile returns the sender with the names of a lexicon file, if there is one.
func (s *Sender) WithLexiconFile(path string) (*Sender, error) {
	const largest = 64 << 20
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, largest))
	var lexicon []phenotypes.Word
	switch {
	case err != nil:
	case len(data) == largest:
		err = errors.New("it is larger than 64 MiB")
	default:
		if data, err = decodeLexicon(data, s.Lexicon); err == nil {
			lexicon, err = editLexicon(s.Lexicon, data)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w (or delete the file to go back to the trained names)", path, err)
	}
	if slices.Equal(lexicon, s.Lexicon) {
		return s, nil
	}
	return s.WithLexicon(lexicon)
}

// decodeLexicon accepts U+FFFD only if the model has it too, as one from version 1 may in its features' names.
func decodeLexicon(data []byte, trained []phenotypes.Word) ([]byte, error) {
	if bytes.ContainsRune(runfolder.LexiconText(trained), utf8.RuneError) && utf8.Valid(data) {
		data = bytes.ReplaceAll(data, []byte(string(utf8.RuneError)), []byte("?"))
	}
	return text.Decode(data)
}

// editLexicon returns a copy of a lexicon with the edits of a file. A blank cell or a missing row changes nothing.
func editLexicon(trained []phenotypes.Word, text []byte) ([]phenotypes.Word, error) {
	reader, columns, err := findHeader(text)
	if err != nil {
		return nil, err
	}
	lexicon, lines := slices.Clone(trained), make([]int, len(trained))
	spellings := map[string]string{}
	for _, w := range trained {
		spellings[label.Key(w.Phenotype)] = w.Phenotype
	}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return lexicon, merge(lexicon, trained, lines)
		} else if err != nil {
			return nil, err
		}
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		line, _ := reader.FieldPos(0)
		cell := func(name string) string {
			if i := slices.Index(columns, name); i >= 0 && i < len(row) {
				return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(row[i]), "'"))
			}
			return ""
		}
		if len(row) > len(columns) && strings.TrimSpace(strings.Join(row[len(columns):], "")) != "" {
			return nil, fmt.Errorf("line %d has more cells than the header; put quotes around a name that holds %q", line, reader.Comma)
		}
		if format := wholeNumber(cell("format")); format > runfolder.Format {
			return nil, runfolder.CheckFormat(format)
		}
		symbol := wholeNumber(cell("symbol"))
		if symbol < 0 || symbol >= len(lexicon) {
			return nil, fmt.Errorf("line %d: the symbol is %.40q, and this run's go from 0 to %d; correct or remove the line", line, cell("symbol"), len(lexicon)-1)
		}
		if lines[symbol] > 0 {
			return nil, fmt.Errorf("lines %d and %d are both for symbol %d; to merge symbols, give them the same word", lines[symbol], line, symbol)
		}
		w := &lexicon[symbol]
		for name, field := range map[string]*string{"word": &w.Word, "phenotype": &w.Phenotype, "gloss": &w.Gloss} {
			if value := label.Canonical(cell(name)); value != label.Canonical(strings.TrimSpace(*field)) {
				*field = cmp.Or(value, *field)
			}
		}
		if key := label.Key(w.Phenotype); key != label.Key(trained[symbol].Phenotype) { // Another spelling of a class is that class.
			spellings[key] = cmp.Or(spellings[key], w.Phenotype)
			w.Phenotype = spellings[key]
		}
		lines[symbol] = line
	}
}

// wholeNumber reads 7, 7.0 or 7,00. It returns -1 for anything else.
func wholeNumber(text string) int {
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	if n, err := strconv.Atoi(whole); err == nil && strings.Trim(fraction, "0") == "" {
		return n
	}
	return -1
}

// findHeader returns a reader that stands after the header, and the header in lower case.
func findHeader(text []byte) (*csv.Reader, []string, error) {
	const maxTitles = 20
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitles {
			row, _ := reader.Read() // A title need not be CSV.
			for i, name := range row {
				row[i] = strings.ToLower(strings.TrimSpace(name))
			}
			if !slices.Contains(row, "symbol") || !slices.Contains(row, "word") && !slices.Contains(row, "phenotype") {
				continue
			}
			for i, name := range row {
				if name != "" && slices.Contains(row[:i], name) {
					return nil, nil, fmt.Errorf("two columns are named %q; remove one", name)
				}
			}
			return reader, row, nil
		}
	}
	return nil, nil, errors.New(`it has no header with the columns "symbol" and "word"; put that back, and save it as CSV`)
}

// merge gives the symbols that share a word one phenotype: the one that the user wrote for any of them, or else
// that of the symbol whose word it was, or else the word itself. It also notes what each symbol was taught.
func merge(lexicon, trained []phenotypes.Word, lines []int) error {
	sharing := map[string][]int{}
	for symbol, w := range lexicon {
		sharing[w.Word] = append(sharing[w.Word], symbol)
	}
	for symbol, w := range lexicon {
		group := sharing[w.Word]
		if group[0] != symbol {
			continue
		}
		written, phenotype := -1, w.Phenotype
		for _, s := range group {
			switch {
			case lexicon[s].Phenotype == trained[s].Phenotype:
			case written >= 0 && lexicon[s].Phenotype != lexicon[written].Phenotype:
				return fmt.Errorf("lines %d and %d give the word %q two phenotypes; choose one", lines[written], lines[s], w.Word)
			default:
				written = s
			}
			if lexicon[s].Phenotype != w.Phenotype {
				phenotype = w.Word
			}
		}
		if owner := slices.IndexFunc(group, func(s int) bool { return trained[s].Word == w.Word }); written >= 0 {
			phenotype = lexicon[written].Phenotype
		} else if owner >= 0 {
			phenotype = lexicon[group[owner]].Phenotype
		}
		for _, s := range group {
			if lexicon[s].Phenotype, lexicon[s].Taught = phenotype, trained[s].Family(); phenotype == lexicon[s].Taught {
				lexicon[s].Taught = ""
			}
		}
	}
	return nil
}
