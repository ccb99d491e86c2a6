package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/escell/escell/internal/text"
	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

// Options says how to open a file.
type Options struct {
	// Mark is the decimal mark, if the user named one.
	Mark  number.Mark
	Sheet string
	// Headless makes the first row of a text file or a sheet a row like any other, and numbers the columns.
	Headless bool
	// Threads bounds the goroutines that unpack the pages of a Parquet file.
	Threads int
	// Compensate is "yes" or "no" if the user said whether to apply an FCS file's spillover matrix.
	Compensate string

	unzipped bool // The bytes came out of a zip archive.
}

// Open works out the format of a table from its first bytes, and reads its header. It takes over the input.
func Open(ctx context.Context, name string, in *Input, o Options) (*File, error) {
	f := &File{Name: name, input: in, unit: "line"}
	err := f.open(ctx, o)
	if err == nil {
		err = f.settleNames(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(ctx context.Context, o Options) (err error) {
	defer guard(f.Name, &err)
	content, packed, done, err := f.input.unpacked(f.Name)
	if err != nil {
		return err
	}
	defer done()
	head, err := content.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return damaged(f.Name, err)
	}
	var binary func(context.Context, Options) error
	switch {
	case bytes.HasPrefix(head, []byte("PAR1")) && bytes.ContainsFunc(head, isControl):
		binary = f.openParquet
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		binary = f.openArchive
	case len(head) > 10 && string(head[:3]) == "FCS" && string(head[6:10]) == "    ":
		binary = f.openFCS
	case isJSON(head):
		return f.openGeoJSON(ctx)
	default:
		for _, format := range unread {
			if bytes.HasPrefix(head, []byte(format.magic)) {
				return errors.New(strings.ReplaceAll(format.advice, "FILE", f.Name))
			}
		}
		return f.openText(ctx, o)
	}
	if packed { // These formats are read out of order.
		err := f.convert(func(w *bufio.Writer) error {
			if _, err := content.WriteTo(w); err != nil {
				return damaged(f.Name, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return binary(ctx, o)
}

// isJSON reports whether text starts with an object, or with a list of them.
func isJSON(head []byte) bool {
	head, _ = text.Decode(head) // What comes before a character that was cut is enough.
	rest, object := bytes.CutPrefix(bytes.TrimLeft(head, "[ \t\r\n"), []byte("{"))
	return object && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

// unread lists the formats that users bring and that need another program first.
var unread = []struct{ magic, advice string }{
	{"\x89HDF", "FILE is an h5ad or another HDF5 file, which escell reads through its Python package:\n" +
		"    import anndata, escell\n" +
		"    escell.train(anndata.read_h5ad(r\"FILE\"), label=\"phenotype\", out=\"run\")"},
	{"\xd0\xcf\x11\xe0", "FILE is an old .xls workbook or one with a password; save it as .xlsx or CSV without one"},
	{"II*\x00", imageAdvice}, {"MM\x00*", imageAdvice}, {"II+\x00", imageAdvice}, {"MM\x00+", imageAdvice},
	{"\x28\xb5\x2f\xfd", packedAdvice}, {"\xfd7zXZ", packedAdvice}, {"BZh91AY", packedAdvice},
	{"ARROW1", "FILE is an Arrow or Feather file; save it as Parquet"},
	{"SQLite format 3", "FILE is a database; export its table of cells as CSV or Parquet"},
}

const (
	imageAdvice  = "FILE is an image, not a table; make a table of it with 'escell measure'"
	packedAdvice = "FILE is compressed with something other than gzip; unpack it first"
)

// convert puts what write makes in the place of the file's bytes.
func (f *File) convert(write func(*bufio.Writer) error) error {
	in, err := converted(write)
	if err == nil {
		f.input.Close()
		f.input = in
	}
	return err
}
