package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Trend says how the drift changes far along a ray.
type Trend int

// The trends.
const (
	Outside   Trend = iota // the density is zero there
	Steady                 // |Δ| stays away from 0, and bounded
	Fading                 // |Δ| falls like a power of the radius
	Growing                // |Δ| grows: steps are not bounded
	Still                  // Δ = 0, though moves are taken
	Frozen                 // almost no move is taken
	Unsettled              // no power fits
)

// A Decay is the power law of the drift along a ray: |Δ(r·Direction)| ≈ c·r^−Exponent.
type Decay struct {
	Direction []float64
	Trend     Trend
	Exponent  float64
	// Error is the change in the exponent between the last two pairs of rungs.
	Error float64
	// Margin is 1 − PV/V for V = π^−½. If it stays positive, V is a geometric drift function.
	Margin float64
	// Steepens means that the slope of log π grows like a power of the radius.
	Steepens bool
	// Noisy means that the noise of a user's own chain keeps its size, and dwarfs the drift.
	Noisy bool
	// Reshapes means that a black box follows another power past the top rung.
	Reshapes bool

	speed, steepness float64 // |Δ|, and the mean size of an increment of log π, at the top rung
	uncertainty      float64 // of the speed of a user's own chain
	reason           string  // describes the trend, if not empty
}

const (
	// Where log π is smooth over a step, a random walk takes half its moves or more.
	frozenBelow = 1e-3
	// A slope of log speed against log radius that is no more than rounding.
	negligibleSlope = 1e-10
)

// Decay fits the power law along a ray to the top three rungs.
func (f *Field) Decay(direction []float64) (Decay, error) {
	if f.Own != nil {
		return f.ownDecay(direction)
	}
	top := slices.Index(radii, f.Radius)
	rungs := radii[top-2 : top+1]
	var speeds, steepness [3]float64
	var last reading
	for i := 2; i >= 0; i-- {
		r, err := f.readAt(along(direction, rungs[i]))
		switch {
		case isOutside(err) && i == 2:
			return Decay{Direction: direction, Trend: Outside}, nil
		case err != nil && !isOutside(err):
			return Decay{}, err
		case i == 2:
			last = r
		}
		speeds[i], steepness[i] = floats.Norm(r.drift, 2), r.steepness
	}

	d := Decay{Direction: direction, Margin: last.margin, speed: speeds[2], steepness: last.steepness}
	negligible := negligibleSlope
	if f.Chain.BlackBox != nil {
		negligible = boxNegligibleSlope
	}
	speed, slope := fitPower(rungs, speeds, negligible), fitPower(rungs, steepness, negligible)
	d.Exponent, d.Error = speed.upper, speed.change()
	d.Steepens = slope.upper < 0 && slope.settled()
	flattens := slope.upper > 0 && !slope.vanishing() && last.steepness > 0
	rippled, err := f.ripples(d, last)
	switch sampler := f.Chain.Sampler; {
	case err != nil:
		return Decay{}, err
	case last.acceptance < frozenBelow:
		d.Trend = Frozen
	case speeds[2] == 0:
		d.Trend = Still
	case sampler.Traits().Fresh: // each move leads all the way home
		d.Trend, d.Exponent = Growing, -1
	case rippled, flattens && !slope.settled():
		d.Trend = Unsettled
	case flattens && sampler.Noise().Moments() > 2:
		// In the end the drift is proportional to the slope of log π. The slope shows
		// its power at once, while the speed stays saturated as long as that is steep.
		d.Trend, d.Exponent, d.Error = Fading, slope.upper, slope.change()
	case !flattens && (speed.vanishing() || speed.upper < 0 && speed.lower < 0 && sampler.Traits().Bounded):
		// A bounded step is never faster than its noise, so a rising speed has a limit.
		d.Trend, d.Exponent, d.Error = Steady, 0, math.Abs(speed.upper)
	case speed.upper > 0 && speed.settled():
		d.Trend = Fading
	case speed.settled() || math.IsInf(speeds[2], 1):
		d.Trend = Growing
	default:
		d.Trend = Unsettled
	}
	if f.Chain.BlackBox != nil && d.Trend != Frozen {
		f.confirm(&d, flattens)
	}
	return d, nil
}

// ripples reports whether the drift just below the top rung strays from the
// power law. Three rungs of a drift that oscillates can fit one by chance.
func (f *Field) ripples(d Decay, top reading) (bool, error) {
	for _, fraction := range []float64{0.5, 0.25} { // powers of two keep the ray exact
		r, err := f.readAt(along(d.Direction, fraction*f.Radius))
		if err != nil {
			return true, unlessOutside(err)
		}
		slope := math.Log(floats.Norm(r.drift, 2)/floats.Norm(top.drift, 2)) / -math.Log(fraction)
		turn := sphere.Distance(sphere.Unit(r.drift), sphere.Unit(top.drift))
		if math.Abs(slope-d.Exponent) > 3*d.Error+math.Abs(d.Exponent)/2+1e-6 || turn > 0.1 {
			return true, nil
		}
	}
	return false, nil
}

// A powerFit is −Δlog y/Δlog r over the lower and the upper pair of three rungs.
type powerFit struct{ lower, upper, negligible float64 }

func fitPower(rungs []float64, y [3]float64, negligible float64) powerFit {
	slope := func(i int) float64 { return (math.Log(y[i]) - math.Log(y[i+1])) / math.Log(rungs[i+1]/rungs[i]) }
	return powerFit{slope(0), slope(1), negligible}
}

func (p powerFit) change() float64 { return math.Abs(p.upper - p.lower) }

// settled reports whether the exponent is clearly not 0. That of a logarithm changes too fast.
func (p powerFit) settled() bool { return math.Abs(p.upper) > max(4*p.change(), p.negligible) }

// vanishing reports whether the exponent tends to 0 as fast as a power of the
// radius. That of a logarithm falls by less than half from rung to rung.
func (p powerFit) vanishing() bool {
	return math.Abs(p.upper) < p.negligible || math.Abs(p.upper) < min(math.Abs(p.lower)/3, 1e-3)
}

// Rounded returns the exponent with no more decimals than a small error supports.
func (d Decay) Rounded() float64 {
	for scale := 1.0; scale < 1e9 && d.Error < 1e-4; scale *= 10 {
		if rounded := math.Round(d.Exponent*scale) / scale; math.Abs(rounded-d.Exponent) <= min(d.Error+negligibleSlope, math.Abs(d.Exponent)/2) {
			return rounded
		}
	}
	return d.Exponent
}

// SlowerThan reports whether the drift along this ray vanishes against r^−beta.
func (d Decay) SlowerThan(beta float64) bool {
	return d.Trend == Still || d.Trend == Frozen || d.Trend == Fading && d.Exponent-beta > 3*d.Error+1e-6
}

// OutrunsNoise reports whether the exponent is safely below 1, so that the drift and not the noise carries the chain.
func (d Decay) OutrunsNoise() bool {
	return d.Trend == Steady || d.Trend == Fading && d.Exponent+3*d.Error < 1-1e-6
}
