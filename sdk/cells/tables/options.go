package tables

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/number"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// Options says how to read a table. The zero value works everything out from the file.
type Options struct {
	Label      string   `json:"label,omitempty" help:"the column of classes; without it the cells are unlabelled"`
	Group      string   `json:"group,omitempty" help:"the column whose values a split keeps whole; file is the file that a row came from"`
	Features   []string `json:"features,omitempty" help:"the measurements to use: a pattern with * and ? picks among the measurements, and a name takes any column; an entry may be a list with commas"`
	Ignore     []string `json:"ignore,omitempty" help:"the columns to leave out, by name or by pattern"`
	Covariates []string `json:"covariates,omitempty" help:"columns for a game to use, such as a batch or an age, which no agent sees"`
	Labels     string   `json:"labels,omitempty" help:"a second table that holds the labels"`
	Decimal    string   `json:"decimal,omitempty" help:"point or comma; when it is empty, the file must show which it uses"`
	Sheet      string   `json:"sheet,omitempty" help:"the sheet of a workbook that has several"`
	Compensate string   `json:"compensate,omitempty" help:"yes or no, to apply the spillover matrix of an FCS file; when it is empty, it is applied to values that no program has compensated or transformed"`
	Rename     []string `json:"rename,omitempty" help:"entries such as PanCK=CK, each of which replaces a marker's name in all its columns, or a whole column's name; an entry may be a list with commas"`

	// DefaultGroup is the Group if that is empty and every file has this column.
	DefaultGroup string `json:"-"`
	// DefaultLabel is the column in which a model of niches first looks for the cell types, if Label is empty.
	DefaultLabel string `json:"-"`
	// Stdin is what the path "-" reads.
	Stdin io.Reader `json:"-"`
	// Frames holds tables that are in memory. A path that is one of its keys means that table, and no file.
	Frames map[string]Frame `json:"-"`
	// Threads is the number of cores to parse on. Zero means all of them.
	Threads int `json:"-"`

	// spooled maps the paths that can be read only once to their copies.
	spooled map[string]*source.Input
}

// Spool returns options with which standard input and pipes among the paths can be read more than once, as by
// Read and then Annotate. It keeps what is read of them in a temporary file until remove is called.
func Spool(paths []string, o Options) (spooled Options, remove func(), err error) {
	inputs := map[string]*source.Input{}
	remove = func() {
		for _, in := range inputs {
			in.Close()
		}
	}
	for _, path := range append([]string{o.Labels}, paths...) {
		info, err := os.Stat(path)
		if _, held := o.Frames[path]; held || inputs[path] != nil || path != "-" && (err != nil || info.IsDir() || info.Mode().IsRegular()) {
			continue
		}
		in, err := o.input(path)
		if err != nil {
			remove()
			return o, nil, err
		}
		inputs[path] = in
	}
	o.spooled = inputs
	return o, remove, nil
}

func (o Options) groupIn(c *cohort) string {
	if o.Group != "" || o.DefaultGroup == "" {
		return o.Group
	}
	if column := pair([]string{o.DefaultGroup}, c.names)[0]; column == absent || c.lacking(column) != nil {
		return ""
	}
	return o.DefaultGroup
}

func (o Options) input(path string) (*source.Input, error) {
	if in := o.spooled[path]; in != nil {
		return in.Share(), nil
	}
	return source.NewInput(path, o.Stdin)
}

// open reads the header of one file, or takes its first row for a row like any other.
func (o Options) open(ctx context.Context, path string, headless bool) (*source.File, error) {
	mark, ok := map[string]number.Mark{
		"": number.Unknown, "point": number.Point, ".": number.Point, "comma": number.Comma, ",": number.Comma,
	}[strings.ToLower(o.Decimal)]
	if !ok {
		return nil, fmt.Errorf("the decimal mark is %q; it must be point or comma", o.Decimal)
	}
	compensate, ok := map[string]string{"": "", "auto": "", "yes": "yes", "no": "no"}[strings.ToLower(o.Compensate)]
	if !ok {
		return nil, fmt.Errorf("--compensate is %q; it must be yes, no or auto", o.Compensate)
	}
	if frame, held := o.Frames[path]; held {
		return frame.open(path, mark)
	}
	in, err := o.input(path)
	if err != nil {
		return nil, err
	}
	if path == "-" {
		path = "standard input"
	}
	return source.Open(ctx, path, in, source.Options{Mark: mark, Sheet: o.Sheet, Headless: headless, Threads: o.Threads, Compensate: compensate})
}
