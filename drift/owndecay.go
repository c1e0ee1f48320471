package drift

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

const (
	// resolved is the error, in proportion, below which a drift can be followed as a flow. On a line only its sign counts.
	resolved, resolvedOnALine = 0.02, 0.5
	// A steady drift below this share of a step may be the rounding of a constant, such as 1.0/3.
	leastSteady = 1e-12
)

// OwnState is the state of a user's own chain that stands for a radius along a direction of its cone.
func (f *Field) OwnState(direction []float64, radius float64) model.Point {
	return model.NewPoint(f.Own.meter.Clamp(sphere.Scaled(radius, direction))...)
}

// ownDecay is [Field.Decay] for a user's own chain. Every rung has the same noise, so its error leaves the exponent alone.
func (f *Field) ownDecay(direction []float64) (Decay, error) {
	m, d := f.Own.meter, Decay{Direction: direction}
	if !m.InCone(direction) {
		return d, nil
	}
	top := slices.Index(radii, f.Radius)
	rungs := radii[top-2 : top+1]
	var speeds, spreads [3]float64
	var last chain.Mean
	for i, radius := range rungs {
		var err error
		if last, err = m.mean(f.OwnState(direction, radius), i == 2); err != nil {
			return d, err
		}
		speeds[i], spreads[i] = floats.Norm(last.Drift, 2), last.Spread
	}
	d.speed, d.uncertainty = speeds[2], m.uncertainty(last, m.Reach(f.OwnState(direction, f.Radius).Wide()))
	d.Noisy = spreads[2] > 10*speeds[2] && math.Abs(spreads[2]/spreads[1]-1) < 0.01

	fit, tolerance := fitPower(rungs, speeds, max(negligibleSlope, last.Rounding/d.speed)), resolved
	if len(direction) == 1 {
		tolerance = resolvedOnALine
	}
	d.Trend, d.Exponent, d.Error = Unsettled, fit.upper, fit.change()
	rippled, err := f.ripples(d, reading{drift: last.Drift})
	flat := fit.vanishing()
	switch ray := "along " + FormatDirection(direction); {
	case err != nil:
		return d, err
	case d.speed == 0 && d.uncertainty == 0:
		d.Trend, d.reason = Still, ray+" the drift is 0, so noise alone moves the chain"
	case !(d.uncertainty <= tolerance*d.speed):
		d.reason = fmt.Sprintf("%s the drift, of length %.2g, is too small to follow beside its possible error of %.2g", ray, d.speed, d.uncertainty)
	case flat && d.speed < leastSteady*last.Spread:
		d.reason = fmt.Sprintf("%s the drift, of length %.2g, may be no more than the rounding of the program's constants", ray, d.speed)
	case rippled:
	case flat:
		d.Trend, d.Exponent, d.Error = Steady, 0, math.Abs(fit.upper)
	case fit.settled() && fit.upper > 0:
		d.Trend = Fading
	}
	return d, nil
}

// Strays reports whether the steps of a user's own chain at a far point differ from those on the rays around it.
func (f *Field) Strays(at model.Point, across []float64) (bool, error) {
	m := f.Own.meter
	around, err := m.mean(at.Plus(sphere.Scaled(f.beside*f.Radius, across)), false)
	for _, distance := range []float64{0, -0.5, 0.5, -3, 3} {
		if err != nil {
			break
		}
		var here chain.Mean
		point := at.Plus(sphere.Scaled(distance*f.Stride(), across))
		if here, err = m.mean(point, false); err == nil &&
			!(floats.Distance(here.Drift, around.Drift, 2) <= resolved*floats.Norm(around.Drift, 2) && m.Reach(point.Wide()).Length <= 4*f.Own.longest) {
			return true, nil
		}
	}
	if errors.Is(err, chain.ErrOutOfRange) || errors.Is(err, chain.ErrBadStep) {
		return true, nil
	}
	return false, err
}

// Bessel returns D = 1 + 2x·Δ/E[step²], far along one end of a line. Where the drift fades
// like 1/r or faster, the chain is in the limit a Bessel process of that dimension.
func (f *Field) Bessel(direction []float64) (dimension, uncertainty float64, err error) {
	at := f.OwnState(direction, f.Radius)
	var dimensions [2]float64
	for i, purpose := range []string{"spread", "spread again"} {
		m := f.Own.meter.with(mostPoints/16, purpose)
		mean, err := m.mean(at, true)
		if err != nil {
			return 0, 0, err
		}
		reach, square := m.Reach(at.Wide()), mean.Spread*mean.Spread
		dimensions[i] = 1 + 2*at.At(0)*mean.Drift[0]/square
		if m.design.Replicates > 1 {
			uncertainty = math.Abs(dimensions[i]-1) * (0.005 + 10*m.unseen(mean, reach)*reach.Length/square)
		}
		uncertainty += 2*f.Radius*m.uncertainty(mean, reach)/square + 1e-9
	}
	return (dimensions[0] + dimensions[1]) / 2, uncertainty + 5*math.Abs(dimensions[0]-dimensions[1]), nil
}

// refinedOwn is [Field.Refined] for a user's own chain.
func (f *Field) refinedOwn() *Field {
	if f.Own.meter.design.Replicates == 1 {
		return f
	}
	refined := *f
	refined.limiting = &meter{chain: f.Chain, own: new(f.Own.meter.with(max(f.mostFieldPoints()/2, f.Own.meter.design.Points()), "refined"))}
	return &refined
}

// offCone says why a direction of a user's own chain has no limit field, or is empty.
func (f *Field) offCone(direction []float64) string {
	switch {
	case f.Own == nil:
	case !f.Own.meter.InCone(direction):
		return "the bounds of the state keep the chain from going far in this direction"
	case f.Own.meter.Faces(direction, 0) != nil:
		return "this direction lies on a face of the state's cone, where the limit is an average over the layer beside the face"
	}
	return ""
}

// Moments is the supremum of the moments that a step is known to have.
func (f *Field) Moments() float64 {
	if f.Own != nil {
		return f.Own.Tails.Moments
	}
	return f.Chain.Sampler.Noise().Moments()
}
