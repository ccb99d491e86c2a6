package cluster

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMergedCentresAreMeansOfEnoughRows(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		rows, k := NewMatrix(1+random.IntN(120), 2), 1+random.IntN(40)
		for i := range rows.Values {
			rows.Values[i] = float32(math.Round(math.Exp(2 * random.NormFloat64())))
		}
		p := KMeans(rows, nil, k, 3, random).MergeSmall(rows, nil, 10)
		if (p.Centres.Len() == 0) != (rows.Len() < 10) {
			t.Fatalf("%d rows gave %d centres", rows.Len(), p.Centres.Len())
		}
		for centre := range p.Centres.Len() {
			var sum, count float64
			for row, owner := range p.Owners {
				if int(owner) == centre {
					sum, count = sum+float64(rows.Row(row)[0]), count+1
				}
			}
			if got := float64(p.Centres.Row(centre)[0]); count < 10 || math.Abs(got-sum/count) > 1e-4*(1+got) {
				t.Fatalf("a centre is at %v, and its %v rows at %v", got, count, sum/count)
			}
		}
		if p.Centres.Len() > 0 && p.Repeat(k, random).Len() != k {
			t.Fatalf("Repeat did not give %d centres", k)
		}
	}
}
