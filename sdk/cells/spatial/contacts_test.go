package spatial

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Eight cells have few enough labellings to try them all.
func TestMomentsAreThoseOfAllShuffles(t *testing.T) {
	x, y := []float32{0, 1, 2, 0, 1, 2, 3, 9, 1.5}, []float32{0, 0, 0, 1, 1, 1, 1, 9, 0.5}
	count := func(labels []int32) *Contacts {
		c, err := CountContacts(x, y, append(slices.Clone(labels), -1), 3, 1.5)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	actual := []int32{0, 0, 1, 0, 0, 1, 1, 2}
	var sums, squares [3][3]float64
	shuffles := 0.0
	for code := range 6561 {
		var labels []int32
		for rest := code; len(labels) < 8; rest /= 3 {
			labels = append(labels, int32(rest%3))
		}
		if !slices.Equal(slices.Sorted(slices.Values(labels)), slices.Sorted(slices.Values(actual))) {
			continue
		}
		c := count(labels)
		shuffles++
		for i := range 9 {
			n := float64(c.Count(i/3, i%3))
			sums[i/3][i%3], squares[i/3][i%3] = sums[i/3][i%3]+n, squares[i/3][i%3]+n*n
		}
	}
	c := count(actual)
	if c.Count(0, 0) != 6 || c.Count(1, 0) != 4 || !math.IsNaN(c.Z(2, 2)) {
		t.Errorf("counts of %d and %d and a z of %v, want 6, 4 and NaN", c.Count(0, 0), c.Count(1, 0), c.Z(2, 2))
	}
	for i := range 8 {
		a, b := i/3, i%3
		mean := sums[a][b] / shuffles
		z := (float64(c.Count(a, b)) - mean) / math.Sqrt(squares[a][b]/shuffles-mean*mean)
		if !(math.Abs(c.Expected(a, b)-mean) < 1e-9 && math.Abs(c.Z(a, b)-z) < 1e-9) {
			t.Errorf("labels %d and %d: expected %v and z %v, want %v and %v", a, b, c.Expected(a, b), c.Z(a, b), mean, z)
		}
	}
}

// 89 labels are the most that fit a small table.
func TestCountsAreThoseOfThePairs(t *testing.T) {
	for _, classes := range []int{4, 89, 90} {
		table := scatter(3, 600, 1, classes)
		table.X[5], table.Y[6] = 3e30, -3e30
		n, err := Link(table, 0)
		if err != nil {
			t.Fatal(err)
		}
		labels := make([]uint16, len(n.sites))
		for i, label := range n.labels() {
			labels[i] = uint16(label)
		}
		c := n.region(labels, 0, len(labels)).newCounter()
		const lane = 13
		c.shuffle(1, 0)
		got := c.countsOf(lane)
		for i, s := range n.sites {
			if table.Labels[s.row] >= 0 {
				table.Labels[s.row] = int32(c.labels[i][lane])
			}
		}
		want, last := make([]int, len(got)), int32(-1)
		for pair := range n.Pairs() {
			a, b := int(table.Labels[pair.Subject]), int(table.Labels[pair.Object])
			for p := range Avoids + 1 {
				once := p == Among && last != pair.Subject || p != Among && (a != b || pair.Subject < pair.Object)
				if min(a, b) >= 0 && once && (p == Avoids || pair.Holds(p)) {
					if want[(int(p)*classes+a)*classes+b]++; p == Among {
						last = pair.Subject
					}
				}
			}
		}
		contacts, err := CountContacts(table.X, table.Y, table.Labels, classes, 0)
		if err != nil || !slices.Equal(got, want) || contacts.Touch != n.Touch || contacts.Count(0, 1) != want[1] {
			t.Errorf("%d labels: the counts differ from those of the pairs (%v)", classes, err)
		}
	}
}

func TestEveryOrderIsAsLikely(t *testing.T) {
	const each = 500
	for size, orders := range map[int]int{2: 2, 3: 6, 4: 24, 5: 120} {
		seen, chiSquared := map[[5]uint16]int{}, 0.0
		for i := range each * orders {
			labels := [5]uint16{0, 1, 2, 3, 4}
			permute(labels[:size], rand.NewPCG(0, uint64(i)).Uint64())
			seen[labels]++
		}
		for _, count := range seen {
			chiSquared += float64((count-each)*(count-each)) / each
		}
		if len(seen) != orders || chiSquared > float64(orders)+5*math.Sqrt(2*float64(orders)) {
			t.Errorf("%d labels took %d of %d orders, with a chi-squared of %.0f", size, len(seen), orders, chiSquared)
		}
	}
}

func TestARelationSaysInHowManySamplesItHolds(t *testing.T) {
	table := scatter(4, 6000, 6, 6)
	for i := range table.Labels {
		if table.Labels[i] = int32(i / 6 % 2); table.Samples[i] < 2 { // The labels keep apart in two samples.
			table.Labels[i] = int32(min(table.Y[i]/160, 1))
		} else if table.Samples[i] == 5 {
			table.Labels[i] = 2
		}
	}
	found := 0
	for _, r := range test(t, table, Options{Shuffles: 199}).Relations {
		if r.Found {
			if found++; r.Samples != 5 || r.Holds < 2 || r.Holds > 3 {
				t.Errorf("got %+v, want it to hold in 2 of 5 samples", r)
			}
		}
	}
	if found != 8 {
		t.Errorf("%d relations were found, want 8", found)
	}
}
