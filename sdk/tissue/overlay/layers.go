package overlay

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/escell/escell/internal/lazy"
	"github.com/escell/escell/sdk/tissue"
)

// Layer is one channel of a composite.
type Layer struct {
	Channel string
	// Colour defaults to grey for a nuclear stain, to the hue of a phenotype that the channel names, and else to a free one.
	Colour color.NRGBA
	// Low is shown as black and High at full brightness. If they are equal, both are set from the whole image.
	Low, High float32
}

var (
	nuclearStain = lazy.Regexp(`(?i)dapi|hoechst|hochst|draq|sytox|^(ds)?dna|ir19[13]|19[13]ir|^(histone.?|h)?h3$|^nucle`)
	nuclearGrey  = color.NRGBA{125, 130, 140, 255}
	primaries    = map[string]color.NRGBA{"red": {255, 0, 0, 255}, "green": {0, 255, 0, 255}, "blue": {0, 0, 255, 255}}
	// Green, magenta, cyan and yellow come first, as they stay apart for most colour-blind readers.
	freeColours = []color.NRGBA{
		{40, 230, 70, 255}, {255, 50, 220, 255}, {0, 200, 255, 255}, {255, 215, 0, 255}, {255, 70, 40, 255}, {110, 110, 255, 255},
	}
)

// names reports whether a phenotype is named after a channel, as "CD3+ T" is after CD3, but "CD31" and "CD3-" are not.
func names(phenotype, channel string) bool {
	phenotype, channel = strings.ToLower(phenotype), strings.ToLower(channel)
	before, after, found := strings.Cut(phenotype, channel)
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], " +-_/:(")) && (after == "" || strings.ContainsAny(after[:1], " +_/:)"))
}

// mentions returns a test of whether a symbol's word or gloss names a channel, with any sign or level.
func mentions(channel string) func(Symbol) bool {
	name, err := regexp.Compile(`(?i)(^|[^\pL\d])` + regexp.QuoteMeta(channel) + `(hi|lo|mid|dim)?($|[^\pL\d])`)
	return func(s Symbol) bool { return err == nil && name.MatchString(s.Word+" "+s.Gloss) }
}

// hue returns the colour of the shortest phenotype that is named after a channel, at full brightness.
// It is zero if there is none.
func hue(symbols []Symbol, channel string) color.NRGBA {
	named := slices.DeleteFunc(slices.Clone(symbols), func(s Symbol) bool { return !names(s.Phenotype, channel) })
	if len(named) == 0 {
		return color.NRGBA{}
	}
	shortest := slices.MinFunc(named, func(a, b Symbol) int { return len(a.Phenotype) - len(b.Phenotype) }).Phenotype
	named = slices.DeleteFunc(named, func(s Symbol) bool { return s.Phenotype != shortest })
	return brightened(named[(len(named)-1)/2].Colour, 255)
}

// chosenLayers returns the view's layers, or the default ones.
func (s *Scene) chosenLayers(view View) (layers []Layer) {
	const markers = 5
	if view.Layers != nil {
		return view.Layers
	}
	symbols := s.vocabulary()
	var named, glossed, others []Layer
	for _, channel := range s.Image.Channels {
		switch {
		case nuclearStain().MatchString(channel):
			layers = append(layers, Layer{Channel: channel})[:1]
		case hue(symbols, channel).A != 0:
			named = append(named, Layer{Channel: channel})
		case strings.Contains(strings.ToLower(channel), "autofluor"):
		case slices.ContainsFunc(symbols, mentions(channel)):
			glossed = append(glossed, Layer{Channel: channel})
		default:
			others = append(others, Layer{Channel: channel})
		}
	}
	named = slices.Concat(named, glossed, others)
	return append(layers, named[:min(len(named), markers)]...)
}

// layer is a Layer without defaults.
type layer struct {
	Layer
	auto contrast
}

// level returns 0 for Low, 1 for High and at most limit. NaN is 0.
func (l layer) level(v, limit float32) float32 {
	if level := (v - l.Low) / (l.High - l.Low); level > 0 {
		return min(level, limit)
	}
	return 0
}

// resolve fills in the defaults of some layers, and appends them to others, whose colours they avoid.
func resolve(ctx context.Context, img *tissue.Image, symbols []Symbol, layers []layer, more []Layer) ([]layer, error) {
	first := len(layers)
	for _, given := range more {
		l := layer{Layer: given}
		channel, err := img.Channel(l.Channel)
		if err != nil {
			return nil, err
		}
		l.Channel = img.Channels[channel]
		if l.auto, err = autoContrast(ctx, img, channel); err != nil {
			return nil, err
		}
		if l.Low == l.High {
			l.Low, l.High = l.auto.low, l.auto.high
		}
		if !(l.Low < l.High) || !finite(l.High-l.Low) {
			return nil, fmt.Errorf("the range of %s runs from %v to %v; give the lower value first", l.Channel, l.Low, l.High)
		}
		layers = append(layers, l)
	}
	for i := first; i < len(layers); i++ {
		wish := cmp.Or(primaries[layers[i].Channel], hue(symbols, layers[i].Channel))
		if nuclearStain().MatchString(layers[i].Channel) {
			wish = nuclearGrey
		}
		if separation(wish, layers) > minSeparation/2 {
			layers[i].Colour = cmp.Or(layers[i].Colour, wish)
		}
	}
	for i := range layers {
		if layers[i].Colour == (color.NRGBA{}) {
			layers[i].Colour = freeColour(layers)
		}
	}
	return layers, nil
}

// minSeparation is the distance in RGB at which two channels are easily told apart.
const minSeparation = 140

// separation returns the distance from a colour to the nearest one in use.
func separation(c color.NRGBA, layers []layer) float64 {
	nearest := math.MaxInt
	for _, l := range layers {
		r, g, b := int(c.R)-int(l.Colour.R), int(c.G)-int(l.Colour.G), int(c.B)-int(l.Colour.B)
		if l.Colour.A != 0 && (l.Colour != nuclearGrey || c == nuclearGrey) {
			nearest = min(nearest, r*r+g*g+b*b)
		}
	}
	return math.Sqrt(float64(nearest))
}

// freeColour returns the first usual colour that is unlike those in use, or else the bright colour that is farthest from them.
func freeColour(layers []layer) (best color.NRGBA) {
	const hues, saturations = 72, 8
	for _, c := range freeColours {
		if separation(c, layers) >= minSeparation {
			return c
		}
	}
	farthest := -1.0
	for i := range hues * saturations {
		r, g, b := colorful.Hsv(float64(i%hues)*360/hues, 0.9-0.08*float64(i/hues), 1).RGB255()
		c := color.NRGBA{r, g, b, 255}
		if distance := separation(c, layers); distance > farthest {
			best, farthest = c, distance
		}
	}
	return best
}
