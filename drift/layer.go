package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// LayerDepth is how many steps from a face or a jump its layer is taken to reach.
const LayerDepth = 32

// TopSpeed is the largest |Δ| on the surveyed rays.
func (f *Field) TopSpeed() (speed float64) {
	for _, d := range f.Decays {
		speed = max(speed, d.speed)
	}
	return speed
}

// Around reads the field on both sides of a direction, and off any faces. It reports whether at
// a finite radius the drift there is already its limit at β = 0, and whether the sides differ.
func (f *Field) Around(direction []float64, radius float64) (settled, jumps bool, err error) {
	const angle, tolerance = 0.02, 0.03
	across := sphere.Across(direction, f.Chain.Key("around").Direction(len(direction)))
	var sides [2]Velocity
	settled = true
	for i, sign := range []float64{1, -1} {
		beside := sphere.Nudge(direction, sign*angle, across)
		if f.Own != nil {
			beside = f.Own.meter.Fold(beside)
		}
		if sides[i], err = f.At(beside); err != nil {
			return false, false, err
		}
		near, err := f.actual.velocity(beside, radius, f.design, 0)
		if err != nil {
			return false, false, err
		}
		settled = settled && near.Difference(sides[i]) <= tolerance+f.Threshold
	}
	return settled, sides[0].Difference(sides[1]) > 5*tolerance, nil
}

// LongestStep bounds the steps of a user's own chain in the layer along a direction. It is 0 for a sampler.
func (f *Field) LongestStep(direction []float64) (length float64) {
	if f.Own == nil {
		return 0
	}
	for _, at := range f.layer(direction) {
		length = max(length, f.Own.meter.Reach(at.Wide()).Length)
	}
	// Every state of the layer at once, at a radius that float64 resolves.
	step := f.Own.meter.Step
	low := step.Clamp(sphere.Scaled(1e8*f.Stride(), direction))
	high, sizes := slices.Clone(low), f.Chain.Sampler.Scale().Sizes()
	for i := range low {
		if direction[i] == 0 && step.Side(i) != 0 {
			low[i], high[i] = step.Bound(i), step.Bound(i)
		}
		low[i], high[i] = low[i]-LayerDepth*sizes[i], high[i]+LayerDepth*sizes[i]
	}
	low, high = step.Clamp(low), step.Clamp(high)
	if !step.IsBlackBox() {
		length = max(length, step.ReachWithin(low, high).Length-3*floats.Distance(low, high, 2))
	}
	return max(length, f.Own.longest)
}

// LayerTails bounds the tails of those steps.
func (f *Field) LayerTails(direction []float64) draw.Tails {
	tails := draw.Tails{Moments: math.Inf(1)}
	for _, at := range f.layer(direction) {
		tails = tails.Or(f.Own.meter.Tails(at.Wide()))
	}
	return tails
}

// layer returns the far state on a direction's faces, and the one that is 1 inside them.
func (f *Field) layer(direction []float64) []model.Point {
	step := f.Own.meter.Step
	on, inward := step.Clamp(sphere.Scaled(f.Radius, direction)), make([]float64, len(direction))
	for _, i := range step.Faces(direction, 0) {
		on[i], inward[i] = step.Bound(i), step.Side(i)
	}
	floats.Add(inward, on)
	return []model.Point{model.NewPoint(on...), model.NewPoint(inward...)}
}
