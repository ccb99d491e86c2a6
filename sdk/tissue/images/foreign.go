package images

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/escell/escell/sdk/tissue/internal/tiff"
)

// notTIFF returns the error for a file of another format, with the way to convert that format.
func notTIFF(file *os.File) error {
	start, _ := io.ReadAll(io.NewSectionReader(file, 0, 8))
	has := func(magic string) bool { return strings.HasPrefix(string(start), magic) }
	remedy := "export it as an OME-TIFF, for example from QuPath or with bfconvert"
	switch name := strings.ToLower(file.Name()); {
	case strings.HasSuffix(name, "_seg.npy"):
		remedy = `it is Cellpose's NumPy file, so save its masks as a TIFF: tifffile.imwrite("mask.tif", numpy.load(FILE, allow_pickle=True).item()["masks"])`
	case has("\x93NUMPY"):
		remedy = `it is a NumPy array, so save it as a TIFF: tifffile.imwrite("out.tif", numpy.load(FILE))`
	case strings.HasSuffix(name, ".npz"):
		remedy = `it holds NumPy arrays, so save one as a TIFF: tifffile.imwrite("out.tif", numpy.load(FILE)[NAME])`
	case has("\x89HDF") && !strings.HasSuffix(name, ".ims"):
		remedy = `it is HDF5, so save its array as a TIFF: tifffile.imwrite("out.tif", h5py.File(FILE)[NAME][:].squeeze())`
	case strings.HasSuffix(name, ".mcd"):
		remedy = "export each acquisition as a TIFF, with steinbock or MCD Viewer"
	case strings.HasSuffix(name, ".zarr.zip"):
		return errZarr
	case has("{"), has("["), has("PK"), has("Iout"):
		remedy = "if it holds outlines, as GeoJSON or ImageJ's ROIs do, export them as a label image in a TIFF"
	}
	return fmt.Errorf("%w; %s", tiff.ErrNotTIFF, remedy)
}

var errZarr = errors.New(`it is a Zarr store, which is not read; save its full-size array as a TIFF: ` +
	`tifffile.imwrite("out.tif", zarr.open_array(PATH)[:].squeeze()), where PATH is the array's folder, such as image.zarr/0 or image.zarr/labels/cells/0`)

func isZarr(folder string) bool {
	for _, name := range []string{".zarray", ".zgroup", ".zattrs", "zarr.json"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return true
		}
	}
	return strings.EqualFold(filepath.Ext(filepath.Clean(folder)), ".zarr")
}
