package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/workflow"
)

func encodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encode RUN|sender.onnx TABLE...|IMAGE --out FILE",
		Short: "Give each cell of new tables its symbol",
		Long: "Encode writes one row for each input row, in order: the input's columns that are not features,\n" +
			"then symbol, word, phenotype, confidence, novelty and novel (1 for a cell unlike the training cells).\n" +
			"Each sample is first corrected for its staining, where its cells show that a marker is brighter or dimmer.\n" +
			"A run folder's lexicon.csv gives the names. The extension chooses CSV, TSV or Parquet.\n" +
			"A run of niches reads each cell's type and position, and also writes the column niche.\n" +
			"A run that was trained on pixels takes an image, with its --mask if it was trained with one.\n" +
			"For a cohort of images, write both in quotes with a * for the slide's name.",
		Example: "  escell encode run slide2.csv --out slide2-symbols.csv\n  escell encode run slides/ --out cohort.parquet --slurm --partition short\n" +
			"  escell encode run slide2.ome.tif --mask cells2.tif --out slide2-symbols.csv\n" +
			"  escell encode run 'images/*.ome.tif' --mask 'masks/*_cells.tif' --out cohort.parquet",
		Args: cobra.MinimumNArgs(2),
	}
	var e workflow.Encoding
	cmd.Flags().StringVar(&e.Out, "out", "", "`file` to write: .csv, .tsv or .parquet")
	corrections := addStainingFlags(cmd, &e.AsIs, &e.AnyScale)
	e.Corrected = corrections.add
	cmd.Flags().StringVar(&corrections.out, "corrections", "", "also write the numbers of each sample's correction to this `file`")
	addThreadsFlag(cmd, &e.Table.Threads)
	read, in := tableFlags(cmd, "label", "rename", "group"), imageFlags(cmd)
	cmd.Flag("label").Usage = "for niches: the `column` of cell types (default: the one that the run was trained with)"
	many := addBatchFlags(cmd)
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e.Paths, e.Table = args[1:], read(e.Table)
		if many.Slurm || len(e.Paths) == 1 && isPattern(e.Paths[0]) {
			if corrections.out != "" {
				return usagef("--corrections is for one task; here each task's log says what it corrected")
			}
			return encodeSlides(cmd, many, in, args[0], e)
		}
		slide, done, err := in.openSlide(cmd, e.Paths)
		defer done()
		if err != nil {
			return err
		}
		e.Slide = slide
		rows, err := workflow.Encode(cmd.Context(), args[0], e)
		if err == nil {
			err = corrections.write(args[0])
		}
		if err == nil {
			notef(cmd, "Wrote the symbols of %d %s to %s", rows, rowsOf(slide == nil || slide.Mask != nil), e.Out)
		}
		return err
	}
	guardOutputs(cmd, outputs{"out": output.Symbols, "corrections": output.Corrections})
	return cmd
}

// encodeSlides encodes each table or image as a task of its own.
func encodeSlides(cmd *cobra.Command, many *batchFlags, in *imageInput, modelPath string, e workflow.Encoding) error {
	model, err := escell.Load(modelPath)
	if err != nil {
		return err
	}
	var jobs []workflow.SlideCall
	switch {
	case model.Patch != nil && len(e.Paths) > 1:
		return usagef("the run looks at pixels; write its images as one pattern in quotes, with a * for the slide's name")
	case model.Patch != nil:
		jobs, err = many.imageJobs(cmd, in, e.Paths[0], modelPath)
	case in.mask != "" || slices.ContainsFunc(e.Paths, isImage):
		return errors.New("the run was trained on measurements, not on pixels; make a table of the images with escell measure, and give that")
	case !many.Slurm:
		return usagef("there is no file %s; name the tables without quotes, or their folder", e.Paths[0])
	default:
		jobs, err = tableJobs(cmd, many, modelPath, e.Paths)
	}
	if err != nil {
		return err
	}
	modelFiles, err := workflow.ModelFiles(modelPath)
	if err != nil {
		return err
	}
	for i := range jobs {
		jobs[i].Inputs = append(jobs[i].Inputs, modelFiles...)
	}
	return many.overSlides(cmd, e.Out, e.Table.Threads, jobs, "symbol")
}

func tableJobs(cmd *cobra.Command, many *batchFlags, modelPath string, paths []string) ([]workflow.SlideCall, error) {
	files, err := tables.Files(paths)
	if err != nil {
		return nil, err
	}
	if len(files) < 2 || slices.Contains(files, "-") {
		return nil, usagef("--slurm needs several tables, or a folder of them; it encodes each in a job of its own")
	}
	jobs := make([]workflow.SlideCall, len(files))
	for i, file := range files {
		jobs[i] = workflow.SlideCall{Name: file, Args: slices.Concat([]string{"encode"}, many.forwarded(cmd), []string{"--", modelPath, file}), Inputs: []string{file}}
	}
	return jobs, nil
}
