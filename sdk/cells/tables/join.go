package tables

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// join holds the labels of a second file.
type join struct {
	name   string
	names  dictionary
	labels []int32 // of the file's rows
	// keys are the table's columns that identify a cell. Without any, the rows are joined in order.
	keys []int
	// rows finds a row by the hash of its keys. At 64 bits, a clash is not to be expected among 50 million cells.
	rows map[uint64]int32
	seed maphash.Seed
	how  string
}

var errRepeated = errors.New("the id is not unique")

func readLabels(ctx context.Context, table *plan, o Options) (*join, error) {
	path := o.Labels
	o.Labels, o.Sheet, o.Group, o.Compensate, o.Rename = "", "", "", "", nil
	o, remove, err := Spool([]string{path}, o)
	if err != nil {
		return nil, err
	}
	defer remove()
	file, err := o.open(ctx, path, true)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Headless && len(file.Columns) == 1 {
		return readLabelList(ctx, table, file, o.Label)
	}
	c, err := openCohort(ctx, []string{path}, o)
	if err != nil {
		return nil, err
	}
	defer c.close()
	second := byName(c)
	if second.label, err = labelColumn(second, o.Label); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	theirs, ours := sharedKeys(second, table)
	if err := c.checkNamesakes(append(theirs, second.label), func(int) bool { return false }, "--label"); err != nil {
		return nil, err
	}
	if theirs != nil { // In a join by row, every row counts.
		if err := c.omitNonCells(ctx); err != nil {
			return nil, err
		}
	}
	j, err := readJoin(ctx, second, table, theirs, ours)
	// Ids start again in each image, and the two files may call the image's column differently.
	if a, b := second.sampleColumns(), table.sampleColumns(); errors.Is(err, errRepeated) && len(theirs) == 1 && len(a) > 0 && len(b) > 0 {
		return readJoin(ctx, second, table, append(theirs, a[0]), append(ours, b[0]))
	}
	return j, err
}

func labelColumn(second *plan, name string) (int, error) {
	if name != "" {
		return find(name, second.names)
	}
	for _, columns := range [][]int{second.using(className), append(second.having(Derived), second.having(Feature)...)} {
		if len(columns) == 1 {
			return columns[0], nil
		}
	}
	return absent, fmt.Errorf("name the column that holds the labels with --label; the columns are %.30q", second.names[:min(len(second.names), 20)])
}

// sharedKeys pairs the columns that identify a cell in the two files: its id, then the samples that both name.
func sharedKeys(second, table *plan) (theirs, ours []int) {
	same := func(a, b []int) (as, bs []int) {
		// An exact name comes first: CosMx has both cell_ID and cell_id.
		for _, key := range []func(string) string{strings.TrimSpace, loosen} {
			for _, i := range a {
				at := slices.IndexFunc(b, func(j int) bool { return key(table.names[j]) == key(second.names[i]) && !slices.Contains(bs, j) })
				if at >= 0 && i != second.label && !slices.Contains(as, i) {
					as, bs = append(as, i), append(bs, b[at])
				}
			}
		}
		return as, bs
	}
	a, b := second.using(cellKey), table.using(cellKey)
	if theirs, ours = same(a, b); theirs == nil && a != nil && b != nil {
		theirs, ours = a, b
	}
	// Any other id must have one name in both. A row number starts at 0 in one program and 1 in the next.
	for _, columns := range [][]int{second.having(ID), onlyOther(second)} {
		if theirs == nil {
			theirs, ours = same(columns, slices.Concat(table.having(ID), table.having(Feature), table.having(Derived)))
		}
	}
	if theirs == nil {
		return nil, nil
	}
	a, b = same(second.sampleColumns(), table.sampleColumns())
	return append(theirs[:1], a...), append(ours[:1], b...)
}

// onlyOther returns the column beside the label in a file of two, which can hardly be anything but its key.
func onlyOther(second *plan) []int {
	if other := 1 - second.label; len(second.names) == 2 && (second.columns[other].rule == unknown || words(second.names[other]) == "name") {
		return []int{other}
	}
	return nil
}

func readJoin(ctx context.Context, second, table *plan, theirs, ours []int) (*join, error) {
	j := &join{name: second.title(), keys: ours, rows: map[uint64]int32{}, seed: maphash.MakeSeed(), how: "by row", names: labelsIn(second.names[second.label])}
	var keep, slots []int
	var names []string
	for i, column := range theirs {
		slots, names = append(slots, slot(&keep, column)), append(names, fmt.Sprintf("%q", table.names[ours[i]]))
		j.how = "on " + strings.Join(names, " and ")
	}
	label, numbering := slot(&keep, second.label), order{slot: absent}
	if ids := slices.DeleteFunc(second.having(ID), func(i int) bool { return i == second.label }); slots == nil && len(ids) > 0 {
		numbering = order{slot: slot(&keep, ids[0])}
	}
	_, err := second.scan(ctx, source.Request{Keep: keep}, func() source.Worker {
		return source.Worker{Work: keepAsText, Commit: func(b *source.Block) error {
			for row, text := range b.Kept[label].Texts {
				if err := j.add(text, b.File, b.Lines[row]); err != nil {
					return err
				}
				if slots == nil {
					numbering.see(b, row)
					continue
				}
				key := j.hash(b, slots, row)
				if _, ok := j.rows[key]; ok {
					return repeated(b, slots, row)
				}
				j.rows[key] = int32(len(j.labels) - 1)
			}
			return nil
		}}
	})
	if err == nil && slots == nil {
		var rows int
		if rows, err = table.countRows(ctx); err == nil {
			err = j.checkRows(table, rows)
		}
	}
	if err == nil && numbering.shuffled() {
		err = fmt.Errorf("%s: its column %q shows that its rows were sorted, and %s has no such column to join them on; "+
			"give both files a column of cell ids under one name", j.name, second.names[keep[numbering.slot]], table.title())
	}
	return j, err
}

func (j *join) add(label []byte, file *source.File, line int) error {
	code := j.names.count(label)
	if j.labels = append(j.labels, code); j.names.counts[code] == 1 {
		return checkLabel(label, len(j.names.texts), file.Place(line))
	}
	return nil
}

func (j *join) hash(b *source.Block, slots []int, row int) uint64 {
	var h maphash.Hash
	h.SetSeed(j.seed)
	for i, s := range slots {
		key := idText(b.Kept[s].Texts[row])
		if i > 0 {
			key = stem(key)
		}
		_, _ = h.WriteString(key) // A hash never fails.
		_ = h.WriteByte(0)
	}
	return h.Sum64()
}

// stem drops the extensions of a sample's name, since a.csv holds the cells of a.ome.tiff.
func stem(name string) string {
	for {
		extension := strings.ToLower(filepath.Ext(name))
		image := slices.Contains([]string{".gz", ".ome", ".tif", ".tiff", ".qptiff", ".im3", ".czi", ".svs", ".png"}, extension)
		if !image && !slices.Contains(extensions, extension) {
			return strings.ToLower(name)
		}
		name = name[:len(name)-len(filepath.Ext(name))]
	}
}

func repeated(b *source.Block, slots []int, row int) error {
	return fmt.Errorf("%s: %w (%.40q), so labels cannot be joined on it; give both files a column that names the image or file",
		b.File.Place(b.Lines[row]), errRepeated, b.Kept[slots[0]].Texts[row])
}

// joiner looks up the rows of one scan.
type joiner struct {
	*join
	slots   []int
	texts   [][]byte
	used    []bool
	matched int
	// inputRow undoes the table's omissions, for a join by row.
	inputRow func(int) int
}

func (j *join) begin(keep *[]int, inputRow func(int) int) *joiner {
	scan := &joiner{join: j, used: make([]bool, len(j.labels)), inputRow: inputRow}
	for _, column := range j.keys {
		scan.slots = append(scan.slots, slot(keep, column))
	}
	for _, text := range j.names.texts {
		scan.texts = append(scan.texts, []byte(text))
	}
	return scan
}

func (j *joiner) label(b *source.Block, row int) ([]byte, error) {
	at := int32(j.inputRow(b.First + row))
	ok := int(at) < len(j.labels)
	if j.slots != nil {
		at, ok = j.rows[j.hash(b, j.slots, row)]
	}
	if !ok {
		return nil, nil
	}
	if j.used[at] {
		return nil, repeated(b, j.slots, row)
	}
	j.used[at], j.matched = true, j.matched+1
	return j.texts[j.labels[at]], nil
}

// outcome returns the line that tells the user how the join went.
func (j *joiner) outcome(rows int) (string, error) {
	if j.matched == 0 {
		return "", fmt.Errorf("no row of %s matches a cell when they are joined %s; check that both files use the same ids", j.name, j.how)
	}
	// The note is kept in the run, which may be sent on, so it does not give the path.
	note := fmt.Sprintf("joined %s %s: %d of %d cells matched", filepath.Base(j.name), j.how, j.matched, rows)
	if spare := len(j.labels) - j.matched; spare > 0 {
		note += fmt.Sprintf(", and %d of its rows match no cell", spare)
	}
	return note, nil
}
