package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/metrics"
)

// blank stands in a table for a figure that could not be measured.
const blank = "–"

// Count writes a whole number with commas: 4,125.
func Count(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Percent writes a share to one decimal: 98.5%. Only all or nothing is shown as 100% or 0%.
func Percent(share float64) string {
	switch {
	case !finite(share):
		return blank
	case share == 0 || share == 1:
		return strconv.Itoa(int(100*share)) + "%"
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1:
		share = min(share, 0.999)
	}
	return strconv.FormatFloat(100*share, 'f', 1, 64) + "%"
}

// Score makes a key figure of an estimated share.
func Score(label string, e metrics.Estimate) KeyFigure {
	return KeyFigure{label, Percent(e.Value), "95% interval " + Percent(e.Low) + " to " + Percent(e.High)}
}

// counted writes a number with its noun: 1 cell, 2 cells.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// some writes a count, or "none".
func some(n int) string {
	if n == 0 {
		return "none"
	}
	return Count(n)
}

// number writes a value in few digits, with no exponent unless it is very large or small.
func number(value float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	switch size := math.Abs(rounded); {
	case size == 0:
		return "0"
	case size >= 1000 && size < 1e9 && rounded == math.Trunc(rounded):
		return Count(int(rounded))
	}
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// capital starts a text with a capital, if its first word is plain lower-case letters. A name such as pS6 stays as it is.
func capital(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
