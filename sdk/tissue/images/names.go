package images

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/escell/escell/internal/text"
)

// given returns the names that the options give to an image of that many channels, or nil.
func (o Options) given(channels int) []string {
	if o.panel != nil {
		return o.panel.names(channels)
	}
	return o.Channels
}

// namesAll reports whether the options give a name to each of that many planes.
func (o Options) namesAll(planes int) bool { return len(o.given(planes)) == planes }

// namesCycles reports whether the options name every plane of a stack that repeats a few channels, as CODEX's cycles do.
// Nobody gives each slice of a volume its own names.
func (o Options) namesCycles(channels, planes int) bool {
	return channels > 1 && planes > channels && o.namesAll(planes)
}

// channelNames chooses between an image's own names and those of the options.
func (o Options) channelNames(own []string) ([]string, error) {
	if names := o.panel.namesByID(own); names != nil {
		return names, nil
	}
	names := o.given(len(own))
	if names == nil && o.panel == nil {
		for i, name := range own {
			if own[i] = decode(name); strings.ContainsRune(own[i], utf8.RuneError) {
				return nil, fmt.Errorf("a character in the name of channel %d, %+q, cannot be decoded; name the channels with --channels", i+1, name)
			}
		}
		return own, nil
	}
	if len(names) != len(own) || o.TrustChannels {
		return names, nil
	}
	return names, checkOrder(names, own)
}

// decode returns the text of a tag as UTF-8. A damaged character, which may be in a part that is never used, is left marked.
func decode(tag string) string {
	if decoded, err := text.Decode([]byte(tag)); err == nil {
		return string(decoded)
	}
	return strings.ToValidUTF8(tag, string(utf8.RuneError))
}

// checkOrder refuses a name that is given to one channel, while the image has it on another.
func checkOrder(given, own []string) error {
	places := map[string][]int{}
	for i, name := range own {
		for _, key := range nameKeys(name) {
			places[key] = append(places[key], i)
		}
	}
	for i, name := range given {
		key := nameKey(name)
		found := places[key]
		agrees := func(j int) bool { return slices.Contains(nameKeys(given[j]), key) && j != i }
		if len(found) > 0 && !slices.Contains(found, i) && !slices.ContainsFunc(found, agrees) {
			return fmt.Errorf("the name %q is given to channel %d, but the image calls channel %d %q; its own names are %s, and %w",
				name, i+1, found[0]+1, own[found[0]], some(own), ErrOrder)
		}
	}
	return nil
}

// nameKeys returns the keys of a name and of its words, so that "Er170_CD3" is found as CD3.
func nameKeys(name string) []string {
	var keys []string
	for _, word := range append(strings.FieldsFunc(name, isSeparator), name) {
		if strings.ContainsFunc(word, unicode.IsLetter) && (len(word) > 1 || word == name) {
			keys = append(keys, nameKey(word))
		}
	}
	return keys
}

// nameKey ignores letter case, spaces and punctuation.
func nameKey(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(name, isSeparator), ""))
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
