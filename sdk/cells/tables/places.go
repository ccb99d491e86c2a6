package tables

import (
	"context"
	"fmt"
	"math"

	"github.com/escell/escell/sdk"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/cells/tables/internal/source"
)

// ReadPlaces is [Read] for the cells' positions, labels and samples alone. The table's one feature is x.
func ReadPlaces(ctx context.Context, paths []string, o Options) (*cells.Table, *Layout, error) {
	c, err := openCohort(ctx, paths, o)
	if err != nil {
		return nil, nil, err
	}
	defer c.close()
	p, layout, err := examine(ctx, c, []string{}, o)
	if err != nil {
		return nil, nil, err
	}
	if p.x == nil {
		return nil, nil, fmt.Errorf("%s has no coordinates; it needs two columns such as x and y", c.title())
	}
	t := &cells.Table{Features: []string{"x"}}
	if err := load(ctx, t, p, layout.Rows); err != nil {
		return nil, nil, err
	}
	t.Values = t.X
	return t, layout, nil
}

// chooseCovariates finds the columns of Options.Covariates. None of them is then a feature.
func (p *plan) chooseCovariates(o Options) error {
	chosen, err := selectColumns(o.Covariates, p.names)
	if err != nil {
		return fmt.Errorf("%s: --covariates: %w", p.title(), err)
	}
	for _, s := range chosen {
		for _, i := range s.columns {
			if p.covariates = append(p.covariates, i); p.columns[i].Role == Feature {
				p.columns[i].set(Other, "a covariate")
			}
		}
	}
	return nil
}

// loadCovariates is a further pass, for the few tables that have any.
func loadCovariates(ctx context.Context, t *cells.Table, p *plan) error {
	var request source.Request
	for _, column := range p.covariates {
		if p.wordy(column) || column == p.fileColumn {
			slot(&request.Keep, column)
		} else {
			slot(&request.Numbers, column)
		}
	}
	numeric, codes, names := make([][]float32, len(request.Numbers)), make([][]int32, len(request.Keep)), make([]dictionary, len(request.Keep))
	worker := source.Worker{Work: keepAsText, Commit: func(b *source.Block) error {
		for i, x := range b.Numbers[:b.Rows*len(numeric)] {
			numeric[i%len(numeric)] = append(numeric[i%len(numeric)], x)
		}
		for j := range codes {
			for _, text := range b.Kept[j].Texts {
				codes[j] = append(codes[j], names[j].count(text))
			}
		}
		return nil
	}}
	if _, err := p.scan(ctx, request, func() source.Worker { return worker }); err != nil {
		return err
	}
	t.Covariates = map[string]sdk.Covariate{}
	for j, column := range request.Numbers {
		t.Covariates[p.names[column]] = sdk.Covariate{Values: numeric[j]}
	}
	for j, column := range request.Keep {
		merged := names[j].merge()
		c := sdk.Covariate{Levels: merged.names()}
		for _, level := range recode(codes[j], merged.of) {
			value := float32(level)
			if level < 0 {
				value = float32(math.NaN())
			}
			c.Values = append(c.Values, value)
		}
		t.Covariates[p.names[column]] = c
	}
	return nil
}
