package thresholds

import "github.com/escell/escell/sdk"

// Classes returns the rows of each class among a training's examples, as [Find] takes them. It returns none if they have more
// than the given number of features, as when a game shows an agent only a part of each cell.
func Classes(examples sdk.Examples, features int) [][][]float32 {
	classes, width := make([][][]float32, len(examples.Counts)), widthOf(examples)
	if width == 0 || width > features {
		return classes
	}
	for class, count := range examples.Counts {
		classes[class] = make([][]float32, 0, min(count, len(examples.Labels)))
	}
	for i, label := range examples.Labels {
		if label >= 0 && int(label) < len(classes) {
			classes[label] = append(classes[label], examples.Values[i*width:][:width])
		}
	}
	return classes
}

// StrategyOf returns the [Strategy] of those [Classes]. It is found once, for the game and both agents.
func StrategyOf(examples sdk.Examples, features int) [][]Condition {
	type strategyOf struct{ features int }
	return sdk.Once(examples, strategyOf{min(features, widthOf(examples))}, func() [][]Condition { return Strategy(Classes(examples, features)) })
}

func widthOf(examples sdk.Examples) int { return len(examples.Values) / max(len(examples.Labels), 1) }
