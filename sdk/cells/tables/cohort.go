package tables

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// cohort is several files seen as one table.
type cohort struct {
	paths []string
	files []*source.File
	// names holds every file's columns, each once. at holds, for each file, the place of each among its own.
	names []string
	at    [][]int
	// fileColumn is the column that we add to tell the files apart, or absent. It holds fileNames.
	fileColumn int
	fileNames  []string
	notes      []string
	threads    int
	// rowTests holds each file's tests for rows that are not cells. A scan delivers those rows with no numbers.
	rowTests [][]rowTest
	// noCells is set if some file's rows are all something else, such as pixels. It says so, and gives the remedy.
	noCells string
	// omitted holds the rows that a scan leaves out, in order.
	omitted []int
}

func openCohort(ctx context.Context, paths []string, o Options) (_ *cohort, err error) {
	c := &cohort{fileColumn: absent, threads: o.Threads}
	if cores.Count(o.Threads) > 1 {
		go patterns() // They compile while the files open.
	}
	if err := c.list(paths, o); err != nil {
		return nil, err
	}
	c.files = make([]*source.File, len(c.paths))
	failures := make([]error, len(c.paths))
	var opening errgroup.Group
	opening.SetLimit(cores.Count(o.Threads))
	for i, path := range c.paths {
		opening.Go(func() error {
			if failures[i] = ctx.Err(); failures[i] == nil {
				c.files[i], failures[i] = o.open(ctx, path, false)
			}
			return failures[i]
		})
	}
	if opening.Wait() != nil {
		c.close()
		return nil, failures[slices.IndexFunc(failures, func(err error) bool { return err != nil })]
	}
	if err = c.findRowTests(ctx); err == nil {
		err = rename(c.files, o.Rename)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	for _, file := range c.files {
		c.add(file)
		if len(c.names) > source.MaxColumns {
			c.close()
			return nil, fmt.Errorf("with %s, the files have more than the limit of %d different columns", file.Name, source.MaxColumns)
		}
	}
	if len(c.files) > 1 || !slices.Equal(paths, c.paths) || o.Group == "file" && !slices.Contains(c.names, "file") {
		c.addFileColumn()
	}
	return c, nil
}

func (c *cohort) close() {
	for _, file := range c.files {
		if file != nil {
			file.Close()
		}
	}
}

func (c *cohort) add(file *source.File) {
	names := file.Names()
	at := pair(c.names, names)
	known := make([]bool, len(names))
	for _, i := range at {
		if i != absent {
			known[i] = true
		}
	}
	for i, name := range names {
		if !known[i] && !file.Columns[i].Copy {
			c.names, at = append(c.names, name), append(at, i)
		}
	}
	c.at, c.notes = append(c.at, at), append(c.notes, file.Notes...)
}

func (c *cohort) addFileColumn() {
	c.nameFiles(c.paths)
	name := "file"
	if slices.Contains(c.names, name) {
		name = unusedName("source file", "_", c.names)
	}
	c.fileColumn, c.names = len(c.names), append(c.names, name)
}

// place returns where a file has a column, or absent.
func (c *cohort) place(file, column int) int {
	if column >= len(c.at[file]) {
		return absent
	}
	return c.at[file][column]
}

// versions returns a column as each file that has it describes it.
func (c *cohort) versions(column int) (versions []source.Column) {
	for i, file := range c.files {
		if at := c.place(i, column); at != absent {
			versions = append(versions, file.Columns[at])
		}
	}
	return versions
}

// lacking returns the first file that does not have a column, or nil.
func (c *cohort) lacking(column int) *source.File {
	for i, file := range c.files {
		if column != c.fileColumn && c.place(i, column) == absent {
			return file
		}
	}
	return nil
}

// title names the cohort in a message.
func (c *cohort) title() string {
	if len(c.files) == 1 {
		return c.files[0].Name
	}
	return fmt.Sprintf("%s and the other files", c.files[0].Name)
}

// findFeatures returns the columns of a model's features, which every file must have.
func (c *cohort) findFeatures(features []string) ([]int, error) {
	if len(features) == 0 {
		return []int{}, nil
	}
	columns := pair(features, c.names)
	for i, file := range c.files {
		var missing []string
		for j, column := range columns {
			if column == absent || c.place(i, column) == absent {
				missing = append(missing, features[j])
			}
		}
		if len(missing) > 0 {
			return nil, missingFeatures(file, missing, features)
		}
	}
	return columns, c.checkNamesakes(columns, func(int) bool { return false }, "--rename")
}

// checkNamesakes refuses to use a column if another of its name has other values, unless that one is set aside.
func (c *cohort) checkNamesakes(used []int, aside func(column int) bool, flag string) error {
	for i := range c.names {
		for _, v := range c.versions(i) {
			if v.Namesake == "" || aside(i) {
				continue
			}
			if first := slices.Index(c.names, v.Namesake); slices.Contains(used, first) {
				return fmt.Errorf("%s: two columns are both named %q and differ; remove one, or pick the later one out as %q with %s",
					c.title(), v.Namesake, v.Name, flag)
			}
		}
	}
	return nil
}

func missingFeatures(file *source.File, missing, all []string) error {
	const shown = 5
	text := fmt.Sprintf("%s lacks %d of the model's %d features:", file.Name, len(missing), len(all))
	for _, name := range missing[:min(len(missing), shown)] {
		text += fmt.Sprintf("\n  %q; the nearest are %s", name, suggest.Nearest(name, file.Names()))
	}
	if len(missing) > shown {
		text += fmt.Sprintf("\n  and %d more", len(missing)-shown)
	}
	return fmt.Errorf("%s\nadd the columns, or give their other names with --rename %s", text, suggestRenaming(missing[0], file.Names(), all))
}

// parts turns a request for the cohort's columns into one for each file. Further kept columns may follow those asked for.
func (c *cohort) parts(r source.Request) ([]source.Part, []rowFilter) {
	parts, filters := make([]source.Part, len(c.files)), make([]rowFilter, len(c.files))
	for i, file := range c.files {
		parts[i] = source.Part{File: file, Request: source.Request{Lenient: r.Lenient}}
		for _, column := range r.Numbers {
			parts[i].Request.Numbers = append(parts[i].Request.Numbers, c.place(i, column))
		}
		for _, column := range r.Keep {
			parts[i].Request.Keep = append(parts[i].Request.Keep, c.place(i, column))
		}
		filters[i] = newRowFilter(c.rowTests[i], &parts[i].Request)
	}
	return parts, filters
}

// scan is source.Scan with a request for the cohort's columns.
func (c *cohort) scan(ctx context.Context, r source.Request, newWorker func() source.Worker) (rows int, err error) {
	parts, filters := c.parts(r)
	fileSlot := slices.Index(r.Keep, c.fileColumn)
	rows, err = source.Scan(ctx, parts, c.threads, func() source.Worker {
		worker := newWorker()
		return source.Worker{Commit: worker.Commit, Work: func(b *source.Block) error {
			if fileSlot != absent {
				b.Kept[fileSlot].Repeat([]byte(c.fileNames[b.Part]), b.Rows)
			}
			filters[b.Part].blank(b)
			if b.Omit(c.omitted); b.Rows == 0 {
				return nil
			}
			return worker.Work(b)
		}}
	})
	return rows - len(c.omitted), err
}

// slot returns the place of a column in a list, to which it is added if it is new.
func slot(list *[]int, column int) int {
	if column != absent && !slices.Contains(*list, column) {
		*list = append(*list, column)
	}
	return slices.Index(*list, column)
}

// keepAsText turns every kept column of a block into text.
func keepAsText(b *source.Block) error {
	for i := range b.Kept {
		b.Kept[i].ToText()
	}
	return nil
}
