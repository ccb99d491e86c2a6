package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/escell/escell/internal/cores"
	"github.com/escell/escell/internal/engine/kernel"
)

// maxPage bounds what one page of a Parquet column may unpack to.
const maxPage = 1 << 30

func (f *File) openParquet(_ context.Context, o Options) error {
	f.unit = "row"
	file, done, err := f.parquetFile()
	if err != nil {
		return err
	}
	defer done()
	var leaves []leaf
	for _, path := range file.Schema().Columns() {
		column, _ := file.Schema().Lookup(path...)
		if column.MaxRepetitionLevel > 0 && len(path) > 2 && path[len(path)-2] == "list" {
			path = path[:len(path)-2]
		}
		l := newLeaf(column)
		leaves = append(leaves, l)
		f.Columns = append(f.Columns, Column{Name: strings.Join(path, "."), Kind: l.kind, Mark: o.Mark, Wordy: l.wordy})
	}
	f.start = func(r Request) (cursor, error) {
		file, done, err := f.parquetFile()
		if err != nil {
			return nil, err
		}
		p := &parquetCursor{groups: file.RowGroups(), done: done, leaves: leaves, threads: cores.Count(o.Threads)}
		p.slots = make([]int, len(leaves))
		for _, wanted := range [][]int{r.Numbers, r.Keep} {
			for _, c := range wanted {
				if c != Absent && p.slots[c] == 0 {
					p.columns = append(p.columns, pageReader{column: c})
					p.slots[c] = len(p.columns)
				}
			}
		}
		return p, nil
	}
	return nil
}

func (f *File) parquetFile() (file *parquet.File, done func(), err error) {
	content, closeFile, err := f.input.open(true)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			closeFile()
		}
	}()
	defer guard(f.Name, &err)
	file, err = parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, damaged(f.Name, err)
	}
	// A few bytes can declare any number of rows, but no writer fits this many into them.
	rows := int64(0)
	for _, group := range file.RowGroups() {
		if rows += min(group.NumRows(), 1<<50); group.NumRows() < 0 || tooLargeUnpacked(rows, content.Size()) {
			return nil, nil, damaged(f.Name, errUnpacked)
		}
	}
	if rows != file.NumRows() {
		return nil, nil, damaged(f.Name, errors.New("its counts of rows disagree"))
	}
	return file, closeFile, nil
}

// parquetCursor holds one page of each wanted column, however large the file's row groups are.
type parquetCursor struct {
	groups  []parquet.RowGroup // those not yet begun
	done    func()
	leaves  []leaf
	threads int
	columns []pageReader
	slots   []int // for each column of the file, its place in columns plus one
	left    int64 // rows in this group
	row     int
}

type pageReader struct {
	column int
	pages  parquet.Pages
	page   parquet.Page
	used   int64
	rows   int64
}

func (r *pageReader) advance(name string) (err error) {
	defer guard(name, &err)
	for r.used == r.rows {
		parquet.Release(r.page)
		if r.page, err = r.pages.ReadPage(); err != nil {
			return damaged(name, err)
		}
		if r.page.Size() > maxPage {
			return fmt.Errorf("%s has a page past the limit of %d GiB; write it with smaller pages", name, maxPage>>30)
		}
		r.used, r.rows = 0, r.page.NumRows()
	}
	return nil
}

func (r *pageReader) close() {
	if r.pages != nil {
		parquet.Release(r.page)
		_ = r.pages.Close()
	}
	*r = pageReader{column: r.column}
}

func (p *parquetCursor) close() {
	for i := range p.columns {
		p.columns[i].close()
	}
	p.done()
}

func (p *parquetCursor) next(b *Block) error {
	for p.left == 0 {
		if len(p.groups) == 0 {
			return io.EOF
		}
		for i := range p.columns {
			p.columns[i].close()
			p.columns[i].pages = p.groups[0].ColumnChunks()[p.columns[i].column].Pages()
		}
		p.left, p.groups = p.groups[0].NumRows(), p.groups[1:]
	}
	// The pages of all columns tend to run out together, so the other workers would have nothing to do meanwhile.
	var unpacking errgroup.Group
	unpacking.SetLimit(p.threads)
	for i := range p.columns {
		if r := &p.columns[i]; r.used == r.rows {
			unpacking.Go(func() error { return r.advance(b.File.Name) })
		}
	}
	if err := unpacking.Wait(); err != nil {
		return err
	}
	rows := min(p.left, int64(min(max(blockBytes/2/max(len(p.columns), 1), 256), 8192, b.request.maxRows())))
	for _, r := range p.columns {
		rows = min(rows, r.rows-r.used)
	}
	b.pages = b.pages[:0]
	for i := range p.columns {
		r := &p.columns[i]
		b.pages = append(b.pages, r.page.Slice(r.used, r.used+rows))
		r.used += rows
	}
	b.Rows, b.line = int(rows), p.row+1
	p.left, p.row = p.left-rows, p.row+int(rows)
	return nil
}

func (p *parquetCursor) decode(b *Block) error {
	defer func() {
		for _, page := range b.pages {
			parquet.Release(page)
		}
	}()
	b.resetCounted()
	for j, c := range b.request.Keep {
		if c != Absent {
			if err := p.leaves[c].read(&b.Kept[j], b.pages[p.slots[c]-1], b.Rows); err != nil {
				return damaged(b.File.Name, err)
			}
		}
	}
	// The columns are gathered one after another and then turned into rows, which keeps both steps in cache.
	width := len(b.request.Numbers)
	b.columns = resize(b.columns, width*b.Rows)
	for j, c := range b.request.Numbers {
		if c != Absent {
			if err := p.leaves[c].readNumbers(b, j, b.pages[p.slots[c]-1]); err != nil {
				return err
			}
		}
	}
	kernel.Transpose(b.Numbers, b.columns, width, b.Rows)
	return nil
}
