// Package palette chooses colours that colour-blind readers can tell apart: a hue for each phenotype,
// and shades of it for the phenotype's symbols.
package palette

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/lucasb-eyer/go-colorful"
)

// Grey is the colour of what has no class.
func Grey() color.NRGBA { return color.NRGBA{0xa6, 0xa6, 0xa6, 0xff} }

// Hex writes a colour as CSS does: #0072b2.
func Hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// Parse reads what [Hex] writes.
func Parse(hex string) (c color.NRGBA, ok bool) {
	_, err := fmt.Sscanf(hex, "#%02x%02x%02x", &c.R, &c.G, &c.B)
	c.A = 0xff
	return c, err == nil
}

// Hues returns n colours. The first six follow Okabe and Ito's, spread further in lightness to leave
// room for shades. Each later one is as far as it can be from all before it, to normal, protan and
// deutan eyes alike, so a longer list begins with a shorter one. Past a dozen, colour alone no longer
// tells classes apart: name them as well.
func Hues(n int) []color.NRGBA {
	first := []color.NRGBA{rgb(0x1d62c0), rgb(0xeba81a), rgb(0x12a079), rgb(0x8f2150), rgb(0xa5cfee), rgb(0xcf5400)}
	if n <= len(first) {
		return first[:max(n, 0)]
	}
	pool := candidates()
	hues := make([]color.NRGBA, n)
	for i := range hues {
		if i < len(first) {
			hues[i] = first[i]
		} else if i >= len(pool) {
			hues[i] = hues[i-len(pool)]
			continue
		} else {
			best := &pool[0]
			for j := range pool {
				if pool[j].gap > best.gap {
					best = &pool[j]
				}
			}
			hues[i] = best.colour
		}
		taken := see(hues[i])
		for j := range pool {
			pool[j].gap = min(pool[j].gap, pool[j].seen.distance(taken))
		}
	}
	return hues
}

// Assign returns each class's place in [Hues], given the classes' sizes. Classes keep their order, but
// the commonest trades places with the palest hue, so that on a map it is a backdrop to the others.
func Assign(sizes []int) []int {
	const palest = 4
	places := make([]int, len(sizes))
	for class := range places {
		places[class] = class
	}
	if len(sizes) > 1 {
		commonest := slices.Index(sizes, slices.Max(sizes))
		if palest < len(places) {
			places[palest] = commonest
		}
		places[commonest] = palest
	}
	return places
}

// Shades returns n shades of a hue, from dark to light. A single shade is the hue itself.
func Shades(hue color.NRGBA, n int) []color.NRGBA {
	shades := make([]color.NRGBA, max(n, 0))
	// The shades stay close to the hue, so that families stay apart.
	step := min(0.08, 0.16/float64(max(n-1, 1)))
	middle, _ := colorful.MakeColor(hue)
	lightness, a, b := middle.OkLab()
	lightness = min(lightness, 0.89-step*float64(n-1)/2) // The lightest must show on white.
	for i := range shades {
		shades[i] = opaque(colorful.OkLab(lightness+step*(float64(i)-float64(n-1)/2), a, b))
	}
	if n == 1 {
		shades[0] = hue
	}
	return shades
}

// Symbols returns a colour for each symbol, given each symbol's class. The symbols of a class are
// shades of Hues(...)[class]. A symbol of no class, -1, gets a hue of its own.
func Symbols[Class ~int | ~int32](classes []Class) []color.NRGBA {
	families, next := map[int][]int{}, 0
	for _, class := range classes {
		next = max(next, int(class)+1)
	}
	for symbol, class := range classes {
		hue := int(class)
		if class < 0 {
			hue, next = next, next+1
		}
		families[hue] = append(families[hue], symbol)
	}
	hues, colours := Hues(next), make([]color.NRGBA, len(classes))
	for hue, symbols := range families {
		for i, shade := range Shades(hues[hue], len(symbols)) {
			colours[symbols[i]] = shade
		}
	}
	return colours
}

// Sequential maps 0 to 1 onto a ramp from white to dark blue.
func Sequential(t float64) color.NRGBA { return ramp(t, 0xffffff, 0x92c5de, 0x2f7ab8, 0x0b3566) }

// Diverging maps 0 to 1 onto a ramp from blue through white, at a half, to red.
func Diverging(t float64) color.NRGBA {
	return ramp(t, 0x1c5a9c, 0x80b6d8, 0xfafafa, 0xf09a78, 0xa5162a)
}

func ramp(t float64, stops ...uint32) color.NRGBA {
	if math.IsNaN(t) {
		return Grey()
	}
	at := min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(at), len(stops)-2)
	return mix(rgb(stops[i]), rgb(stops[i+1]), at-float64(i))
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

func mix(a, b color.NRGBA, t float64) color.NRGBA {
	from, _ := colorful.MakeColor(a)
	to, _ := colorful.MakeColor(b)
	return opaque(from.BlendOkLab(to, t))
}

func opaque(c colorful.Color) color.NRGBA {
	red, green, blue := c.Clamped().RGB255()
	return color.NRGBA{red, green, blue, 0xff}
}
