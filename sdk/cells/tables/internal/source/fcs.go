package source

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/vector"
)

// fcs is the layout of the first data set in a Flow Cytometry Standard file.
type fcs struct {
	parameters   []parameter
	littleEndian bool
	offset       int64
	events       int
	eventBytes   int
	compensation
}

type parameter struct {
	short string // $PnN: the detector
	bytes int
	float bool
	mask  uint64
	// A channel of a logarithmic amplifier is zero * 10^(decades * channel). Any other is divided by gain.
	log                 bool
	decades, zero, gain float64
	span                float64 // $PnR
}

func (f *File) openFCS(_ context.Context, o Options) error {
	f.unit = "event"
	content, done, err := f.input.open(true)
	if err != nil {
		return err
	}
	defer done()
	words, dataStart, err := readKeywords(content)
	if err != nil {
		return damaged(f.Name, err)
	}
	if mode, kind := words.upper("$MODE"), words.upper("$DATATYPE"); mode != "L" && mode != "" || kind == "A" {
		return fmt.Errorf("%s holds histograms or ASCII data; export it as list-mode FCS 3.1 or as CSV", f.Name)
	}
	if words.integer("$PAR") > MaxColumns {
		return tooManyColumns(f.Name)
	}
	layout, err := newFCS(words, dataStart, content.Size())
	if err != nil {
		return damaged(f.Name, err)
	}
	head, err := layout.readHead(content)
	if err != nil {
		return damaged(f.Name, err)
	}
	if words["TRANSFORMATION"] == "" { // flowCore's mark on what it has made linear
		layout.findLogFloats(f, head)
	}
	for _, event := range head {
		layout.scale(event)
	}
	if layout.compensation, err = f.chooseCompensation(words, layout.parameters, head, o.Compensate); err != nil {
		return err
	}
	if words.integer("$NEXTDATA") > 0 {
		f.Note("holds several data sets; read the first")
	}
	f.Columns = layout.columns(words)
	f.start = func(Request) (cursor, error) {
		content, done, err := f.input.open(true)
		return &fcsCursor{fcs: layout, content: content, done: done}, err
	}
	return nil
}

func newFCS(words keywords, dataStart, size int64) (*fcs, error) {
	layout := &fcs{offset: dataStart}
	switch order := strings.ReplaceAll(words["$BYTEORD"], " ", ""); order {
	case "1,2,3,4", "1,2", "1,2,3,4,5,6,7,8":
		layout.littleEndian = true
	case "4,3,2,1", "2,1", "8,7,6,5,4,3,2,1":
	default:
		return nil, fmt.Errorf("$BYTEORD is %q", order)
	}
	for n := range words.integer("$PAR") {
		p, err := newParameter(words, "$P"+strconv.FormatInt(n+1, 10))
		if err != nil {
			return nil, err
		}
		layout.parameters, layout.eventBytes = append(layout.parameters, p), layout.eventBytes+p.bytes
	}
	events := words.integer("$TOT")
	if layout.eventBytes == 0 || events < 0 || dataStart < fcsHeader {
		return nil, errors.New("$PAR, $TOT or the place of the data is missing")
	}
	if held := (size - dataStart) / int64(layout.eventBytes); held < events {
		return nil, fmt.Errorf("it declares %d events and holds %d", events, max(held, 0))
	}
	layout.events = int(events)
	return layout, nil
}

func newParameter(words keywords, prefix string) (parameter, error) {
	kind, width := words.upper(prefix+"DATATYPE"), words.integer(prefix+"B")
	if kind == "" {
		kind = words.upper("$DATATYPE")
	}
	p := parameter{short: words[prefix+"N"], bytes: int(width / 8), float: kind != "I", mask: math.MaxUint64, gain: 1}
	whole := kind == "I" && width%8 == 0 && 8 <= width && width <= 64
	if !whole && (kind != "F" || width != 32) && (kind != "D" || width != 64) {
		return p, fmt.Errorf("%sB is %q for data of type %q", prefix, words[prefix+"B"], kind)
	}
	// flowCore leaves $PnG as it was when it transforms the values or divides by it.
	scaled := words.upper("TRANSFORMATION") == "CUSTOM" || words["FLOWCORE_FCSPNGTRANSFORM"] != ""
	if gain := decimal(words[prefix+"G"]); gain > 0 && !scaled && !strings.EqualFold(p.short, "time") {
		p.gain = gain
	}
	if span := decimal(words[prefix+"R"]); span >= 2 && span < 1<<63 {
		p.mask = 1<<bits.Len64(uint64(span)-1) - 1 // Instruments keep flags in the bits above the range.
		decades, zero, _ := strings.Cut(words[prefix+"E"], ",")
		if p.decades, p.zero = decimal(decades)/span, decimal(zero); p.zero == 0 {
			p.zero = 1 // The standard reads the common "4,0" as "4,1".
		}
		p.span, p.log = span, whole && p.decades > 0
	}
	return p, nil
}

// readHead returns the stored values of the first events.
func (x *fcs) readHead(content *io.SectionReader) (head [][]float64, err error) {
	raw := make([]byte, min(x.events, 2000, blockBytes/x.eventBytes+1)*x.eventBytes)
	if n, err := content.ReadAt(raw, x.offset); n < len(raw) {
		return nil, err
	}
	for stored := range slices.Chunk(raw, x.eventBytes) {
		head = append(head, make([]float64, len(x.parameters)))
		x.unpack(head[len(head)-1], stored)
	}
	return head, nil
}

// findLogFloats settles what $PnE means on floats. FCS 3.1 forbids it there. Some writers store channel numbers as
// floats all the same, and those spread over the range $PnR. Others leave the keyword on values that they have made
// linear, and those pass the range or crowd its low end.
func (x *fcs) findLogFloats(f *File, head [][]float64) {
	var marked []int
	var shares []float64 // of the range
	for i, p := range x.parameters {
		if p.float && p.decades > 0 {
			marked = append(marked, i)
			for _, event := range head {
				if !math.IsNaN(event[i]) {
					shares = append(shares, event[i]/p.span)
				}
			}
		}
	}
	if len(shares) == 0 {
		return
	}
	slices.Sort(shares)
	if shares[0] < 0 || shares[len(shares)-1] > 1 || shares[len(shares)/2] < 0.05 {
		f.Note("read %d channels of floats as stored, since their values are linear though $PnE says otherwise", len(marked))
		return
	}
	for _, i := range marked {
		x.parameters[i].log = true
	}
	f.Note("made %d logarithmic channels of floats linear, as $PnE says", len(marked))
}

// columns names each parameter after its stain, and after its detector where that is needed to tell it apart.
func (x *fcs) columns(words keywords) []Column {
	columns, uses := make([]Column, len(x.parameters)), map[string]int{}
	for i, p := range x.parameters {
		columns[i] = Column{Name: words[fmt.Sprintf("$P%dS", i+1)], Kind: vector.Double}
		if columns[i].Name == "" || strings.EqualFold(p.short, "time") { // Makers give the clock all sorts of titles.
			columns[i].Name = p.short
		}
		if p.float && p.bytes == 4 {
			columns[i].Kind = vector.Float
		}
		uses[columns[i].Name]++
	}
	for i, p := range x.parameters {
		if name := columns[i].Name; uses[name] > 1 && name != p.short {
			columns[i].Name = fmt.Sprintf("%s (%s)", name, p.short)
		}
	}
	return columns
}

type fcsCursor struct {
	*fcs
	content *io.SectionReader
	done    func()
	event   int
}

func (c *fcsCursor) close() { c.done() }

func (c *fcsCursor) next(b *Block) error {
	b.Rows, b.line = min(c.events-c.event, blockBytes/c.eventBytes+1, b.request.maxRows()), c.event+1
	if b.Rows == 0 {
		return io.EOF
	}
	b.raw = resize(b.raw, b.Rows*c.eventBytes)
	if n, err := c.content.ReadAt(b.raw, c.offset+int64(c.event)*int64(c.eventBytes)); n < len(b.raw) {
		return damaged(b.File.Place(b.line), err)
	}
	c.event += b.Rows
	return nil
}

func (c *fcsCursor) decode(b *Block) error {
	b.resetCounted()
	event, scratch := make([]float64, len(c.parameters)), make([]float64, len(c.channels))
	raw, numbers := b.raw, b.Numbers
	for range b.Rows {
		c.unpack(event, raw)
		raw = raw[c.eventBytes:]
		c.scale(event)
		c.apply(event, scratch)
		for j, column := range b.request.Numbers {
			if column != Absent {
				numbers[j] = narrow(event[column])
			}
		}
		numbers = numbers[len(b.request.Numbers):]
		for j, column := range b.request.Keep {
			if column != Absent {
				b.Kept[j].Doubles = append(b.Kept[j].Doubles, event[column])
			}
		}
	}
	return nil
}

// unpack reads the stored values of one event.
func (x *fcs) unpack(event []float64, raw []byte) {
	for i := range x.parameters {
		p := &x.parameters[i]
		var word [8]byte
		if copy(word[:], raw[:p.bytes]); !x.littleEndian {
			slices.Reverse(word[:p.bytes])
		}
		switch n := binary.LittleEndian.Uint64(word[:]); {
		case p.float && p.bytes == 4:
			event[i] = float64(math.Float32frombits(uint32(n)))
		case p.float:
			event[i] = math.Float64frombits(n)
		default:
			event[i] = float64(n & p.mask)
		}
		raw = raw[p.bytes:]
	}
}

// scale makes an event's stored values linear.
func (x *fcs) scale(event []float64) {
	for i := range x.parameters {
		if p := &x.parameters[i]; p.log {
			event[i] = p.zero * math.Pow(10, p.decades*event[i])
		} else {
			event[i] /= p.gain
		}
	}
}
