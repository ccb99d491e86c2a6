package sweep

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/escell/escell/internal/settings"
)

// axis is what one setting may be: one of some values, or a number in a range.
type axis struct {
	values []any
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Log    bool    `json:"log"`
	whole  bool
}

func readAxes(search map[string]any, prefix string, axes map[string]axis) error {
	for _, key := range slices.Sorted(maps.Keys(search)) {
		list, _ := search[key].([]any)
		table, _ := search[key].(map[string]any)
		var err error
		switch name := prefix + key; {
		case len(list) > 0:
			axes[name] = axis{values: list}
		case table["min"] != nil || table["max"] != nil:
			axes[name], err = readRange(name, table)
		case len(table) > 0:
			err = readAxes(table, name+".", axes)
		default:
			err = fmt.Errorf("search.%s must be a list of values or a range; a fixed value belongs under [settings]", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readRange(name string, table map[string]any) (axis, error) {
	a, err := settings.Apply(axis{}, table)
	if err == nil && (a.Min >= a.Max || a.Log && a.Min <= 0) {
		err = errors.New("min must be below max, and above 0 on a log scale")
	}
	if err != nil {
		return a, fmt.Errorf("search.%s: %w", name, err)
	}
	_, wholeMin := table["min"].(int64)
	_, wholeMax := table["max"].(int64)
	a.whole = wholeMin && wholeMax
	return a, nil
}

func (a axis) draw(random *rand.Rand) any {
	if a.values != nil {
		return a.values[random.IntN(len(a.values))]
	}
	top := a.Max
	if a.whole {
		top++
	}
	x := a.Min + random.Float64()*(top-a.Min)
	if a.Log {
		x = a.Min * math.Pow(top/a.Min, random.Float64())
	}
	if a.whole {
		return int64(math.Floor(x))
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return min(max(short, a.Min), a.Max)
}

func (p *Plan) grid(axes map[string]axis) error {
	p.Values = [][]any{{}}
	for _, key := range p.Keys {
		values := axes[key].values
		if values == nil {
			return fmt.Errorf("search.%s is a range, so say how many points to draw, as points = 20", key)
		}
		if len(p.Values)*len(values)*len(p.Seeds) > maxTrials {
			return fmt.Errorf("the grid has over %d trials; draw some of its points, as points = 200", maxTrials)
		}
		var longer [][]any
		for _, point := range p.Values {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(point), value))
			}
		}
		p.Values = longer
	}
	p.Values = distinct(p.Values)
	return nil
}

// draw gives each setting a stream of its own, so that asking for more points keeps the earlier ones.
func (p *Plan) draw(axes map[string]axis) {
	const triesForEach = 20
	streams := make([]*rand.Rand, len(p.Keys))
	for i, key := range p.Keys {
		hash := fnv.New64a()
		fmt.Fprint(hash, key)
		streams[i] = rand.New(rand.NewPCG(hash.Sum64(), 0))
	}
	p.Values = make([][]any, p.Points*triesForEach)
	for point := range p.Values {
		for i, key := range p.Keys {
			p.Values[point] = append(p.Values[point], axes[key].draw(streams[i]))
		}
	}
	p.Values = distinct(p.Values)
	p.Values = p.Values[:min(len(p.Values), p.Points)]
}

func distinct(points [][]any) [][]any {
	seen := map[string]bool{}
	return slices.DeleteFunc(points, func(point []any) bool {
		text := formatValue(point)
		defer func() { seen[text] = true }()
		return seen[text]
	})
}
