package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/distance"
	"github.com/fluidlim/fluidlim/stability"
)

// TV draws the distance to the stationary law against the steps, with its errors and any fitted rate.
// If weighted, the distances are in an f-norm.
func TV(r distance.Result, weighted bool) Figure {
	var points []Point
	var errors []float64
	for i, n := range r.Steps {
		if d := float64(r.TV[i]); d > 0 && r.TV[i].Known() {
			points, errors = append(points, Point{float64(n), d}), append(errors, float64(r.Error[i]))
		}
	}
	name, norm := Label("measured"), tex("$‖P^{n}(x,$ ·$)$ − $π‖$"+lower+"TV"+level)
	f := Figure{Caption: "The distance in total variation from the law after n steps to the stationary law.", Notes: []Label{"Bars are twice the estimated error of the grid."}}
	if r.Bound {
		name, f.Notes[0] = "upper bound, from couplings", "Bars are two standard errors."
	}
	if r.Coupling != nil {
		f.Notes = append(f.Notes, tex("The couplings show nothing below %s.", number(float64(r.Coupling.Floor), 1)))
	}
	if weighted {
		norm, f.Caption = tex("$‖P^{n}(x,$ ·$)$ − $π‖_{f}$"), "The distance in the f-norm from the law after n steps to the stationary law."
	}
	if left := len(r.Steps) - len(points); left > 0 {
		f.Notes = append(f.Notes, tex("Of the %d distances, %d are too small to measure or unknown, and are left out.", len(r.Steps), left))
	}
	joined := slices.SortedFunc(slices.Values(points), func(a, b Point) int { return cmp.Compare(a[0], b[0]) })
	marks := []Mark{measured(name, points)}
	logSteps := len(points) > 0 && (r.Predicted.Kind == stability.RatePower || r.Predicted.Kind == stability.RateUnknown && joined[len(joined)-1][0] > 100*joined[0][0])
	panel := Panel{X: fitted(tex("steps $n$"), logSteps, 0, marks), Y: fitted(norm, true, 1, marks)}
	if !logSteps {
		panel.X.Low = 0
	}
	panel.Marks = slices.Concat([]Mark{{Points: [][]Point{joined}, Colour: tint(blue, 0.4), Width: 0.7}}, rateLines(r, joined), []Mark{errorBars(points, errors, true)}, marks)
	f.Panels = []Panel{panel}
	return f
}

// rateLines go through the last distance of the fit. Where only an exponent of n is known, the constant takes them through the first as well.
func rateLines(r distance.Result, points []Point) (marks []Mark) {
	fit := r.Fitted
	if fit == nil {
		return nil
	}
	used := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !slices.Contains(fit.Steps, int64(p[0])) })
	if len(used) < 2 {
		return nil
	}
	first, last := used[0], used[len(used)-1]
	line := func(word Label, exponent float64) (m Mark) {
		fall := func(n float64) float64 { return exponent * n }
		switch m.Name = tex("%s exp(−%s $n$)", word, number(exponent, 2)); fit.Kind {
		case stability.RatePower:
			m.Name, fall = tex("%s $n^{−%s}$", word, number(exponent, 3)), func(n float64) float64 { return exponent * math.Log(n) }
		case stability.RateStretched:
			c := math.Log(first[1]/last[1]) / (math.Pow(last[0], exponent) - math.Pow(first[0], exponent))
			m.Name, fall = tex("%s exp(−$cn^{%s}$)", word, number(exponent, 2)), func(n float64) float64 { return c * math.Pow(n, exponent) }
		}
		var curve []Point
		for k := range 65 {
			n := points[0][0] * math.Pow(points[len(points)-1][0]/points[0][0], float64(k)/64)
			curve = append(curve, Point{n, last[1] * math.Exp(fall(last[0])-fall(n))})
		}
		m.Colour, m.Width = vermillion, 1
		return m.with(curve...)
	}
	if marks = append(marks, line("fitted", fit.Exponent)); r.Predicted.Exponent.Known() && r.Predicted.Kind == fit.Kind {
		predicted := line("predicted", float64(r.Predicted.Exponent))
		if predicted.Colour, predicted.Dashed = grey, true; fit.Kind == stability.RatePower {
			predicted.Name += " or faster"
		}
		marks = append(marks, predicted)
	}
	return marks
}
