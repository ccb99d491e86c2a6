// Command escell trains, applies and exports emergent languages for cells.
// It holds flags and printing only; the work is done by the library.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

var errInterrupted = errors.New("interrupted")

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM) // It waits for a new thread, which the command need not.
		<-signals
		signal.Stop(signals) // A second Ctrl-C ends the process at once.
		cancel(errInterrupted)
	}()
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// commands lists every subcommand, in the order of the help text.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		trainCommand(),
		encodeCommand(),
		compareCommand(),
		evalCommand(),
		agreeCommand(),
		exportCommand(),
		reportCommand(),
		sweepCommand(),
		taskCommand(),
		listCommand(),
		pluginCommand(),
		versionCommand(),
		inspectCommand(),
		measureCommand(),
		tripletsCommand(),
		overlayCommand(),
	}
}

// execute runs one call and returns its exit code: 0 for success, 1 for failure, 2 for a wrong call.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	started := false
	markStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	fmt.Fprintln(stderr, "escell:", err)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "escell",
		Short:         "Give every cell a symbol from a language that two networks invent",
		Example:       "  escell demo\n  escell train cells.csv --label Phenotype --out run\n  escell encode run new.csv --out symbols.csv",
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Version = versionText()
	root.SetVersionTemplate("{{.Version}}")
	root.AddCommand(commands()...)
	return root
}

// markStart sets started once a command's own code runs. Any error before that is a wrong call.
func markStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		markStart(sub, started)
	}
}

// usageError is a wrong call that only the command's own code can notice.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// require marks flags that a call must give.
func require(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}
