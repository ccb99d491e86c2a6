package images

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/natural"
)

var tiffExtension = regexp.MustCompile(`(?i)(\.ome)?\.(tiff?|tf[28]|btf)$`)

// stem returns a file's name without its TIFF extension.
func stem(name string) string { return tiffExtension.ReplaceAllString(name, "") }

// sortKey orders names as a file manager does, with CD3 before CD20.
func sortKey(name string) string { return natural.Key(strings.ToLower(stem(name))) }

// readFolder makes a channel of each TIFF in a folder, named after its file.
func (s *stack) readFolder(folder string, options Options) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if isZarr(folder) {
		return errZarr
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return cmp.Compare(sortKey(a.Name()), sortKey(b.Name())) })
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		excluded := atomicfile.Distinct(path, options.Exclude...) != nil
		if excluded || entry.IsDir() || strings.HasPrefix(name, ".") || !tiffExtension.MatchString(name) {
			continue
		}
		pages, err := s.pages(path)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if pages[0].Description == symbolsMark { // An overlay that was written into the folder.
			_ = s.files[len(s.files)-1].Close()
			s.files = s.files[:len(s.files)-1]
			continue
		}
		var one stack
		if err := one.readPlain(pages, Options{Stack: true}); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(one.layers) == 2 && one.prepare() == nil {
			_ = one.dropAlpha() // A file that cannot be read keeps both planes, and is refused.
		}
		if len(one.layers) != 1 {
			return fmt.Errorf("%s has %d planes, but a folder must hold one file for each channel; name one image, or move that file away",
				name, len(one.layers))
		}
		if ome := parseOME(pages[0].Description); ome != nil && len(ome.Images) > 0 {
			one.pixelSize = cmp.Or(ome.Images[0].pixelSize(), one.pixelSize)
		}
		s.layers = append(s.layers, layer{page: one.layers[0].page, name: stem(name)})
		s.pixelSize = cmp.Or(s.pixelSize, one.pixelSize)
	}
	if len(s.layers) == 0 {
		return errors.New("the folder holds no TIFF files; it needs one for each channel")
	}
	return nil
}
