package source

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// MaxArchive bounds what a zip archive, such as an xlsx file, may unpack to.
const MaxArchive = 16 << 30

// openArchive reads a workbook, or the one table in any other zip archive.
func (f *File) openArchive(ctx context.Context, o Options) error {
	content, done, err := f.input.open(true)
	if err != nil {
		return err
	}
	defer done()
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return damaged(f.Name, err)
	}
	size := uint64(0)
	for _, member := range archive.File {
		size += min(member.UncompressedSize64, MaxArchive+1)
	}
	if size > MaxArchive || tooLargeUnpacked(int64(size), content.Size()) {
		return fmt.Errorf("%s unpacks to more than the limit of %d GiB, or of %d times its size; save the table as CSV",
			f.Name, MaxArchive>>30, MaxRatio)
	}
	var tables []*zip.File
	var names []string
	for _, member := range archive.File {
		if err := checkName(member, content); err != nil {
			return damaged(f.Name, err)
		}
		// macOS adds hidden files to every archive that it makes.
		if !member.FileInfo().IsDir() && !strings.HasPrefix(path.Base(member.Name), ".") {
			tables, names = append(tables, member), append(names, member.Name)
		}
	}
	if slices.Contains(names, "xl/workbook.xml") {
		return f.openWorkbook(ctx, archive, content, o)
	}
	if len(tables) != 1 || o.unzipped {
		return fmt.Errorf("%s is a zip archive that holds %.40q, and not one table or an xlsx workbook; unpack it, or save it as .xlsx or CSV",
			f.Name, names[:min(len(names), 3)])
	}
	if err := f.convert(func(w *bufio.Writer) error { return f.unzip(tables[0], w) }); err != nil {
		return err
	}
	o.unzipped = true
	return f.open(ctx, o)
}

// unzip copies a member to its end, where its checksum is verified.
func (f *File) unzip(member *zip.File, to io.Writer) error {
	content, err := member.Open()
	if err == nil {
		_, err = io.Copy(to, content)
	}
	if err != nil {
		return damaged(f.Name, err)
	}
	return nil
}

// checkName compares a member's name in the directory with the one before its data, since no checksum covers either.
func checkName(member *zip.File, content io.ReaderAt) error {
	start, err := member.DataOffset()
	if err != nil {
		return err
	}
	for _, extra := range []int{1 << 8, 1 << 16} { // what may lie between the name and the data
		header := make([]byte, min(int64(len(member.Name)+extra), start))
		if _, err := content.ReadAt(header, start-int64(len(header))); err != nil {
			return err
		}
		if bytes.Contains(header, []byte(member.Name)) {
			return nil
		}
	}
	return fmt.Errorf("its directory has a wrong name, %.40q", member.Name)
}
