package report

import "html/template"

// Figure is a chart with a title and a sentence on how to read it. Readers can save it as SVG.
type Figure struct {
	Title, Caption string
	Chart          Chart
}

// Row sets figures side by side, two or three across, and one below another on a phone.
type Row []Figure

// A Chart is one of [Lines], [HeatMap], [Violins], [Intervals] and [Scatter].
// Values that are NaN or infinite are left out.
type Chart interface {
	// draw lays the chart out for a width in pixels. It may take less, or more if it must.
	draw(width length) *drawing
}

// The widths that page.css leaves for a drawing.
const (
	fullWidth  = 920
	halfWidth  = 438
	thirdWidth = 276
	phoneWidth = 340
)

type figureView struct {
	Title, Caption string
	// Drawings holds the chart and, if it has one, its twin for phones.
	Drawings []drawingView
}

type drawingView struct {
	Width int
	SVG   template.HTML
	// Map says that the drawing may shrink freely, having no labels to keep legible.
	Map bool
}

func (f Figure) at(widths ...length) figureView {
	v := figureView{Title: f.Title, Caption: f.Caption}
	for _, width := range widths {
		if f.Chart != nil {
			d := f.Chart.draw(width)
			scatter, _ := f.Chart.(Scatter)
			v.Drawings = append(v.Drawings, drawingView{int(d.width), d.html(), scatter.Map})
		}
	}
	return v
}

// view draws a light chart a second time for phones, which then need not scroll it.
func (f Figure) view() view {
	light := true
	switch chart := f.Chart.(type) {
	case Scatter:
		light = false
	case HeatMap:
		light = len(chart.Rows)*len(chart.Columns) <= 2000 && (chart.Text == nil || len(chart.Columns) <= 10)
	}
	if light {
		return view{"figure", f.at(fullWidth, phoneWidth)}
	}
	return view{"figure", f.at(fullWidth)}
}

func (r Row) view() view {
	if len(r) == 1 {
		return r[0].view()
	}
	across, width := 2, length(halfWidth)
	if len(r) == 3 || len(r) > 4 {
		across, width = 3, thirdWidth
	}
	figures := make([]figureView, len(r))
	for i, figure := range r {
		figures[i] = figure.at(width)
	}
	return view{"row", struct {
		Across  int
		Figures []figureView
	}{across, figures}}
}
