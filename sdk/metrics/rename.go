package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/internal/numbers"
)

// AsTrained returns the summary as it was before any [Summary.Rename], with an entry for each symbol.
func (s *Summary) AsTrained() *Summary { return cmp.Or(s.Trained, s) }

// Members returns the places in the trained lexicon of the symbols of one entry.
func (s *Summary) Members(entry int) []int {
	if s.Trained == nil {
		return []int{entry}
	}
	return slices.DeleteFunc(slices.Clone(s.Lexicon[entry].Members), func(i int) bool { return i < 0 || i >= len(s.Trained.Lexicon) })
}

// ClassesOf returns the classes that an entry names: that of its phenotype or, if that is no class, those that its
// symbols were trained to name.
func (s *Summary) ClassesOf(entry int) []int {
	if class := s.Class(s.Lexicon[entry].Phenotype); class >= 0 {
		return []int{class}
	}
	var classes []int
	trained := s.AsTrained()
	for _, member := range s.Members(entry) {
		if class := trained.Class(trained.Lexicon[member].Phenotype); class >= 0 && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes
}

// Rename gives the summary's symbols other words, phenotypes and glosses, and makes one entry of those that now
// share a word. A class takes a new name if all its symbols do, and no others. If a symbol now names another class,
// the accuracies are measured again.
func (s *Summary) Rename(words []Word) {
	whole := *s.AsTrained()
	whole.Curves, whole.Maps = s.Curves, s.Maps
	*s = whole
	known := map[string]Word{}
	for _, word := range words {
		known[key(word.Message)] = word
	}
	entries, changed := slices.Clone(s.Lexicon), false
	for i, entry := range entries {
		if word, ok := known[key(entry.Message)]; ok {
			changed = changed || word.Word != entry.Word.Word || word.Phenotype != entry.Phenotype || word.Gloss != entry.Gloss
			entries[i].Word = word
		}
	}
	if !changed {
		return
	}
	whole.Curves, whole.Maps = nil, nil
	s.Trained, s.Classes = &whole, renamedClasses(&whole, entries)

	order := numbers.Span[int](0, len(entries))
	slices.SortStableFunc(order, func(a, b int) int {
		p, q := entries[a].Phenotype, entries[b].Phenotype
		return cmp.Or(cmp.Compare(uint(s.Class(p)), uint(s.Class(q))), cmp.Compare(p, q))
	})
	var groups [][]int
	places := map[string]int{}
	for _, i := range order {
		place, seen := places[entries[i].Word.Word]
		if !seen {
			place, groups = len(groups), append(groups, nil)
		}
		places[entries[i].Word.Word], groups[place] = place, append(groups[place], i)
	}
	s.Lexicon = make([]Entry, len(groups))
	for place, members := range groups {
		s.Lexicon[place] = merged(entries, whole.Lexicon, members)
	}
	s.rescore()
}

// renamedClasses gives a class the new phenotype of its entries if they all have it, and no others do.
func renamedClasses(trained *Summary, entries []Entry) []string {
	classes := slices.Clone(trained.Classes)
	for class, old := range trained.Classes {
		first := slices.IndexFunc(trained.Lexicon, func(e Entry) bool { return e.Phenotype == old })
		if first < 0 {
			continue
		}
		name := entries[first].Phenotype
		whole := !slices.Contains(trained.Classes, name)
		for i, entry := range entries {
			whole = whole && (entry.Phenotype == name) == (trained.Lexicon[i].Phenotype == old)
		}
		if whole {
			classes[class] = name
		}
	}
	return classes
}

// merged returns one entry for all the cells of some. Its gloss is one that the user wrote, or else what theirs share.
func merged(entries, trained []Entry, members []int) Entry {
	first := entries[members[0]]
	e := Entry{Word: first.Word, Members: members, Means: make([]*float32, len(first.Means)), Levels: make([]float32, len(first.Levels))}
	var glosses []string
	written, measured := "", make([]int, len(e.Means))
	for n, i := range members {
		other := entries[i]
		if n > 0 {
			e.Merged = append(e.Merged, other.Message)
		}
		e.Merged, e.Count = append(e.Merged, other.Merged...), e.Count+other.Count
		if other.Gloss != trained[i].Gloss {
			written = cmp.Or(written, other.Gloss)
		} else if other.Gloss != "" {
			glosses = append(glosses, other.Gloss)
		}
		for f := range min(len(e.Levels), len(other.Levels)) {
			e.Levels[f] += float32(ratio(other.Count, e.Count)) * (other.Levels[f] - e.Levels[f])
		}
		for f, mean := range other.Means[:min(len(e.Means), len(other.Means))] {
			if mean != nil {
				measured[f] += other.Count
				before := *cmp.Or(e.Means[f], mean)
				e.Means[f] = new(before + float32(ratio(other.Count, measured[f]))*(*mean-before))
			}
		}
		e.ByClass, e.BySample = added(e.ByClass, other.ByClass), added(e.BySample, other.BySample)
	}
	e.Gloss = cmp.Or(written, sharedGloss(glosses))
	return e
}

func added(totals, counts map[int]int) map[int]int {
	if totals == nil {
		return maps.Clone(counts)
	}
	for place, count := range counts {
		totals[place] += count
	}
	return totals
}

var glossTerm = lazy.Regexp(`(.+?)(hi|lo|\+|-)(?: |$)`)

// sharedGloss returns the terms that hold for each of some glosses, and so for all their cells together.
func sharedGloss(glosses []string) string {
	if glosses = slices.Compact(glosses); len(glosses) < 2 {
		return strings.Join(glosses, "")
	}
	var shared []string
	for _, term := range glossTerm().FindAllStringSubmatch(glosses[0], -1) {
		level := term[2]
		for _, gloss := range glosses[1:] {
			other := ""
			for _, candidate := range glossTerm().FindAllStringSubmatch(gloss, -1) {
				if candidate[1] == term[1] {
					other = candidate[2]
				}
			}
			if both := level + other; both == "+hi" || both == "hi+" {
				level = "+"
			} else if level != other {
				level = ""
			}
		}
		if level != "" {
			shared = append(shared, term[1]+level)
		}
	}
	return cmp.Or(strings.Join(shared, " "), "mixed")
}

// rescore measures the purities and the majorities on the entries, and the accuracies too if a symbol has changed class.
func (s *Summary) rescore() {
	held, moved := &Interaction{Classes: len(s.Classes)}, false
	for i := range s.Lexicon {
		entry := &s.Lexicon[i]
		if counts := slices.Collect(maps.Values(entry.ByClass)); len(counts) > 0 {
			pure := 0
			for _, class := range s.ClassesOf(i) {
				pure += entry.ByClass[class]
			}
			if len(s.ClassesOf(i)) == 0 {
				pure = slices.Max(counts)
			}
			entry.Purity = new(ratio(pure, sum(counts)))
		}
		for _, member := range entry.Members {
			symbol := s.Trained.Lexicon[member]
			before, named := s.Trained.Class(symbol.Phenotype), s.Class(entry.Phenotype)
			if named < 0 {
				named = before
			}
			moved = moved || named != before
			for class := range s.Classes {
				for range min(symbol.ByClass[class], s.HeldOut-len(held.Labels)) {
					held.Symbols, held.Labels, held.Named = append(held.Symbols, int64(i)), append(held.Labels, int32(class)), append(held.Named, int32(named))
				}
			}
		}
	}
	if s.Unlisted > 0 || len(held.Labels) == 0 {
		return
	}
	s.Majorities = Majorities(held)
	for class, m := range s.Majorities {
		if m.Cells > 0 {
			s.Majorities[class].Message = s.Lexicon[m.Message[0]].Message
		}
	}
	if s.Rescored = moved && s.Confusion != nil; s.Rescored {
		s.Confusion, s.CalibrationError = Confusion(held), nil
		s.MacroF1, s.BalancedAccuracy, s.Accuracy = new(MacroF1(held)), new(BalancedAccuracy(held)), new(Accuracy(held))
	}
}
