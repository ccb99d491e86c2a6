// Package report writes self-contained HTML pages: a frame of sections and blocks, the charts that go
// in it, and the report of a training run. Every string is shown as text, never as markup.
package report

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"io"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/palette"
)

// Page is one HTML file. It loads nothing from anywhere else.
type Page struct {
	// Kind stands above the title, as in "escell · run report".
	Kind            string
	Title, Subtitle string
	// Badges are short warnings beside the title, such as "Simulated data".
	Badges   []string
	Sections []Section
}

// Section is a titled part of a page. One with no blocks is left out.
type Section struct {
	Title  string
	Blocks []Block
}

// A Block is one of [Prose], [Note], [Code], [Terms], [KeyFigures], [Table], [Figure], [Row],
// [Legend], [Image] and [Details].
type Block interface {
	// view returns the name of the block's template in page.html, and the data for it.
	view() view
}

type view struct {
	Template string
	Data     any
}

// Prose is a paragraph.
type Prose string

// Note is a paragraph that must not be missed.
type Note string

// Code is text whose spacing is kept.
type Code string

// Terms is a list of definitions.
type Terms []Term

// Term is a word and what it means.
type Term struct{ Name, Meaning string }

// KeyFigures is a row of large numbers.
type KeyFigures []KeyFigure

// KeyFigure is one large number, with a label above it and a line of detail below.
type KeyFigure struct{ Label, Value, Detail string }

// Details is folded away until the reader opens it or prints the page.
type Details struct {
	Summary string
	Blocks  []Block
}

// Image is an embedded PNG file.
type Image struct {
	Title, Caption string
	PNG            []byte
}

// Legend is a key that the scatter charts of its section share. A click on an entry picks out the
// [Points] of the same name.
type Legend []LegendEntry

// LegendEntry is a name and the swatches that go under it.
type LegendEntry struct {
	Name     string
	Swatches []Swatch
}

// Swatch is a named colour.
type Swatch struct {
	Name   string
	Colour color.NRGBA
}

func (b Prose) view() view      { return view{"prose", b} }
func (b Note) view() view       { return view{"note", b} }
func (b Code) view() view       { return view{"code", b} }
func (b Terms) view() view      { return view{"terms", b} }
func (b KeyFigures) view() view { return view{"keys", b} }
func (b Details) view() view    { return view{"details", b} }
func (b Image) view() view      { return view{"image", b} }
func (b Legend) view() view     { return view{"legend", b} }

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	// Parsed here and not at start-up, which every command would pay for.
	page, err := template.New("page").Funcs(template.FuncMap{
		"css":  func() template.CSS { return template.CSS(pageCSS) },
		"js":   func() template.JS { return template.JS(pageJS) },
		"view": Block.view,
		"hex":  palette.Hex,
		"slug": slug,
		"png": func(data []byte) template.HTMLAttr {
			return template.HTMLAttr(`src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(data) + `"`)
		},
	}).Parse(pageHTML)
	if err != nil {
		return fmt.Errorf("report: %w", err)
	}
	buffered := bufio.NewWriterSize(w, 1<<16)
	if err := page.Execute(buffered, p); err != nil {
		return fmt.Errorf("report: %w", err)
	}
	return buffered.Flush()
}

// slug turns a title into a name for a file or an anchor.
func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(words[:min(len(words), 10)], "-")
}
