package drift

import (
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
func (f *Field) LongestStep(direction []float64) float64 {
	if f.Own == nil {
		return 0
	}
	step := f.Own.meter.Step
	held, sizes := step.Faces(direction, 0), f.Chain.Sampler.Scale().Sizes()
	reach := func(x []float64) float64 { return step.Reach(model.NewPoint(x...).Wide()).Length }
	length := max(f.Own.longest, reach(f.layerState(direction, f.Radius, nil, 0)))

	// All states of the layer at once, at a radius that float64 resolves.
	low := f.layerState(direction, 1e8*f.Stride(), nil, 0)
	high := slices.Clone(low)
	for _, i := range held {
		deepest := low[i] + step.Side(i)*LayerDepth*sizes[i]
		low[i], high[i] = min(low[i], deepest), max(low[i], deepest)
	}
	if step.IsBlackBox() || step.ReachWithin(low, high).Length <= length+3*floats.Distance(low, high, 2) {
		return length
	}
	// Intervals also blur an index that varies, as in x[shortest], so then states are taken one by one.
	for depth := 1.0; depth <= LayerDepth; depth++ {
		length = max(length, reach(f.layerState(direction, f.Radius, held, depth)))
		for k := 0; k < len(held) && len(held) > 1; k++ {
			length = max(length, reach(f.layerState(direction, f.Radius, held[k:k+1], depth)))
		}
	}
	return length
}

// LayerTails bounds the tails of the steps on a direction's faces, and just inside them.
func (f *Field) LayerTails(direction []float64) draw.Tails {
	step := f.Own.meter.Step
	tails := func(depth float64) draw.Tails {
		return step.Tails(model.NewPoint(f.layerState(direction, f.Radius, step.Faces(direction, 0), depth)...).Wide())
	}
	return tails(0).Or(tails(1))
}

// layerState is on the faces of a direction, but for some coordinates that are at a depth inside.
func (f *Field) layerState(direction []float64, radius float64, inside []int, depth float64) []float64 {
	step := f.Own.meter.Step
	state := step.Clamp(sphere.Scaled(radius, direction))
	for _, i := range step.Faces(direction, 0) {
		state[i] = step.Bound(i)
	}
	for _, i := range inside {
		state[i] += step.Side(i) * depth
	}
	return state
}
