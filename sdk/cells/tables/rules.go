package tables

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

func compile(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer(" ", " ?", "_", " ").Replace(pattern))
}

var patterns = sync.OnceValue(func() []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(rules))
	for i, r := range rules {
		compiled[i] = compile(r.pattern)
	}
	return compiled
})

// longestName bounds the time that a header can take.
const longestName = 256

// rulesFor returns the rule for each name of a header.
func rulesFor(header ...string) []*rule {
	texts, found := make([]string, len(header)), slices.Repeat([]*rule{unknown}, len(header))
	places := make(map[string]int, len(header))
	for i, name := range header {
		texts[i] = words(name[:min(len(name), longestName)])
		places[texts[i]] = i
	}
	apply := func(r *rule, pattern *regexp.Regexp) {
		for i, text := range texts {
			if found[i] == unknown && pattern.MatchString(text) {
				found[i] = r
			}
		}
	}
	for i, r := range inCompany {
		if slices.ContainsFunc(texts, func(text string) bool { return slices.Contains(r.beside, text) }) {
			apply(&inCompany[i].rule, compile(r.pattern))
		}
	}
	for i, pattern := range patterns() {
		apply(&rules[i], pattern)
	}
	axis := compile(paired.pattern)
	for x, text := range texts {
		y, ok := places[strings.Replace(text, "x", "y", 1)]
		if ok && found[x] == unknown && found[y] == unknown && texts[y] != text && axis.MatchString(text) && !strings.Contains(text, "chr") {
			found[x], found[y] = paired, paired
		}
	}
	return found
}

// rank returns a rule's place in the table.
func (r *rule) rank() int { return slices.Index(rules, *r) }

// words returns the words of a name, in lower case. They end at punctuation and before a capital that starts
// one, as in CellID and XMin. Digits stay with their letters, so CD11b and H2AX are one word each.
func words(name string) string {
	if left, right, ok := strings.Cut(name, ":"); ok && left == right {
		name = left // The CODEX processor writes x:x.
	}
	if strings.HasPrefix(name, "...") {
		name = "unnamed " + name // The tidyverse calls a column with no name ...1.
	}
	var text []rune
	runes := []rune(micro.Replace(name))
	for i, r := range runes {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		} else if i > 0 && unicode.IsUpper(r) {
			startsWord := i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])
			if unicode.IsLower(runes[i-1]) || startsWord && (unicode.IsUpper(runes[i-1]) || unicode.IsDigit(runes[i-1])) {
				text = append(text, ' ')
			}
		}
		text = append(text, unicode.ToLower(r))
	}
	return strings.Join(strings.Fields(string(text)), " ")
}

// micro spells the µ of µm, which has two forms, as u.
var micro = strings.NewReplacer("µ", "u", "μ", "u", "Μ", "U")
