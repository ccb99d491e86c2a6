package tables

// A rule gives a role to the columns whose names match a pattern.
//
// A pattern is a regular expression over a name's words, in lower case with single spaces between them. A space
// in a pattern is optional, so "cell id" is CellID, CELLID and cell_id; an underscore is a space that must be there.
// Every pattern is anchored or bounded by \b, so that it never matches a part of a marker's name.
type rule struct {
	pattern string
	role    Role
	use     use
	reason  string
}

// use is what a column can do beyond its role.
type use uint8

const (
	none         use = iota
	cellKey          // identifies the cell, so labels can be joined on it
	rowKey           // numbers the rows, which is a weaker identity
	className        // is likely to be the label
	classLike        // could be the label
	centre           // gives the cell's position
	edge             // gives one side of the cell's bounding box
	guess            // gives some position, which serves if there is no better
	call             // says that the cell is positive or negative
	pixelCounter     // is found only in tables of pixels
)

const (
	// place holds the words that may stand around x, y or z in the name of a coordinate.
	place = `(cells?|nucleus|nuclei|nuclear|nuc|cytoplasm|object|obj|centroids?|cent(er|re)|position|pos|location|loc|` +
		`coord|coordinates?|coords|global|spatial|weighted|mass|of|px|pixels?|um|mm|microns?|image|img|slide|` +
		`absolute|abs|geometric|corr|area|shape|cent|com|micromet(er|re)s?|sdim|wsi)`
	// localPlace holds the words of coordinates that are not the cell's centre in its sample.
	localPlace = `(local|relative|bounds?|info|homogeneous|inverted|tile|within|in|fov|embedding|stage|start|end|feret|offset|origin|corrected|scaled|aligned|left|top)`
	bound      = `(min|max|minimum|maximum|bbox|bounding|box)`
	numbering  = `(ids?|uid|uuid|number|num|nb|nr|no|index|idx|name)`
	statistic  = `(mean|median|min|max|sum|total|sd|std|stdev|dev|variance|intensity|p\d+|area|perimeter|asinh|arcsinh)`
)

// rules is all that is known of the tools' column names. The first match wins.
var rules = []rule{
	// pandas, R, Arrow and polars
	{`^(|unnamed( \d+)+|(orig(inal)? |old )?(index|idx)|index_[\dxy]|level \d|index level \d|row( ` + numbering + `s?)?|rownames?|rn|number|nr|serial (number|no))$`,
		ID, rowKey, "a row number"},

	// escell: encode, and Python's annotate under any key
	{`(^|\w_)(symbol|word|message|novel|novelty|confident_type)(_input|_\d+|_[xy])*$|^escell_`, Derived, classLike, "escell's own output"},

	// Markers and shapes whose names hold a word of a later rule
	{`^(mhc|hla|collagen)_(class|type)$|\b(neg|negative|pos|positive) (control|ctrl|probe)\b|^pca3$|^centroid dif( nuclear)?$|^subcellular_.*_num_`,
		Feature, none, "a measurement"},

	// CellProfiler and CytoTable
	{`^(image_)?(metadata )?image (number|nb|nr|id|name)( \d+)?$`, Sample, none, "names the image"},
	{`^(metadata )?(number )?object number$|^\w+ number object number$|^[a-z\d]+_object number$`, ID, cellKey, "the cell's id"},
	{`^[a-z\d]+_image number$`, Sample, none, "names the image"},
	{`^(image )?metadata (well|plate|site|sample|slide|roi|acid|acname)$`, Sample, none, "names the sample"},
	{`^(\w+_)?(parent|children)_|\b(closest|number) object number\b|\btrack objects\b|^table number$`, ID, none, "points to other objects"},
	{`^(\w+ )?location (center|max intensity)`, Position, centre, "a coordinate"},
	{`\bbounding box (minimum|maximum) [xyz]$`, Position, edge, "a side of the bounding box"},
	{`^\w+ area shape center [xyz]$`, Position, centre, "a coordinate"},
	{`^(\w+ )?metadata|^(image )?(file name|path name|url|execution time|module error|md5 digest)_|` +
		`^image (correlation|count|granularity|intensity|texture|threshold|quality|group|frame|height|width|scaling|series|channel|area occupied)`,
		Other, none, "describes the image, not the cell"},
	{`^(\w+ )?classify_`, Derived, none, "a classifier's output"},

	// inForm and HALO
	{`^(total cells|cell density|tissue category area|region (area|perimeter))\b`, Other, none, "describes the region, not the cell"},
	{`^(nucleus|cytoplasm|membrane|entire cell) area percent$`, Other, none, "a share of the region's area, so it changes with the region"},
	{`^annotation id$`, ID, none, "an id"},
	{`^tma\b`, Sample, none, "the place of the core in its array"},
	{`^(path|analysis inputs|algorithm name|in form( \d+)+)$`, Other, none, "describes the analysis"},
	{`^(tissue category|classifier label|analysis region|parent|annotation|compartment)$`, Derived, classLike, "the region that the cell lies in"},

	// QuPath
	{`^(object type|roi type|locked)$|^num_(detections|annotations|cells)\b`, Other, none, "describes the object"},
	{`^name$`, Derived, classLike, "the object's name"},

	// steinbock, scikit-image, MCMICRO, histoCAT and ImageJ
	{`^(weighted )?centroid( weighted)?( local)?( \d)+$|^(row|col|column) (centroid|center|centre)$|^(centroid|center|centre) (row|col|column)$`,
		Position, centre, "a coordinate"},
	{`^(bbox|spatial|x spatial)( \d)+$|^(min|max) (row|col)$|^(col|column|slice|plane|frame|xm|ym|bx|by)$`, Position, none, "a coordinate"},
	{`^(image|array|pxl) (row|col)\b|^bbox_(left|right|top|bottom|[xy]\d)$`, Position, none, "a coordinate"},
	{`^neighbou?r(_\w+)?_\d+$`, ID, none, "points to another object"},

	// ilastik
	{`^center of the object \d$`, Position, centre, "a coordinate"},
	{`^(center of the|bounding box (minimum|maximum)|(weighted )?region center|coord (minimum|maximum)|(convex hull|skeleton|defect|object|input) center)(_[a-z]+)* \d$`,
		Position, none, "a coordinate"},
	{`^(time step|lineage id|parent track id)$`, Other, none, "describes the acquisition"},
	{`^label image oid$`, ID, cellKey, "the cell's number in the mask"},

	// MACSima, Lunaphore Horizon, Harmony, Visiopharm, ZEN, TrackMate and Cellpose
	{`\b(bbox|box|bounds|bound|envelope|bounding (box|rect(angle)?))_(left|right|top|bottom)\b|^bounding box \d$|^(left|right|top|bottom)(_(px|um|pixels?|edge))?$|` +
		`^(` + place + `_)*[xyz]_(` + place + `_)*(inv|inverted|flip|flipped)$`, Position, none, "a coordinate"},
	{`^quality\b|^(cell prob|flow error|iou|p val(ue)?)$|\b(qc|in focus|out of focus|focus (score|quality)|blur(riness)?|(seg|segmentation|detection|image|cell) quality)\b`,
		Derived, none, "a quality score"},
	{`^(annotation index|(orig )?row number|s_no)$`, ID, rowKey, "a row number"},
	{`\bobject no_in\b`, ID, none, "points to other objects"},
	{`^well (row|col|column)$`, Sample, none, "names the sample"},

	// OMIQ and FlowSOM
	{`^omiq file index$`, Sample, none, "names the sample"},
	{`^(file scattered|omiq filter)$`, Other, none, "describes the analysis"},

	// Hyperion
	{`^(start push|end push|pushes duration)$`, Other, pixelCounter, "counts the instrument's pushes"},

	// Xenium, MERSCOPE and CosMx
	{`^(nucleus count|z level|z index|segmentation method|split ratio to local|assay type|version)$`, Other, none, "describes the segmentation"},

	// CODEX pipelines and cytometers
	{`^(profile homogeneity )?fil?ter \d$|^(time stamp|acquisition time|event length|center|offset|residual|bead dist|bc separation dist|pixel size( um)?)$|\bdate$|` +
		`^time(_\d+)*(_(s|ms|us|secs?|seconds|min))?$|^hdr_(t|ce|se|v)$`, Other, none, "describes the acquisition"},
	{`^(tile( ` + numbering + `)?|[xy] tile|index in file)$`, Position, none, "the place in the scan"},

	// Any tool
	{`^(` + place + ` )*[xyz]( ` + place + `)*$|^(x x|y y|z z|xt|yt)$|^centroid [xyz]\b`, Position, centre, "a coordinate"},
	{`^((` + place + `|` + bound + `) )*[xyz]( (` + place + `|` + bound + `))*$`, Position, edge, "a side of the bounding box"},
	{`^((` + place + `|` + localPlace + `) )*[xyz]( (` + place + `|` + localPlace + `))*$|\b(centroid|coordinates?|position)\b`, Position, none, "a coordinate"},
	{`\b(distances?|dist)\b`, Position, none, "a distance, which tells where the cell is"},
	{`\b(delaunay|(num|number) (of )?neighbou?rs|neighbors angle|percent touching|nearby detection)\b|_neighbors_`,
		Other, none, "describes the cell's surroundings"},
	{`^(x )?(umap|t sne|opt sne|fit sne|vi sne|bh sne|phate|pca|tri map|pa cmap|embed som)( [xyz\d]+)?\b`, Derived, none, "an embedding of the measurements"},
	{`^(cell|object|obj|event)( ` + numbering + `)?$|^(nucleus|nuclei|entity|instance|detection|mask|seg|segment|segmentation) (id|number|index)$|` +
		`^(id|uid|uuid|(cell )?barcodes?|obs names?|label id|id (cell|object))$|^(cell|object|mask|seg|segmentation) label( in image)?$|^(unique|global) (cell )?id$`,
		ID, cellKey, "the cell's id"},
	{`^(image( file)?|img|file|source file|fov|field of view|scan|slide scene|roi|(unique )?region|reg|field|core|spots?|point|acquisition|scene|well|site|library)( (` + numbering + `|location|path|tag|key|code))?$`,
		Sample, none, "names the image"},
	{`^(sample|slide|specimen|section|patients?|subject|donor|case|mouse|animal|batch|plate|lab|run|replicate|experiment|biopsy|block|dataset|study)( (` + numbering + `|key|code))?$|` +
		`^(tissue|tumou?r|series|stack) ` + numbering + `$|^(sample xtile ytile|orig ident)$`,
		Sample, none, "names the sample"},
	{`^(groups?|condition|treatment|dose|timepoint|time point|day|age|sex|gender|stage|grade|diagnosis|response|cohort|genotype|tissue)$`,
		Other, none, "describes the sample, not the cell"},
	{`^(split|fold)$`, Other, none, "describes the analysis"},
	{`\b(confidence|conf|certainty|uncertainty|probability|probabilities|proba|prob|posterior|likelihood|logits?|softmax|membership)\b|` +
		`^score$|\b(class|classifier|classification|prediction|predicted|phenotype|label|type|cluster) score\b`,
		Derived, none, "a classifier's confidence"},
	// The last word says what a column is: "CD8 mean positive" is a call, and "HLA class 1 mean" a measurement.
	{`\b(positive|negative|positivity|flag|gated)$|\w_(pos|neg|status|call|binary|gate)$|\b` + statistic + `_(class|classification)$`,
		Derived, call, "a positive or negative call"},
	{`\b(` + statistic + `|z scored?)\b`, Feature, none, "a measurement"},
	{`\b(positive|negative|positivity|is pos|flag|gated|yn|threshold(ed)?)\b|^(is|pos)_`, Derived, call, "a positive or negative call"},
	{`\bscores?\b|^(pseudo time|silhouette)\b`, Derived, none, "a score that a program gave"},
	{`\b(phenotypes?|cell (sub)?types?|cell class|classification|labels?|population|ground truth)\b|^(class|(sub)?type|pheno|pop|subset|gate|category|target|truth|y true)( ` + numbering + `| code| int)?$`,
		Derived, className, "a class"},
	{`\b((meta |sub )?cluster(s|ing)?|clust|leiden|louvain|pheno graph|flow som|k means|gmm|h?dbscan|hclust|snn res|predicted|prediction|pred|neighbou?rhoods?|niche|community|annotations?)\d*\b|` +
		`^som node(_input|_\d+)*$|^meta\d+$|^classifier\b|\w_(class|type|group|code)$|^class_[^\di]`,
		Derived, classLike, "a cluster or a prediction"},
	{`\b(ids?|uid|uuid|guid|identifier)$|\b(cell|object|image|slide|sample) id\b`, ID, none, "an id"},
}

// inCompany holds the names that mean something else in one tool's tables, with a column that marks those.
// They come before the other rules.
var inCompany = []struct {
	beside []string
	rule
}{
	{[]string{"object type", "centroid x um", "centroid x px"}, rule{`^roi$`, Other, none, "the kind of outline"}}, // QuPath
	{[]string{"centroid 0", "cell meta cluster"}, rule{`^label$`, ID, cellKey, "the cell's number in the mask"}},   // scikit-image and ark
	{[]string{"event length"}, rule{`^width$`, Other, none, "describes the acquisition"}},                          // mass cytometers
	{[]string{"table row"}, rule{`^(rank|table row)$`, Other, none, "escell's own output"}},                        // to-label.csv; RANK alone is a marker
	{[]string{"pc2", "pc 2"}, rule{`^pc \d+$`, Derived, none, "an embedding of the measurements"}},                 // PC5 alone is a dye
}

// unknown is the rule for every other name. Such a column is judged by its values.
var unknown = &rule{role: Feature, reason: "numbers"}

// measured is the rule for a column whose values have overruled its name.
var measured = &rule{role: Feature}

// noLabelIn holds what a tool writes in its column of labels for a cell that has none.
var noLabelIn = map[string]string{"user label": "0"} // ilastik

// noCellIDs holds the ids, in lower case, of rows that gather what lies outside the cells or that sum the cells up.
// The id 0 is not among them, since many tools count from it.
var noCellIDs = []string{"-1", "unassigned", "background", "all", "total"}

// objectKind says how much like a cell a row's object is.
type objectKind uint8

const (
	unknownKind objectKind = iota
	region                 // larger or smaller than a cell
	nucleus
	detection
	wholeCell
)

// objectKinds holds the values, in lower case, of the columns that say what a row is.
var objectKinds = map[string]objectKind{
	"cell": wholeCell, "cells": wholeCell, "whole cell": wholeCell, "whole-cell": wholeCell, "whole_cell": wholeCell, "entire cell": wholeCell,
	"detection": detection,
	"nucleus":   nucleus, "nuclei": nucleus, "nuclear": nucleus,
	"annotation": region, "tile": region, "tma core": region, "tmacore": region, "root": region, "root object": region, "image": region,
	"cytoplasm": region, "membrane": region, "spot": region, "spots": region, "background": region,
}

// paired is the rule for two unknown names that differ as x does from y, such as x_orig and y_orig, or cx and cy.
// An axis after a longer word does not count, since pandas merges two columns CD3 into CD3_x and CD3_y.
var paired = &rule{`^([xy](\d|c)?(_.+)?|(\w_)?c[xy])$`, Position, guess, "a coordinate"}

// companions matches the words in the names of files that tools put beside their tables of cells.
const companions = `_(summary|score data|tissue seg data) txt$|` + // inForm
	`\b(panel|images) csv$|` + // steinbock
	`\bmarkers csv$|` + // MCMICRO
	`\b(experiment|object relationships) csv$|^(my expt |var )?image csv$|^var_cell csv$|` + // CellProfiler
	`\b(readme|license) txt$`
