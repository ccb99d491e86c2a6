package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/images"
)

// imageInput holds the flags that say how to open an image and its masks.
type imageInput struct {
	options                  images.Options
	mask, maskPage           string
	nuclei, nucleiPage, grow string
	pixelSize                float64
}

// imageFlags adds the flags for an image and its mask.
func imageFlags(cmd *cobra.Command) *imageInput {
	in, flags := &imageInput{}, cmd.Flags()
	flags.StringVar(&in.mask, "mask", "", "label `image` in which each cell's pixels hold its id (TIFF or PNG)")
	flags.StringVar(&in.maskPage, "mask-page", "", "`page` of the mask's file, by name or by number from 1")
	flags.StringSliceVar(&in.options.Channels, "channels", nil, "`names` of all channels in order, or a file that lists them (default: the image's own)")
	flags.BoolVar(&in.options.TrustChannels, "trust-channels", false, "use --channels even though the image gives those names to other channels")
	flags.BoolVar(&in.options.Stack, "stack", false, "take every plane as a channel, though the file calls them depth or time")
	flags.IntVar(&in.options.Series, "series", 0, "`number` of the image in an OME-TIFF that has several, from 1")
	flags.Float64Var(&in.pixelSize, "pixel-size", 0, "width of a pixel in `micrometres` (default: the image's own)")
	return in
}

// withNuclei adds the flags that split cells into compartments.
func (in *imageInput) withNuclei(cmd *cobra.Command) *imageInput {
	flags := cmd.Flags()
	flags.StringVar(&in.nuclei, "nuclei", "", "mask `image` of the nuclei, to measure nucleus and cytoplasm apart")
	flags.StringVar(&in.nucleiPage, "nuclei-page", "", "`page` of the nuclei, in --nuclei or else in --mask")
	flags.StringVar(&in.grow, "grow", "", "take --mask as nuclei and grow cells from them by this `distance`: 4 (pixels) or 2um")
	cmd.MarkFlagsMutuallyExclusive("grow", "nuclei")
	cmd.MarkFlagsMutuallyExclusive("grow", "nuclei-page")
	return in
}

// slide is an open image with the masks that were asked for.
type slide struct {
	image        *tissue.Image
	mask, nuclei *tissue.Mask
}

func (s slide) close() {
	// Nothing was written to these files.
	if s.image != nil {
		_ = s.image.Close()
	}
	for _, mask := range []*tissue.Mask{s.mask, s.nuclei} {
		if mask != nil {
			_ = mask.Close()
		}
	}
}

// open opens the image at path and any masks. Close the result, even after an error.
func (in *imageInput) open(cmd *cobra.Command, path string) (s slide, err error) {
	if !(in.pixelSize >= 0 && in.pixelSize < 1e6) || in.options.Series < 0 {
		return s, usagef("--pixel-size and --series must be positive numbers")
	}
	options := in.options
	options.Exclude = []string{in.mask, in.nuclei}
	if options.Panel, err = readPanel(cmd, options.Channels); err != nil {
		return s, err
	}
	s.image, err = images.Open(path, options)
	switch {
	case errors.Is(err, images.ErrAxes):
		return s, fmt.Errorf("%w, or pass --stack if the planes are really markers", err)
	case errors.Is(err, images.ErrPanel):
		return s, fmt.Errorf("%s: %w", options.Channels[0], err)
	case errors.Is(err, images.ErrOrder):
		return s, fmt.Errorf("%w; if the image's own names are wrong, pass --trust-channels", err)
	case errors.Is(err, images.ErrSeries):
		return s, fmt.Errorf("%w with --series, or pass --stack if they are the channels of one image", err)
	case err != nil:
		return s, err
	}
	if in.pixelSize > 0 {
		s.image.PixelSize = in.pixelSize
	}
	if in.mask == "" {
		return s, nil
	}
	if s.mask, err = openMask(cmd, s.image, in.mask, in.maskPage, "--mask-page"); err != nil {
		return s, err
	}
	switch {
	case in.grow != "":
		distance, err := pixels(in.grow, s.image)
		if err != nil {
			return s, err
		}
		s.nuclei = s.mask
		if s.mask, err = s.nuclei.Grow(distance); err != nil {
			return s, usageError{err}
		}
	case in.nuclei != "":
		s.nuclei, err = openMask(cmd, s.image, in.nuclei, in.nucleiPage, "--nuclei-page")
	case in.nucleiPage != "":
		s.nuclei, err = openMask(cmd, s.image, in.mask, in.nucleiPage, "--nuclei-page")
	}
	return s, err
}

func openMask(cmd *cobra.Command, img *tissue.Image, path, page, pageFlag string) (*tissue.Mask, error) {
	mask, err := images.OpenMask(path, page)
	if errors.Is(err, images.ErrPage) || errors.Is(err, images.ErrAxes) {
		return nil, fmt.Errorf("%w (%s picks a page)", err, pageFlag)
	}
	if err != nil {
		return nil, err
	}
	if page == "" && mask.Page != "" {
		notef(cmd, "Using the page %q of %s; %s picks another.", mask.Page, path, pageFlag)
	}
	return mask, mask.Fits(img)
}

// pixels converts a distance such as 4, 4px or 2um.
func pixels(distance string, img *tissue.Image) (float64, error) {
	number := strings.TrimRight(distance, "pxuµμm ")
	value, err := strconv.ParseFloat(number, 64)
	unit := strings.TrimSpace(distance[len(number):])
	switch {
	case err != nil || !slices.Contains([]string{"", "px", "um", "µm", "μm"}, unit):
		return 0, usagef("--grow %s: give a distance such as 4 (pixels) or 2um", distance)
	case unit == "" || unit == "px":
		return value, nil
	case img.PixelSize == 0:
		return 0, fmt.Errorf("%s does not give its pixel size; pass --pixel-size, or give --grow in pixels", img.Name)
	}
	return value / img.PixelSize, nil
}

// readPanel returns the rows of the file that is given in place of names, if one is.
func readPanel(cmd *cobra.Command, given []string) ([][]string, error) {
	if len(given) != 1 {
		return nil, nil
	}
	if _, err := os.Stat(given[0]); err != nil && !slices.Contains([]string{".txt", ".csv", ".tsv", ".xlsx"}, strings.ToLower(filepath.Ext(given[0]))) {
		return nil, nil //nolint:nilerr // It is the name of the only channel.
	}
	records, err := tables.ReadRecords(cmd.Context(), given[0], tables.Options{})
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(records))
	for i, record := range records {
		rows[i] = record.Cells
	}
	return rows, nil
}
