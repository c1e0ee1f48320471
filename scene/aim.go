package scene

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// aim puts a plane through a finding. Its first axis is the coordinate that leads there. The second is
// the next one that moves, or else the one that narrows most on the way, as in a funnel.
// It returns the move in the whole space that goes with the first axis, so that the plane holds the finding's direction.
func (s *Stage) aim(p *Plane, f stability.Finding, b bulk) (lead []float64) {
	direction := f.Direction
	if direction == nil || f.Kind == stability.Multimodal {
		direction = floats.SubTo(make([]float64, len(b.centre)), f.From, b.centre)
	}
	weight := func(i int) float64 { return math.Abs(direction[i]) / b.spread(i) }
	order := graph.Span(0, len(direction))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(weight(j), weight(i)) })
	first, second := order[0], order[1]
	if f.From != nil {
		p.through, p.Slice = f.From, "stay where the finding sets in"
	}
	if weight(first) == 0 {
		return nil
	}
	lead = sphere.Scaled(1/direction[first], direction)
	if weight(second) < 0.1*weight(first) {
		lead = sphere.Axis(len(direction), first)
		if narrowing, found := s.narrowing(p.through, first, math.Copysign(b.spread(first)/2, direction[first]), b); found {
			second = narrowing
			p.through, p.Slice = s.floor(p.through, first), "stay where the density is highest in the neck"
		}
	} else if weight(order[2]) > 0.01*weight(first) {
		p.Slice = "follow the direction of the finding"
	}
	p.axes, lead[second] = []int{first, second}, 0
	return lead
}

// narrowing returns the coordinate in which log π gains most curvature over a move along an axis, if that at least doubles.
func (s *Stage) narrowing(from []float64, axis int, move float64, b bulk) (coordinate int, found bool) {
	if !s.HasDensity() {
		return 0, false
	}
	const mostTried = 256
	tried := min(len(from), mostTried)
	heights := s.heights(6*tried, func(n int) []float64 {
		x := slices.Clone(from)
		x[axis] += move * float64(n/3%2)
		x[n/6] += 1e-2 * b.spread(n/6) * float64(n%3-1)
		return x
	})
	best := 2.0
	for i := range tried {
		h := heights[6*i:]
		gain := (h[3] - 2*h[4] + h[5]) / (h[0] - 2*h[1] + h[2])
		if !strings.Contains(s.chain.Model.Parameters()[i], "[") { // a group's effect makes a more familiar funnel than the mean of all
			gain /= 1.5
		}
		if i != axis && gain > 1.1*best {
			coordinate, best, found = i, gain, true
		}
	}
	return coordinate, found
}

// floor climbs the density with one coordinate held.
func (s *Stage) floor(from []float64, held int) []float64 {
	if s.chain.BlackBox != nil {
		return from
	}
	best, highest := from, math.Inf(-1)
	var slope []float64
	evaluate := func(x []float64) float64 {
		if !(floats.Norm(x, math.Inf(1)) < model.MaxCoordinate) {
			return math.Inf(1)
		}
		var height float64
		if height, slope = s.chain.Model.LogDensity(model.NewPoint(x...)); height > highest {
			best, highest = slices.Clone(x), height
		}
		return -height
	}
	problem := optimize.Problem{Func: evaluate, Grad: func(gradient, x []float64) {
		evaluate(x)
		floats.ScaleTo(gradient, -1, slope)
		gradient[held] = 0
	}}
	_, _ = optimize.Minimize(problem, from, &optimize.Settings{FuncEvaluations: 60}, &optimize.LBFGS{}) // however it ends, the best point serves
	return best
}
