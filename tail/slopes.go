package tail

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Slope says how the gradient grows along a ray, as far as float64 shows.
type Slope struct {
	// Direction is a unit vector in the model's coordinates.
	Direction []float64
	// The gradient grows like r^Power, which is +∞ for an exponential and NaN if no power fits.
	Power float64
	// Sound lists the points at which log π is still accurate, outward.
	Sound [][]float64
	// Reach is the distance of the last point that was read.
	Reach float64
}

// Slopes reads both ends of the axes, and some generic rays. It leaves out those that soon lose their density.
func (e *Explorer) Slopes(ctx context.Context, axes []int) ([]Slope, error) {
	var directions [][]float64
	for i := range min(16, 2*e.dim*e.dim) {
		directions = append(directions, e.direction("slopes", i))
	}
	for i := 0; i < 2*len(axes) && e.dim > 1; i++ {
		directions = append(directions, sphere.Scaled(float64(1-i%2*2), sphere.Axis(e.dim, axes[i/2])))
	}
	slopes, err := each(ctx, e, len(directions), func(g *gauge, i int) Slope { return g.slopeAlong(directions[i]) })
	return slices.DeleteFunc(slopes, func(s Slope) bool { return s.Sound == nil }), err
}

func (g *gauge) slopeAlong(direction []float64) Slope {
	// The radius grows slowly from within the bulk, while an exponential could overflow, and then past where any prior takes over.
	const apart = 3
	var points [][]float64
	var radii []float64
	for radius := g.Radius / 6; radius < 1e30*g.Radius; {
		points, radii = append(points, sphere.Scaled(radius, direction)), append(radii, radius)
		switch {
		case radius < 3*g.Radius:
			radius *= 1.3
		case radius < 1e5*g.Radius:
			radius *= 2
		default:
			radius *= 20
		}
	}
	heights, gradients := g.slope(points)
	last := len(points) - 1
	if lost := slices.Index(heights, math.Inf(-1)); lost >= 0 {
		last = lost - 1
	}
	s := Slope{Direction: sphere.Unit(g.Scale.Kick(direction)), Power: math.NaN()}
	// A difference that cancels spoils the gradient well before the value is lost.
	roundings := g.run(g.errors, points[:last+1], nil)
	for k, rounding := range roundings {
		if !(rounding <= 1e-6*(1+math.Abs(heights[k]))+1e3*roundings[0]) {
			last = k - 1
			break
		} else if rounding <= g.Rounding+1e3*roundings[0] && len(s.Sound) == k {
			s.Sound = append(s.Sound, g.Along(points[k], 1))
		}
	}
	if last < 2 {
		return Slope{}
	}
	s.Reach = floats.Distance(g.Along(points[last], 1), g.Centre, 2)
	span := min(apart, last/2)
	power := func(to int) float64 {
		return math.Log(floats.Norm(gradients.RawRowView(to), 2)/floats.Norm(gradients.RawRowView(to-span), 2)) / math.Log(radii[to]/radii[to-span])
	}
	// Where rounding or underflow spoils the last points, a steady slope before them still counts.
	for top := last; top >= 2*span && (top == last || radii[top] > 3*g.Radius); top-- {
		switch lower, upper := power(top-span), power(top); {
		case top == last && upper > 3 && upper > 1.2*lower:
			s.Power = math.Inf(1)
		case top == last && upper > -0.05 && upper < 0.9 && radii[last] < 1e5*g.Radius: // it was cut off on its way to a constant
			s.Power = 0
		case top == last && math.Abs(upper-lower) < 0.05*(1+math.Abs(upper)):
			s.Power = upper
		case math.Abs(upper) < 0.05 && math.Abs(lower) < 0.1 && floats.Norm(gradients.RawRowView(last), 2) < 100*floats.Norm(gradients.RawRowView(top), 2):
			s.Power = 0
		default:
			continue
		}
		break
	}
	return s
}
