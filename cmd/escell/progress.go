package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/escell/escell/sdk"
)

// showProgress returns the callback that shows a training's progress on standard error, and the function that
// clears it away. A terminal gets a bar, and a log gets a line now and then.
func showProgress(cmd *cobra.Command) (show func(sdk.Progress), done func()) {
	if file, ok := cmd.ErrOrStderr().(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		const lineEvery = 10 * time.Second
		last := time.Now()
		return func(p sdk.Progress) {
			if time.Since(last) >= lineEvery {
				last = time.Now()
				notef(cmd, "Step %d of %d, loss %.4g%s", p.Step, p.Steps, p.Loss, listFigures(p.Figures, math.MaxInt))
			}
		}, func() {}
	}
	const besideBar = 60 // characters; a longer line would wrap, and could not be redrawn
	var bar *progressbar.ProgressBar
	show = func(p sdk.Progress) {
		if bar == nil {
			bar = progressbar.NewOptions(p.Steps, progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionShowCount(),
				progressbar.OptionSetWidth(30), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(50*time.Millisecond))
		}
		bar.ChangeMax(p.Steps)
		bar.Describe(fmt.Sprintf("Training, loss %.3f%s", p.Loss, listFigures(p.Figures, besideBar)))
		_ = bar.Set(p.Step) // A terminal that cannot be written to is no reason to stop.
	}
	return show, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}

// listFigures writes as many of the parts' own figures as fit a width, each after a comma.
func listFigures(figures map[string]float64, width int) (text string) {
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		if next := fmt.Sprintf(", %s %.3g", name, figures[name]); len(text)+len(next) <= width {
			text += next
		}
	}
	return text
}

// printFigures lists the parts' own figures at the end of a training.
func printFigures(cmd *cobra.Command, figures map[string]float64) {
	if len(figures) > 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "In the last steps of training:")
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		fmt.Fprintf(cmd.OutOrStdout(), "  %-28s %.4g\n", name, figures[name])
	}
}
