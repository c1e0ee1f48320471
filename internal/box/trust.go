package box

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// Steps describes the moves that a box must resolve.
type Steps struct {
	// Sizes has the size of a step in each coordinate.
	Sizes []float64
	// Singly means that a step moves one coordinate, so the gentlest slope must show beside the steepest.
	Singly bool
}

// Trust says how far out a box can be used. Its radii are powers of ten, or 0.
type Trust struct {
	// Within Radius every ray that was tried is sound. Reason says what happens past it.
	Radius float64
	Reason string
	// Past Limit, rounding spoils a step. It exceeds Radius where only some rays overflow.
	Limit float64
	// Within Tails the change over a step is also accurate in proportion, as a power law needs.
	Tails float64
	// Fault is a NaN or +∞ too near the origin for overflow to excuse it.
	Fault error
}

const (
	// An error of this much in log π perturbs the target less than any simulation can see.
	absoluteTolerance = 1e-5
	// These bound the error beside the change over the steepest trial step, and the gentlest coordinate's.
	relativeTolerance, singleTolerance = 1e-7, 1e-4
	// stateReach is the distance, in steps, to which a float64 state resolves 2⁻²⁰ of a step.
	stateReach = 0x1p32
)

// Slack is the factor by which each radius is passed, for a chain that starts on it. No round number then puts a jump in the way.
const Slack = 1.0123

// ExcusedBeyond is the radius past which a NaN may be overflow: exp(x) is finite up to 709.
const ExcusedBeyond = 100

// Trust climbs the powers of ten along some rays and the first axes, until rounding spoils a step on one.
//
// A ray that loses its density cuts Radius short, since overflow and underflow
// look just like the edge of the support.
func (b *Box) Trust(steps Steps) Trust {
	rays := b.directions("trust", 12)
	for i := 0; i < min(b.dim, 4) && b.dim > 1; i++ {
		rays = append(rays, sphere.Axis(b.dim, i), sphere.Scaled(-1, sphere.Axis(b.dim, i)))
	}
	var t Trust
	inside, smallest := make([]bool, len(rays)), slices.Min(steps.Sizes)
	rounding := "a float64 position no longer resolves a step"
	for power := int(math.Floor(math.Log10(min(smallest, 1)))) - 3; math.Pow10(power) <= stateReach*smallest; power++ {
		radius := math.Pow10(power)
		points := scaled(Slack*radius, rays)
		sound, proportional := true, true
		for k, r := range b.read(points, steps) {
			if isFinite(r.value) {
				inside[k] = true
				sound, proportional = sound && (r.proportional || r.noise <= absoluteTolerance), proportional && r.proportional
				continue
			}
			undefined, place := !math.IsInf(r.value, -1), model.FormatVector(points[k])
			if undefined && radius <= ExcusedBeyond && t.Fault == nil {
				t.Fault = fault.Inputf("the log density is %v at %s; where the density is zero, return -Inf", r.value, place)
			}
			if (undefined || inside[k]) && t.Reason == "" {
				t.Reason = fmt.Sprintf("it gives %v at %s, which may be overflow or underflow", r.value, place)
			}
		}
		if !sound {
			rounding = "its rounding spoils the change in log π over a step"
			break
		}
		if t.Limit = radius; t.Reason == "" {
			t.Radius = radius
		}
		if proportional {
			t.Tails = t.Radius
		}
	}
	if t.Reason == "" {
		t.Reason = rounding
	}
	return t
}

// A reading is the accuracy of the box at a point.
type reading struct {
	value        float64 // NaN also for a gradient that is
	noise        float64
	proportional bool // the noise is negligible beside the change over a step
}

func (b *Box) read(points [][]float64, steps Steps) []reading {
	var withErrors [][]float64
	for _, x := range points {
		withErrors = append(withErrors, slices.Concat(x, x))
		for i := range x {
			withErrors[len(withErrors)-1][b.dim+i] = math.Abs(x[i])
		}
	}
	bounds, moves := b.evaluate(b.function.WithErrors(), withErrors), b.trialMoves(steps)
	readings := make([]reading, len(points))
	for k, x := range points {
		r := &readings[k]
		if r.value, r.noise = bounds[k], bounds[len(points)+k]*graph.Epsilon; !isFinite(r.value) {
			continue
		}
		mayOverflow := floats.Norm(x, 2) > 2*ExcusedBeyond && !slices.Contains(x, 0) // an axis may lie in a cusp
		if mayOverflow && b.HasGradient() && !allFinite(b.evaluate(b.function.WithSlopes(), [][]float64{x})) {
			r.value = math.NaN()
			continue
		}
		if k < 4 {
			r.noise = max(r.noise, b.roughness(x, slices.Min(steps.Sizes)))
		}
		var ends [][]float64
		for _, move := range moves {
			ends = append(ends, floats.AddTo(make([]float64, b.dim), x, move))
		}
		gentlest, steepest := math.Inf(1), 0.0
		for _, value := range b.values(ends) {
			if change := math.Abs(value - r.value); change == change {
				gentlest, steepest = min(gentlest, change), max(steepest, change)
			}
		}
		r.proportional = r.noise <= relativeTolerance*steepest && (!steps.Singly || r.noise <= singleTolerance*gentlest)
	}
	return readings
}

func (b *Box) trialMoves(steps Steps) [][]float64 {
	moves := scaled(math.Sqrt(float64(b.dim)), b.directions("moves", 4))
	if steps.Singly {
		moves = nil
		for i := range b.dim {
			moves = append(moves, sphere.Axis(b.dim, i))
		}
	}
	for _, move := range moves {
		floats.Mul(move, steps.Sizes)
	}
	return moves
}

// roughness measures the box's own rounding, which float32 or a cancellation
// within it can make far larger than any bound. Sixth differences along a short
// piece of the ray leave nothing else. Of two pieces, one is clear of any kink.
func (b *Box) roughness(x []float64, step float64) float64 {
	const order, length = 6, 10
	const gain = 30.4 // √C(12, 6): what those differences do to independent errors
	spacing := min(0x1p-14, 0x1p-8*step/floats.Norm(x, 2)) / math.Pi
	var points [][]float64
	for k := range 2 * length {
		points = append(points, sphere.Scaled(1+spacing*float64(k), x))
	}
	least := math.Inf(1)
	for values := range slices.Chunk(b.values(points), length) {
		for range order {
			values = floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
		}
		if allFinite(values) {
			least = min(least, floats.Norm(values, math.Inf(1))/gain)
		}
	}
	if !isFinite(least) {
		return 0
	}
	return least
}
