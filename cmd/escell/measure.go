package main

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
)

func measureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure IMAGE --mask MASK --out FILE",
		Short: "Make a per-cell table from an image and its segmentation mask",
		Long: `Measure writes a row for each cell of the mask: its id, position, area and shape, and for each
channel the mean, the standard deviation and the 1st, 25th, 50th, 75th and 99th percentiles.

IMAGE is a TIFF (OME, ImageJ, inForm, BigTIFF) or a folder with one TIFF for each channel.

For a cohort, write IMAGE and MASK in quotes with a * for the slide's name. The table then has a column "file".`,
		Example: `  escell measure slide.ome.tif --mask cells.tif --out cells.csv
  escell measure stack.tif --mask cells.tif --nuclei nuclei.tif --channels DAPI,CD3,CD20 --out cells.csv
  escell measure slide.ome.tif --mask nuclei.tif --grow 2um --out cells.parquet
  escell measure 'images/*.ome.tif' --mask 'masks/*_cells.tif' --out cohort.parquet`,
		Args: cobra.ExactArgs(1),
	}
	in := imageFlags(cmd).withNuclei(cmd)
	out := cmd.Flags().String("out", "", "`file` to write: .csv, .tsv or .parquet")
	var threads int
	addThreadsFlag(cmd, &threads)
	many := addBatchFlags(cmd)
	require(cmd, "mask", "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if many.Slurm || isPattern(args[0]) {
			jobs, err := many.imageJobs(cmd, in, args[0])
			if err != nil {
				return err
			}
			return many.overSlides(cmd, *out, threads, jobs, "")
		}
		s, err := in.open(cmd, args[0])
		defer s.close()
		if err != nil {
			return err
		}
		if err := atomicfile.Distinct(*out, s.image.Files...); err != nil {
			return err
		}
		count, withoutNucleus, err := writeMeasurements(cmd.Context(), s, *out, threads)
		if err != nil {
			return err
		}
		if count == 0 {
			notef(cmd, "%s is empty: it holds no cells, so %s has a header and no rows.", in.mask, *out)
			return nil
		}
		notef(cmd, "Wrote the measurements of %d cells in %d channels to %s", count, len(s.image.Channels), *out)
		if s.image.Unnamed {
			notef(cmd, "The image does not name its channels, so the first is called %q; --channels names them.", s.image.Channels[0])
		}
		if withoutNucleus > 0 {
			notef(cmd, "%d cells have no nucleus; their nucleus columns repeat the whole cell's.", withoutNucleus)
		}
		return nil
	}
	guardOutputs(cmd, outputs{"out": output.Measurements})
	return cmd
}

// writeMeasurements streams a slide's table to a file.
func writeMeasurements(ctx context.Context, s slide, out string, threads int) (count, withoutNucleus int, err error) {
	const blockRows = 1024
	options := measure.Options{Nuclei: s.nuclei, Threads: threads}
	names := measure.Columns(s.image, options)
	nucleusArea := slices.Index(names, "nucleus area")
	err = tables.Write(out, append([]string{"cell"}, names...), func(w *tables.Writer) error {
		return measure.Stream(ctx, s.image, s.mask, options, func(cells []tissue.Cell, rows []float32) error {
			count += len(cells)
			for i := 0; nucleusArea >= 0 && i < len(cells); i++ {
				if rows[i*len(names)+nucleusArea] == 0 {
					withoutNucleus++
				}
			}
			return w.AppendBlocks((len(cells)+blockRows-1)/blockRows, threads, func(block int) []tables.Values {
				first, end := block*blockRows, min((block+1)*blockRows, len(cells))
				columns := []tables.Values{idValues(cells[first:end])}
				for j := range names {
					values := make([]float32, end-first)
					for i := range values {
						values[i] = rows[(first+i)*len(names)+j]
					}
					columns = append(columns, tables.Values{Floats: values})
				}
				return columns
			})
		})
	})
	return count, withoutNucleus, err
}

// idValues returns rising ids as integers or, past the largest that a table's integers hold, as text.
func idValues(cells []tissue.Cell) (ids tables.Values) {
	for _, cell := range cells {
		if cells[len(cells)-1].ID > math.MaxInt64 {
			ids.Texts = append(ids.Texts, strconv.FormatUint(cell.ID, 10))
		} else {
			ids.Ints = append(ids.Ints, int64(cell.ID))
		}
	}
	return ids
}
