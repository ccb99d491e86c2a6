package sweep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/atomicfile"
	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk"
	"github.com/escell/escell/workflow/internal/batch"
)

// Trials writes each trial's settings under out, and returns the tasks that train them: all the seeds of the
// first point, then of the next. A trial's folder is named after its settings and inputs, so a changed sweep
// keeps the trials that it shares with an earlier one. Each task gets the further flags. It depends on the content
// of those plugins in the registry that serve its parts.
func (p *Plan) Trials(out string, flags []string, registry *sdk.Registry) ([]batch.Task, error) {
	plugins, err := p.check(registry)
	if err != nil {
		return nil, err
	}
	command, inputs := []string{"train"}, p.Tables
	var masks []string
	switch {
	case p.Triplets != "":
		command, inputs = []string{"triplets", "train"}, []string{p.Triplets}
	case p.Image != "":
		inputs = []string{p.Image}
		for _, channel := range p.Channels {
			command = append(command, config.ListFlag("channels", channel))
		}
		if p.Mask != "" {
			masks, flags = []string{p.Mask}, append(slices.Clone(flags), "--mask="+p.Mask)
		}
	}
	shared, err := batch.ID(command, slices.Concat(inputs, masks)...)
	if err != nil {
		return nil, err
	}
	var tasks []batch.Task
	for point := range p.Values {
		for _, seed := range p.Seeds {
			changes := p.Changes(point, seed)
			text, err := config.FormatTOML(changes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p.Describe(point), err)
			}
			var files []string
			eachFile(changes, func(path string) string {
				files = append(files, path)
				return path
			})
			id, err := batch.ID(append([]string{shared, text}, plugins[point]...), files...)
			if err != nil {
				return nil, err
			}
			run := filepath.Join(out, trialsFolder, id)
			if _, missing := os.Stat(run + ".toml"); missing != nil {
				if err := atomicfile.WriteBytes(run+".toml", []byte(text)); err != nil {
					return nil, err
				}
			}
			tasks = append(tasks, batch.Task{
				Name: fmt.Sprintf("%s, seed %d", p.Describe(point), seed), Output: run,
				Args: slices.Concat(command, []string{"--config=" + run + ".toml", "--out=" + run, "--resume"}, flags, []string{"--"}, inputs),
			})
		}
	}
	return tasks, nil
}

// check returns the digests of each point's plugins. It refuses a sweep that names an unknown part, or whose
// every point has a wrong setting. Where only some do, as a grid's corners may, those fail as trials.
func (p *Plan) check(registry *sdk.Registry) (plugins [][]string, err error) {
	plugins = make([][]string, len(p.Values))
	var wrong []error
	for point := range p.Values {
		changes := p.Changes(point, 0)
		err := p.checkSettings(changes)
		for _, kind := range []sdk.Kind{sdk.KindGame, sdk.KindSender, sdk.KindReceiver} {
			part, _ := changes[string(kind)].(map[string]any)
			if name := sdk.Part(part).Name(); name != "" && !isONNX(name) {
				entry, unknown := registry.Find(kind, name)
				if unknown != nil {
					return nil, unknown
				}
				delete(part, "name")
				made, partErr := entry.New(part)
				if partErr != nil {
					err = errors.Join(err, fmt.Errorf("%s %q: %w", kind, name, partErr))
				} else if foreign, ok := made.(sdk.Foreign); ok {
					plugins[point] = append(plugins[point], foreign.Origin().SHA256)
				}
			}
		}
		if err != nil {
			wrong = append(wrong, err)
		}
	}
	if len(wrong) == len(p.Values) {
		return nil, wrong[0]
	}
	return plugins, nil
}

func (p *Plan) checkSettings(changes map[string]any) error {
	if p.Triplets != "" {
		_, rest, filesErr := knowledge.SplitSources(changes)
		return errors.Join(filesErr, knowledge.CheckSettings(rest))
	}
	_, rest, tableErr := config.SplitTable(changes)
	s, err := escell.Configure(nil, rest)
	if err == nil && len(p.Tables) == 0 && p.Image == "" && s.World.Attributes == 0 {
		err = errors.New(`name what to train on, as tables = ["cells.csv"], triplets = "train.tsv" or image = "slide.ome.tif"`)
	}
	return errors.Join(tableErr, err)
}

func isONNX(name string) bool { return strings.EqualFold(filepath.Ext(name), ".onnx") }

// eachFile replaces each setting that names a file, such as the labels or an ONNX agent, by what change returns.
func eachFile(changes map[string]any, change func(path string) string) {
	var visit func(key string, value any) any
	visit = func(key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				value[name] = visit(key+"."+name, value[name])
			}
		case []any:
			changed := make([]any, len(value))
			for i := range value {
				changed[i] = visit(key, value[i])
			}
			return changed
		case string:
			if value != "" && (key == ".table.labels" || strings.HasPrefix(key, ".files.") && key != ".files.columns" || isONNX(value)) {
				return change(value)
			}
		}
		return value
	}
	visit("", changes)
}
