package returns

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A growth is t^power for large t. Where that is ±∞ it is exp(speed·t^stretch). All are NaN if it cannot be read.
type growth struct{ power, stretch, speed float64 }

// A span holds the least and the most growth of a formula, over the directions that were read.
type span struct{ lower, upper growth }

// Growth is read between these two values of k, or of the radius.
const near, far = 1e50, 1e100

func newGrowth(atNear, atFar float64) growth {
	const steepest = 100
	switch power := (atFar - atNear) / math.Log(far/near); {
	case math.IsInf(atFar, 0):
		return growth{atFar, math.Inf(1), atFar}
	case math.Abs(power) < 1e-9:
		return growth{}
	case math.Abs(power) > steepest:
		stretch := math.Log(atFar/atNear) / math.Log(far/near)
		if math.Abs(stretch-1) < 1e-9 {
			stretch = 1
		}
		return growth{math.Copysign(math.Inf(1), power), stretch, atFar / math.Pow(far, stretch)}
	default:
		return growth{power: power}
	}
}

func (g growth) isGeometricOrMore() bool { return g.power == math.Inf(1) && g.stretch >= 1 }

// logRatio is the limit of log g(k)/k.
func (g growth) logRatio() float64 {
	switch {
	case g.stretch > 1:
		return g.power
	case g.stretch == 1:
		return g.speed
	}
	return 0
}

// squared is the span of the square, times so many powers of t.
func (s span) squared(powers float64) span {
	square := func(g growth) growth { return growth{2*g.power + powers, g.stretch, 2 * g.speed} }
	return span{square(s.lower), square(s.upper)}
}

// readSpan evaluates a formula's logarithm along rays, in exact arithmetic. It passes over points for which outside is true.
func readSpan(o *model.Observable, rays [][]float64, place func([]float64) []float64, outside func(model.Point) bool) (span, error) {
	if o == nil {
		return span{}, nil
	}
	logs, values := graph.NewTape(o.Log), graph.NewTape(o.Value)
	var read [2][]float64
	for i, radius := range []float64{near, far} {
		for _, ray := range rays {
			at := model.NewPoint(place(sphere.Scaled(radius, ray))...)
			log := logs.Evaluate(at.Input, -60)[0][0].Float64()
			if math.IsNaN(log) && outside(at) {
				continue
			} else if math.IsNaN(log) && values.Evaluate(at.Input, -60)[0][0].Sign() < 0 {
				return span{}, fault.Inputf("%s must not be negative, but far out it is: at %v", o.Role, at)
			}
			read[i] = append(read[i], log)
		}
	}
	if len(read[0]) == 0 || len(read[1]) == 0 {
		return span{}, nil
	}
	return span{newGrowth(slices.Min(read[0]), slices.Min(read[1])), newGrowth(slices.Max(read[0]), slices.Max(read[1]))}, nil
}

func (t *task) readGrowth() (err error) {
	t.rate, err = readSpan(t.Rate, [][]float64{{1}, {1.1}, {1.25}, {1.4}}, slices.Clone, func(model.Point) bool { return false })
	if t.Rate != nil && err == nil { // only an oscillation needs the other rays
		steady, _ := readSpan(t.Rate, [][]float64{{1}}, slices.Clone, func(model.Point) bool { return false })
		if math.IsInf(steady.upper.power, 0) && steady.upper.power == t.rate.lower.power && steady.upper.power == t.rate.upper.power {
			t.rate = steady
		}
	}
	if err != nil {
		return err
	}
	t.weight, err = readSpan(t.Weight, t.rays(), t.intoSpace, func(at model.Point) bool { return t.chain.BlackBox != nil || math.IsInf(t.chain.Model.Depth(at), 1) })
	return err
}

// intoSpace brings a point within the bounds of a user's own chain.
func (t *task) intoSpace(x []float64) []float64 {
	if step := t.chain.Model.Step(); step != nil {
		return step.Clamp(step.Fold(x))
	}
	return x
}

// rays are generic directions, in opposite pairs.
func (t *task) rays() (rays [][]float64) {
	dim := t.chain.Dim()
	for i := range min(8, 4*dim-3) {
		ray := t.chain.Key("rays").Derive(uint64(i)).Direction(dim)
		if dim == 2 {
			ray[1], ray[0] = math.Sincos(math.Pi * (float64(i) + 1/math.E) / 5)
		}
		rays = append(rays, ray, sphere.Scaled(-1, ray))
	}
	return rays
}

// overTarget returns the most of log f/(−log π) far out on generic rays, and on those and the ridges that the analysis names.
// Above 1, the mean of f under the target is infinite.
func (t *task) overTarget() (generic, anywhere float64) {
	logs, rays := graph.NewTape(t.Weight.Log), t.rays()
	count := len(rays)
	for i := range min(t.chain.Dim(), 32) {
		rays = append(rays, sphere.Axis(t.chain.Dim(), i), sphere.Scaled(-1, sphere.Axis(t.chain.Dim(), i)))
	}
	for _, f := range t.verdict.Findings {
		rays = append(rays, f.Direction)
	}
	var ratios []float64
	for _, ray := range append(rays, t.verdict.Slowest) {
		if ray != nil {
			at := model.NewPoint(sphere.Scaled(near, ray)...)
			ratios = append(ratios, math.Exp(math.Asinh(max(logs.Evaluate(at.Input, -60)[0][0].Float64(), 0))-t.chain.Model.Depth(at)))
		}
	}
	if floats.HasNaN(ratios) {
		return math.NaN(), math.NaN()
	}
	return slices.Max(ratios[:count]), slices.Max(ratios)
}
