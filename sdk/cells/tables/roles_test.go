package tables

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/escell/escell/internal/testenv"
)

func TestRolesByName(t *testing.T) {
	for role, names := range map[Role]string{
		Feature: `Albumin|CD11b|XBP1|IDO1|Na|ID2|Id1|AID|MAX|BAX|RUNX|MZB|SOM|H2A.X|gH2AX|Histone H2A.X|Lewis Y|Collagen X|Bcl-XL|ZO-1|YAP|` +
			`Clusterin|Lipid|Xist|X1|x_2|Lineage|Nucleus|Nuclei|MHC Class II|Class II|HLA class 1 mean|Mast cell tryptase|Type I collagen|` +
			`Ki67 index|CD3 z-score|Periostin|Prox1|Timeless|FSC-A|area|major axis|extent|nucleus area|CD3 p99|channel 1 mean|Width|` +
			`Cell: CD3 mean|CD3: Cell: Max|Nucleus/Cell area ratio|Cell: Max caliper|ROI: 2.00 µm per pixel: DAPI: Mean|Area µm^2|` +
			`Nucleus Area (pixels)|Entire Cell CK (Opal 690) Total|CD3 Nucleus Intensity|CD3 % Nucleus Completeness|Cell Area (µm²)|` +
			`AreaShape_BoundingBoxArea|Intensity_MassDisplacement_DNA|Cells_Intensity_MeanIntensity_CD3|AreaShape_SpatialMoment_0_1|` +
			`MHC_class|Collagen_type|IgG negative control|PCA3|PC5|Subcellular: Channel 2: Num clusters|centroid_dif|CD3_x|Lifetime|` +
			`CD44 - stroma:Cyc_2_ch_2|cyc001_ch001:DAPI1|size:size|cell_size|DNA_6|Orientation|Ir191Di|CD3_cellMask|RANK|Cell Size|CD3 Cell Exp|Mean Intensity_0|Size in pixels`,
		ID: `|Unnamed: 0|...1|index|__index_level_0__|Object Id|Object ID|CellID|cell_id|cell|Object|ObjectNumber|Number_Object_Number|` +
			`Unnamed: 0.1|CellID_x|Cell ID (original)|Object GUID|Parent_Nuclei|Cytoplasm_Parent_Cells|cell_id:cell_id|EventID|cellLabelInImage|Category Region ID|Annotation ID|TrackID|neighbour_1`,
		Position: `x|Y|z|XMin|YMax|x_max|Centroid X µm|Centroid.Y.um|Centroid X px|X_centroid|Cell X Position|Cell Y Position (microns)|` +
			`centroid-0|column_centroid|Pos_X|X.X|y:y|x_tile:x_tile|X_withinTile:X_withinTile|Embedding_Z|CenterX_global_px|CenterY_local_px|XM|Xcorr|Yt|Centroid.X..m|` +
			`AreaShape_Center_X|AreaShape_BoundingBoxMinimum_Y|Location_CenterMassIntensity_X_DNA|bbox-2|` +
			`Distance from Tissue Category Edge (pixels)|Distance to annotation with Tumor µm|tile_nr:tile_nr|Cell Bbox Bottom|Nucleus Box Left|Nuc Y Inv|Bound Center X|Envelope top|BoundingBox_1|Bounding Box Minimum_0`,
		Sample: `Image|ImageNumber|imageid|Image Location|Sample Name|sample_id|Slide ID|Lab ID|TMA Row|fov|ROI|File Name|patient|unique_region|Metadata_Well`,
		Derived: `Phenotype|Phenotype-CD8|Class|Classification|label|cell_type|CellType|Classifier Label|Tissue Category|Confidence|` +
			`Detection probability|prob_Tcell|Dye 1 Positive|CD8 Positive Classification|CD3_pos|is_tumor|tumorYN|cluster|ClusterID|leiden_0.4|` +
			`CD8 Mean Positive|CD8 Intensity Classification|CD8Pos|Tcell_score|RNA_snn_res.0.5|PhenoGraph|y_true|` +
			`FlowSOM_metacluster|neighborhood10|UMAP1|UMAP_2|tsne_x|symbol|word|symbol_input|phenotype_input|escell_symbol|escell_novelty|run2_symbol|run2_confidence|run2_novelty|message|Quality Cell In-Focus|qc_pass|flow_error|CD8_thresholded`,
		Other: `Nucleus Area (percent)|Time|Event_length|Total Cells|Tissue Category Area (pixels)|Region Area (μm²)|Image_Count_Nuclei|Metadata_Frame|Path|Object type|Age|group|` +
			`Time (102.40 sec.)|HDR-T|Delaunay: Num neighbors|Number_Neighbors|Neighbors_PercentTouching_5`,
	} {
		for name := range strings.SplitSeq(names, "|") {
			if r := rulesFor(name)[0]; r.role != role {
				t.Errorf("%q is %s by `%s`, want %s", name, r.role, r.pattern, role)
			}
			// Without capitals to go by, a name may lose its role, but a marker must never gain one.
			for _, cased := range []string{strings.ToUpper(name), strings.ToLower(name)} {
				if r := rulesFor(cased)[0]; r.role != role && (role == Feature || role == Position) {
					t.Errorf("%q is %s by `%s`, want %s", cased, r.role, r.pattern, role)
				}
			}
		}
	}
}

func TestColumnsThatGiveTheLabelAway(t *testing.T) {
	header := "n,kind,site,CD3,Sharp,Counts,Zero,again,k,Tumour,p T,p B,p NK,weight,code,serial"
	for _, rows := range []int{400, 40_000} {
		text := generate(header, rows, func(i int, r *rand.Rand) string {
			class, site := []int{0, 1, 2, 0}[i%4], i*3/rows
			p := []float64{0.1, 0.1, 0.1}
			p[class], p[(class+1)%3] = 0.8-float64(i%9)/100, 0.1+float64(i%9)/100
			return fmt.Sprintf("%d,%s,%d,%.3f,%.3f,%d,0,%d,%d,%d,%.2f,%.2f,%.2f,%.1f,%03d,%d", i+1, []string{"T", "B", "NK"}[class], site,
				r.Float64(), float64(10*class)+r.Float64(), 15*class+r.IntN(15), 7*class, class+3*r.IntN(5), class/2,
				p[0], p[1], p[2], 60.5+float64(site), r.IntN(200), 1e18+r.Int64N(1e18))
		})
		table, layout := readText(t, text, Options{Label: "kind"})
		same(t, "features", table.Features, "[CD3 Sharp Counts Zero]")
		for name, reason := range map[string]string{
			"n": "counts the rows", "again": "the label again", "k": "cluster number", "Tumour": "the label again",
			"p NK": "confidence", "weight": "every cell of a sample", "code": "leading zeros", "serial": "too long",
		} {
			if column := layout.Columns[slices.Index(strings.Split(header, ","), name)]; !strings.Contains(column.Reason, reason) {
				t.Errorf("%d rows: got %v, want the reason %q", rows, column, reason)
			}
		}
	}
}

func TestIDsAndProbabilitiesUnderAnyName(t *testing.T) {
	shuffled := rand.New(rand.NewPCG(3, 4)).Perm(3000)
	text := generate("again,kind,CD3,Bright,left,stamp,q0,q1,q2,PC1,PC2", 600, func(i int, r *rand.Rand) string {
		q := []int{10, 10, 10}
		q[i%3], q[(i+1)%3] = 80-i%7, 10+i%7
		return fmt.Sprintf("%d,%d,%.2f,%d,%d,%d,%d,%d,%d,%.2f,%.2f",
			i%50+1, i%3, r.Float64(), r.IntN(60_000), shuffled[i], 1_700_000_000+r.IntN(1000), q[0], q[1], q[2], r.Float64(), r.Float64())
	})
	table, _ := readText(t, text, Options{Label: "kind"})
	same(t, "features", table.Features, "[CD3 Bright]")
	table, _ = readText(t, "kind,P(Tumor),CD8\nTumor,0.9,0.1\nCD8,0.2,0.8\n", Options{Label: "kind"})
	same(t, "beside one class's probability", table.Features, "[CD8]")
}

func TestFlagsAndCounts(t *testing.T) {
	means := generate("CD3,CD3+CD8+", 50, func(i int, r *rand.Rand) string { return fmt.Sprintf("%.2f,%d", r.Float64(), r.IntN(2)) })
	table, _ := readText(t, means, Options{})
	same(t, "among means", table.Features, "[CD3]")
	counts := generate("label,CD3E,FOXP3,gate1", 200, func(i int, r *rand.Rand) string {
		return fmt.Sprintf("%d,%d,%d,%d", i%2, r.IntN(20), r.IntN(9)/8, max(i%2, r.IntN(5)/4))
	})
	table, _ = readText(t, counts, Options{Label: "label"})
	same(t, "among counts", table.Features, "[CD3E FOXP3]")
}

func TestFeaturesAndIgnore(t *testing.T) {
	path := save(t, "cells.csv", "cell,x,y,label,CD8,CD8 Positive,CD3 [a],\"CK (counts, total)\",note\n1,2,3,T,4,1,5,6,hm\n2,3,4,B,5,0,6,7,ah\n")
	for _, c := range []struct {
		features, ignore []string
		want             string
	}{
		{nil, nil, "CD8|CD3 [a]|CK (counts, total)"},
		{[]string{"cd*"}, nil, "CD8|CD3 [a]"},
		{[]string{"*"}, []string{"cd3 [a]"}, "CD8|CK (counts, total)"},
		{[]string{"CD8, x,CK (counts, total)"}, nil, "x|CD8|CK (counts, total)"},
		{[]string{"*Positive", "label"}, nil, "CD8 Positive"},
		{nil, []string{"CD?,*total*"}, "CD3 [a]"},
	} {
		table, _ := mustRead(t, Options{Label: "label", Features: c.features, Ignore: c.ignore}, path)
		same(t, fmt.Sprint(c), strings.Join(table.Features, "|"), c.want)
	}
	wantError(t, readError(t, Options{Ignore: []string{"CD9"}}, path), "--ignore", `nearest are "CD8"`)
	wantError(t, readError(t, Options{Features: []string{"Fox*"}}, path), "--features", "no column matches")
	wantError(t, readError(t, Options{Features: []string{"note"}}, path), "line 2", "not a number")
	wantError(t, readError(t, Options{Label: "lable"}, path), `nearest are "label"`)
}

func TestCoordinates(t *testing.T) {
	for text, want := range map[string]string{
		"XMin,XMax,YMin,YMax,CD3\n1,3,10,30,0\n":                  "[2] [20]",
		"XMin,YMin,Centroid X µm,Centroid Y µm,CD3\n1,3,5,7,0\n":  "[5] [7]",
		"centroid-0,centroid-1,CD3\n1,2,0\n":                      "[2] [1]",
		"centroid-0,centroid-1,centroid-2,CD3\n1,2,3,0\n":         "[3] [2]",
		"X,x_tile,y_tile,x,y,CD3\n1,2,3,4,5,0\n":                  "[4] [5]",
		"CenterX_global_px,CenterY_global_px,CD3\n1,2,0\n":        "[1] [2]",
		"x_orig,y_orig,CD3\n1,2,0\n":                              "[1] [2]",
		"cx,cy,x,y,CD3\n1,2,3,4,0\n":                              "[3] [4]",
		"CD3_x,CD3_y\n1,2\n":                                      "[] []",
		"row_centroid,column_centroid,CD3\n1,2,0\n":               "[2] [1]",
		"x,y,CD3,CD8\nleft,top,0,1\nright,top,1,2\nleft,up,1,2\n": "[] []",
	} {
		table, _ := readText(t, text, Options{})
		same(t, text, fmt.Sprint(table.X, table.Y), want)
	}
}

func TestLabels(t *testing.T) {
	labels := []string{"cd8+", "CD8+", "CD8+ ", "CD8-", "CD8−", "", "Unclassified", "NA", "Negative", "[masked]", "Other", "'=1+1", "2.0", "2", "CD8 +"}
	text := generate("Class,CD3", len(labels), func(i int, _ *rand.Rand) string { return labels[i] + ",1.5" })
	table, layout := readText(t, text, Options{Label: "Class"})
	same(t, "classes", table.Classes, "[2 =1+1 CD8+ CD8- Negative Other [masked]]")
	same(t, "labels", labelsOf(table), "[CD8+ CD8+ CD8+ CD8- CD8- ? ? ? Negative [masked] Other =1+1 2 2 CD8+]")
	wantNote(t, layout, `"cd8+" (1), "CD8+" (1), "CD8+ " (1), "CD8 +" (1) are spellings of one class`)
	wantNote(t, layout, "3 of 15 cells are unlabelled")
	wantError(t, readError(t, Options{Label: "Class"}, save(t, "a.csv", "Class,CD3\n,1\nUnclassified,2\n")), "no cell has a label")
	wantError(t, readError(t, Options{Label: "Class"}, save(t, "a.csv", "Class,CD3\nna\ufffdve,1\n")), "line 2", "UTF-8")
	wantError(t, readError(t, Options{Label: "Class"}, save(t, "a.csv", "Class,CD3\n"+strings.Repeat("x", 2000)+",1\n")), "line 2", "limit")
	text = generate("Class,CD3", 100, func(_ int, r *rand.Rand) string { return fmt.Sprint(r.Float64(), ",1.5") })
	wantError(t, readError(t, Options{Label: "Class"}, save(t, "a.csv", text)), "100 different labels among 100 cells")
}

func TestRealExports(t *testing.T) {
	for _, c := range []struct {
		file, label             string
		rows, features, classes int
		placed                  bool
	}{
		{"exports/cellprofiler_Cells.csv", "", 289, 78, 0, true},
		{"exports/codex_tiny.csv.gz", "Imaging.phenotype.cluster.ID", 9, 8, 1, true},
		{"exports/cytotable_nuclei.parquet", "", 25, 544, 0, true},
		{"exports/flowsom_68983.fcs", "", 19225, 17, 0, false},
		{"exports/halo_tiny.csv.gz", "", 10, 28, 0, true},
		{"exports/inform_cell_seg_data.txt", "Phenotype", 270, 24, 3, true},
		{"exports/inform_merge_cell_seg_data.txt", "Phenotype", 619, 24, 5, true},
		{"exports/inform_lung_full.csv.gz", "Phenotype", 6072, 180, 5, true},
		{"exports/mcquant_exemplar001.csv", "", 3000, 19, 0, true},
		{"exports/qupath_cells_old_header.csv", "Class", 968, 10, 3, true},
		{"exports/qupath_classified_cells.geojson", "Classification", 121, 126, 1, true},
		{"exports/steinbock_intensities.csv", "", 55, 5, 0, false},
		{"exports/steinbock_regionprops.csv", "", 55, 4, 0, true},
		{"cells/flowsom_mouse_gated.csv", "label", 19225, 10, 7, false},
		{"cells/halo_tma_tcells.csv", "label", 12782, 12, 4, true},
		{"cells/inform_lung_4marker.csv", "Phenotype", 6072, 28, 5, true},
		{"cells/risom_dcis_mibi.csv", "label", 69672, 22, 23, false},
		{"cells/scimap_cycif.csv", "label", 4825, 30, 16, true},
		{"cells/spectre_mouse_cns_flow.csv", "label", 20000, 9, 6, false},
	} {
		for _, label := range slices.Compact([]string{c.label, ""}) {
			table, _ := mustRead(t, Options{Label: label}, testenv.Data(t, c.file))
			same(t, c.file, []any{table.Len(), len(table.Features), table.X != nil}, []any{c.rows, c.features, c.placed})
			if label != "" {
				same(t, c.file+" classes", len(table.Classes), c.classes)
			}
		}
	}
	points, _ := mustRead(t, Options{Label: "Phenotype"}, testenv.Data(t, "exports", "inform_cell_seg_data.txt"))
	commas, _ := mustRead(t, Options{Label: "Phenotype"}, testenv.Data(t, "exports", "inform_decimal_comma_cell_seg_data.txt"))
	same(t, "inForm with decimal commas", []any{commas.Values, commas.Labels, commas.X}, []any{points.Values, points.Labels, points.X})
}

func TestMissingValuesShareANote(t *testing.T) {
	_, layout := readText(t, "A,B,C,D\n1.5,,,\n,,,\n,2.5,3.5,4.5\n,1,2,3\n", Options{})
	same(t, "notes", layout.Notes, `["A" is missing in 2 of 3 cells "B" and 2 more columns are each missing in 1 of 3 cells]`)
}
