package metrics

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/escell/escell/internal/numbers"
	"github.com/escell/escell/sdk/cells"
)

const (
	mapLimit  = 12
	spotLimit = 24_000 // over all maps
)

// Map shows where the cells of one sample lie.
type Map struct {
	Sample string `json:"sample"`
	// Cells counts the sample's cells that have a position. Spots may be an even sample of them.
	Cells int `json:"cells"`
	// Left and Top are the least coordinates, and Size is the longer side of the box around the cells.
	Left  float64 `json:"left"`
	Top   float64 `json:"top"`
	Size  float64 `json:"size"`
	Spots Spots   `json:"spots"`
}

// Spot is one cell on a map.
type Spot struct {
	// X and Y run from 0 to 65535 over the map's Size.
	X, Y uint16
	// Entry is the cell's place in the trained lexicon, or -1 if its symbol is unlisted.
	Entry int16
}

// Position returns a spot's place in the table's own coordinates.
func (m Map) Position(spot Spot) (x, y float64) {
	return m.Left + m.Size*float64(spot.X)/math.MaxUint16, m.Top + m.Size*float64(spot.Y)/math.MaxUint16
}

// Spots is written to JSON as one string, to keep a run's file short: the base64 of each spot's
// three fields as little-endian 16-bit integers.
type Spots []Spot

// MarshalText implements [encoding.TextMarshaler].
func (s Spots) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, s)
	return base64.StdEncoding.AppendEncode(nil, packed), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Spots) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	size := binary.Size(Spot{})
	if err != nil || len(packed)%size != 0 {
		return errors.New("metrics: the spots of a map are damaged")
	}
	*s = make(Spots, len(packed)/size)
	_, err = binary.Decode(packed, binary.LittleEndian, *s)
	return err
}

// countSamples fills Samples and, within a limit, the counts of each entry's cells in each sample.
func (s *Summary) countSamples(table *cells.Table, entries []int32) {
	const maxCounts = 100_000
	samples, names := table.SamplesOrGroups()
	if samples == nil {
		return
	}
	sizes := make([]int, len(names))
	for _, sample := range samples {
		if sizes[sample]++; sizes[sample] == 1 {
			s.Samples++
		}
	}
	if s.Samples < 2 || len(names)*len(s.Lexicon) > maxCounts {
		return
	}
	s.SampleNames, s.SampleSizes = names, sizes
	counts := make([]int, len(names)*len(s.Lexicon))
	for row, entry := range entries {
		if entry >= 0 {
			counts[int(entry)*len(names)+int(samples[row])]++
		}
	}
	for i := range s.Lexicon {
		s.Lexicon[i].BySample = map[int]int{}
		for sample, count := range counts[i*len(names):][:len(names)] {
			if count > 0 {
				s.Lexicon[i].BySample[sample] = count
			}
		}
	}
}

// drawMaps fills Maps. entries holds each cell's place in the lexicon.
func (s *Summary) drawMaps(table *cells.Table, entries []int32) {
	n := table.Len()
	if len(table.X) != n || len(table.Y) != n {
		return
	}
	samples, names := table.SamplesOrGroups()
	var members [][]int32
	if len(samples) == n {
		members = numbers.Groups(samples, len(names))
	} else {
		members, names = [][]int32{numbers.Span[int32](0, n)}, []string{""}
	}
	var filled []int
	for of, rows := range members {
		members[of] = slices.DeleteFunc(rows, func(row int32) bool { return !finite(float64(table.X[row])) || !finite(float64(table.Y[row])) })
		if len(members[of]) > 0 {
			filled = append(filled, of)
		}
	}
	s.Samples = max(s.Samples, len(filled))
	shown := sample(len(filled), mapLimit)
	for _, i := range shown {
		rows := members[filled[i]]
		left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
		for _, row := range rows {
			x, y := float64(table.X[row]), float64(table.Y[row])
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
		m := Map{Sample: names[filled[i]], Cells: len(rows), Left: left, Top: top, Size: max(right-left, bottom-top)}
		along := func(offset float64) uint16 { return uint16(math.Round(math.MaxUint16 * ratio(offset, m.Size))) }
		for _, j := range sample(len(rows), spotLimit/len(shown)) {
			row := rows[j]
			m.Spots = append(m.Spots, Spot{along(float64(table.X[row]) - left), along(float64(table.Y[row]) - top), int16(entries[row])})
		}
		s.Maps = append(s.Maps, m)
	}
}
