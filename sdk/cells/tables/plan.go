package tables

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// plan is the role of each of a cohort's columns: first by its name and the options, then by its values.
type plan struct {
	*cohort
	columns []column
	// features is set when the caller chose the features and their order.
	features     []int
	covariates   []int
	label, group int
	join         *join
	// x and y are the coordinates: a column each, or the two sides of a bounding box.
	x, y []int
}

type column struct {
	Column
	rule *rule
	// chosen is set when the user asked for the column by name, so that its values cannot overrule that.
	chosen, ignored bool
}

func (c *column) set(role Role, reason string) { c.Role, c.Reason = role, reason }

// byName returns a plan that knows only the names.
func byName(c *cohort) *plan {
	p := &plan{cohort: c, label: absent, group: absent}
	for i, r := range rulesFor(c.names...) {
		p.columns = append(p.columns, column{Column: Column{Name: c.names[i], Role: r.role, Reason: r.reason}, rule: r})
		if i == c.fileColumn {
			p.columns[i].set(Sample, "the file that the row came from")
		}
	}
	return p
}

func newPlan(ctx context.Context, c *cohort, features []string, o Options) (p *plan, err error) {
	p = byName(c)
	if features != nil {
		err = p.useFeatures(features)
	} else if err = p.overruleNames(ctx); err != nil {
		return nil, err
	} else if err = p.choose(o); err != nil {
		err = fmt.Errorf("%s: %w", c.title(), err)
	}
	if err != nil {
		return nil, err
	}
	if err := p.chooseCovariates(o); err != nil {
		return nil, err
	}
	if o.Group = o.groupIn(c); o.Group != "" {
		if p.group, err = p.assign(o.Group, Sample, "the group"); err != nil {
			return nil, err
		}
		if file := c.lacking(p.group); file != nil {
			return nil, fmt.Errorf("%s has no column %q to group by; add it, or use --group file", file.Name, o.Group)
		}
	}
	switch {
	case o.Labels != "":
		if i := pair([]string{o.Label}, c.names)[0]; o.Label != "" && i != absent && i != p.group {
			p.columns[i].set(Derived, "replaced by the labels of the second file")
		}
		p.join, err = readLabels(ctx, p, o)
	case o.Label != "":
		if p.label, err = p.assign(o.Label, Label, "the label"); err == nil && c.lacking(p.label) != nil {
			c.notes = append(c.notes, fmt.Sprintf("%s has no column %q, so its cells are unlabelled", filepath.Base(c.lacking(p.label).Name), o.Label))
		}
	}
	p.findCoordinates()
	return p, err
}

// assign gives a role to the column that an option names.
func (p *plan) assign(name string, role Role, reason string) (int, error) {
	i, err := find(name, p.names)
	if err != nil {
		return absent, fmt.Errorf("%s: %w", p.title(), err)
	}
	if slices.Contains(p.features, i) {
		return absent, fmt.Errorf("%s: column %q is a feature, so it cannot also be the %s", p.title(), name, role)
	}
	p.columns[i].set(role, reason)
	return i, nil
}

func (p *plan) useFeatures(features []string) (err error) {
	if p.features, err = p.findFeatures(features); err == nil {
		p.dropFeatures("not one of the model's features")
		for _, i := range p.features {
			p.columns[i].set(Feature, "one of the model's features")
			p.columns[i].chosen = true
		}
	}
	return err
}

func (p *plan) dropFeatures(reason string) {
	for _, i := range p.having(Feature) {
		p.columns[i].set(Other, reason)
	}
}

// choose applies Options.Features and Options.Ignore.
func (p *plan) choose(o Options) error {
	wanted, err := selectColumns(o.Features, p.names)
	if err != nil {
		return fmt.Errorf("--features: %w", err)
	}
	unwanted, err := selectColumns(o.Ignore, p.names)
	if err != nil {
		return fmt.Errorf("--ignore: %w", err)
	}
	if len(wanted) > 0 {
		p.dropFeatures("not among the chosen features")
	}
	measurement := func(i int) bool { return p.columns[i].rule.role == Feature }
	for _, s := range wanted {
		// 'CD8*' means the marker's measurements and not its positive flag. 'Centroid*' can mean only one thing.
		outright := s.named || !slices.ContainsFunc(s.columns, measurement)
		for _, i := range s.columns {
			if c := &p.columns[i]; i != p.fileColumn && (outright || measurement(i)) {
				c.set(Feature, "chosen as a feature")
				c.chosen = c.chosen || outright
			}
		}
	}
	for _, s := range unwanted {
		for _, i := range s.columns {
			p.columns[i].set(Other, "ignored on request")
			p.columns[i].ignored = true
		}
	}
	for i := range p.columns { // To ignore a name is to ignore every column that has it.
		for _, v := range p.versions(i) {
			if v.Namesake == "" {
				continue
			}
			if first := slices.Index(p.names, v.Namesake); first != absent && p.columns[first].ignored {
				p.columns[i].set(Other, "ignored on request")
			}
		}
	}
	return nil
}

// having returns the columns of a role.
func (p *plan) having(role Role) (columns []int) {
	for i := range p.columns {
		if p.columns[i].Role == role {
			columns = append(columns, i)
		}
	}
	return columns
}

// using returns the columns of a use.
func (p *plan) using(u use) (columns []int) {
	for i, c := range p.columns {
		if c.rule.use == u && !c.ignored {
			columns = append(columns, i)
		}
	}
	return columns
}

func (p *plan) wordy(column int) bool {
	return slices.ContainsFunc(p.versions(column), func(c source.Column) bool { return c.Wordy })
}

// sampleColumns returns the columns that tell which image a cell is in, the finest first.
func (p *plan) sampleColumns() []int {
	columns := slices.DeleteFunc(p.having(Sample), func(i int) bool { return i == p.fileColumn })
	// A column that only --group made a sample's has no rank, and comes last.
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(uint(p.columns[a].rule.rank()), uint(p.columns[b].rule.rank())) })
	if p.fileColumn != absent {
		columns = append(columns, p.fileColumn)
	}
	return columns
}

// findCoordinates looks for two columns whose names differ as x does from y: the cell's centre if there is one,
// and otherwise its bounding box.
func (p *plan) findCoordinates() {
	for _, u := range []use{centre, edge, guess} {
		byWords := map[string]int{}
		var order []string
		for _, i := range p.using(u) {
			if !p.wordy(i) && i != p.label {
				name := words(p.names[i])
				byWords[name], order = i, append(order, name) // Of two, the later: R calls its row numbers X.
			}
		}
		for _, name := range order {
			if y, ok := byWords[partner(name, byWords)]; ok && y != byWords[name] {
				p.x, p.y = append(p.x, byWords[name]), append(p.y, y)
				if u != edge || len(p.x) == 2 {
					return
				}
			}
		}
	}
}

// partner returns the name among known that is to y what name is to x.
func partner(name string, known map[string]int) string {
	swaps := [][2]string{{"x x", "y y"}, {"object 0", "object 1"}, {"column", "row"}, {"col", "row"}, {"x", "y"}, {"2", "1"}, {"1", "0"}}
	if _, ok := known[strings.Replace(name, "1", "2", 1)]; ok && strings.Contains(name, "1") {
		return "" // scikit-image numbers the axes z, y, x.
	}
	for _, swap := range swaps {
		for at := range name {
			if rest, ok := strings.CutPrefix(name[at:], swap[0]); ok {
				if _, ok := known[name[:at]+swap[1]+rest]; ok {
					return name[:at] + swap[1] + rest
				}
			}
		}
	}
	return ""
}
