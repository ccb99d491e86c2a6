package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/escell/escell"
	"github.com/escell/escell/internal/suggest"
	"github.com/escell/escell/sdk/cells/tables"
	"github.com/escell/escell/sdk/tissue"
	"github.com/escell/escell/sdk/tissue/patches"
)

// Slide is an open image that stands in for tables, for agents that look at pixels.
type Slide struct {
	Image *tissue.Image
	// Mask is nil for a map of regions.
	Mask *tissue.Mask
	// Note, if set, is told what the user should know.
	Note func(format string, args ...any)
}

func (s Slide) files() []string {
	if s.Mask == nil {
		return s.Image.Files
	}
	return slices.Concat(s.Image.Files, s.Mask.Files)
}

// The most tiles to train on or to score, and the most bytes of patches to keep in memory meanwhile.
const maxTiles, keptBytes = 50_000, 256 << 20

// ErrNoMask is returned when a run that gives symbols to cells meets an image without its mask.
var ErrNoMask = errors.New("the run gives symbols to cells; name the image's mask with --mask")

// errNeedsImage is the error of a model that looks at pixels and is given tables.
var errNeedsImage = fmt.Errorf("%w; give the image in place of the table, with --mask if it was trained with one", escell.ErrPixels)

// Patches cuts those that a trained model looks at, and corrects their staining. Pixels of another size than the
// training image's are refused, unless AnyScale is set.
func (s Slide) Patches(ctx context.Context, model *escell.Model, o patches.Options, staining Staining) (*patches.Set, error) {
	const tolerance = 1.25 // A patch that spans this much more or less tissue shows other cells than training did.
	switch patch := model.Patch; {
	case patch == nil:
		return nil, errors.New("the run was trained on measurements, not on pixels; make a table of this image with escell measure, and give that")
	case patch.Tiles && s.Mask != nil:
		return nil, errors.New("the run maps regions of tissue and knows no cells; leave out --mask")
	case !patch.Tiles && s.Mask == nil:
		return nil, ErrNoMask
	case !staining.AnyScale && patch.PixelSize > 0 && s.Image.PixelSize > 0 && math.Abs(math.Log(patch.PixelSize/s.Image.PixelSize)) > math.Log(tolerance):
		return nil, overridable(fmt.Errorf("%s: %w (its pixels are %.3g µm wide, and were %.3g); resample the image", s.Image.Name, escell.ErrScale, s.Image.PixelSize, patch.PixelSize))
	}
	named := *s.Image
	if err := nameChannels(&named, model.Features, s.Note); err != nil {
		return nil, err
	}
	img, err := named.Select(model.Features...)
	if err != nil {
		return nil, err
	}
	o.Size = model.Patch.Size
	set, err := patches.Cut(ctx, img, s.Mask, o)
	if err != nil {
		return nil, err
	}
	return set, staining.correct(model, set.Table, s.Image.Name, o.Threads)
}

// chosen returns the channels that the options' features and ignore leave.
func (s Slide) chosen(o tables.Options) (*tissue.Image, error) {
	channels := slices.Clone(s.Image.Channels)
	for i, entries := range [][]string{o.Features, o.Ignore} {
		var matched []string
		for _, pattern := range strings.FieldsFunc(strings.Join(entries, ","), func(r rune) bool { return r == ',' }) {
			before, pattern := len(matched), strings.TrimSpace(pattern)
			for _, name := range s.Image.Channels {
				if fits, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)); fits || strings.EqualFold(pattern, name) {
					matched = append(matched, name)
				}
			}
			if len(matched) == before {
				return nil, fmt.Errorf("%s: %w", s.Image.Name, suggest.Unknown("channel", pattern, s.Image.Channels))
			}
		}
		channels = slices.DeleteFunc(channels, func(name string) bool { return matched != nil && slices.Contains(matched, name) == (i == 1) })
	}
	if len(channels) == 0 {
		return nil, fmt.Errorf("%s: --features and --ignore leave none of its channels", s.Image.Name)
	}
	return s.Image.Select(channels...)
}
