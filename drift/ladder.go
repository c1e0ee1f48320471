package drift

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// The ladder of radii. It normally stops at UsualTop, earlier where the
// arithmetic gives out, and at its end where exponents are slow to settle.
var radii = []float64{1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9, 1e11, 1e14, 1e20, 1e30, 1e50, 1e75, 1e100, 1e200, 1e300}

// UsualTop is the radius at which a ladder normally stops.
const UsualTop = 1e100

// A Rung is the mean step at one radius along a ray.
type Rung struct {
	Radius     float64      `json:"radius"`
	Speed      maybe.Number `json:"speed"` // |Δ|
	Acceptance float64      `json:"acceptance"`
}

// readAt averages the chain's own steps at a point.
func (f *Field) readAt(at model.Point) (reading, error) { return f.actual.read(at, f.design) }

func along(direction []float64, radius float64) model.Point {
	return model.NewPoint(sphere.Scaled(radius, direction)...)
}

// isOutside reports whether err only says that the chain is never at that point.
func isOutside(err error) bool {
	return errors.Is(err, chain.ErrNoDensity) || errors.Is(err, chain.ErrNoGradient)
}

// FrozenAt reports whether a chain can be at a point, and takes almost no move from it.
// Under mwg one such coordinate is enough, since harmless ones would hide it.
func (f *Field) FrozenAt(at model.Point) (bool, error) {
	r, err := f.readAt(at)
	return err == nil && r.mobility < frozenBelow, unlessOutside(err)
}

// ThrownFrom reports whether a chain can be at a point, and its mean step from
// there dwarfs both its noise and the mean step on every surveyed ray.
func (f *Field) ThrownFrom(at model.Point) (bool, error) {
	r, err := f.readAt(at)
	usual := f.Stride()
	for _, d := range f.Decays {
		usual = max(usual, d.speed)
	}
	return err == nil && !(floats.Norm(r.drift, 2) <= 1e3*usual), unlessOutside(err)
}

// ThrownOutward reports whether, at the top of the ladder, the mean step along a ray ends further out than it began.
func (f *Field) ThrownOutward(direction []float64) (bool, error) {
	r, err := f.readAt(along(direction, f.Radius))
	return err == nil && !(floats.Norm(r.drift, 2) <= 4*f.Radius), unlessOutside(err)
}

// Ladder measures a ray at each radius up to the field's.
func (f *Field) Ladder(direction []float64) ([]Rung, error) {
	rungs := []Rung{}
	for _, radius := range radii[:slices.Index(radii, f.Radius)+1] {
		r, err := f.readAt(along(direction, radius))
		if isOutside(err) || errors.Is(err, chain.ErrBadStep) { // a near point may be off the chain's lattice
			continue
		} else if err != nil {
			return nil, err
		}
		rungs = append(rungs, Rung{radius, maybe.Number(floats.Norm(r.drift, 2)), r.acceptance})
	}
	return rungs, nil
}

func unlessOutside(err error) error {
	if isOutside(err) {
		return nil
	}
	return err
}
