package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/escell/escell/internal/output"
	"github.com/escell/escell/internal/run/runfolder"
)

// outputs maps each flag of a command that names a file to write to that file's kind.
type outputs map[string]output.Kind

// guardOutputs adds --force, and has the command check its outputs before it does any work. Every operand, and the
// value of every other flag, counts as an input. Call it after setting RunE.
func guardOutputs(cmd *cobra.Command, kinds outputs) {
	force, run := addForceFlag(cmd), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs := slices.Clone(args)
		var written []*pflag.Flag
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if _, isOutput := kinds[flag.Name]; isOutput {
				written = append(written, flag)
			} else {
				inputs = append(inputs, flagValues(flag)...)
			}
		})
		for _, flag := range written {
			if path := flag.Value.String(); path != "" {
				if err := kinds[flag.Name].Check(path, *force, inputs...); err != nil {
					return err
				}
			}
		}
		return run(cmd, args)
	}
}

func addForceFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("force", false, "replace an existing file that this command did not write")
}

func flagValues(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// watchEdits returns a function that names the edited files that have since been set aside in a run folder.
func watchEdits(cmd *cobra.Command, dir string) (report func()) {
	before := runfolder.Kept(dir)
	return func() {
		for _, path := range runfolder.Kept(dir) {
			if !slices.Contains(before, path) {
				notef(cmd, "Your edits to the earlier run are kept in %s.", path)
			}
		}
	}
}
