package figure

import (
	"image/color"
	"slices"

	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/scene"
)

// chainColours tell apart the chains from one start.
var chainColours = []color.NRGBA{blue, vermillion, green}

// Paths draws the rescaled chains over the ODE's flow, with a panel for each radius.
// Without a fluid limit it draws the chains as they are, over the level curves.
func Paths(s scene.Paths) Figure {
	if s.Flow.Obstacle != "" {
		return plainPaths(s)
	}
	plane := s.Levels.Plane
	f := Figure{Caption: "Chains from r times each start, with space divided by r and time by r^(1+β), over their fluid limits. " +
		"The gap is the median, over chains, of the largest distance from the nearest limit."}
	limits := Mark{Name: "fluid limit", Colour: black, Width: 1.1}
	for _, b := range s.Branches {
		limits.Points = append(limits.Points, against(plane, b.Path, s.Time/scene.Intervals))
	}
	for _, race := range s.Races {
		chains := chainMarks(plane, race, s.Time, 0.55)
		var panel Panel
		if plane.IsLine() {
			panel = Panel{X: Axis{Label: tex("time $t$"), High: s.Time}}
		} else {
			backdrop := s.Framed()
			panel = inWindow(plane, clearOfFaces(backdrop.Window), tex("$/r$"))
			panel.Marks = []Mark{{Name: "flow of the ODE", Shape: Streams, Points: backdrop.Lines, Colour: pale, Width: 0.45}, singular(s.Flow.Singular)}
		}
		panel.Marks = slices.Concat(panel.Marks, []Mark{limits}, chains, []Mark{starts(plane, race)})
		if panel.Title = tex("$r$ = %s", number(race.Radius, 6)); race.Gap.Known() {
			panel.Title += " (gap " + number(float64(race.Gap), 2) + ")"
		}
		f.Panels = append(f.Panels, panel)
	}
	if plane.IsLine() { // one scale for all
		var marks []Mark
		for _, panel := range f.Panels {
			marks = append(marks, panel.Marks...)
		}
		for i := range f.Panels {
			f.Panels[i].Y = fitted(Name(plane.Names[0])+tex("$/r$"), false, 1, marks, 0)
		}
	}
	f.Notes = append(f.Notes, tex("Paths of $Φ(⌊tr^{1+β}⌋)/r$ up to $t$ = %s, with $β$ = %s.", number(s.Time, 3), number(s.Flow.Beta, 3)))
	if plane.Slice != "" {
		f.note("The paths are projected on the plane, and the gap is that in the whole space.")
	}
	f.Notes = append(f.Notes, raceNotes(s)...)
	return f
}

func raceNotes(s scene.Paths) (notes []Label) {
	var lowered Label
	for _, race := range s.Races {
		if race.Asked != 0 {
			lowered += tex(", $r$ = %s stands in for %s", number(race.Radius, 6), number(race.Asked, 6))
		}
		if race.Escaped {
			notes = append(notes, tex("A run stops at step %d, where a chain leaves the range of numbers.", race.Steps))
		}
	}
	if lowered != "" {
		notes = append(notes, "To save steps"+lowered+".")
	}
	var odds Label
	for _, b := range s.Branches {
		if b.Probability < 1 && len(b.Path) > 1 {
			next := b.Path[len(b.Path)/8+1]
			odds += tex(", %s through (%s, %s)", number(float64(b.Probability), 2), number(next[0], 2), number(next[1], 2))
		}
	}
	if odds != "" {
		notes = append(notes, "The branches have the probabilities"+odds[1:]+".")
	}
	if slices.ContainsFunc(s.Branches, func(b scene.Branch) bool { return b.Ending != flow.Arrives && b.Ending != flow.Escapes }) {
		notes = append(notes, "Some limits stand still, or cannot be followed to the end.")
	}
	return notes
}

// clearOfFaces widens a window that ends on a face of the state's cone, so that the frame does not hide what slides there.
func clearOfFaces(w scene.Window) scene.Window {
	for k := range 2 {
		edge := 0.03 * w.Size(k)
		w.Low[k], w.High[k] = min(w.Low[k], -edge), max(w.High[k], edge)
	}
	return w
}

// against puts a path on a line against time, at so much between points. One in a plane stays as it is.
func against(p scene.Plane, path []Point, interval float64) []Point {
	if !p.IsLine() {
		return path
	}
	graph := make([]Point, len(path))
	for i, at := range path {
		graph[i] = Point{float64(i) * interval, at[0]}
	}
	return graph
}

func chainMarks(p scene.Plane, race scene.Race, duration, width float64) []Mark {
	var marks []Mark
	for _, colour := range chainColours {
		marks = append(marks, Mark{Colour: colour, Width: width})
	}
	marks[0].Name = "chains"
	for i, c := range race.Chains {
		m := &marks[i%len(marks)]
		m.Points = append(m.Points, against(p, c.Path, duration/float64(max(len(c.Path)-1, 1))))
	}
	stuck := Mark{Name: "never moves", Shape: Crosses, Colour: vermillion, Width: 1.5}
	for _, c := range race.Chains {
		if c.Stuck {
			stuck.Points = append(stuck.Points, against(p, c.Path[:1], 0))
		}
	}
	return append(marks, stuck)
}

func starts(p scene.Plane, race scene.Race) Mark {
	m := Mark{Name: "start", Shape: Dots, Colour: black, Width: 1.7}
	for i, c := range race.Chains {
		if i == 0 || c.Start != race.Chains[i-1].Start {
			m.Points = append(m.Points, against(p, c.Path[:1], 0))
		}
	}
	return m
}

func plainPaths(s scene.Paths) Figure {
	plane, race := s.Levels.Plane, s.Races[0]
	marks := append(chainMarks(plane, race, float64(race.Steps), 0.6), starts(plane, race))
	var panel Panel
	if plane.IsLine() {
		panel = Panel{X: Axis{Label: "step", High: float64(max(race.Steps, 1))}, Y: fitted(Name(plane.Names[0]), false, 1, marks), Marks: marks}
	} else {
		panel = terraces(s.Levels, backdropStrength)
		panel.Marks = slices.Concat(panel.Marks, marks, landmark(plane, panel.Y))
	}
	panel.Title = tex("The first %d steps", race.Steps)
	f := onPlane(plane, "Runs of the chain, not rescaled: "+s.Flow.Obstacle+".", panel)
	f.note("With no fluid limit to follow, the paths are not rescaled.")
	f.Notes = append(f.Notes, raceNotes(s)...)
	return f
}
