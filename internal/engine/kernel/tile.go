package kernel

// tileJob asks for a column of tiles of C, one under the other, count times over. Strides are in
// floats, and all sizes are at least one.
type tileJob struct {
	count, tiles, height, width, k int
	aRow, aK, bK, cRow             int
	// From one of the count to the next, which is the next panel of columns or the next product.
	aStep, bStep, cStep, biasStep int
	// ahead, if not 0, has the vector kernels fetch what follows B, so many bytes for each value of k.
	ahead  int
	resume bool // C holds the sums of earlier values of k
	relu   bool
}

// tileFunc carries out a job. An empty bias is not added.
type tileFunc func(j *tileJob, c, a, b, bias []float32)

// tileFamily holds the kernels for a range of widths, by height from 1 up.
type tileFamily struct {
	narrowest, widest int
	byHeight          []tileFunc
}

var tilesGo = []tileFamily{{1, 256, []tileFunc{tileGo}}}

// familyFor is the family that takes the most of n columns.
func familyFor(n int) tileFamily {
	families := tileFamilies[active]
	i := len(families) - 1
	for families[i].narrowest > n {
		i--
	}
	return families[i]
}

// tileGo sums each element in order of k and adds the bias last. All tiles do, so the way in
// which a product is cut up has no bearing on its bits.
func tileGo(j *tileJob, c, a, b, bias []float32) {
	for n := range j.count {
		for i := range j.tiles * j.height {
			row := c[n*j.cStep+i*j.cRow:][:j.width]
			if !j.resume {
				clear(row)
			}
			for k := range j.k {
				left := a[n*j.aStep+i*j.aRow+k*j.aK]
				for col, right := range b[n*j.bStep+k*j.bK:][:len(row)] {
					row[col] += left * right
				}
			}
			if len(bias) > 0 {
				AddTo(row, bias[n*j.biasStep:])
			}
			if j.relu {
				Relu(row, row)
			}
		}
	}
}
