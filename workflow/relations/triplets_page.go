package relations

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escell/escell/knowledge"
	"github.com/escell/escell/sdk/triplets"
	"github.com/escell/escell/workflow/internal/report"
)

func completionPage(r *knowledge.Run) report.Page {
	v := r.Vocabulary()
	return report.Page{
		Kind: "triplet report", Title: r.Record.Title, Badges: []string{"For research, not clinical advice"},
		Subtitle: fmt.Sprintf("%s training triplets over %s entities and %s names for the %s", report.Count(r.Training.Len()),
			report.Count(len(v.Entities)), report.Count(len(v.Predicates)), r.Training.Slots()[triplets.Predicate]),
		Sections: []report.Section{
			{Title: "Completion", Blocks: completionBlocks(r)},
			{Title: "Examples", Blocks: exampleBlocks(r)},
			{Title: "Confidence", Blocks: confidenceBlocks(r)},
			{Title: "Ontology", Blocks: ontologyBlocks(r)},
			{Title: "Training", Blocks: append(trainingBlocks(r), settingsBlock(r.Record.Settings))},
		},
	}
}

// PartialFilter explains the ranks of a run without test triplets.
const PartialFilter = "The filter holds only the triplets that this run was given. Any true triplet that you kept back counts as a wrong answer, " +
	"which lowers the MRR and Hits@1 most. The validation triplets also set the votes' weights. For figures to quote, give --test or run escell triplets eval."

func decimals(x float64) string { return fmt.Sprintf("%.3f", x) }

func completionBlocks(r *knowledge.Run) []report.Block {
	m, slots := r.Record.Metrics, r.Training.Slots()
	var notes []report.Block
	for _, note := range r.Record.Notes {
		notes = append(notes, report.Note(note))
	}
	if m.Triplets == 0 {
		return notes
	}
	figures := report.KeyFigures{}
	table := report.Table{
		Title: fmt.Sprintf("Filtered ranks on %s %s triplets", report.Count(m.Triplets), r.Record.ScoredOn),
		Caption: "Each slot is hidden in turn, and the true answer is ranked among the candidates that are not known to be true. " +
			"MRR is the mean of one over that rank, with its 95% interval. Hits@10 is the share of answers among the first ten.",
		Columns: []string{"Missing", "MRR", "±", "Hits@1", "Hits@3", "Hits@10"},
	}
	add := func(name string, ranks triplets.Ranks) {
		table.Rows = append(table.Rows, []string{name, decimals(ranks.MRR), decimals(ranks.Margin), report.Percent(ranks.Hits1), report.Percent(ranks.Hits3), report.Percent(ranks.Hits10)})
	}
	for _, name := range slots {
		add(name, m.BySlot[name])
		figure := report.KeyFigure{Label: "MRR, missing " + name, Value: decimals(m.MRRBySlot[name]), Detail: "first in " + report.Percent(m.BySlot[name].Hits1)}
		if r.Record.ScoredOn != "test" {
			figure = report.KeyFigure{Label: "Hits@10, missing " + name, Value: report.Percent(m.BySlot[name].Hits10), Detail: "of the validation triplets"}
		}
		figures = append(figures, figure)
	}
	add(slots[triplets.Subject]+" or "+slots[triplets.Object], m.Ranks)
	blocks := []report.Block{figures}
	if r.Record.ScoredOn != "test" {
		blocks = append(blocks, report.Note(PartialFilter))
	}
	blocks = append(blocks, notes...)
	if m.Unknown > 0 {
		add("the same, in rows of known names", m.Known)
		blocks = append(blocks, report.Note(fmt.Sprintf("%s of the rows have a name that training never saw, such as %s. They are counted, as a miss where that name is the answer.",
			report.Count(m.Unknown), strings.Join(m.UnknownNames[:min(len(m.UnknownNames), 3)], "; "))))
	}
	return append(blocks, table)
}

func exampleBlocks(r *knowledge.Run) []report.Block {
	if r.Record.Examples == nil {
		return nil
	}
	table := report.Table{
		Caption: "Some " + r.Record.ScoredOn + " triplets, evenly spaced and not chosen, each with the training triplet that supports its " + r.Training.Slots()[triplets.Object] + " best.",
		Columns: []string{"Triplet", "Confidence", "Evidence", "Match"},
	}
	for _, e := range r.Record.Examples {
		row := []string{strings.Join(e.Triplet[:], " | "), decimals(e.Confidence), "none", ""}
		if len(e.Evidence) > 0 {
			row[2], row[3] = strings.Join(e.Evidence[0].Triplet[:], " | "), e.Evidence[0].Why
		}
		table.Rows = append(table.Rows, row)
	}
	return []report.Block{table}
}

func confidenceBlocks(r *knowledge.Run) []report.Block {
	measured, curve := r.Record.Reliability, report.Series{Name: "this model"}
	if measured.True == 0 {
		return nil
	}
	others, caveat := "corrupted", ""
	if r.Record.FalseTest {
		others = "false"
	} else if r.Record.GivenFalse {
		others, caveat = "false", " The false triplets here are among those that it was fitted to, which flatters the figures a little."
	}
	for _, bin := range measured.Bins {
		curve.X, curve.Y = append(curve.X, bin.Confidence), append(curve.Y, bin.True)
	}
	return []report.Block{
		report.Prose("The confidence is calibrated against " + r.Record.Calibration.Against + ". " +
			"It is the probability that a triplet is true when true and false ones are equally common. Among mostly false triplets it is too high." + caveat),
		report.KeyFigures{
			{Label: "Accuracy", Value: report.Percent(measured.Accuracy), Detail: fmt.Sprintf("%s %s and %s %s triplets", report.Count(measured.True), r.Record.ScoredOn, report.Count(measured.False), others)},
			{Label: "Calibration error", Value: decimals(measured.Error), Detail: "mean gap between confidence and truth"},
			{Label: "AUROC", Value: decimals(measured.AUROC), Detail: "a true triplet scores above a " + others + " one"},
		},
		report.Figure{Title: "Reliability", Caption: "Triplets are grouped by confidence. A calibrated model follows the diagonal.", Chart: report.Lines{
			XLabel: "Confidence", YLabel: "Share that is true", Percent: true,
			Series: []report.Series{curve, {Name: "calibrated", X: []float64{0, 1}, Y: []float64{0, 1}, Dashed: true}},
		}},
	}
}

func ontologyBlocks(r *knowledge.Run) []report.Block {
	const maxListed = 500
	rules := r.Record.Rules
	if rules == nil {
		return nil
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(rules.Enforced)) {
		kinds = append(kinds, fmt.Sprintf("%s %s", report.Count(rules.Enforced[kind]), kind))
	}
	costs := report.Table{
		Title: "What the rules cost or gained", Columns: []string{"Model", "MRR", "±", "Hits@10", "Cases tried", "Broken", "Training, s", "Ranking, s"},
		Caption: "Both models are trained alike, and ranked on the same held-out triplets with the same filter. A case is one consequence of one axiom.",
	}
	for i, cost := range []*knowledge.Cost{&rules.With, rules.Without} {
		if cost != nil {
			row := []string{
				[]string{"with the rules", "without"}[i], decimals(cost.MRR), decimals(cost.Margin), report.Percent(cost.Hits10), report.Count(cost.Cases),
				report.Count(cost.Broken), fmt.Sprintf("%.2f", cost.TrainingSeconds), fmt.Sprintf("%.2f", cost.RankingSeconds),
			}
			if cost.Questions == 0 {
				clear(row[1:4])
			}
			costs.Rows = append(costs.Rows, row)
		}
	}
	blocks := []report.Block{
		report.Prose(fmt.Sprintf("These axioms hold by construction, in the exported files too: %s. They add %s triplets to those of training. A type that is not stated is unknown, not false.",
			strings.Join(kinds, ", "), report.Count(rules.Entailed))),
		costs,
	}
	if rules.Conflicts != nil {
		conflicts := report.Table{
			Title: "Entities that the data puts in disjoint classes", Columns: []string{"Entity", "Axioms at fault", "Triplets"},
			Caption: "Each keeps only its stated classes, or none if those clash too.",
		}
		for _, c := range rules.Conflicts[:min(len(rules.Conflicts), maxListed)] {
			conflicts.Rows = append(conflicts.Rows, []string{c.Entity, c.Reason, strings.Join(c.Triplets, "; ")})
		}
		blocks = append(blocks, conflicts)
	}
	if listed := rules.Unenforced[:min(len(rules.Unenforced), maxListed)]; len(listed) > 0 {
		summary := fmt.Sprintf("%s statements are not enforced", report.Count(len(rules.Unenforced)))
		blocks = append(blocks, report.Details{Summary: summary, Blocks: []report.Block{report.Code(strings.Join(listed, "\n"))}})
	}
	return blocks
}

func trainingBlocks(r *knowledge.Run) []report.Block {
	loss, rank := report.Series{Name: "training"}, report.Series{Name: "validation"}
	for _, point := range r.Record.Curve {
		if loss.X, loss.Y = append(loss.X, float64(point.Step)), append(loss.Y, point.Loss); point.Validation != nil {
			rank.X, rank.Y = append(rank.X, float64(point.Step)), append(rank.Y, *point.Validation)
		}
	}
	curves := report.Row{{Title: "Loss", Caption: "Cross-entropy with the N3 penalty.", Chart: report.Lines{XLabel: "Step", YLabel: "Loss", Series: []report.Series{loss}}}}
	if rank.X != nil {
		curves = append(curves, report.Figure{
			Title: "Rank", Caption: "The agents alone, without votes or rules, on up to 500 validation triplets, filtered as the ranks above are.",
			Chart: report.Lines{XLabel: "Step", YLabel: "MRR", Series: []report.Series{rank}},
		})
	}
	blocks := []report.Block{append(curves, report.OwnFigures(r.Record.Curve)...)}
	if r.Record.Weights != nil {
		weights := report.Table{
			Title: "What the ranking rests on", Columns: []string{"Missing", "Source", "Weight"},
			Caption: "Known triplets vote beside the agents. A negative weight counts against an answer.",
		}
		for _, w := range r.Record.Weights {
			weights.Rows = append(weights.Rows, []string{w.Slot, w.Source, fmt.Sprintf("%.2f", w.Weight)})
		}
		blocks = append(blocks, weights)
	}
	return blocks
}
