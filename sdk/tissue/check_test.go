package tissue_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/escell/escell/sdk/tissue"
)

func TestMasksMustTellCellsApart(t *testing.T) {
	const pitch = 12
	random := rand.New(rand.NewPCG(1, 2))
	// Cell n, from 1, lies in a grid. Without a gap the cells touch.
	for name, c := range map[string]struct {
		across, gap, background int
		id                      func(n int) int
		says                    string
	}{
		"good":               {50, 2, 0, func(n int) int { return n }, ""},
		"touching":           {50, 0, 0, func(n int) int { return 7 * n }, ""},
		"a few split cells":  {50, 2, 0, func(n int) int { return n - 1000*min(n/2480, 1) }, ""},
		"one of nine split":  {3, 2, 0, func(n int) int { return n%8 + 2 }, ""},
		"wrapped at 8 bits":  {50, 2, 0, func(n int) int { return n % 256 }, "overflowed"},
		"just wrapped":       {17, 2, 0, func(n int) int { return min(n, 260) % 256 }, "overflowed"},
		"clipped at 8 bits":  {17, 2, 0, func(n int) int { return min(n, 255) }, "overflowed"},
		"scaled to 8 bits":   {50, 2, 0, func(n int) int { return n * 255 / 2500 }, "overflowed"},
		"wrapped at 16 bits": {258, 2, 0, func(n int) int { return n % 65536 }, "overflowed"},
		"again in each tile": {40, 2, 0, func(n int) int { return (n-1)%20 + 20*((n-1)/40%20) + 1 }, "each tile"},
		"classes":            {30, 2, 0, func(int) int { return 1000 + random.IntN(5) }, "classes"},
		"two that touch":     {30, 0, 0, func(int) int { return 1 + random.IntN(2) }, "classes"},
		"one and two":        {30, 2, 1, func(int) int { return 2 }, "classes"},
		"binary at 7":        {30, 2, 0, func(int) int { return 7 }, "binary"},
		"background of 1":    {50, 2, 1, func(n int) int { return n + 1 }, "background"},
		"background of -1":   {5, 2, 65535, func(n int) int { return n }, "background"},
	} {
		side := c.across * pitch
		if testing.Short() && side > 1000 {
			continue
		}
		ids, of := make([]int32, side*side), make([]int, c.across*c.across)
		for i := range of {
			of[i] = c.id(i + 1)
		}
		for i := range ids {
			x, y := i%side, i/side
			if ids[i] = int32(c.background); x%pitch >= c.gap && y%pitch >= c.gap {
				ids[i] = int32(of[y/pitch*c.across+x/pitch])
			}
		}
		mask, _ := tissue.NewMask(side, side, ids)
		if _, err := mask.Cells(t.Context(), 1); (err == nil) != (c.says == "") || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%s: got %v; want %q", name, err, c.says)
		}
	}
}
