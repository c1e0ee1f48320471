package figure

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/scene"
)

// errorBars are two standard errors each way. On a logarithmic axis, one that would pass zero runs off the panel.
func errorBars(points []Point, stdErrs []float64, log bool) Mark {
	m := Mark{Colour: blue, Width: 0.7}
	for i, at := range points {
		low := at[1] - 2*stdErrs[i]
		if log {
			low = max(low, at[1]/1e3)
		}
		if stdErrs[i] > 0 {
			m.Points = append(m.Points, []Point{{at[0], low}, {at[0], at[1] + 2*stdErrs[i]}})
		}
	}
	return m
}

func measured(name Label, points []Point) Mark {
	return Mark{Name: name, Shape: Dots, Points: [][]Point{points}, Colour: blue, Width: 2}
}

// Ladder draws the halving time against the radius with the fitted β, and the exponent from rung to rung.
// Where there is no exponent it draws how often the chain moves, and how far back.
func Ladder(l scene.Ladder) Figure {
	if l.Halvings == nil {
		return outward(l)
	}
	var times, exponents []Point
	var timeErrors, exponentErrors []float64
	for i, h := range l.Halvings {
		times, timeErrors = append(times, Point{h.Radius, h.Steps}), append(timeErrors, h.StdErr)
		if i > 0 {
			beta, stdErr := l.Exponent(i)
			exponents, exponentErrors = append(exponents, Point{math.Sqrt(h.Radius) * math.Sqrt(times[i-1][0]), beta}), append(exponentErrors, stdErr)
		}
	}
	beta, first, top := float64(l.Beta), times[0], times[len(times)-1]
	name := tex("$r^{1+β}$ with the fitted $β$ = %s", number(beta, 3))
	if l.BetaError > 1e-4 {
		name += " ± " + number(float64(l.BetaError), 1)
	}
	fit := func(from, to Point) Mark {
		return Mark{Name: name, Points: [][]Point{{from, to}}, Colour: vermillion, Width: 1}
	}
	left := []Mark{fit(Point{first[0], top[1] * math.Pow(first[0]/top[0], 1+beta)}, top), errorBars(times, timeErrors, true), measured("measured", times)}
	right := []Mark{fit(Point{first[0], beta}, Point{top[0], beta}), errorBars(exponents, exponentErrors, false), measured("measured", exponents)}
	radius := fitted(tex("radius $r$"), true, 0, left)
	f := Figure{
		Caption: "The steps that it takes to halve the distance, where the chain is slowest, and the exponent that each two rungs give.",
		Panels: []Panel{
			{Title: "Halving time", X: radius, Y: fitted("steps", true, 1, left), Marks: left},
			{Title: "Exponent between rungs", X: radius, Y: fitted(tex("$β$"), false, 1, right, beta-0.05, beta+0.05), Marks: right},
		},
		Notes: []Label{tex("Each time is $r/(2|Δ|)$, ") + along(l) + "."},
	}
	if l.OnRidge {
		f.Notes[0] = "From bursts of the chain on the ridge " + along(l) + ". Bars are two standard errors."
	}
	return f
}

func outward(l scene.Ladder) Figure {
	var moves, inward []Point
	for _, r := range l.Outward {
		moves, inward = append(moves, Point{r.Distance, r.Acceptance}), append(inward, Point{r.Distance, r.Inward})
	}
	curve := func(points []Point, level float64) []Mark {
		guide := Mark{Points: [][]Point{{{points[0][0], level}, {points[len(points)-1][0], level}}}, Colour: grey, Width: 0.5, Dashed: true}
		return []Mark{guide, {Points: [][]Point{points}, Colour: blue, Width: 0.7}, {Shape: Dots, Points: [][]Point{points}, Colour: blue, Width: 1.5}}
	}
	left, right := curve(moves, frozenBelow), curve(inward, 0)
	distance := fitted("distance from the bulk", true, 0, left)
	return Figure{
		Caption: "How often the chain moves, and its mean step back, at growing distances from the bulk. Below the dashed 5% it counts as frozen.",
		Panels: []Panel{
			{Title: "Chance of moving", X: distance, Y: fitted("share of steps", false, 1, left, 0, 1), Marks: left},
			{Title: "Mean step back", X: distance, Y: fitted("inward part of Δ", false, 1, right), Marks: right},
		},
		Notes: []Label{"No halving time is fitted. These are read " + along(l) + "."},
	}
}

// along names the largest coordinates of the ladder's direction.
func along(l scene.Ladder) (text Label) {
	const most = 3
	order := graph.Span(0, len(l.Direction))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(l.Direction[j]), math.Abs(l.Direction[i])) })
	order = slices.DeleteFunc(order, func(i int) bool { return math.Abs(l.Direction[i]) < 0.005 })
	for _, i := range order[:min(len(order), most)] {
		sign, size := Label(" + "), number(math.Abs(l.Direction[i]), 2)+" "
		if l.Direction[i] < 0 {
			sign = " − "
		}
		if size == "1 " {
			size = ""
		}
		text += sign + size + Name(l.Names[i])
	}
	if len(order) > most {
		text += ", with smaller parts in the rest"
	}
	return Label(strings.NewReplacer("of + ", "of ", "of − ", "of −").Replace("in the direction of" + string(text)))
}
