package overlay

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/flopp/go-findfont"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"

	"github.com/escell/escell/internal/lazy"
)

// lettering is a pair of faces whose em is some pixels high.
type lettering struct {
	em          int
	plain, bold *typeface
}

func newLettering(size float64) (*lettering, error) {
	plain, bold := &typeface{em: int(size)}, &typeface{em: int(size), bold: true}
	return &lettering{int(size), plain, bold}, errors.Join(plain.add(goregular.TTF, 0), bold.add(gomedium.TTF, 0))
}

// typeface is the Go font, which has Latin, Greek and Cyrillic, and after it any installed fonts that other letters need.
type typeface struct {
	em      int
	bold    bool
	faces   []font.Face
	lacking []rune
}

func (t *typeface) add(file []byte, index int) error {
	collection, err := opentype.ParseCollectionReaderAt(bytes.NewReader(file))
	if err != nil {
		return err
	}
	parsed, err := collection.Font(index)
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: float64(t.em), DPI: 72})
	if err == nil {
		t.faces = append(t.faces, face)
	}
	return err
}

// faceOf returns the face that has a letter, or nil.
func (t *typeface) faceOf(letter rune) font.Face {
	for _, face := range t.faces {
		if _, found := face.GlyphAdvance(letter); found {
			return face
		}
	}
	if slices.Contains(t.lacking, letter) {
		return nil
	}
	paths := findfont.List()
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) }) // A family's regular font has the shortest name.
	for _, path := range paths {
		if index := fontWith(path, letter); index >= 0 {
			if file, err := os.ReadFile(path); err == nil && t.add(file, index) == nil {
				return t.faces[len(t.faces)-1]
			}
		}
	}
	t.lacking = append(t.lacking, letter)
	return nil
}

// fontWith returns the place in a file of a font that has the outline of a letter, or -1.
func fontWith(path string, letter rune) int {
	file, err := os.Open(path)
	if err != nil {
		return -1
	}
	defer func() { _ = file.Close() }()
	collection, err := sfnt.ParseCollectionReaderAt(file)
	for i := 0; err == nil && i < collection.NumFonts(); i++ {
		parsed, err := collection.Font(i)
		if err != nil {
			continue
		}
		if glyph, _ := parsed.GlyphIndex(nil, letter); glyph != 0 {
			if _, err := parsed.LoadGlyph(nil, glyph, fixed.I(16), nil); err == nil {
				return i
			}
		}
	}
	return -1
}

var rightToLeft = lazy.Regexp(`[\p{Hebrew}\p{Arabic}]+( +[\p{Hebrew}\p{Arabic}]+)*`)

// each visits the letters of a text from left to right. One that no font has is spelt as its code point.
func (t *typeface) each(s string, visit func(font.Face, string)) {
	for _, letter := range rightToLeft().ReplaceAllStringFunc(norm.NFC.String(s), bidi.ReverseString) {
		if !unicode.IsGraphic(letter) || unicode.IsSpace(letter) {
			letter = ' '
		}
		if face := t.faceOf(letter); face != nil {
			visit(face, string(letter))
		} else {
			visit(t.faces[0], fmt.Sprintf("[%U]", letter))
		}
	}
}

func (t *typeface) width(s string) int {
	var width fixed.Int26_6
	t.each(s, func(face font.Face, letter string) { width += font.MeasureString(face, letter) })
	return width.Ceil()
}

func (t *typeface) draw(dst *image.RGBA, s string, at image.Point, ink color.Color) {
	drawer := font.Drawer{Dst: dst, Src: image.NewUniform(ink), Dot: fixed.P(at.X, at.Y)}
	t.each(s, func(face font.Face, letter string) {
		drawer.Face = face
		drawer.DrawString(letter)
	})
}

func (t *typeface) rim() int { return max(t.em/12, 1) }

// wrap breaks a long name into lines, after a space or a separator if there is one. Past maxLines it is cut.
func wrap(s string, maxLines int) (lines []string) {
	const maxLength = 32
	letters := []rune(s)
	for len(letters) > maxLength {
		if len(lines) == maxLines-1 {
			return append(lines, string(letters[:maxLength-1])+"…")
		}
		end := maxLength
		for i := maxLength / 3; i < maxLength; i++ {
			if strings.ContainsRune(" _", letters[i]) {
				end = i + 1
			}
		}
		lines, letters = append(lines, strings.TrimSpace(string(letters[:end]))), letters[end:]
	}
	return append(lines, string(letters))
}
