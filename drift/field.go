package drift

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Field is the limit of a chain's drift, read at a large radius. It is safe for concurrent use.
type Field struct {
	Chain *chain.Chain
	// Obstacle, if not empty, says why the chain has no fluid limit.
	Obstacle string
	// Beta is the largest β that keeps r^β·|Δ| bounded, or NaN. Where it is known the field can be read.
	Beta, BetaError float64
	// Radius is the top of the ladder.
	Radius float64
	// Decays are the power laws along the surveyed rays that have density.
	Decays []Decay

	// A change in the field above Threshold, over an angle below Resolution, is a jump.
	Threshold, Resolution float64

	design *noise.Design
	gauges parallel.Pool[*gauge]
}

// A Velocity is Δ∞ in one direction. Its heading stays defined where the
// drift is of lower order than elsewhere, and its speed is then near 0.
type Velocity struct {
	Direction []float64
	Heading   []float64 // a unit vector, or zeros where there is no drift or no density
	LogSpeed  float64
	Outside   bool
}

// Moves reports whether there is a drift at all.
func (v Velocity) Moves() bool { return !math.IsInf(v.LogSpeed, 0) }

// Turning is the part of the heading across the ray.
func (v Velocity) Turning() []float64 { return sphere.Tangent(v.Direction, v.Heading) }

// Climb is the part of the heading along the ray.
func (v Velocity) Climb() float64 { return floats.Dot(v.Direction, v.Heading) }

// Difference measures two velocities against each other, in proportion to their size.
func (v Velocity) Difference(w Velocity) float64 {
	if v.Moves() && w.Moves() {
		return sphere.Distance(v.Heading, w.Heading) + min(math.Abs(v.LogSpeed-w.LogSpeed), 2)
	}
	if v.Moves() == w.Moves() && v.Outside == w.Outside {
		return 0
	}
	return 4
}

// At reads the field in the direction of a unit vector.
func (f *Field) At(direction []float64) (Velocity, error) {
	v := Velocity{Direction: direction, Heading: make([]float64, len(direction)), LogSpeed: math.Inf(-1)}
	r, _, err := f.readAt(along(direction, f.Radius))
	if v.Outside = isOutside(err); err != nil && !v.Outside {
		return v, err
	}
	if speed := floats.Norm(r.drift, 2); speed > 0 && speed <= math.MaxFloat64 {
		v.Heading, v.LogSpeed = sphere.Unit(r.drift), math.Log(speed)+f.Beta*math.Log(f.Radius)
	}
	return v, nil
}
