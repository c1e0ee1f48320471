// Package figure draws results as SVG, PDF and PNG. It measures nothing: each figure is a function of a result.
//
// A [Figure] is plain data, in the units of its axes, so it can be read or changed before it is written.
// Letters are drawn as outlines, so a file needs no font, and the same figure always gives the same bytes.
package figure

import (
	"image/color"
	"slices"

	"github.com/fluidlim/fluidlim/scene"
)

// A Point is a position in the units of a panel's axes.
type Point = scene.Point

// A Figure is a row of panels, with one legend.
type Figure struct {
	Title  Label
	Panels []Panel
	// Notes are printed below the legend. They hold what the figure would mislead without.
	Notes []Label
	// Caption says what is shown. It is not drawn, and is the description of an SVG.
	Caption string

	keys []Mark // of a legend that stands alone
}

// A Panel is one pair of axes. Its marks are drawn in order, and clipped to it.
type Panel struct {
	Title Label
	X, Y  Axis
	Marks []Mark
}

// An Axis shows the values from Low to High.
type Axis struct {
	Label     Label
	Low, High float64
	Log       bool
}

// A Shape is a way to draw lists of points.
type Shape int

// The shapes.
const (
	Lines   Shape = iota
	Streams       // lines with an arrowhead on the way
	Arrows        // from the first point of each list to the second
	Areas         // closed curves that have the area on their left; they are not clipped
	Dots
	Rings
	Crosses
)

// A Mark is some lists of points in one style.
type Mark struct {
	// Name, if not empty, enters it in the legend.
	Name   Label
	Shape  Shape
	Points [][]Point
	Colour color.NRGBA
	// Width is that of a line, in points of 1/72 inch.
	Width  float64
	Dashed bool
}

// The colours are Okabe and Ito's, which stay apart under each kind of colour blindness.
var (
	black      = color.NRGBA{0x1a, 0x1a, 0x1a, 0xff}
	grey       = color.NRGBA{0x55, 0x55, 0x55, 0xff}
	pale       = color.NRGBA{0xbb, 0xbb, 0xbb, 0xff}
	white      = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	blue       = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	sky        = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	vermillion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	orange     = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	green      = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
)

// tint mixes a share of a colour into white.
func tint(c color.NRGBA, share float64) color.NRGBA {
	mix := func(channel uint8) uint8 { return uint8(255.5 - share*(255-float64(channel))) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 0xff}
}

// Of makes a drawing function take a result along with the error of measuring it, as in Of(Levels)(stage.Levels(ctx, plane)).
func Of[Result any](draw func(Result) Figure) func(Result, error) (Figure, error) {
	return func(result Result, err error) (Figure, error) {
		if err != nil {
			return Figure{}, err
		}
		return draw(result), nil
	}
}

// Split returns each panel, and any legend, as a figure of its own, for a page that lays them out itself. They have no notes.
func (f Figure) Split() (panels []Figure, legend *Figure) {
	for _, panel := range f.Panels {
		panel.Marks = slices.Clone(panel.Marks)
		for i := range panel.Marks {
			panel.Marks[i].Name = ""
		}
		panels = append(panels, Figure{Panels: []Panel{panel}, Caption: f.Caption})
	}
	if legend = (&Figure{keys: f.legend(), Caption: "Legend:"}); legend.keys == nil {
		return panels, nil
	}
	for _, m := range legend.keys {
		legend.Caption += " " + m.Name.String() + ";"
	}
	return panels, legend
}

// legend has one mark for each name that has something to show.
func (f Figure) legend() []Mark {
	keys := f.keys
	for _, p := range f.Panels {
		for _, m := range p.Marks {
			if m.Name != "" && len(slices.Concat(m.Points...)) > 0 && !slices.ContainsFunc(keys, func(key Mark) bool { return key.Name == m.Name }) {
				keys = append(keys, m)
			}
		}
	}
	return keys
}

func (f *Figure) note(text string) {
	if text != "" {
		f.Notes = append(f.Notes, Text(text))
	}
}
