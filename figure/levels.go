package figure

import (
	"slices"

	"github.com/fluidlim/fluidlim/scene"
)

// inWindow returns an empty panel on a window of the plane.
func inWindow(p scene.Plane, w scene.Window, suffix Label) Panel {
	return Panel{X: Axis{Label: Name(p.Names[0]) + suffix, Low: w.Low[0], High: w.High[0]}, Y: Axis{Label: Name(p.Names[1]) + suffix, Low: w.Low[1], High: w.High[1]}}
}

// overLine returns a panel of marks against the one coordinate, with room for the given values.
func overLine(p scene.Plane, w scene.Window, label Label, marks []Mark, values ...float64) Panel {
	return Panel{X: Axis{Label: Name(p.Names[0]), Low: w.Low[0], High: w.High[0]}, Y: fitted(label, false, 1, marks, values...), Marks: marks}
}

// onPlane returns a figure with the notes that its plane needs.
func onPlane(p scene.Plane, caption string, panels ...Panel) Figure {
	f := Figure{Panels: panels, Caption: caption}
	if f.note(p.Slice); !p.IsLine() && !p.Window.IsSquare() {
		f.note("The two axes have different scales.")
	}
	return f
}

// terraces shades between the level curves, up to a share of full colour at the top.
func terraces(l scene.Levels, strength float64) Panel {
	panel := inWindow(l.Plane, l.Window, "")
	for i, level := range l.Levels {
		height := float64(i+1) / float64(len(l.Levels))
		panel.Marks = append(panel.Marks,
			Mark{Shape: Areas, Points: level.Curves, Colour: tint(sky, strength*height*(0.4+0.6*height))},
			Mark{Shape: Lines, Points: level.Curves, Colour: tint(blue, 0.2+0.7*strength), Width: 0.25 + 0.3*strength})
	}
	return panel
}

// backdropStrength leaves level curves faint enough to draw on.
const backdropStrength = 0.3

func graphPanel(l scene.Levels) Panel {
	return overLine(l.Plane, l.Window, tex("log $π$, less its highest value"), []Mark{{Points: l.Graph, Colour: blue, Width: 1.2}})
}

// Levels draws the level curves of π, or on a line the graph of log π.
func Levels(l scene.Levels) Figure {
	if l.IsLine() {
		panel := graphPanel(l)
		panel.Marks = append(panel.Marks, landmark(l.Plane, panel.Y)...)
		return onPlane(l.Plane, "The logarithm of the density.", panel)
	}
	panel := terraces(l, 1)
	panel.Title = tex("Level curves of $π$")
	panel.Marks = append(panel.Marks, landmark(l.Plane, panel.Y)...)
	f := onPlane(l.Plane, "Level curves of the density, which is highest where the shade is darkest.", panel)
	depths := tex("log $π$ is below its highest value here by")
	for _, level := range slices.Backward(l.Levels) {
		depths += " " + number(level.Depth, 2) + ","
	}
	if len(l.Levels) == 0 {
		f.note("The density is level all over this window.")
	} else {
		f.Notes = slices.Insert(f.Notes, 0, "On the curves, "+depths[:len(depths)-1]+".")
	}
	return f
}
