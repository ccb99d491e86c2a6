package output

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/escell/escell/internal/lazy"
)

// The kinds of output.
var (
	Symbols      = table("a table of symbols", `(^|,)symbol,word,phenotype,confidence(,message)?(,novelty,novel)?$`)
	Measurements = table("a table of measurements", `^cell,x,y,area,perimeter,major axis,minor axis,eccentricity,solidity,extent,.* p99(,file)?$`)
	Corrections  = table("a table of corrections", `^sample,feature,gain,stretch,shift,cofactor$`)
	Relations    = table("a table of spatial relations", `^subject,predicate,object,count,expected,z,p(,holds,samples)?$`)
	Matches      = table("a table of matches", `^(sample,)?x,y,row,object_x,object_y,object_row,distance(,score)?(,holds)?$|^(item,)?row,score$`)
	SweepPoints  = table("a sweep's results", `^rank,(.*,)?seeds,failed(,.*_high)?$`)
	SweepTrials  = table("a sweep's trials", `^rank,(.*,)?seed,(.*,)?run,error$`)
	StudyTable   = table("a table of a study", `^kind,label,other,effect,p,q,.*,share_p,column$|^sample,group,(label,count,fraction|label,other,.*,log2_ratio,z|patient,.*,doubtful,flags|marker,.*,flagged)$`)
	Scores       = Kind{"a table of scored triplets", isScores}

	RelationsPage = page("spatial relations")
	MatchesPage   = page("places")
	StudyPage     = page("study")
	SweepPage     = page("sweep")

	Model   = Kind{"a model", isModel}
	Overlay = Kind{"an overlay", isOverlay}
)

// table is a kind whose header, joined by commas, matches a pattern.
func table(name, header string) Kind {
	pattern := lazy.Regexp("(?s)" + header)
	return Kind{name, func(path string) bool {
		names, _ := firstRows(path, 0)
		return pattern().MatchString(strings.Join(names, ","))
	}}
}

// page is a kind of report, which names itself in its header.
func page(kind string) Kind {
	return Kind{"a report of " + kind, func(path string) bool {
		return bytes.Contains(head(path, maxHead), []byte(`<p class="kind"><b>escell</b> · `+kind+"</p>"))
	}}
}

// isScores looks at the values too, since users' own triplets often end in a column "confidence".
// Those of escell have the full precision of a float64, or are 0 where a rule forbids the triplet.
func isScores(path string) bool {
	const sampleRows, minLength = 100, 15
	names, rows := firstRows(path, sampleRows)
	if len(names) < 4 || names[len(names)-1] != "confidence" || Symbols.matches(path) {
		return false
	}
	allZero := !slices.ContainsFunc(rows, func(row []string) bool { return row[len(row)-1] != "0" })
	return allZero || slices.ContainsFunc(rows, func(row []string) bool {
		text := row[len(row)-1]
		value, err := strconv.ParseFloat(text, 64)
		return err == nil && value <= 1 && len(text) >= minLength
	})
}

// isModel knows an ONNX file by its second field, producer_name, a script by its first line, and a zip file by its comment.
func isModel(path string) bool {
	start := head(path, 128)
	return bytes.Contains(start[:min(len(start), 16)], []byte("\x12\x06escell")) ||
		bytes.HasPrefix(start, []byte("// Classifies the cells of the open image with the escell model")) ||
		bytes.HasPrefix(start, []byte("PK")) && bytes.HasSuffix(tail(path, 16), []byte("escell sender"))
}

func isOverlay(path string) bool {
	start := head(path, maxHead)
	has := func(text string) bool { return bytes.Contains(start, []byte(text)) }
	begins := func(text string) bool { return bytes.HasPrefix(start, []byte(text)) }
	switch {
	case begins("\x89PNG"):
		return has("tEXtSoftware\x00escell")
	case begins("<svg "):
		return has(`xlink" class="escell" width=`)
	case begins("II"):
		return bytes.Contains(tail(path, 4*maxHead), []byte("escell symbols\x00"))
	case begins(`{"type":"FeatureCollection","features":[` + "\n"):
		return has(`"measurements":{"cell":`) || has("[\n]}\n")
	}
	return begins("<!doctype html>") && has("<!-- This page includes Leaflet, under this licence:")
}
