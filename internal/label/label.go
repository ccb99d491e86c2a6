// Package label says when two labels, ids or names are the same.
package label

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Canonical returns the form of a label, id or name to store and compare. It is in Unicode's NFC, and a whole
// number that was written as a float, such as 1.0 or 1.000e+00, is 1. All else stays, including 007 and 1.10.
func Canonical(name string) string {
	mantissa, exponent, scientific := strings.Cut(name, "e+")
	if !scientific {
		mantissa, exponent, scientific = strings.Cut(name, "E+")
	}
	whole, fraction, pointed := strings.Cut(mantissa, ".")
	if !isDigits(strings.TrimPrefix(whole, "-")) || pointed && !isDigits(fraction) || scientific && !isDigits(exponent) {
		return norm.NFC.String(name)
	}
	if !pointed && !scientific {
		return name
	}
	// R writes 100000 as 1e+05. From twelve digits on, it may be a spreadsheet that has rounded the number.
	places, _ := strconv.Atoi(exponent)
	if places <= 10 {
		fraction += strings.Repeat("0", max(places-len(fraction), 0))
	}
	if places > len(fraction) || strings.Trim(fraction[places:], "0") != "" {
		return name
	}
	return whole + fraction[:places]
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// Key is the same for all the ways in which people type one class: those that [Canonical] merges, and those that
// differ in letter case, spacing or the kind of dash. It is for comparing, and not for showing.
func Key(class string) string {
	key := tight.Replace(dashes.Replace(Fold(Tidy(class))))
	if whole, ok := strings.CutSuffix(key, ",0"); ok && isDigits(whole) {
		return whole
	}
	return strings.TrimSuffix(Canonical(key), ".")
}

// Tidy is [Canonical] for typed text: it also removes stray spaces and invisible characters.
func Tidy(class string) string {
	return Canonical(strings.Join(strings.Fields(invisible.Replace(class)), " "))
}

// Fold removes the differences of letter case, spacing and the ways to encode one letter.
func Fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ToUpper(norm.NFKC.String(name)))), " ")
}

// Match returns, for each name, the index of the same class among classes, or -1. An exact match comes first.
func Match(names, classes []string) []int {
	exact, byKey := map[string]int{}, map[string]int{}
	for i := len(classes) - 1; i >= 0; i-- {
		exact[classes[i]], byKey[Key(classes[i])] = i+1, i+1
	}
	found := make([]int, len(names))
	for i, name := range names {
		if found[i] = exact[name] - 1; found[i] < 0 {
			found[i] = byKey[Key(name)] - 1
		}
	}
	return found
}

var (
	invisible = strings.NewReplacer("\u200b", "", "\ufeff", "", "\x00", "")
	dashes    = strings.NewReplacer("−", "-", "–", "-", "‐", "-")
	// A space beside a sign means nothing: "CD4+ CD8-" is "CD4+CD8-".
	tight = strings.NewReplacer(" + ", "+", " +", "+", "+ ", "+", " - ", "-", " -", "-", "- ", "-", " : ", ":", " :", ":", ": ", ":", " / ", "/")
)
