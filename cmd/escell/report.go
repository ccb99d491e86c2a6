package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/escell/escell/workflow"
)

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report RUN",
		Short:   "Draw a run's report again, and print its path",
		Example: "  escell report run",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := workflow.Report(args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		},
	}
}
