package figure

import (
	"math"

	"github.com/fluidlim/fluidlim/scene"
)

// Finding draws the mean step over the level curves, or those alone, on a plane that has a finding for its landmark.
func Finding(s scene.Steps) Figure {
	if s.Side == 0 {
		return Levels(s.Levels)
	}
	caption := "Arrows are the chain's mean step, over the level curves of the density."
	if s.IsLine() {
		caption = "The chain's mean step against its position."
	} else if s.Levels.Levels == nil {
		caption = "Arrows are the chain's mean step."
	}
	f := onPlane(s.Plane, caption, stepPanel(s))
	if s.Graph != nil {
		f.Panels = append(f.Panels, graphPanel(s.Levels))
	}
	return f
}

func (m Mark) with(points ...Point) Mark {
	m.Points = [][]Point{points}
	return m
}

// landmark marks where a plane's finding sets in, and the way in which it lies. It takes the panel's vertical axis.
func landmark(p scene.Plane, vertical Axis) (marks []Mark) {
	l, w, low, high := p.Landmark, p.Window, vertical.Low, vertical.High
	if l == nil || p.IsLine() && !l.Begins {
		return nil
	}
	kind := Text(string(l.Kind))
	across, up := math.Abs(l.Direction[0]/w.Size(0)), math.Abs(l.Direction[1]/w.Size(1))
	if l.Begins { // one that a single coordinate leads to has an edge
		onset := Mark{Name: kind + ": from here", Colour: black, Width: 0.9, Dashed: true}
		switch x, y := l.From[0], l.From[1]; {
		case p.IsLine():
			return []Mark{onset.with(Point{x, low}, Point{x, high})}
		case up < 0.1*across:
			onset = onset.with(Point{x, low}, Point{x, high})
		case across < 0.1*up:
			onset = onset.with(Point{w.Low[0], y}, Point{w.High[0], y})
		default:
			onset.Shape, onset.Width, onset.Dashed = Rings, 1.3, false
			onset = onset.with(l.From)
		}
		marks = append(marks, onset)
	}
	size := math.Hypot(across, up)
	at := func(share float64) Point {
		return Point{l.From[0] + share/size*l.Direction[0], l.From[1] + share/size*l.Direction[1]}
	}
	for share := 0.4; size > 0 && share > 0.05; share -= 0.02 { // the longest arrow that fits
		if beyond := at(share + 0.02); w.Including(beyond) == w {
			if l.Begins {
				share = min(share, 0.18)
			}
			return append(marks, Mark{Name: kind + ": this way", Shape: Arrows, Points: [][]Point{{at(0), at(share)}}, Colour: black, Width: 1.3})
		}
	}
	return marks
}
