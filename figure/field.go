package figure

import (
	"image/color"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/scene"
)

// frozenBelow is the chance of moving under which a cross stands in for an arrow.
const frozenBelow = 0.05

// Field draws ∇log π, the mean step Δ and its limit Δ∞, each in a panel.
func Field(s scene.Fields) Figure {
	var panels []Panel
	if s.Gradient != nil {
		panels = append(panels, gradientPanel(s))
	}
	panels = append(panels, stepPanel(s.Steps))
	if s.Limit.Obstacle == "" {
		panels = append(panels, limitPanel(s))
	}
	f := onPlane(s.Plane, "The gradient of the log density, the chain's mean step Δ, and the limit Δ∞ of r^β·Δ far out, wherever each exists.", panels...)
	if s.Limit.Obstacle != "" {
		f.note("There is no limit field.")
		f.Caption += " There is no limit: " + s.Limit.Obstacle + "."
	}
	return f
}

func gradientPanel(s scene.Fields) Panel {
	if s.IsLine() {
		return curvePanel(s.Plane, s.Window, tex("∇log $π$"), grey, s.Gradient)
	}
	var directions []scene.Arrow
	for _, a := range s.Gradient { // in the units of the picture, so that it crosses the level curves at right angles
		x, y := a.Vector[0]*s.Window.Size(0), a.Vector[1]*s.Window.Size(1)
		size := math.Hypot(x, y)
		directions = append(directions, scene.Arrow{At: a.At, Vector: Point{x / size * s.Window.Size(0), y / size * s.Window.Size(1)}})
	}
	panel := terraces(s.Levels, backdropStrength)
	arrows, _ := quiver(directions, s.Window, s.Side, grey)
	panel.Title, panel.Marks = tex("Direction of ∇log $π$"), append(panel.Marks, arrows)
	return panel
}

func stepPanel(s scene.Steps) Panel {
	if s.IsLine() {
		panel := curvePanel(s.Plane, s.Window, "Mean step Δ", blue, s.Drift)
		panel.Marks = append(panel.Marks, landmark(s.Plane, panel.Y)...)
		return panel
	}
	var moving []scene.Arrow
	frozen := Mark{Name: "moves in under 5% of steps", Shape: Crosses, Points: [][]Point{nil}, Colour: vermillion, Width: 0.75}
	for i, a := range s.Drift {
		if s.Acceptance[i] < frozenBelow {
			frozen.Points[0] = append(frozen.Points[0], a.At)
		} else {
			moving = append(moving, a)
		}
	}
	panel := terraces(s.Levels, backdropStrength)
	arrows, longest := quiver(moving, s.Window, s.Side, blue)
	panel.Title, panel.Marks = "Mean step Δ"+scaleKey(longest, s.Window), slices.Concat(panel.Marks, []Mark{arrows, frozen}, landmark(s.Plane, panel.Y))
	return panel
}

func limitPanel(s scene.Fields) Panel {
	l, name := s.Limit, tex("Limit $Δ_{∞}$")
	if s.IsLine() {
		panel := curvePanel(s.Plane, l.Window, name, green, l.Arrows)
		panel.X.Label += tex("$/r$")
		return panel
	}
	panel := inWindow(s.Plane, clearOfFaces(l.Window), tex("$/r$"))
	arrows, longest := quiver(l.Arrows, l.Window, s.Side, green)
	panel.Title, panel.Marks = name+tex(", $β$ = %s", number(l.Beta, 3))+scaleKey(longest, l.Window), []Mark{singular(l.Singular), arrows}
	return panel
}

func singular(directions []Point) Mark {
	m := Mark{Name: "singular cone", Colour: orange, Width: 1.3, Dashed: true}
	for _, d := range directions {
		m.Points = append(m.Points, []Point{{}, {1e200 * d[0], 1e200 * d[1]}})
	}
	return m
}

func scaleKey(longest float64, w scene.Window) Label {
	if longest == 0 || !w.IsSquare() {
		return ""
	}
	return " (full arrow: " + number(longest, 2) + ")"
}

// quiver centres each arrow on its point, in proportion to its size. The longest tenth are cut to fit a cell, which is the size that it returns.
func quiver(arrows []scene.Arrow, w scene.Window, side int, colour color.NRGBA) (Mark, float64) {
	size := func(a scene.Arrow) float64 { return math.Hypot(a.Vector[0]/w.Size(0), a.Vector[1]/w.Size(1)) }
	arrows = slices.DeleteFunc(slices.Clone(arrows), func(a scene.Arrow) bool { return !(size(a) > 0) || math.IsInf(size(a), 1) })
	m := Mark{Shape: Arrows, Colour: colour, Width: 0.7}
	if len(arrows) == 0 {
		return m, 0
	}
	var sizes []float64
	for _, a := range arrows {
		sizes = append(sizes, size(a))
	}
	slices.Sort(sizes)
	full := sizes[len(sizes)*9/10]
	for _, a := range arrows {
		half := 0.42 / float64(side) / max(size(a), full)
		x, y := half*a.Vector[0], half*a.Vector[1]
		m.Points = append(m.Points, []Point{{a.At[0] - x, a.At[1] - y}, {a.At[0] + x, a.At[1] + y}})
	}
	return m, full * w.Size(0)
}

// curvePanel shows a field on a line as a graph. It is broken where there is no reading.
func curvePanel(p scene.Plane, w scene.Window, label Label, colour color.NRGBA, arrows []scene.Arrow) Panel {
	curve := Mark{Colour: colour, Width: 1.2}
	for i, a := range arrows {
		if i == 0 || i > 1 && a.At[0]-arrows[i-1].At[0] > 1.5*(arrows[1].At[0]-arrows[0].At[0]) {
			curve.Points = append(curve.Points, nil)
		}
		last := &curve.Points[len(curve.Points)-1]
		*last = append(*last, Point{a.At[0], a.Vector[0]})
	}
	return overLine(p, w, label, []Mark{{Points: [][]Point{{{w.Low[0], 0}, {w.High[0], 0}}}, Colour: pale, Width: 0.5}, curve})
}
