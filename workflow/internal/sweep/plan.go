// Package sweep plans a grid or a random search over settings and seeds, and sums up its trials.
package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/internal/config"
	"github.com/escell/escell/internal/settings"
)

// maxTrials bounds a sweep.
const maxTrials = 100_000

// Plan is a sweep with its points listed.
type Plan struct {
	config.Sweep
	// Keys names the settings that vary, and each of Values has a value for each.
	Keys   []string
	Values [][]any

	dir string // of the file
}

// Read reads a sweep's file. Its errors name the file.
func Read(path string) (*Plan, error) {
	changes, err := config.ReadTOML(path)
	if err != nil {
		return nil, err
	}
	p := &Plan{dir: filepath.Dir(path)}
	if p.Sweep, err = settings.Apply(config.DefaultSweep(), changes); err == nil {
		// These keep TOML's own types, which tell 1 from 1.0.
		p.Settings, _ = changes["settings"].(map[string]any)
		p.Search, _ = changes["search"].(map[string]any)
		err = p.listPoints()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *Plan) listPoints() error {
	axes := map[string]axis{}
	if err := readAxes(p.Search, "", axes); err != nil {
		return err
	}
	_, seedVaries := axes["seed"]
	switch {
	case len(p.Tables) > 0 && p.Triplets+p.Image != "" || p.Triplets != "" && p.Image != "":
		return errors.New("a sweep trains on tables, on triplets or on an image; keep one of them")
	case p.Image == "" && (p.Mask != "" || len(p.Channels) > 0):
		return errors.New(`mask and channels belong to an image; name it, as image = "slide.ome.tif"`)
	case seedVaries || p.Settings["seed"] != nil || len(p.Seeds) == 0 || len(slices.Compact(slices.Sorted(slices.Values(p.Seeds)))) < len(p.Seeds):
		return errors.New("list the seeds at the top of the file, each once, as seeds = [0, 1, 2]")
	case p.Points < 0 || p.Points > maxTrials/len(p.Seeds):
		return fmt.Errorf("points must be at least 0, and give at most %d trials", maxTrials)
	}
	for i, table := range p.Tables {
		p.Tables[i] = p.within(table)
	}
	p.Triplets, p.Image, p.Mask = p.within(p.Triplets), p.within(p.Image), p.within(p.Mask)
	// Sorting puts "sender" before "sender.hidden", which is the order to apply them in.
	p.Keys = slices.Sorted(maps.Keys(axes))
	if p.Points > 0 {
		p.draw(axes)
		return nil
	}
	return p.grid(axes)
}

// within returns a path as counted from the folder of the sweep's file.
func (p *Plan) within(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
}

// Changes returns the settings of one trial.
func (p *Plan) Changes(point int, seed uint64) map[string]any {
	changes := settings.Overlay(p.Settings, map[string]any{"seed": seed})
	for i, key := range p.Keys {
		changes = settings.Overlay(changes, map[string]any{key: p.Values[point][i]})
	}
	eachFile(changes, p.within)
	return changes
}

// Describe names a point by what sets it apart.
func (p *Plan) Describe(point int) string {
	words := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		words[i] = key + "=" + formatValue(p.Values[point][i])
	}
	if len(words) == 0 {
		return "the settings"
	}
	return strings.Join(words, ", ")
}

func formatValue(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	if part, ok := value.(map[string]any); ok && len(part) == 1 && part["name"] != nil {
		return formatValue(part["name"])
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}
