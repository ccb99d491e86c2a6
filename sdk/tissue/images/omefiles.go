package images

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// fileSet is the files of an OME-TIFF, as seen from the one that the user named.
type fileSet struct {
	*omeXML
	stack *stack
	// path is the named file, and own its pages, which a companion file lacks.
	path, uuid string
	own        []*tiff.Page
	// listed holds the base names of the files that the XML refers to.
	listed map[string]bool
	opened map[string][]*tiff.Page
}

// openSet follows a file that holds only pixels to the XML that describes it.
func (s *stack) openSet(ome *omeXML, path string, own []*tiff.Page) (*fileSet, error) {
	f := &fileSet{omeXML: ome, stack: s, path: path, uuid: ome.UUID, own: own, listed: map[string]bool{}, opened: map[string][]*tiff.Page{}}
	if len(ome.Images) == 0 {
		name := ome.BinaryOnly.MetadataFile
		var err error
		if f.omeXML, _, err = s.readXML(f.beside(name)); err == nil && (f.omeXML == nil || len(f.Images) == 0) {
			err = errors.New("it describes no image")
		}
		if err != nil {
			return nil, fmt.Errorf("its channels are described in %s, which must lie beside it (or pass --stack to read this file alone): %w", name, err)
		}
	}
	for _, m := range f.Images {
		for _, d := range m.Pixels.Data {
			f.listed[baseName(d.File.Name)] = true
		}
	}
	return f, nil
}

// readXML opens a TIFF or a companion file. It returns any OME-XML in it, and any pages.
func (s *stack) readXML(path string) (*omeXML, []*tiff.Page, error) {
	const maxCompanion = 256 << 20
	pages, err := s.pages(path)
	if err == nil {
		return parseOME(pages[0].Description), pages, nil
	}
	if extension := strings.ToLower(filepath.Ext(path)); errors.Is(err, tiff.ErrNotTIFF) && (extension == ".ome" || extension == ".xml") {
		content, readErr := io.ReadAll(io.NewSectionReader(s.files[len(s.files)-1], 0, maxCompanion))
		if ome := parseOME(string(content)); readErr == nil && ome != nil {
			return ome, nil, nil
		}
	}
	return nil, nil, err
}

func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

// beside returns the path of a file of the set. A name that leads out of the named file's folder counts by its last part.
func (f *fileSet) beside(name string) string {
	dir := filepath.Dir(f.path)
	if name := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); filepath.IsLocal(name) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return filepath.Join(dir, baseName(name))
}

// isOwn reports whether some planes are in the named file, which may have been renamed since the XML was written.
func (f *fileSet) isOwn(d omeData) bool {
	name, uuid := d.File.Name, strings.TrimSpace(d.File.UUID)
	switch {
	case f.own == nil:
		return false
	case name == "":
		return uuid == "" || f.uuid == "" || uuid == f.uuid
	case len(f.listed) == 1:
		return true
	case f.listed[filepath.Base(f.path)]:
		return f.beside(name) == filepath.Clean(f.path)
	}
	return uuid != "" && uuid == f.uuid
}

// pagesOf returns the pages of the file that holds some planes.
func (f *fileSet) pagesOf(d omeData) ([]*tiff.Page, error) {
	name := d.File.Name
	switch {
	case f.isOwn(d):
		return f.own, nil
	case name == "":
		return nil, errors.New("its OME-XML does not name the files that hold its pixels; export it again")
	case f.opened[name] != nil:
		return f.opened[name], nil
	}
	pages, err := f.stack.pages(f.beside(name))
	if err != nil {
		return nil, fmt.Errorf("some of its pixels are in %s, which must lie beside it: %w", name, err)
	}
	// Some writers copy one XML into every file, so the set's own id is as good as the file's.
	if got, want := rootUUID(pages[0].Description), strings.TrimSpace(d.File.UUID); got != "" && want != "" && got != want && got != f.UUID {
		return nil, fmt.Errorf("some of its pixels are in %s, but the file of that name has another UUID, so it belongs to another image or was renamed; "+
			"put the original files together", name)
	}
	f.opened[name] = pages
	return pages, nil
}

// place returns the page of each plane of an image, or nil if some are missing. The channels of a cycle or a slice
// come together, whatever their order in the file.
func (f *fileSet) place(index int) ([]*tiff.Page, error) {
	pixels := f.Images[index].Pixels
	data := pixels.Data
	if len(data) == 0 {
		data = []omeData{{}}
	}
	var (
		stored []*tiff.Page // in the order of DimensionOrder
		axes   omeAxes
		origin = originOf(data)
		next   int
	)
	for _, d := range data {
		pages, err := f.pagesOf(d)
		if err != nil {
			return nil, err
		}
		first := 0
		if d.IFD != nil {
			first = *d.IFD
		} else if d.File.Name == "" && len(data) == 1 { // Images that name no page follow one another.
			for _, m := range f.Images[:index] {
				first += max(len(m.Pixels.Channels), 1) * m.Pixels.SizeZ * m.Pixels.SizeT
			}
		}
		if first < 0 || first >= len(pages) {
			return nil, nil
		}
		if stored == nil {
			if axes = newAxes(pixels.DimensionOrder, pixels.SizeC/max(pages[first].Samples, 1), pixels.SizeZ, pixels.SizeT); axes.planes > tiff.MaxPages {
				return nil, fmt.Errorf("it has more than %d planes; save only those that you need", tiff.MaxPages)
			}
			stored = make([]*tiff.Page, axes.planes)
		}
		at := axes.index(d.FirstC-origin.FirstC, d.FirstZ-origin.FirstZ, d.FirstT-origin.FirstT)
		if at >= 0 && stored[at] != nil { // A writer that leaves out the positions lists the planes in order.
			at = next
		}
		count := len(pages) - first
		if d.PlaneCount != nil {
			count = min(*d.PlaneCount, count)
		} else if d.IFD != nil || len(data) > 1 && len(data) >= axes.planes {
			count = 1
		}
		if at < 0 || count < 0 {
			return nil, nil
		}
		next = at + copy(stored[at:], pages[first:first+count])
	}
	if slices.Contains(stored, nil) {
		return nil, nil
	}
	return axes.byCycle(stored), nil
}

// originOf returns the position of the first plane, which some writers count from 1.
func originOf(data []omeData) omeData {
	origin := omeData{FirstC: 1, FirstZ: 1, FirstT: 1}
	for _, d := range data {
		origin.FirstC, origin.FirstZ, origin.FirstT = min(origin.FirstC, d.FirstC), min(origin.FirstZ, d.FirstZ), min(origin.FirstT, d.FirstT)
	}
	return origin
}

// omeAxes lays the axes C, Z and T out along the pages.
type omeAxes struct {
	sizes, strides [3]int
	planes         int
}

// newAxes takes the order as OME spells it, with the fastest axis first.
func newAxes(order string, channels, depth, times int) omeAxes {
	a := omeAxes{sizes: [3]int{channels, depth, times}, planes: 1}
	fastest := []int{0, 1, 2}
	slices.SortStableFunc(fastest, func(i, j int) int {
		return cmp.Compare(strings.IndexByte(order, "CZT"[i]), strings.IndexByte(order, "CZT"[j]))
	})
	for _, axis := range fastest {
		a.sizes[axis] = min(max(a.sizes[axis], 1), tiff.MaxPages+1)
		a.strides[axis], a.planes = a.planes, a.planes*a.sizes[axis]
	}
	return a
}

// index returns the page of a plane, or -1 if it lies outside.
func (a omeAxes) index(c, z, t int) (index int) {
	for axis, at := range [3]int{c, z, t} {
		if at < 0 || at >= a.sizes[axis] {
			return -1
		}
		index += at * a.strides[axis]
	}
	return index
}

// byCycle returns the stored pages with the channel as the fastest axis, and time as the slowest.
func (a omeAxes) byCycle(stored []*tiff.Page) (pages []*tiff.Page) {
	for i := range a.planes {
		pages = append(pages, stored[a.index(i%a.sizes[0], i/a.sizes[0]%a.sizes[1], i/a.sizes[0]/a.sizes[1])])
	}
	return pages
}
