package drift

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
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
	// Costly means that even there the field needs exact arithmetic.
	Costly bool
	// Decays are the power laws along the surveyed rays that have density.
	Decays []Decay

	// A change in the field above Threshold, over an angle below Resolution, is a jump.
	Threshold, Resolution float64

	// Walled means that some surveyed ray has no density.
	Walled bool
	// Noise, if not empty, says why the field, though it exists, is known too roughly to follow.
	Noise string

	beside, onward float64 // the angles from a jump at which its sides are read, and its exits

	// Own is nil unless the chain is a user's own.
	Own *Own

	design *noise.Design
	actual *meter
	// The limit is exp(logGain) times the drift of this chain at Radius.
	limiting    *meter
	limitDesign *noise.Design
	logGain     float64
}

// Stride is the typical length of a step on a flat target, in the widest coordinate.
func (f *Field) Stride() float64 {
	if s := f.Chain.Sampler; s.Traits().Hamiltonian() {
		return slices.Max(s.Diffusion().Sizes())
	}
	return slices.Max(f.Chain.Sampler.Scale().Sizes())
}

// Unfollowable says why the chain's fluid limits cannot be given, or is empty.
func (f *Field) Unfollowable() string { return cmp.Or(f.Obstacle, f.Noise) }

// Refined returns a rough field with a larger design, whose errors are
// independent of the usual one's. A smooth field is returned as it is.
func (f *Field) Refined() *Field {
	if f.Own != nil {
		return f.refinedOwn()
	}
	law := f.limiting.chain.Sampler.Noise()
	if law.Family != noise.Uniform && law.Uniforms == 0 {
		return f
	}
	refined := *f
	refined.limitDesign = law.NewDesign(max(512, 1<<16>>bits.Len(uint(law.Dim))), f.Chain.Key("refined").Rand())
	return &refined
}

// A Velocity is Δ∞ in one direction. Its heading stays defined where the
// drift is of lower order than elsewhere, and its speed is then near 0.
type Velocity struct {
	Direction []float64
	Heading   []float64 // a unit vector, or zeros where there is no drift or no density
	LogSpeed  float64
	Outside   bool
	Costly    bool // it was read in exact arithmetic
}

// Moves reports whether there is a drift at all.
func (v Velocity) Moves() bool { return !math.IsInf(v.LogSpeed, 0) }

// Vector is the heading times the speed.
func (v Velocity) Vector() []float64 { return sphere.Scaled(math.Exp(v.LogSpeed), v.Heading) }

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
	return f.limiting.velocity(direction, f.Radius, f.limitDesign, f.logGain)
}

func (m *meter) velocity(direction []float64, radius float64, design *noise.Design, logGain float64) (Velocity, error) {
	v := Velocity{Direction: direction, Heading: make([]float64, len(direction)), LogSpeed: math.Inf(-1)}
	r, err := m.read(along(direction, radius), design)
	v.Costly = r.arithmetic == chain.Exact
	if v.Outside = isOutside(err); err != nil && !v.Outside {
		return v, err
	}
	if speed := floats.Norm(r.drift, 2); speed > 0 && speed <= math.MaxFloat64 {
		v.Heading, v.LogSpeed = sphere.Unit(r.drift), math.Log(speed)+logGain
	}
	return v, nil
}
