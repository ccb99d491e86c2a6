package nearest

import "math"

// Shares fills dst with the share of each kind among a cell's nearest cells, for each of some rising sizes in turn.
// The cell itself counts, and so does every cell that is as near as the last, so the order of the rows plays no part.
// They are NaN for a cell that has no position, or whose sample has no cell of any kind.
func (s *Searcher) Shares(dst []float32, row int32, sizes []int) error {
	const undecided = -1
	covered, err := s.cover(row, sizes[len(sizes)-1])
	if covered == 0 {
		for i := range dst {
			dst[i] = float32(math.NaN())
		}
		return err
	}
	// Each size adds a ring. A bucket lies within one, unless it holds a size's last cell.
	kinds := len(dst) / len(sizes)
	var ringOf [256]int32 // the place of the ring's counts
	b, passed, skipped := 0, 0, 0
	s.ranks = s.ranks[:0]
	for ring, k := range sizes {
		for k = min(k, covered); passed < k; b++ {
			if passed += int(s.histogram[b]); passed < k {
				ringOf[b], skipped = int32(ring*kinds), skipped+int(s.histogram[b])
			} else {
				ringOf[b] = undecided
			}
		}
		s.ranks = append(s.ranks, k-skipped-1) // among the undecided
	}
	for ; b <= buckets; b++ {
		ringOf[b] = int32(len(dst))
	}

	counts := append(s.counts[:0], make([]int32, len(dst)+kinds)...)
	found, rest := s.found[:0], s.bucket
	for _, run := range s.runs {
		kind := s.kind[run[0]:run[1]]
		for i, b := range rest[:len(kind)] {
			if ring := ringOf[b]; ring != undecided {
				counts[ring+kind[i]]++
			} else {
				found = append(found, s.candidateAt(run[0]+i))
			}
		}
		rest = rest[len(kind):]
	}
	s.counts, s.found = counts, found
	s.sort(found)
	ring := 0
	for _, c := range found {
		for ring < len(sizes) && c.distance2 > found[s.ranks[ring]].distance2 {
			ring++
		}
		counts[ring*kinds+int(s.kind[c.at])]++
	}

	for from := 0; from < len(dst); from += kinds {
		own, outer := counts[from:][:kinds], counts[from+kinds:][:kinds]
		total := int32(0)
		for _, count := range own {
			total += count
		}
		inverse := 1 / float32(total)
		for kind, count := range own {
			dst[from+kind] = float32(count) * inverse
			outer[kind] += count
		}
	}
	return nil
}
