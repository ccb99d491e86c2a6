package workflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/escell/escell"
	"github.com/escell/escell/sdk/cells"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/measure"
)

// Measure takes a model's features from the slide's cells. Row i of the table is cell i of located.
// If the image's channels are unnamed and as many as the model's, they are given the model's names, in order.
func (s Slide) Measure(ctx context.Context, model *escell.Model, o measure.Options) (table *cells.Table, located []tissue.Cell, err error) {
	channels, ours := measure.Channels(model.Features)
	switch {
	case model.Patch != nil:
		return nil, nil, escell.ErrPixels
	case s.Mask == nil:
		return nil, nil, ErrNoMask
	case !ours:
		return nil, nil, fmt.Errorf("the run was trained on another tool's measurements, such as %q, which escell cannot take from an image; "+
			"name that tool's table of this image with --table", model.Features[len(model.Features)/2])
	}
	if err := nameChannels(s.Image, channels, s.Note); err != nil {
		return nil, nil, err
	}
	table, located, err = measure.Table(ctx, s.Image, s.Mask, model.Features, o)
	if errors.Is(err, measure.ErrNoNuclei) {
		err = fmt.Errorf("%w; pass the --nuclei or --grow with which the training cells were measured", err)
	}
	return table, located, err
}

// Name measures the slide's cells, corrects their staining, and names them with a model of measurements.
func (s Slide) Name(ctx context.Context, model *escell.Model, o measure.Options, staining Staining) ([]tissue.Cell, escell.Naming, error) {
	table, located, err := s.Measure(ctx, model, o)
	if err == nil {
		err = staining.correct(model, table, s.Image.Name, o.Threads)
	}
	if err != nil {
		return nil, escell.Naming{}, err
	}
	naming, err := model.Name(table.Values)
	return located, naming, err
}
