package box

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// CheckGradient returns an error if the box's gradient is not that of its log density. It compares slopes with
// central differences of two widths. A kink or rounding can spoil one point, so most of those that can be judged must differ.
func (b *Box) CheckGradient() error {
	const count, tolerance = 8, 0.02
	widths := []float64{1e-4, 1e-5}
	var points, probes [][]float64
	directions := b.directions("gradient", 2*count)
	for k := range count {
		points = append(points, sphere.Scaled(0.37*float64(k+1), directions[k%len(directions)]))
		for _, width := range widths {
			for _, side := range []float64{width, -width} {
				probes = append(probes, floats.AddScaledTo(make([]float64, b.dim), points[k], side, directions[(count+k)%len(directions)]))
			}
		}
	}
	rows, values := b.evaluate(b.function.WithSlopes(), points), b.values(probes)
	var wrong error
	votes := 0
	for k, point := range points {
		given, size := 0.0, 0.0
		for i, component := range directions[(count+k)%len(directions)] {
			slope := rows[(1+i)*count+k]
			given, size = given+slope*component, math.Hypot(size, slope*component)
		}
		wide, narrow := (values[4*k]-values[4*k+1])/2/widths[0], (values[4*k+2]-values[4*k+3])/2/widths[1]
		switch size = max(size, math.Abs(wide)); {
		case !isFinite(given+wide+narrow) || wide == 0 || math.Abs(wide-narrow) > tolerance/10*size:
		case math.Abs(given-wide) <= tolerance*size:
			votes--
		default:
			votes++
			wrong = fault.Inputf("the gradient is not that of the log density: at %s it gives a slope of %.4g in a direction in which the values show %.4g",
				model.FormatVector(point), given, wide)
		}
	}
	if votes < 0 {
		return nil
	}
	return wrong
}
