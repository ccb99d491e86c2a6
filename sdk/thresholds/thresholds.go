package thresholds

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/escell/escell/internal/engine/kernel"
	"github.com/escell/escell/sdk/cells"
)

const (
	rounds       = 12   // trees, each fitted to what the earlier ones got wrong
	rowsPerTree  = 2500 // about this many rows are drawn for a tree, the badly fitted ones first
	maxOften     = 0.8  // no row is certain to be drawn, so trees differ on small tables too
	sameGate     = 0.05 // splits closer than this, in standard deviations, are one gate
	minCells     = 20   // a class of fewer cells counts for less, or a stray cell or two would draw all the gates
	halfEvidence = 5    // the gain, in cells of a balanced table, that earns half the full strength
)

// Gate is a threshold on one feature.
type Gate struct {
	Feature int
	At      float32
	// Strength is between 0 and 1: near 0 for a split that a few cells could give by chance.
	Strength float32
}

// Find returns at most limit gates, the most useful first. Classes holds the rows of each class, as
// standardised features. Every class counts equally. One of under ten cells gets no gate, which would give their values away.
func Find(classes [][][]float32, limit int, random *rand.Rand) []Gate {
	classes = slices.DeleteFunc(slices.Clone(classes), func(rows [][]float32) bool { return len(rows) < cells.MinDescribed })
	if len(classes) < 2 || limit < 1 {
		return nil
	}
	b := newBooster(classes, random)
	var splits []split
	for range rounds {
		_, made := b.addTree(b.draw(random))
		splits = append(splits, made...)
	}
	splits = merge(splits)

	// Weights that balance the classes make a few rare cells count as many, and inflate each gain.
	inflation := 0.0
	for _, w := range b.weights {
		inflation += float64(w*w) / float64(len(b.weights))
	}
	gates := make([]Gate, min(limit, len(splits)))
	for i := range gates {
		s := splits[i]
		gates[i] = Gate{s.feature, s.at, s.gain / (s.gain + float32(halfEvidence*inflation))}
	}
	return gates
}

// Accuracy fits the trees behind [Find] to some cells, and returns their balanced accuracy on others. Both hold the
// rows of the same classes. It is a quick measure of how well thresholds carry over from one set of cells to another.
func Accuracy(training, test [][][]float32, random *rand.Rand) float64 {
	var taught, asked [][][]float32
	for class, rows := range training {
		if len(rows) > 0 {
			taught, asked = append(taught, rows), append(asked, test[class])
		}
	}
	if len(taught) < 2 {
		return 0
	}
	b, trees := newBooster(taught, random), make([]*node, rounds)
	for i := range trees {
		trees[i], _ = b.addTree(b.draw(random))
	}
	var sum, classes float64
	logits := make([]float32, b.classes)
	for class, rows := range asked {
		weight := min(float64(len(rows))/minCells, 1)
		classes += weight
		for _, row := range rows {
			clear(logits)
			for _, tree := range trees {
				add(logits, b.predict(tree, row))
			}
			if logits[class] == slices.Max(logits) {
				sum += weight / float64(len(rows))
			}
		}
	}
	return sum / max(classes, 1e-9)
}

// merge pools the gain of splits that nearly coincide in the best of them, and sorts by gain.
func merge(splits []split) []split {
	byGain := func(a, b split) int { return cmp.Compare(b.gain, a.gain) }
	slices.SortStableFunc(splits, byGain)
	var merged []split
	for _, s := range splits {
		i := slices.IndexFunc(merged, func(m split) bool {
			return m.feature == s.feature && math.Abs(float64(m.at-s.at)) < sameGate
		})
		if i < 0 {
			merged = append(merged, s)
		} else {
			merged[i].gain += s.gain
		}
	}
	slices.SortStableFunc(merged, byGain)
	return merged
}

// booster holds the state of gradient boosting on a class-balanced cross-entropy.
type booster struct {
	features, classes int
	rows              [][]float32
	labels            []int
	weights           []float32 // of each row: 1 on average, and equal in sum for every class
	bins              [][]uint8 // of each feature, for each row
	logits            []float32 // [rows, classes], the sum of the trees so far
	chances, need     []float32 // the softmax of the logits, and how badly each row is fitted
	// A slope holds the loss's negative gradient and its curvature for each class, and then zeros up to a width of whole vectors.
	width  int
	slopes []float32    // of each row
	picked []float32    // of the rows that are being counted
	spare  []*histogram // no longer in use
	lefts  []float32    // on the left of each cut; the first stays zero
	places []int32
	cuts   cuts
}

func newBooster(classes [][][]float32, random *rand.Rand) *booster {
	b := &booster{features: len(classes[0][0]), classes: len(classes), rows: slices.Concat(classes...)}
	b.logits = make([]float32, len(b.rows)*b.classes)
	b.chances, b.need = make([]float32, len(b.logits)), make([]float32, len(b.rows))
	b.width = (2*b.classes + 7) &^ 7
	b.slopes, b.places = make([]float32, len(b.rows)*b.width), make([]int32, len(b.rows))
	b.lefts = make([]float32, (binCount+1)*b.width)
	b.labels, b.weights = make([]int, 0, len(b.rows)), make([]float32, 0, len(b.rows))
	b.cuts = newCuts(b.classes, b.width)
	var total float32
	for _, rows := range classes {
		total += min(float32(len(rows))/minCells, 1)
	}
	for class, rows := range classes {
		for range rows {
			b.labels = append(b.labels, class)
			b.weights = append(b.weights, float32(len(b.rows))/total/float32(max(len(rows), minCells)))
		}
	}

	// Bin edges are quantiles of a class-balanced sample, so a rare class has its share of them.
	sample := make([][]float32, 1024)
	for i := range sample {
		rows := classes[i%len(classes)]
		sample[i] = rows[random.IntN(len(rows))]
	}
	for feature := range b.features {
		b.bins = append(b.bins, b.bin(feature, sample))
	}
	return b
}

func (b *booster) value(row int32, feature int) float32 { return b.rows[row][feature] }

func (b *booster) slope(row int32) []float32 { return b.slopes[int(row)*b.width:][:b.width] }

// bin returns the bin of each row for one feature.
func (b *booster) bin(feature int, sample [][]float32) []uint8 {
	sorted := make([]float32, len(sample))
	for i, row := range sample {
		sorted[i] = row[feature]
	}
	kernel.Sort(sorted, nil)
	var edges [binCount - 1]float32
	for i := range edges {
		edges[i] = sorted[(i+1)*len(sorted)/binCount]
	}
	bins := make([]uint8, len(b.labels))
	for row := range bins {
		// A binary search that takes no branch, since none could be foreseen.
		bin, value := 0, b.rows[row][feature]
		for step := binCount / 2; step > 0; step /= 2 {
			above := 0
			if edges[bin+step-1] < value {
				above = 1
			}
			bin += above * step
		}
		bins[row] = uint8(bin)
	}
	return bins
}

// draw picks the rows for the next tree and sets their slopes, each divided by the row's chance
// of being picked so that sums stay unbiased.
func (b *booster) draw(random *rand.Rand) []int32 {
	kernel.Softmax(b.chances, b.logits, b.classes)
	chances, need, total := b.chances, b.need, float32(0)
	for row, label := range b.labels {
		need[row] = b.weights[row] * (1.02 - chances[row*b.classes+label])
		total += need[row]
	}
	rows := make([]int32, 0, rowsPerTree)
	for row, label := range b.labels {
		often := min(maxOften, rowsPerTree*need[row]/total)
		if random.Float32() >= often {
			continue
		}
		rows = append(rows, int32(row))
		weight, slope := b.weights[row]/often, b.slope(int32(row))
		for class, p := range chances[row*b.classes:][:b.classes] {
			slope[2*class], slope[2*class+1] = -weight*p, weight*p*(1-p)
		}
		slope[2*label] += weight
	}
	return rows
}
