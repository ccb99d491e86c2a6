package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/run/runfolder"
	"github.com/escell/escell/internal/settings"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow/relations"
)

// runFlags holds the flags of every command that trains into a run folder.
type runFlags struct {
	out, config   string
	force, resume bool
	threads       int
	sets          []string
}

// settingFlags says which setting each flag overrides.
var settingFlags = map[string]string{
	"preset": "preset", "seed": "seed", "symbols": "symbols", "test-fraction": "test_fraction", "steps": "training.steps",
	"as-is": "as_is", "patch": "patch", "game": "game.name", "sender": "sender.name", "receiver": "receiver.name",
}

func addRunFlags(cmd *cobra.Command, out string) *runFlags {
	f, flags := new(runFlags), cmd.Flags()
	flags.StringVar(&f.out, "out", out, "`folder` to write the run to")
	flags.BoolVar(&f.force, "force", false, "replace an earlier or unfinished run in that folder")
	flags.BoolVar(&f.resume, "resume", false, "continue an interrupted run")
	flags.StringVar(&f.config, "config", "", "TOML `file` of settings; flags win over it")
	flags.StringArrayVar(&f.sets, "set", nil, "change one `setting`, as in training.rate=0.003")
	flags.Uint64("seed", 0, "seed of the split, the first weights and the episodes")
	flags.Int("steps", 0, "train for exactly this many steps (default: the game decides)")
	addThreadsFlag(cmd, &f.threads)
	return f
}

func addThreadsFlag(cmd *cobra.Command, threads *int) {
	cmd.Flags().Var((*threadCount)(threads), "threads", "most threads to use; the result is the same (default: every core)")
}

// threadCount is the value of --threads, which every command refuses alike when it is negative.
type threadCount int

func (n *threadCount) String() string { return strconv.Itoa(int(*n)) }
func (n *threadCount) Type() string   { return "int" }

func (n *threadCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return errors.New("it must be at least 1, or 0 for every core")
	}
	*n = threadCount(count)
	return nil
}

// overrides returns the settings of the file, with those of the flags on top. Check is given each layer alone,
// so that an error names where the setting came from.
func (f *runFlags) overrides(cmd *cobra.Command, check func(map[string]any) error) (map[string]any, error) {
	var file map[string]any
	if f.config != "" {
		var err error
		if file, err = config.ReadTOML(f.config); err != nil {
			return nil, err
		}
		if err := check(file); err != nil {
			return nil, fmt.Errorf("%s: %w", f.config, err)
		}
	}
	flags, err := f.flagOverrides(cmd)
	if err == nil {
		err = check(flags)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return settings.Overlay(file, flags), nil
}

func (f *runFlags) flagOverrides(cmd *cobra.Command) (map[string]any, error) {
	if steps, _ := cmd.Flags().GetInt("steps"); cmd.Flags().Changed("steps") && steps < 1 {
		return nil, errors.New("--steps must be at least 1")
	}
	overrides := map[string]any{}
	for _, set := range f.sets {
		key, text, ok := strings.Cut(set, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write it as setting=value", set)
		}
		overrides = settings.Merge(overrides, settings.Normalise(map[string]any{key: parseValue(text)}))
	}
	for name, key := range settingFlags {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			var value any = flag.Value.String()
			switch flag.Value.Type() {
			case "string":
			case "bool":
				value = flag.Value.String() == "true"
			default:
				value = json.Number(flag.Value.String())
			}
			overrides = settings.Merge(overrides, settings.Normalise(map[string]any{key: value}))
		}
	}
	return overrides, nil
}

// parseValue reads a value as TOML does, and anything that is not TOML as a string.
func parseValue(text string) any {
	var parsed struct{ Value any }
	if toml.Unmarshal([]byte("value = "+text), &parsed) != nil {
		return text
	}
	return parsed.Value
}

// train runs a training of any kind with the settings, the plugins and the progress that the flags ask for. Work
// returns the function that prints its result once the progress is off the screen.
func (f *runFlags) train(cmd *cobra.Command, check func(map[string]any) error, work func(relations.Folder) (func(), error)) error {
	overrides, err := f.overrides(cmd, check)
	if err != nil {
		return err
	}
	registry, unload, err := loadParts(cmd)
	if err != nil {
		return err
	}
	defer unload()
	show, done := showProgress(cmd)
	o := escell.Options{Registry: registry, Threads: f.threads, Resume: f.resume, Progress: show}
	defer watchEdits(cmd, f.out)()
	printResult, err := work(relations.Folder{Changes: overrides, Out: f.out, Force: f.force, Options: o})
	done()
	if err != nil {
		return f.interrupted(err)
	}
	printResult()
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s; open %s\n", f.out, filepath.Join(f.out, runfolder.Report))
	return nil
}

// interrupted adds the way on to the error of a training that was cut short.
func (f *runFlags) interrupted(err error) error {
	_, ofPlugin := errors.AsType[*sdk.PluginError](err)
	if _, missing := os.Stat(runfolder.Checkpoint(f.out)); missing == nil && (ofPlugin || errors.Is(err, errInterrupted)) {
		return fmt.Errorf("%w; repeat the command with --resume to continue from %s", err, runfolder.Checkpoint(f.out))
	}
	return err
}
