package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/workflow"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export RUN --out FILE",
		Short: "Write a run's sender for another runtime, for QuPath or for bioimage.io",
		Long: "Export writes the sender in the ops that a runtime accepts, reads the file back, and checks it against\n" +
			"the trained sender. The file takes raw values, with NaN for a missing one.\n" +
			"For qupath it writes a Groovy script with the model inside, and for bioimageio a zip file.\n" +
			"For a run of triplets or of retrieval it writes both agents as one model, from question to scores.",
		Example: "  escell export run --out sender.onnx\n" +
			"  escell export run --target opencv --out sender-opencv.onnx\n" +
			"  escell export run --target qupath --out escell.groovy",
		Args: cobra.ExactArgs(1),
	}
	names := workflow.ExportTargets()
	out := cmd.Flags().String("out", "", "`file` to write: .onnx, or .groovy for qupath, or .zip for bioimageio")
	target := cmd.Flags().String("target", names[0], "`runtime` that will load the file: "+strings.Join(names, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("target", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
	require(cmd, "out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains(names, *target) {
			return usageError{suggest.Unknown("target", *target, names)}
		}
		err := workflow.Export(args[0], *out, *target)
		if err == nil {
			notef(cmd, "Wrote %s for %s", *out, *target)
		}
		return err
	}
	guardOutputs(cmd, outputs{"out": output.Model})
	return cmd
}
