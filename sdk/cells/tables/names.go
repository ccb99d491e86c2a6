package tables

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

const absent = source.Absent

// loosen is label.Fold that also removes the differences of punctuation that programs make: R turns "HLA-DR" into "HLA.DR".
// Signs stay, since CD8+ is not CD8-.
func loosen(name string) string {
	name = label.Fold(micro.Replace(name))
	sign := name[len(strings.TrimRight(name, "-")):]
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r != '+' && r != '%' && !unicode.IsLetter(r) && !unicode.IsNumber(r)
	}), " ") + sign
}

// pair returns, for each wanted name, the index of its own name among have, or absent. An exact match comes first,
// then one in other letter case, then one with other punctuation; those two count only where there is no choice.
func pair(wanted, have []string) []int {
	found := slices.Repeat([]int{absent}, len(wanted))
	taken := make([]bool, len(have))
	for tier, key := range []func(string) string{strings.TrimSpace, label.Fold, loosen} {
		if !slices.Contains(found, absent) {
			break
		}
		free := map[string][]int{}
		for i, name := range have {
			if !taken[i] {
				free[key(name)] = append(free[key(name)], i)
			}
		}
		for i, name := range wanted {
			if found[i] != absent {
				continue
			}
			if name = key(name); len(free[name]) == 1 || len(free[name]) > 1 && tier == 0 {
				found[i], taken[free[name][0]], free[name] = free[name][0], true, free[name][1:]
			}
		}
	}
	for i, name := range wanted {
		if found[i] == absent && strings.ContainsRune(name, unicode.ReplacementChar) {
			if at := matchLost(name, have); at != absent && !taken[at] {
				found[i], taken[at] = at, true
			}
		}
	}
	return found
}

// matchLost finds a feature of a stored model whose name has U+FFFD where a character was lost.
func matchLost(name string, have []string) int {
	if matches := glob(strings.ReplaceAll(name, string(unicode.ReplacementChar), "?*"), have); len(matches) == 1 {
		return matches[0]
	}
	return absent
}

// find returns the index of the column that the user means by a name.
func find(name string, have []string) (int, error) {
	if i := pair([]string{name}, have)[0]; i != absent {
		return i, nil
	}
	return absent, suggest.Unknown("column", name, have)
}

// selection is the columns that one entry of Options.Features or Options.Ignore matches.
type selection struct {
	columns []int
	named   bool // by a name, not a pattern
}

// selectColumns resolves names, patterns and lists of them. One that matches nothing is an error, since a
// mistyped --ignore would otherwise leave its column in.
func selectColumns(entries, have []string) (selections []selection, err error) {
	for _, entry := range entries {
		parts := []string{entry}
		if pair(parts, have)[0] == absent || strings.ContainsAny(entry, "*?") && !slices.Contains(have, entry) {
			parts = splitList(entry)
		}
		for _, part := range parts {
			if !strings.ContainsAny(part, "*?") || slices.Contains(have, part) {
				i, err := find(part, have)
				if err != nil {
					return nil, err
				}
				selections = append(selections, selection{[]int{i}, true})
				continue
			}
			matches := glob(part, have)
			if len(matches) == 0 {
				return nil, fmt.Errorf("no column matches %q; the nearest are %s", part, suggest.Nearest(strings.Trim(part, "*?"), have))
			}
			selections = append(selections, selection{columns: matches})
		}
	}
	return selections, nil
}

// glob knows only * and ?, because names hold brackets, slashes and backslashes.
func glob(pattern string, have []string) (matches []int) {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(label.Fold(pattern)))
	compiled, err := regexp.Compile("^" + expression + "$")
	for i, name := range have {
		if err == nil && compiled.MatchString(label.Fold(name)) {
			matches = append(matches, i)
		}
	}
	return matches
}

// splitList splits at the commas that are outside brackets, as inForm has "Mean (Counts, Total Weighting)".
func splitList(list string) (parts []string) {
	depth := 0
	for _, part := range strings.Split(list, ",") {
		if depth > 0 {
			parts[len(parts)-1] += "," + part
		} else if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.TrimLeft(part, " "))
		}
		depth = max(0, depth+strings.Count(part, "(")-strings.Count(part, ")"))
	}
	return parts
}

// unusedName returns name with a suffix that makes it differ from all of taken.
func unusedName(name, suffix string, taken []string) string {
	for slices.Contains(taken, name) {
		name += suffix
	}
	return name
}
