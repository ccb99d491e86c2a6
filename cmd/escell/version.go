package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/escell/escell/internal/engine/kernel"
)

// A release build sets these. Other builds take what the Go tool recorded.
var version, commit string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the version, the commit and the kernels in use",
		Example: "  escell version",
		Args:    cobra.NoArgs,
		Run:     func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), versionText()) },
	}
}

func versionText() string {
	built := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		built["version"] = info.Main.Version
		for _, setting := range info.Settings {
			built[setting.Key] = setting.Value
		}
	}
	revision := cmp.Or(commit, built["vcs.revision"], "not recorded in this build")
	if built["vcs.modified"] == "true" {
		revision += ", with changes"
	}
	return fmt.Sprintf("escell   %s\ncommit   %s\nkernels  %s\nbuilt    with %s for %s/%s\n",
		cmp.Or(version, built["version"], "(devel)"), revision, kernel.Name(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
