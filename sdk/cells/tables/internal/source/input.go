package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/escell/escell/internal/text"
)

// Input is the bytes of a table, which can be read any number of times: a file, or a copy of a stream.
type Input struct {
	path string // of a file, which is open only while it is read, since a cohort may have thousands

	mutex  sync.Mutex
	rest   io.Reader // the part of the stream that is not yet in spool
	spool  *os.File
	size   int64
	owners int
	closer io.Closer
	forget bool
}

// NewInput returns the input at path. Standard input is "-".
func NewInput(path string, stdin io.Reader) (*Input, error) {
	if path == "-" {
		if stdin == nil {
			return nil, errors.New(`cannot read "-": no standard input was given`)
		}
		return spooled(stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case info.IsDir():
		return nil, fmt.Errorf("cannot read %s: it is a folder; name a file", path)
	case info.Mode().IsRegular():
		return &Input{path: path}, nil
	}
	pipe, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	in, err := spooled(pipe)
	if err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	in.closer = pipe
	return in, nil
}

func unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

// spooled copies a stream only as far as it is read, so an endless one that is no table is refused at once.
func spooled(stream io.Reader) (*Input, error) {
	spool, err := os.CreateTemp("", "escell-table-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary copy of the table (set TMPDIR to a writable folder): %w", err)
	}
	_ = os.Remove(spool.Name()) // Where an open file can lose its name, not even a crash leaves the copy behind.
	return &Input{rest: stream, spool: spool, owners: 1}, nil
}

// converted returns the input that write makes.
func converted(write func(*bufio.Writer) error) (*Input, error) {
	in, err := spooled(nil)
	if err != nil {
		return nil, err
	}
	w := bufio.NewWriterSize(in.spool, blockBytes)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	if err == nil {
		in.size, err = in.spool.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Share returns the input for one more owner to close.
func (in *Input) Share() *Input {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.owners++
	return in
}

// Close removes the copy of a stream once its last owner is done.
func (in *Input) Close() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.owners--; in.owners != 0 || in.spool == nil {
		return
	}
	_, _ = in.spool.Close(), os.Remove(in.spool.Name())
	if in.closer != nil {
		_ = in.closer.Close()
	}
}

// LastScan promises that the next scan is the last, so the rest of a stream needs no copy.
func (f *File) LastScan() {
	f.input.mutex.Lock()
	defer f.input.mutex.Unlock()
	f.input.forget = f.input.owners == 1
}

// ReadAt reads the copy of a stream, after extending it as far as needed.
func (in *Input) ReadAt(p []byte, offset int64) (int, error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.forget && in.rest != nil {
		if offset >= in.size {
			return in.rest.Read(p) // Only the reader of the last scan gets here, and it accepts short reads.
		}
		p = p[:min(int64(len(p)), in.size-offset)]
	}
	if err := in.extend(offset + int64(len(p))); err != nil {
		return 0, err
	}
	return in.spool.ReadAt(p, offset)
}

func (in *Input) extend(size int64) error {
	if in.rest == nil || size <= in.size {
		return nil
	}
	copied, err := io.CopyN(io.NewOffsetWriter(in.spool, in.size), in.rest, min(size, MaxUnpacked+1)-in.size)
	if in.size += copied; in.size > MaxUnpacked {
		return errUnpacked
	}
	if errors.Is(err, io.EOF) {
		in.rest, err = nil, nil
	}
	return err
}

// open returns the bytes. If whole is false, the size of a stream is not worked out.
func (in *Input) open(whole bool) (content *io.SectionReader, done func(), err error) {
	if in.spool == nil {
		file, err := os.Open(in.path)
		if err != nil {
			return nil, nil, unreadable(in.path, err)
		}
		info, err := file.Stat()
		if err != nil {
			return nil, nil, errors.Join(err, file.Close())
		}
		return io.NewSectionReader(file, 0, info.Size()), func() { _ = file.Close() }, nil
	}
	if !whole {
		return io.NewSectionReader(in, 0, math.MaxInt64), func() {}, nil
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	err = in.extend(math.MaxInt64)
	return io.NewSectionReader(in.spool, 0, in.size), func() {}, err
}

// unpacked returns the bytes, out of their gzip if they are in one.
func (in *Input) unpacked(name string) (content *bufio.Reader, packed bool, done func(), err error) {
	raw, done, err := in.open(false)
	if err != nil {
		return nil, false, nil, err
	}
	content = bufio.NewReader(raw)
	if magic, _ := content.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return content, false, done, nil
	}
	inflated, err := gzip.NewReader(bufio.NewReaderSize(content, 64<<10))
	if err != nil {
		done()
		return nil, true, nil, damaged(name, err)
	}
	return bufio.NewReader(&bounded{inflated: inflated, raw: raw}), true, done, nil
}

// text returns the content as UTF-8.
func (in *Input) text(name string) (io.Reader, func(), error) {
	content, _, done, err := in.unpacked(name)
	if err != nil {
		return nil, nil, err
	}
	return text.NewReader(content), done, nil
}

var errUnpacked = limitError{fmt.Errorf("it unpacks to more than the limit of %d TiB, or of %d times its size; "+
	"if it is a real table, unpack or split it first", MaxUnpacked>>40, MaxRatio)}

func tooLargeUnpacked(unpacked, packed int64) bool {
	return unpacked > MaxUnpacked || unpacked > ratioFloor && unpacked/MaxRatio > packed
}

// bounded stops a gzip that grows past the limits.
type bounded struct {
	inflated io.Reader
	raw      io.Seeker
	size     int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.inflated.Read(p)
	b.size += int64(n)
	if packed, _ := b.raw.Seek(0, io.SeekCurrent); tooLargeUnpacked(b.size, packed) {
		return 0, errUnpacked
	}
	return n, err
}
