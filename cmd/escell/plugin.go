package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/scaffold"
	"github.com/escell/escell/plugins"
	"github.com/escell/escell/plugins/conformance"
	"github.com/escell/escell/sdk"
)

func pluginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Write and check plugins with your own senders, receivers and games",
		Long: "A plugin is a program that serves senders, receivers and games. It runs with your rights, and only\n" +
			"when you name it with --plugin or put it in your own folder of plugins.",
		Example: "  escell plugin new myplugin\n  escell plugin check myplugin/myplugin",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	if folder, err := plugins.Folder(); err == nil {
		cmd.Long += "\nThat folder is " + folder
	}
	cmd.AddCommand(pluginNewCommand(), pluginCheckCommand())
	return cmd
}

func pluginNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "new DIR",
		Short:   "Write a Go module with a sender, a receiver, a game and a test",
		Example: "  escell plugin new myplugin\n  escell plugin new myplugin --sdk ~/src/escell",
		Args:    cobra.ExactArgs(1),
	}
	clone := cmd.Flags().String("sdk", "", "`folder` of the clone of escell to build against (default: the one that this program came from)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *clone == "" {
			if *clone, err = scaffold.FindClone(); err != nil {
				return err
			}
		}
		name, err := scaffold.Write(args[0], *clone)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, which builds against %s. In that folder, edit sender.go and run:\n"+
			"  go build\n  escell plugin check ./%[3]s\n  escell train cells.csv --label Phenotype --plugin ./%[3]s --sender custom --out run\n",
			filepath.Clean(args[0]), *clone, name)
		return nil
	}
	return cmd
}

func pluginCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check PATH",
		Short:   "Check the shapes, gradients, seeding, learning and export of a plugin's parts",
		Example: "  escell plugin check ./myplugin\n  escell plugin check ./myplugin --game reconstruction",
		Args:    cobra.ExactArgs(1),
	}
	game := cmd.Flags().String("game", "", "`name` of the game in which to check the agents, built in or the plugin's (default: the first that suits each)")
	addPluginOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := pluginOptions(cmd)
		if err != nil {
			return err
		}
		p, err := plugins.Start(cmd.Context(), args[0], o)
		if err != nil {
			return err
		}
		defer p.Close()
		registry := escell.Builtins()
		if err := registry.Add(p.Entries...); err != nil {
			return fmt.Errorf("plugin %s: %w", p.Name, err)
		}
		check := func(entry sdk.Entry) []conformance.Result {
			return conformance.CheckAmong(cmd.Context(), entry, p.Entries)
		}
		if *game != "" {
			chosen, err := registry.Find(sdk.KindGame, *game)
			if err != nil {
				return err
			}
			check = func(entry sdk.Entry) []conformance.Result { return conformance.Check(cmd.Context(), entry, chosen) }
		}
		out, failed := cmd.OutOrStdout(), 0
		for _, entry := range p.Entries {
			fmt.Fprintf(out, "%s %s\n", entry.Kind, entry.Name)
			results := check(entry)
			if err := context.Cause(cmd.Context()); err != nil {
				return err
			}
			for _, result := range results {
				if result.Err != nil {
					failed++
					fmt.Fprintf(out, "  FAIL  %-13s %v\n", result.Check, result.Err)
				} else {
					fmt.Fprintf(out, "  ok    %-13s %s\n", result.Check, result.Detail)
				}
			}
		}
		if failed > 0 {
			return fmt.Errorf("plugin %s: %d of its %d parts failed", p.Name, failed, len(p.Entries))
		}
		return nil
	}
	return cmd
}
