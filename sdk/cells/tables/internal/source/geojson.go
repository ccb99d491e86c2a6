package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/number"
)

// maxObject bounds the text of one GeoJSON feature. An annotation that traces a whole tissue is the largest.
const maxObject = 16 * MaxLine

// feature is an object as QuPath writes it, from version 0.2 on.
type feature struct {
	ID       json.RawMessage `json:"id"`
	Geometry struct {
		Coordinates json.RawMessage `json:"coordinates"`
	} `json:"geometry"`
	Properties struct {
		ObjectType     string          `json:"objectType"`
		OldObjectType  string          `json:"object_type"`
		Type           any             `json:"type"`
		Name           string          `json:"name"`
		Classification json.RawMessage `json:"classification"`
		Measurements   json.RawMessage `json:"measurements"`
		Children       []feature       `json:"childObjects"`
		OldChildren    []feature       `json:"children"`
	} `json:"properties"`
}

// cellTable collects cells as rows, with the columns of QuPath's own table of measurements.
type cellTable struct {
	rows    func(line int, cells []string) error
	names   []string
	columns map[string]int
	cells   int
	others  map[string]int // counts by type
}

// openGeoJSON stores the cells one at a time, since the columns are not known before the last.
func (f *File) openGeoJSON(ctx context.Context) error {
	f.unit = "cell"
	text, done, err := f.input.text(f.Name)
	if err != nil {
		return err
	}
	defer done()
	t := cellTable{columns: map[string]int{}, others: map[string]int{}}
	for _, name := range []string{"Object ID", "Object type", "Name", "Classification", "Centroid X px", "Centroid Y px"} {
		t.column(name)
	}
	err = f.storeRows(func(add func(int, []string) error) error {
		var storeErr error
		t.rows = func(line int, cells []string) error {
			storeErr = add(line, cells)
			return storeErr
		}
		if err := eachFeature(ctx, text, func(object *feature) error { return t.add(object, false) }); err != nil {
			return cmp.Or(ctx.Err(), storeErr, f.unreadableText(f.Place(t.cells+1), err))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if t.cells == 0 {
		return fmt.Errorf("%s holds no cells or detections; export those from QuPath, with their measurements", f.Name)
	}
	for _, kind := range slices.Sorted(maps.Keys(t.others)) {
		f.Note("left out %d objects of type %q, which are not cells", t.others[kind], kind)
	}
	for c, name := range t.names {
		f.Columns = append(f.Columns, Column{Name: name, Mark: number.Point, Wordy: c < 4})
	}
	f.start = func(Request) (cursor, error) { return f.startRows(0, nil) }
	return nil
}

// eachFeature walks a feature collection or a bare list of features.
func eachFeature(ctx context.Context, text io.Reader, each func(*feature) error) error {
	budget := &io.LimitedReader{R: &strictJSON{Reader: text}, N: maxObject}
	decoder := json.NewDecoder(budget)
	token, err := decoder.Token()
	collection := token == json.Delim('{')
	for err == nil && token != json.Delim('[') && decoder.More() {
		if token, err = decoder.Token(); token == "features" {
			token, err = decoder.Token()
		} else if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	for err == nil && decoder.More() {
		var object feature
		budget.N = maxObject
		if err = cmp.Or(ctx.Err(), decoder.Decode(&object)); err == nil {
			err = each(&object)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil && !collection && decoder.More() {
		err = errors.New("there is more after the list of objects")
	}
	if err == nil { // The checksum of a gzip is at its end.
		_, err = io.Copy(io.Discard, budget)
	}
	if budget.N <= 0 {
		return limitError{fmt.Errorf("an object is longer than the limit of %d MiB", maxObject>>20)}
	}
	return err
}

// strictJSON respells the bare NaN and Infinity that QuPath writes and that JSON forbids, at the same length.
type strictJSON struct {
	io.Reader
	inString, escaped bool
	pending           string
}

func (s *strictJSON) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	for i, c := range p[:n] {
		switch {
		case s.pending != "":
			p[i], s.pending = s.pending[0], s.pending[1:]
		case s.inString:
			s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
		case c == '"':
			s.inString = true
		case c == 'N':
			p[i], s.pending = '"', `" `
		case c == 'I':
			p[i], s.pending = '1', "e999999"
		}
	}
	return n, err
}

func (t *cellTable) column(name string) int {
	if _, ok := t.columns[name]; !ok {
		t.columns[name], t.names = len(t.names), append(t.names, name)
	}
	return t.columns[name]
}

// objectTypes maps what version 0.2 wrote as an object's id to the later name of its type.
var objectTypes = map[string]string{
	"PathCellObject": "cell", "PathDetectionObject": "detection", "PathAnnotationObject": "annotation",
	"PathTileObject": "tile", "TMACoreObject": "tmaCore", "PathRootObject": "root",
}

// IsSubcellular reports whether a class is one that QuPath gives the spots inside cells.
func IsSubcellular(class string) bool {
	return strings.HasPrefix(class, "Subcellular spot") || strings.HasPrefix(class, "Subcellular cluster")
}

func (t *cellTable) add(object *feature, inCell bool) error {
	p := &object.Properties
	id, kind := scalar(object.ID), cmp.Or(p.ObjectType, p.OldObjectType)
	if alias, _ := p.Type.(string); kind == "" && slices.Contains(slices.Collect(maps.Values(objectTypes)), alias) {
		kind = alias
	}
	if old, ok := objectTypes[id]; ok {
		kind, id = cmp.Or(kind, old), ""
	}
	kind = cmp.Or(objectTypes[kind], kind, "detection")
	if kind == "detection" && (inCell || IsSubcellular(className(unwrap(p.Classification)))) {
		kind = "subcellular detection"
	}
	if kind != "cell" && kind != "detection" {
		t.others[kind]++
	} else if err := t.addCell(object, id, kind); err != nil {
		return err
	}
	for _, child := range append(p.Children, p.OldChildren...) {
		if err := t.add(&child, kind == "cell"); err != nil {
			return err
		}
	}
	return nil
}

func (t *cellTable) addCell(object *feature, id, kind string) error {
	p := &object.Properties
	x, y := centroid(object.Geometry.Coordinates)
	row := []string{id, kind, p.Name, className(unwrap(p.Classification)),
		strconv.FormatFloat(x, 'f', 2, 64), strconv.FormatFloat(y, 'f', 2, 64)}
	err := eachMeasurement(unwrap(p.Measurements), func(name, value string) {
		c := t.column(name)
		row = append(row, make([]string, max(c+1-len(row), 0))...)
		row[c] = value
	})
	if err != nil {
		return err
	}
	if len(t.names) > MaxColumns {
		return limitError{fmt.Errorf("there are more than the limit of %d columns", MaxColumns)}
	}
	t.cells++
	return t.rows(t.cells, row)
}

// eachMeasurement walks an object of values by name, in order, or the older list of names and values.
func eachMeasurement(measurements json.RawMessage, each func(name, value string)) error {
	if !bytes.HasPrefix(measurements, []byte("{")) {
		var list []struct {
			Name  string
			Value json.RawMessage
		}
		if len(measurements) == 0 {
			return nil
		}
		err := json.Unmarshal(measurements, &list)
		for _, m := range list {
			each(m.Name, scalar(m.Value))
		}
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(measurements))
	_, err := decoder.Token()
	var value json.RawMessage
	for err == nil && decoder.More() {
		key, _ := decoder.Token() // The feature has been parsed once, so this is a string.
		name, _ := key.(string)
		err = decoder.Decode(&value)
		each(name, scalar(value))
	}
	return err
}

// unwrap returns the object or list inside a string, which is how GeoPandas writes the ones that it has read.
func unwrap(value json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(value, []byte(`"`)) {
		if inner := []byte(scalar(value)); json.Valid(inner) && (inner[0] == '{' || inner[0] == '[') {
			return inner
		}
	}
	return value
}

// scalar returns the text of a JSON string or number.
func scalar(value json.RawMessage) string {
	var text string
	if len(value) > 0 && (value[0] == '"' || value[0] == 'n') && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// className joins the parts of a derived class as QuPath shows them.
func className(classification json.RawMessage) string {
	var class struct {
		Name  string
		Names []string
	}
	if json.Unmarshal(classification, &class) != nil && json.Unmarshal(classification, &class.Names) != nil {
		return scalar(classification)
	}
	return cmp.Or(class.Name, strings.Join(class.Names, ": "))
}

// centroid returns the centre of area of a polygon or of several, and otherwise the mean of the points.
func centroid(coordinates json.RawMessage) (x, y float64) {
	depth := 0
	for _, c := range coordinates {
		if c == '[' {
			depth++
		} else if c > ' ' {
			break
		}
	}
	missing := max(4-depth, 0) // A point, a line and a polygon are all read as a list of polygons.
	var polygons [][][][2]float64
	_ = json.Unmarshal([]byte(strings.Repeat("[", missing)+string(coordinates)+strings.Repeat("]", missing)), &polygons)
	var area, points, sumX, sumY float64
	for _, polygon := range polygons {
		for hole, ring := range polygon {
			var a, momentX, momentY float64
			for i, p := range ring {
				q := ring[(i+1)%len(ring)]
				cross := p[0]*q[1] - q[0]*p[1]
				a, momentX, momentY = a+cross, momentX+(p[0]+q[0])*cross, momentY+(p[1]+q[1])*cross
				points, sumX, sumY = points+1, sumX+p[0], sumY+p[1]
			}
			sign := math.Copysign(1, a) // Rings may run either way.
			if hole > 0 {
				sign = -sign
			}
			area, x, y = area+sign*a, x+sign*momentX, y+sign*momentY
		}
	}
	if depth < 3 || area <= 0 {
		return sumX / points, sumY / points
	}
	return x / (3 * area), y / (3 * area)
}
