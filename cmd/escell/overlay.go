package main

import (
	"encoding/hex"
	"image"
	"image/color"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/image/colornames"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/tissue/overlay"
	"github.com/escell/escell/workflow"
)

func overlayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "overlay RUN IMAGE --mask MASK --out FILE",
		Short: "Draw each cell's symbol on the tissue",
		Long: `Overlay measures the image as the run needs, gives each cell its symbol, and writes by the extension of --out:

  .png      a figure: composite, outlines, symbols, legend and scale bar
  .svg      that figure with its outlines and text as shapes, for a drawing program
  .html     a viewer that works offline
  .geojson  classified cells for QuPath
  .tif      a mask for napari and Fiji, which holds each cell's symbol plus 1

A run that maps regions takes no mask, and gives a symbol to each tile of the image.
For a cohort, write the image, the mask and --out in quotes, with a * for the slide's name.`,
		Example: `  escell overlay run slide.ome.tif --mask cells.tif --out slide.html
  escell overlay run slide.ome.tif --mask cells.tif --region 800,400,600,450 --show DAPI,CD3=green,CD20=red --out figure.png
  escell overlay run components.tif --mask seg_maps.tif --table cell_seg_data.txt --out cells.geojson
  escell overlay run 'images/*.ome.tif' --mask 'masks/*_cells.tif' --title '*' --out 'figures/*.svg'`,
		Args: cobra.ExactArgs(2),
	}
	var d workflow.Drawing
	in, read, flags := imageFlags(cmd).withNuclei(cmd), tableFlags(cmd), cmd.Flags()
	flags.StringVar(&d.Out, "out", "", "`file` to write: .png, .svg, .html, .geojson or .tif")
	flags.StringVar(&d.Symbols, "table", "", "`file` of this image's cells, from another tool or from escell encode, to use in place of measuring")
	flags.StringVar(&d.CellColumn, "cell-column", "", "`column` of --table that holds the mask's ids (default: found by name)")
	flags.StringVar(&d.Title, "title", "", "`text` above the legend")
	flags.Float64Var(&d.View.Zoom, "zoom", 0, "size of an image pixel in a figure (default: a panel is 2,400 pixels long)")
	flags.IntVar(&d.View.Panels, "panels", 0, "1 draws a figure's symbols on the stain, and 2 beside it (default: 2 if their colours would compete)")
	flags.BoolVar(&d.View.NoLabels, "no-labels", false, "leave the symbols' numbers out of a figure's cells")
	region := flags.IntSlice("region", nil, "part to show, as `x,y,width,height` in pixels")
	show := flags.StringSlice("show", nil, "`channels` of the composite, each as NAME, NAME=COLOUR or NAME=COLOUR:LOW:HIGH")
	d.Corrected = addStainingFlags(cmd, &d.AsIs, &d.AnyScale).add
	force := addForceFlag(cmd)
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := workflow.OverlayFormat(d.Out)
		if err != nil {
			return usageError{err}
		}
		for _, option := range [][2]string{{"zoom", "png or svg"}, {"panels", "png or svg"}, {"no-labels", "png or svg"}, {"region", "png, svg or html"}, {"show", "png, svg or html"}} {
			if flags.Changed(option[0]) && !strings.Contains(option[1], format) {
				return usagef("--%s is for %s output", option[0], option[1])
			}
		}
		if r := *region; len(r) == 4 && min(r[2], r[3]) > 0 {
			d.View.Region = image.Rect(r[0], r[1], r[0]+r[2], r[1]+r[3])
		} else if flags.Changed("region") {
			return usagef("give --region as x,y,width,height in pixels, such as 800,400,600,450")
		}
		for _, text := range *show {
			layer, ok := parseLayer(text)
			if !ok {
				return usagef("--show %s: write it as CD3, CD3=green, CD3=#00e060 or CD3=green:200:1500", text)
			}
			d.View.Layers = append(d.View.Layers, layer)
		}
		d.Table, d.Note = read(d.Table), func(format string, args ...any) { notef(cmd, format, args...) }
		job := overlayJob{args[0], args[1], *in, d}
		if isPattern(job.image) {
			return job.drawCohort(cmd, *force)
		}
		if err := output.Overlay.Check(d.Out, *force, job.inputs()...); err != nil {
			return err
		}
		return job.draw(cmd)
	}
	return cmd
}

// parseLayer reads NAME, NAME=COLOUR or NAME=COLOUR:LOW:HIGH. The colour may be empty.
func parseLayer(text string) (layer overlay.Layer, ok bool) {
	name, rest, _ := strings.Cut(text, "=")
	parts := strings.Split(strings.ToLower(rest), ":")
	layer.Channel = name
	// The screen's green and grey are meant, not the dark ones of the web.
	if named, found := colornames.Map[strings.NewReplacer("green", "lime", "grey", "silver", "gray", "silver").Replace(parts[0])]; found {
		layer.Colour = color.NRGBA(named)
	} else if named, found := colornames.Map[parts[0]]; found {
		layer.Colour = color.NRGBA(named)
	} else if rgb, err := hex.DecodeString(strings.TrimPrefix(parts[0], "#")); err == nil && len(rgb) == 3 {
		layer.Colour = color.NRGBA{rgb[0], rgb[1], rgb[2], 255}
	} else if parts[0] != "" {
		return layer, false
	}
	if len(parts) != 3 {
		return layer, len(parts) == 1
	}
	low, lowErr := strconv.ParseFloat(parts[1], 32)
	high, highErr := strconv.ParseFloat(parts[2], 32)
	layer.Low, layer.High = float32(low), float32(high)
	return layer, lowErr == nil && highErr == nil && low < high
}
