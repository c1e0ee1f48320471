package figure

import (
	"slices"

	"github.com/fluidlim/fluidlim/burnin"
)

// BurnIn draws the distance from the goal against the steps, with the range of nine runs in ten, and when they arrive.
func BurnIn(r burnin.Result) Figure {
	// The rare long runs of a diffusion would squeeze the rest against the axis.
	logSteps := r.Steps.High > 6*r.Steps.Median && r.Steps.Median > 10
	logRadius := slices.ContainsFunc(r.Curve, func(c burnin.CurvePoint) bool { return c.High > 100*r.Curve[0].Radius })
	var median, band []Point
	for _, c := range r.Curve {
		if (c.Steps > 0 || !logSteps) && (c.Low > 0 || !logRadius) {
			median = append(median, Point{c.Steps, c.Radius})
			band = slices.Insert(band, len(band)/2, Point{c.Steps, c.Low}, Point{c.Steps, c.High})
		}
	}
	name := Label("median")
	if r.Predicted {
		name = "predicted median"
	}
	marks := []Mark{
		{Name: "90% of runs", Shape: Areas, Points: [][]Point{band}, Colour: tint(sky, 0.45)},
		{Name: name, Points: [][]Point{median}, Colour: blue, Width: 1.2},
	}
	panel := Panel{Title: "To the bulk", Y: fitted("distance from the goal’s centre", logRadius, 1, marks, 0), Marks: marks}
	if r.Ball.Known() {
		panel.Title = "To the ball of radius " + number(float64(r.Ball), 4)
	}
	f := Figure{Caption: "The distance from the goal against the steps. A chain that has arrived stays where it entered."}
	if r.Outcome == burnin.Arrives && r.Steps.Median.Known() {
		panel.Marks = append(panel.Marks, arrival(r.Steps, panel.Y)...)
		f.Notes = append(f.Notes, arrivalNote(r))
	} else {
		f.note("There is no time of arrival (" + string(r.Outcome) + ").")
		f.Caption += " No time is given: " + r.Reason + "."
	}
	if r.Starts != nil {
		f.Notes = append(f.Notes, tex("The start is the worst of %d from Stan’s box (−2, 2).", r.Starts.Tried))
	}
	if panel.X = fitted("steps", logSteps, 0, panel.Marks); !logSteps {
		panel.X.Low = 0
	}
	f.Panels = []Panel{panel}
	return f
}

// arrival marks the median, and the 5% and 95% points, of the first step in the goal.
func arrival(s burnin.Steps, vertical Axis) []Mark {
	upright := func(steps float64) []Point { return []Point{{steps, vertical.Low}, {steps, vertical.High}} }
	return []Mark{
		{Name: "median arrival", Points: [][]Point{upright(float64(s.Median))}, Colour: vermillion, Width: 1},
		{Name: "5% and 95% have arrived", Points: [][]Point{upright(float64(s.Low)), upright(float64(s.High))}, Colour: vermillion, Width: 0.6, Dashed: true},
	}
}

func arrivalNote(r burnin.Result) Label {
	note := "The median is " + number(float64(r.Steps.Median), 4)
	if r.Steps.MedianStdErr > 0 {
		note += " ± " + number(float64(r.Steps.MedianStdErr), 1)
	}
	if r.Predicted {
		return note + " steps, by prediction."
	}
	return note + tex(" steps, from %d chains.", r.Chains)
}
