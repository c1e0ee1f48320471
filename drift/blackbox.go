package drift

import (
	"fmt"
	"slices"
)

// What a black box changes. Its ladder ends near 1e7 steps, with seven digits left.
const (
	// A shorter ladder than this many steps shows no power law.
	leastBoxReach = 1e4
	// boxNegligibleSlope is [negligibleSlope] for those digits.
	boxNegligibleSlope = 1e-6
	// A smaller β cannot be told from a slope that is still settling.
	leastBoxBeta = 0.01
)

// boxTop returns the top rung for a black box, or 0 and why there is none.
func (f *Field) boxTop() (radius float64, obstacle string) {
	b, needed := f.Chain.BlackBox, max(radii[2], leastBoxReach*f.Stride())
	for _, radius := range slices.Backward(radii) {
		if needed <= radius && radius <= b.Tails {
			return radius, ""
		}
	}
	reason := b.Reason
	if b.Tails < b.Radius {
		reason = "the change in log π over a step is lost in its rounding"
	}
	return 0, fmt.Sprintf("the tails of the black box cannot be read: past radius %g %s, and a power law needs radius %.3g", b.Tails, reason, needed)
}

// confirm holds a ray's trend against the power that log π itself follows, there and further out.
func (f *Field) confirm(d *Decay, flattens bool) {
	power, change, steady := f.Chain.BlackBox.Power(d.Direction, f.Radius)
	// A step that follows the gradient shows the square of the slope too, which a short ladder does not lose.
	if d.Trend == Fading && flattens && f.Chain.Sampler.Traits().Gradient {
		d.Exponent, d.Error = 1-power, change
	}
	d.Error = max(d.Error, boxNegligibleSlope/10)
	if d.Reshapes = !steady && d.Trend != Still; d.Reshapes || d.Trend == Fading && d.Exponent < leastBoxBeta {
		d.Trend = Unsettled
	}
}

// coarsen widens what counts as a jump to the layer over which a black box's field
// still turns, so near the origin. That is a few steps, or where log π changes by a few units.
func (f *Field) coarsen() {
	const steepestTurn = 600 // of a smooth field, for each radian
	const widestLayer = 0.025
	layer := 10 * f.Stride() / f.Radius
	for _, d := range f.Decays {
		layer = max(layer, 2*f.Stride()/f.Radius/d.steepness)
	}
	if layer > widestLayer && f.Chain.Dim() > 1 && f.Obstacle == "" {
		f.Obstacle = fmt.Sprintf("at radius %g, where the ladder of a black box ends, log π is too flat for the field to be near its limit", f.Radius)
	}
	f.Resolution = min(layer, 3e-4)
	f.beside, f.onward = 3*f.Resolution, 30*f.Resolution
	f.Threshold = max(f.Threshold, min(steepestTurn*f.Resolution, 0.1))
}
