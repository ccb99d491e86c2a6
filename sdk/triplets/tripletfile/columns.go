package tripletfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/escell/escell/internal/label"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/triplets"
)

// The headings that edge lists give their columns, as plain returns them, the likeliest first.
var (
	endHeadings = [][2]string{
		{"subject", "object"}, {"head", "tail"}, {"source", "target"}, {"sourcenode", "targetnode"}, {"from", "to"}, {"src", "dst"}, {"src", "tgt"},
		{"source", "destination"}, {"start", "end"}, {"node1", "node2"}, {"entity1", "entity2"}, {"e1", "e2"}, {"subj", "obj"}, {"x", "y"},
	}
	predicateHeadings = []string{
		"predicate", "relation", "relationship", "rel", "pred", "relationtype", "relationshiptype", "reltype", "edgetype", "edgelabel",
		"metaedge", "interaction", "interactiontype",
	}
	// These head a predicate only beside the headings of a subject and an object.
	vagueHeadings = []string{"property", "type", "edge", "label"}
)

// plain reduces a heading such as ":START_ID" or "Source name" to its telling part.
func plain(heading string) string {
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
	for _, suffix := range []string{"id", "name"} {
		if rest, cut := strings.CutSuffix(letters, suffix); cut && rest != "" && letters != "valid" && letters != "isvalid" {
			return rest
		}
	}
	return letters
}

// firstHeading returns the column that bears the earliest of some headings, or -1.
func firstHeading(header []string, headings ...string) int {
	for _, heading := range headings {
		if column := slices.IndexFunc(header, func(cell string) bool { return plain(cell) == heading }); column >= 0 {
			return column
		}
	}
	return -1
}

// placesByRole finds the slots whose headings name their roles. The predicate's place is -1 if only the subject
// and the object are named; all reports that the three are.
func placesByRole(header []string) (places [3]int, all bool) {
	for _, ends := range endHeadings {
		places = [3]int{firstHeading(header, ends[0]), firstHeading(header, slices.Concat(predicateHeadings, vagueHeadings)...), firstHeading(header, ends[1])}
		// Alone, x and y are as likely to be the first two of x, y and z.
		if places[triplets.Subject] >= 0 && places[triplets.Object] >= 0 && (ends[0] != "x" || places[triplets.Predicate] >= 0) {
			return places, places[triplets.Predicate] >= 0
		}
	}
	return [3]int{-1, -1, -1}, false
}

func isNumbers(columns []string) bool {
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(column string) bool {
		number, err := strconv.Atoi(column)
		return err != nil || number < 1
	})
}

// find returns the places of three headings, or else the first that is missing.
func find(header, names []string) (places [3]int, missing string) {
	for slot, name := range names {
		if places[slot] = triplets.Column(header, name); places[slot] < 0 {
			return places, name
		}
	}
	return places, ""
}

// placeSlots returns the columns of the subject, the predicate and the object. Neither the header, which may be
// nil, nor the records hold the truth column.
func (o Options) placeSlots(path string, header []string, records []tables.Record, truth truthColumn) (places [3]int, err error) {
	switch {
	case isNumbers(o.Columns):
		for slot, column := range o.Columns {
			number, _ := strconv.Atoi(column)
			places[slot] = truth.amongOthers(number - 1)
		}
	case header == nil:
		places, err = o.placeUnnamed(records, truth)
	default:
		places, err = o.placeNamed(path, header, records)
	}
	switch {
	case err != nil:
	case places[0] == places[1] || places[0] == places[2] || places[1] == places[2]:
		err = fmt.Errorf("a triplet needs three different columns, not %q", o.Columns)
	case header != nil && slices.Max(places[:]) >= len(header):
		err = fmt.Errorf("a triplet needs three different columns, and the header has %q", header)
	}
	return places, err
}

func (o Options) placeNamed(path string, header []string, records []tables.Record) ([3]int, error) {
	if o.Columns != nil {
		places, missing := find(header, o.Columns)
		if missing != "" {
			return places, suggest.Unknown("column", missing, header)
		}
		return places, nil
	}
	for _, names := range o.usualColumns() {
		if places, missing := find(header, names[:]); missing == "" {
			return places, nil
		}
	}
	first := [3]int{0, 1, 2}
	if len(header) > 3 && isRowNumber(header[0]) {
		first = [3]int{1, 2, 3}
	}
	places, all := placesByRole(header)
	if rest := slices.DeleteFunc(slices.Clone(first[:]), func(place int) bool { return slices.Contains(places[:], place) }); !all && len(rest) == 1 {
		places[triplets.Predicate], all = rest[0], true
	}
	if all {
		return places, nil
	}
	if len(header) <= first[2] {
		return first, nil
	}
	predicate := firstHeading(header[first[0]:first[2]+1], predicateHeadings...)
	if predicate < 0 {
		predicate = o.predicateByValues(records, first, true)
	}
	places = withPredicate(first, predicate)
	if predicate != triplets.Predicate {
		o.notef("The column %q of %s is taken for the predicate; if it is not, give --columns.", header[places[triplets.Predicate]], path)
	}
	// Going by position is wrong if some of the training set's columns stand elsewhere.
	for slot := 0; slot < 3 && o.Like != nil; slot++ {
		if at := triplets.Column(header, o.Like.Slots()[slot]); at >= 0 && at != places[slot] {
			return places, fmt.Errorf("its header has only some of the columns %q; name the three with --columns", o.Like.Slots())
		}
	}
	return places, nil
}

func (o Options) placeUnnamed(records []tables.Record, truth truthColumn) ([3]int, error) {
	first := [3]int{0, 1, 2}
	if places, all := placesByRole(o.Columns); all && o.Like == nil {
		return withPredicate(first, places[triplets.Predicate]), nil
	}
	if o.Columns != nil && o.Like == nil {
		return first, nil
	}
	predicate := o.predicateByValues(records, first, false)
	places := withPredicate(first, predicate)
	if predicate == triplets.Predicate || o.Like != nil {
		return places, nil
	}
	numbers := func(places [3]int) string {
		return fmt.Sprintf("%d,%d,%d", truth.inFile(places[0])+1, truth.inFile(places[1])+1, truth.inFile(places[2])+1)
	}
	return places, fmt.Errorf("it has no header, and column %d looks more like the predicate than column %d does; give --columns %s if it is, and --columns %s if not",
		truth.inFile(predicate)+1, truth.inFile(1)+1, numbers(places), numbers(first))
}

// withPredicate moves one of three columns to the middle.
func withPredicate(columns [3]int, predicate int) [3]int {
	ends := slices.Delete(slices.Clone(columns[:]), predicate, predicate+1)
	return [3]int{ends[0], columns[predicate], ends[1]}
}

// predicateByValues returns which of three columns looks most like the predicate, and the middle one if in doubt.
// With a training set, it is the one that holds that set's predicates. Otherwise it is one that shares no names
// with the others while those share many or, unless sure is set, a last column with far fewer names than the middle.
func (o Options) predicateByValues(records []tables.Record, columns [3]int, sure bool) int {
	const minRows, margin, ratio = 10, 0.2, 3
	names := [3]map[string]bool{{}, {}, {}}
	for _, record := range records {
		for i, column := range columns {
			if column < len(record.Cells) {
				names[i][label.Canonical(strings.TrimSpace(record.Cells[column]))] = true
			}
		}
	}
	if o.Like != nil {
		return predicateLike(o.Like, names)
	}
	// apart holds, for each column, how alike the other two are.
	apart := [3]float64{jaccard(names[1], names[2]), jaccard(names[0], names[2]), jaccard(names[0], names[1])}
	for _, i := range []int{2, 0} {
		if len(records) >= minRows && apart[i] > apart[1]+margin && len(names[i]) < len(names[1]) {
			return i
		}
	}
	if !sure && len(records) >= minRows && apart[2] >= apart[1] && ratio*len(names[2]) <= len(names[1]) {
		return 2
	}
	return triplets.Predicate
}

// predicateLike returns the column with the largest share of a set's predicates among its names.
func predicateLike(like *triplets.Set, names [3]map[string]bool) int {
	predicates := map[string]bool{}
	for _, row := range like.Rows {
		predicates[label.Canonical(row.Triplet[triplets.Predicate].Name)] = true
	}
	share := func(i int) float64 { return float64(common(names[i], predicates)) / float64(max(len(names[i]), 1)) }
	for _, i := range []int{2, 0} {
		if share(i) > share(triplets.Predicate)+0.5 {
			return i
		}
	}
	return triplets.Predicate
}

func common(a, b map[string]bool) (count int) {
	for name := range a {
		if b[name] {
			count++
		}
	}
	return count
}

// jaccard returns the share of two sets' names that both have.
func jaccard(a, b map[string]bool) float64 {
	both := common(a, b)
	return float64(both) / float64(max(len(a)+len(b)-both, 1))
}

// nameColumns returns the names of the slots, or the zero value if they have none, and those of the side columns.
func (o Options) nameColumns(header []string, places [3]int) (slots [3]string, side []string) {
	if header == nil && o.Columns != nil && !isNumbers(o.Columns) {
		if header = o.Columns; o.Like != nil {
			return [3]string(o.Columns), nil
		}
	}
	for column, name := range header {
		if slot := slices.Index(places[:], column); slot >= 0 {
			slots[slot] = name
		} else {
			side = append(side, name)
		}
	}
	if slices.Contains(slots[:], "") || slots[0] == slots[1] || slots[0] == slots[2] || slots[1] == slots[2] {
		slots = [3]string{}
	}
	return slots, side
}
