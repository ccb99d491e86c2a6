package cellrun

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/phenotypes"
)

// supervision is what the agents are taught. Its slices have an entry for each cell of the table.
type supervision struct {
	// targets holds the classes of the game's world. They are the table's, except in a continued run.
	targets []int32
	// confidence holds the probability of each pseudo-label, and 0 for any other cell. It is nil if there is none.
	confidence []float32
	// stressed marks the labelled cells that the agents would otherwise get wrong. It may be nil.
	stressed []bool
}

// weighLabels decides whether the labels are few: the typical class has fewer than the setting says, and most
// cells have none.
func (p *pipeline) weighLabels() {
	counts, labelled := make([]int, len(p.table.Classes)), 0
	for _, label := range p.table.Labels {
		if label >= 0 {
			counts[label], labelled = counts[label]+1, labelled+1
		}
	}
	if labelled == 0 {
		return
	}
	counts = slices.DeleteFunc(counts, func(count int) bool { return count == 0 })
	slices.Sort(counts)
	training := (1 - p.settings.TestFraction) * (1 - cells.ValidationFraction)
	p.fewLabels = training*float64(counts[len(counts)/2]) < float64(p.settings.FewLabels) && 2*labelled < p.table.Len()
	if p.fewLabels {
		p.split.Notes = append(p.split.Notes, fmt.Sprintf("Only %d cells have a label, so the agents also learned from labels that were inferred for the others. "+
			"The scores rest on few cells.", labelled))
	}
	if p.fewLabels && p.table.Groups == nil && p.table.Patches == nil {
		p.steadySplit()
	}
	for row := 0; p.earlier != nil && p.table.Groups == nil && row < p.table.Len(); row++ {
		if p.earlier.corrections[row] {
			p.split.Parts[row] = cells.Training
		}
	}
}

// steadySplit deals the parts of each class again, in an order that the rows and the seed alone decide. One more label then
// moves few other cells to another part.
func (p *pipeline) steadySplit() {
	rank := func(row int32) uint64 { return rand.NewPCG(p.settings.Seed, uint64(row)).Uint64() }
	for _, rows := range numbers.Groups(p.table.Labels, len(p.table.Classes)) {
		parts := numbers.Pick(p.split.Parts, rows)
		slices.Sort(parts)
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(rank(a), rank(b)) })
		for i, row := range rows {
			p.split.Parts[row] = parts[i]
		}
	}
}

// supervise decides what is taught, once without the validation cells and once with them.
func (p *pipeline) supervise() (err error) {
	for i := range p.supervisions {
		s, known := &p.supervisions[i], p.modality.trainable(p.split.Rows([]cells.Part{cells.Training, cells.Validation}[:i+1]...))
		switch {
		case p.earlier != nil:
			*s, err = p.earlier.supervise(p.table, known, p.fewLabels)
		case p.fewLabels:
			*s = pseudoLabel(p.table, known)
		default:
			*s = supervision{targets: p.table.Labels}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// supervisionOf returns what is taught about some rows. Only if they include validation cells do those have a part in it.
func (p *pipeline) supervisionOf(rows []int32) *supervision {
	if slices.ContainsFunc(rows, func(row int32) bool { return p.split.Parts[row] == cells.Validation }) {
		return &p.supervisions[1]
	}
	return &p.supervisions[0]
}

func pseudoLabel(table *cells.Table, rows []int32) supervision {
	n := table.Len()
	s := supervision{slices.Repeat([]int32{cells.Unlabelled}, n), make([]float32, n), make([]bool, n)}
	labels, confidence := phenotypes.PseudoLabel(table, rows)
	for i, row := range rows {
		s.targets[row], s.confidence[row], s.stressed[row] = labels[i], max(confidence[i], 0), confidence[i] < 0
	}
	return s
}

// targetsOf returns the classes of the game's world for some rows, or nil if it has none.
func (p *pipeline) targetsOf(rows []int32) []int32 {
	return numbers.Pick(p.supervisionOf(rows).targets, rows)
}

// targetClasses returns the table's class for each class of the game's world.
func (p *pipeline) targetClasses() []int32 {
	if p.earlier != nil {
		return p.earlier.classes
	}
	return numbers.Span[int32](0, len(p.table.Classes))
}

// labelsOf is targetsOf in the table's classes.
func (p *pipeline) labelsOf(rows []int32) []int32 {
	labels, classes := p.targetsOf(rows), p.targetClasses()
	for i, target := range labels {
		if target >= 0 {
			labels[i] = classes[target]
		}
	}
	return labels
}

// weightsOf returns how often each of some rows is to be drawn within its class, or nil if all are alike.
func (p *pipeline) weightsOf(rows []int32) []float32 {
	// The stressed cells of a class take this share of its draws each, up to a share in all.
	const each, inAll = 0.04, 0.4
	s := p.supervisionOf(rows)
	if !slices.Contains(numbers.Pick(s.stressed, rows), true) {
		return nil
	}
	weights := slices.Repeat([]float32{1}, len(rows))
	for _, members := range numbers.Groups(p.targetsOf(rows), len(p.targetClasses())) {
		size := float32(len(members))
		stressed := slices.DeleteFunc(members, func(i int32) bool { return !s.stressed[rows[i]] })
		share := min(each*float32(len(stressed)), inAll)
		for _, i := range stressed {
			weights[i] *= max(size*share/(1-share)/float32(len(stressed)), 1)
		}
	}
	return weights
}

// sharesOf returns each class's share of the labelled cells.
func sharesOf(labels []int32, classes int) []float64 {
	shares, total := make([]float64, classes), 0.0
	for _, label := range labels {
		if label >= 0 {
			shares[label], total = shares[label]+1, total+1
		}
	}
	for class := range shares {
		shares[class] /= max(total, 1)
	}
	return shares
}
