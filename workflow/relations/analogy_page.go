package relations

import (
	"fmt"
	"strings"

	"github.com/escell/escell/knowledge/analogy"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/workflow/internal/report"
)

// FormatTriplet writes a triplet as (subject, predicate, object).
func FormatTriplet(t triplets.Key) string { return "(" + strings.Join(t[:], ", ") + ")" }

// DescribeGain says in a sentence what analogy did for the unseen triplets of a run.
func DescribeGain(s analogy.Scores) string {
	if len(s.Queries) == 0 {
		return "No triplet was held out with three test items or more, so retrieval of unseen triplets was not measured."
	}
	direct, words := s.Gain[analogy.Direct], s.Gain[analogy.Words]
	verdict := "Analogy shows no clear gain here"
	switch {
	case direct.Mean > direct.Margin && words.Mean > words.Margin:
		verdict = "Analogy gains here"
	case direct.Mean < -direct.Margin || words.Mean < -words.Margin:
		verdict = "Analogy loses here"
	}
	return fmt.Sprintf("%s: %+.3f ± %.3f against the direct phrase, and %+.3f ± %.3f against the words alone (95%% intervals over the triplets).",
		verdict, direct.Mean, direct.Margin, words.Mean, words.Margin)
}

func analogyPage(r analogy.Record) report.Page {
	items, vectors := "items", "The word vectors came from a file."
	if r.Pairs != nil {
		items = "pairs of neighbouring cells"
	}
	if r.OwnVectors {
		vectors = "A word's vector is the mean of the features of its training items."
	}
	summary := []report.Block{
		report.Note(DescribeGain(r.Unseen)),
		report.Prose(fmt.Sprintf("The model learned from %s %s with %s different triplets. Each query ranks %s other %s, and mAP is the mean of the queries' average precision. "+
			"Training saw no item of an unseen triplet, nor of its mirror image. %s A search for an unseen triplet uses the method “%s” unless told otherwise.",
			report.Count(r.TrainingItems), items, report.Count(r.Triplets), report.Count(r.TestItems), items, vectors, r.Unseen.Best(analogy.ByAnalogy))),
		report.Terms{
			{Name: "words", Meaning: "The product of three scores: for the subject, the predicate and the object."},
			{Name: "direct", Meaning: "Those three, times the score of the whole phrase as projected from its word vectors."},
			{Name: "analogy", Meaning: "Those three, times the score of the whole phrase as transformed from the most similar training triplets."},
		},
	}
	var figures report.KeyFigures
	var charts report.Row
	for i, s := range []analogy.Scores{r.Unseen, r.Seen} {
		if len(s.Queries) == 0 {
			continue
		}
		kind, bars := []string{"Unseen", "Seen"}[i], report.Intervals{Label: "mAP", Bars: true, Percent: true}
		for _, method := range analogy.Methods() {
			if bars.Rows = append(bars.Rows, report.Interval{Name: string(method), Value: s.MAP[method]}); i == 0 || method == s.Best(analogy.Direct) {
				figures = append(figures, report.KeyFigure{Label: kind + ", " + string(method), Value: report.Percent(s.MAP[method]), Detail: fmt.Sprintf("mAP of %d triplets", len(s.Queries))})
			}
		}
		bars.Rows = append(bars.Rows, report.Interval{Name: "chance", Value: s.Chance})
		charts = append(charts, report.Figure{Title: kind + " triplets", Caption: "Mean average precision on the test items.", Chart: bars})
	}
	page := report.Page{Kind: "retrieval by analogy", Title: r.Title}
	if figures != nil {
		summary = append(append([]report.Block{figures}, summary...), charts)
	}
	list := report.Table{
		Columns: []string{"Triplet", "Test items", "Words", "Direct", "Analogy", "First sources, with their similarity"},
		Caption: "The average precision of each method, for each triplet that training never saw.",
	}
	for _, q := range r.Unseen.Queries {
		sources := each(q.Sources[:min(len(q.Sources), 2)], func(s analogy.Source) string { return fmt.Sprintf("%s %.2f", FormatTriplet(s.Triplet), s.Similarity) })
		precisions := each(analogy.Methods(), func(m analogy.Method) string { return report.Percent(q.AP[m]) })
		list.Rows = append(list.Rows, append(append([]string{FormatTriplet(q.Triplet), report.Count(q.Matches)}, precisions...), strings.Join(sources, "; ")))
	}
	page.Sections = []report.Section{{Title: "Summary", Blocks: summary}}
	if list.Rows != nil {
		page.Sections = append(page.Sections, report.Section{Title: "Unseen triplets", Blocks: []report.Block{list}})
	}
	page.Sections = append(page.Sections, trainingSection(r.Curve, r.Settings))
	return page
}
