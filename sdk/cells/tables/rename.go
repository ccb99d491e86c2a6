package tables

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// renaming is one entry of Options.Rename.
type renaming struct {
	from, to string
	prefix   *regexp.Regexp // matches from, in any letter case, at the start of a text
	used     bool
}

func parseRenamings(entries []string) (all []renaming, err error) {
	for _, entry := range entries {
		parts := splitList(entry)
		if strings.Count(entry, "=") == 1 && len(parts) > 1 && !strings.HasSuffix(entry, ",") {
			parts = []string{entry} // The commas are inside the names.
		}
		for _, part := range parts {
			from, to, _ := strings.Cut(label.Canonical(part), "=")
			from, to = strings.TrimSpace(from), strings.TrimSpace(to)
			prefix, err := regexp.Compile("(?i)^" + regexp.QuoteMeta(from))
			if from == "" || to == "" || err != nil {
				return nil, fmt.Errorf("--rename: write %q as THEIRS=TRAINED, such as PanCK=CK", part)
			}
			if slices.ContainsFunc(all, func(r renaming) bool { return strings.EqualFold(r.from, from) }) {
				return nil, fmt.Errorf("--rename: %q is given twice", from)
			}
			all = append(all, renaming{from: from, to: to, prefix: prefix})
		}
	}
	slices.SortStableFunc(all, func(a, b renaming) int { return cmp.Compare(len(b.from), len(a.from)) })
	return all, nil
}

// rename applies Options.Rename to the columns of some files. All entries apply at once, so two names can be swapped.
func rename(files []*source.File, entries []string) error {
	all, err := parseRenamings(entries)
	if len(all) == 0 {
		return err
	}
	original := files[0].Names()
	for _, file := range files {
		was := map[string]string{}
		for i, name := range file.Names() {
			renamed := replaceWords(name, all)
			if other, ok := was[renamed]; ok && other != name {
				return fmt.Errorf("%s: --rename would call both %q and %q %q; give one of them another name too", file.Name, other, name, renamed)
			}
			if renamed != name {
				file.Columns[i].Namesake = ""
			}
			file.Columns[i].Name, was[renamed] = renamed, name
		}
	}
	for _, r := range all {
		if !r.used {
			return fmt.Errorf("--rename: no column of %s has %q in its name; the nearest are %s", files[0].Name, r.from, suggest.Nearest(r.from, original))
		}
	}
	return nil
}

// replaceWords replaces only whole words, so CD4 leaves CD45 alone. The longest entry that fits wins.
func replaceWords(name string, all []renaming) string {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	splitsWord := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(name[:at])
		after, _ := utf8.DecodeRuneInString(name[at:])
		return isWord(before) && isWord(after)
	}
	var out strings.Builder
	done := 0
	for at := range name {
		if at < done || splitsWord(at) {
			continue
		}
		for i, r := range all {
			if end := at + len(r.prefix.FindString(name[at:])); end > at && !splitsWord(end) {
				out.WriteString(name[done:at] + r.to)
				done, all[i].used = end, true
				break
			}
		}
	}
	return out.String() + name[done:]
}

// suggestRenaming returns the entry that would supply a missing feature, if exactly one of the columns that are no
// features differs from it in just one word. Otherwise it returns the form of an entry.
func suggestRenaming(missing string, columns, features []string) string {
	split := func(name string) []string {
		return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" _:", r) })
	}
	wanted, taken := split(missing), pair(columns, features)
	var entries []string
	for i, column := range columns {
		var differences []string
		if have := split(column); taken[i] == absent && len(have) == len(wanted) && len(have) > 1 {
			for j := range have {
				if !strings.EqualFold(have[j], wanted[j]) {
					differences = append(differences, have[j]+"="+wanted[j])
				}
			}
		}
		if len(differences) == 1 {
			entries = append(entries, differences[0])
		}
	}
	if len(entries) != 1 {
		return "THEIRS=TRAINED"
	}
	return fmt.Sprintf("THEIRS=TRAINED, perhaps --rename %q", entries[0])
}
