package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// blobs returns 2,000 rows in the shares 90, 9 and 1, with the second and third far out along one column each.
func blobs(random *rand.Rand) (rows Matrix, kinds []int) {
	rows = NewMatrix(2000, 5)
	for i := range rows.Len() {
		kind, _ := slices.BinarySearch([]int{89, 98}, i%100)
		for f := range rows.Width {
			rows.Row(i)[f] = float32(0.3 * random.NormFloat64())
		}
		rows.Row(i)[kind] += float32(3 * kind)
		kinds = append(kinds, kind)
	}
	return rows, kinds
}

func TestKMeansGivesEachRowItsNearestWeightedMean(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rows, kinds := blobs(random)
	weights := make([]float32, rows.Len())
	for i := range weights {
		weights[i] = random.Float32()
	}
	p := KMeans(rows, weights, 3, 20, random)
	sums, masses := NewMatrix(3, rows.Width), make([]float32, 3)
	for i, owner := range p.Owners {
		var distance float32
		for f, x := range rows.Row(i) {
			offset := x - p.Centres.Row(int(owner))[f]
			distance += offset * offset
			sums.Row(int(owner))[f] += weights[i] * x
		}
		if masses[owner] += weights[i]; math.Abs(float64(distance-p.Distances[i])) > 1e-3 || owner != p.Owners[[]int{0, 90, 99}[kinds[i]]] {
			t.Fatalf("row %d of kind %d has the centre %d at %v, stated as %v", i, kinds[i], owner, distance, p.Distances[i])
		}
	}
	for i, sum := range sums.Values {
		if want := sum / masses[i/rows.Width]; math.Abs(float64(want-p.Centres.Values[i])) > 1e-3 {
			t.Errorf("value %d of the centres is %v, want %v", i, p.Centres.Values[i], want)
		}
	}
	if sizes := slices.Sorted(slices.Values(p.Sizes)); !slices.Equal(sizes, []int{20, 180, 1800}) {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestKMeansTakesFewerRowsThanCentres(t *testing.T) {
	for _, values := range [][]float32{nil, {1, 2}, {1, 2, 1, 2, 1, 2}} {
		p := KMeans(Matrix{values, 2}, nil, 4, 3, rand.New(rand.NewPCG(1, 1)))
		if p.Centres.Len() != 4 || values != nil && (!slices.Equal(p.Centres.Row(3), values[:2]) || slices.Max(p.Distances) != 0) {
			t.Errorf("%v gave %+v", values, p)
		}
	}
}

func TestEmbeddingFavoursRareKinds(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	rows, kinds := blobs(random)
	embedding, err := newEmbedding(rows, random)
	if err != nil {
		t.Fatal(err)
	}
	var masses [3]float32
	for i, kind := range kinds {
		masses[kind] += embedding.Rarity[i]
	}
	if share := masses[2] / (masses[0] + masses[1] + masses[2]); !(share > 0.01) {
		t.Errorf("the kind with 1%% of the rows has %v of the weight", share)
	}
	p := KMeans(embedding.Places, embedding.Rarity, 6, 10, random)
	if size := p.Sizes[p.Owners[99]]; size != 20 {
		t.Errorf("the rare kind's centre has %d rows, want its 20", size)
	}
}
