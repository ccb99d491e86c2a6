package overlay

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/tissue/internal/outline"
)

// detection is the properties of one cell, as QuPath reads them.
type detection struct {
	ObjectType     string             `json:"objectType"`
	Name           string             `json:"name"`
	Classification *classification    `json:"classification,omitempty"`
	Measurements   map[string]float64 `json:"measurements"`
	Metadata       map[string]string  `json:"metadata,omitempty"`
}

type classification struct {
	Name  string   `json:"name"`
	Color [3]uint8 `json:"color"`
}

// WriteGeoJSON writes each cell as a detection that QuPath imports, with its [Class], and its word as metadata. The
// polygons follow the edges of the mask's pixels exactly, holes and separate pieces included. Coordinates are pixels.
func (s *Scene) WriteGeoJSON(ctx context.Context, w io.Writer) error {
	cells, _, err := s.place(ctx, View{})
	if err == nil {
		err = s.fill(ctx, cells)
	}
	if err != nil {
		return err
	}
	symbols, classes := s.vocabulary(), s.Classes()
	out := []byte(`{"type":"FeatureCollection","features":[`)
	for i, cell := range cells {
		properties := detection{"detection", strconv.FormatUint(cell.ID, 10), nil, map[string]float64{"cell": float64(cell.ID)}, nil}
		if cell.symbol < len(s.Symbols) {
			class := classes[cell.symbol]
			properties.Classification = &classification{class.Name, [3]uint8{class.Colour.R, class.Colour.G, class.Colour.B}}
			// The training script for QuPath takes no class for a label if "escell class" says the same.
			properties.Metadata = map[string]string{"escell class": asInQuPath(class.Name), "escell word": symbols[cell.symbol].Word}
			properties.Measurements["symbol"] = float64(cell.symbol)
		}
		if cell.confidence > 0 {
			properties.Measurements["confidence"] = float64(int(cell.confidence*1e4+0.5)) / 1e4
		}
		text, err := json.Marshal(properties)
		if err != nil {
			return err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = appendGeometry(append(out, "\n"+`{"type":"Feature","geometry":`...), outline.Trace(cell.runs))
		if _, err := w.Write(fmt.Appendf(out, `,"properties":%s}`, text)); cmp.Or(err, ctx.Err()) != nil {
			return cmp.Or(err, ctx.Err())
		}
		out = out[:0]
	}
	_, err = w.Write(append(out, "\n]}\n"...))
	return err
}

// asInQuPath spells a class as QuPath does, which takes each colon to begin a derived class.
func asInQuPath(class string) string {
	parts := strings.Split(class, ":")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return strings.Join(parts, ": ")
}

func appendGeometry(out []byte, polygons []outline.Polygon) []byte {
	if len(polygons) == 1 {
		return append(appendPolygon(append(out, `{"type":"Polygon","coordinates":`...), polygons[0]), '}')
	}
	return append(appendList(append(out, `{"type":"MultiPolygon","coordinates":`...), polygons, appendPolygon), '}')
}

func appendPolygon(out []byte, polygon outline.Polygon) []byte {
	return appendList(out, polygon, func(out []byte, ring outline.Ring) []byte {
		return appendList(out, append(ring, ring[0]), func(out []byte, p image.Point) []byte {
			out = strconv.AppendInt(append(out, '['), int64(p.X), 10)
			return append(strconv.AppendInt(append(out, ','), int64(p.Y), 10), ']')
		})
	})
}

func appendList[T any](out []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, ']')
}
