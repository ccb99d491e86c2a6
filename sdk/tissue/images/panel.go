package images

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// panel lists the channels of a panel file, in the image's order.
type panel []panelRow

type panelRow struct {
	name string
	// id is what the instrument calls the channel, such as its metal.
	id string
	// dropped marks a channel that a pipeline leaves out of the images that it writes.
	dropped       bool
	cycle, number float64
}

// parsePanel reads a plain list, or a table such as MCMICRO's markers.csv or steinbock's panel.csv.
func parsePanel(rows [][]string) (p panel, err error) {
	for i, row := range rows {
		if column(row, nameTitles...) >= 0 {
			p = parseTable(row, rows[i+1:])
			rows = nil
			break
		}
	}
	for _, row := range rows {
		filled := slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return strings.TrimSpace(cell) == "" })
		if len(rows) > 1 && len(filled) > 1 {
			return nil, fmt.Errorf(`the panel has several columns, but none is called "marker" or "name"; add that header, or %w`, ErrPanel)
		}
		for _, name := range filled {
			p = append(p, panelRow{name: name})
		}
	}
	if len(p) == 0 {
		return nil, fmt.Errorf("the panel names no channels; %w", ErrPanel)
	}
	return p, nil
}

var nameTitles = []string{"marker name", "marker", "markers", "target", "antigen", "antibody", "name", "channel name", "channel", "channels"}

// column returns the place in a header of the first title that it has, or -1.
func column(header []string, titles ...string) int {
	for _, title := range titles {
		if i := slices.IndexFunc(header, func(cell string) bool { return nameKey(cell) == nameKey(title) }); i >= 0 {
			return i
		}
	}
	return -1
}

func parseTable(header []string, rows [][]string) panel {
	cellOf := func(titles ...string) func(row []string) string {
		i := column(header, titles...)
		return func(row []string) string {
			if i < 0 || i >= len(row) {
				return ""
			}
			return strings.TrimSpace(row[i])
		}
	}
	name, id, keep, remove := cellOf(nameTitles...), cellOf("metal tag", "metal", "channel", "channel name"), cellOf("keep"), cellOf("remove")
	cycle, number := cellOf("cycle number", "cycle"), cellOf("channel number", "channel")
	var p panel
	numbered := true
	for _, row := range rows {
		r := panelRow{name: name(row), id: id(row), dropped: isFalse(keep(row)) || isTrue(remove(row))}
		r.cycle, _ = parseNumber(cycle(row))
		var isNumber bool
		if r.number, isNumber = parseNumber(number(row)); !isNumber {
			numbered, r.name = false, cmp.Or(r.name, r.id)
		}
		p = append(p, r)
	}
	// A spreadsheet may have sorted the rows by name. The numbers run through all cycles, or start again in each.
	byNumber := func(a, b panelRow) int { return cmp.Compare(a.number, b.number) }
	byCycle := func(a, b panelRow) int { return cmp.Or(cmp.Compare(a.cycle, b.cycle), byNumber(a, b)) }
	for _, order := range []func(a, b panelRow) int{byNumber, byCycle} {
		sorted := slices.SortedFunc(slices.Values(p), order)
		if numbered && len(slices.CompactFunc(slices.Clone(sorted), func(a, b panelRow) bool { return order(a, b) == 0 })) == len(p) {
			return sorted
		}
	}
	return p
}

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil
}

// isFalse knows the spellings of pandas, R and spreadsheets.
func isFalse(text string) bool {
	if value, isNumber := parseNumber(text); isNumber {
		return value == 0
	}
	return slices.Contains([]string{"false", "f", "no", "n", "falsch", "faux", "falso", "onwaar"}, strings.ToLower(text))
}

func isTrue(text string) bool {
	return !isFalse(text) && !slices.Contains([]string{"", "na", "nan", "null", "none", "n/a", "#n/a", "-"}, strings.ToLower(text))
}

// names returns the names of the kept rows or, if an image of that many channels still has the others, of all.
func (p panel) names(channels int) (names []string) {
	for _, row := range p {
		if !row.dropped || len(p) == channels {
			names = append(names, row.name)
		}
	}
	return names
}

// namesByID returns the name of each of an image's own channels, if each has a row of its own. Otherwise it returns nil.
func (p panel) namesByID(own []string) (names []string) {
	byID := map[string]string{}
	for _, row := range p {
		if _, repeated := byID[nameKey(row.id)]; repeated || row.id == "" {
			return nil
		}
		byID[nameKey(row.id)] = row.name
	}
	for _, id := range own {
		name, found := byID[nameKey(id)]
		if !found {
			return nil
		}
		names = append(names, name)
	}
	return names
}
