package drift

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// A Limit is the limit field at a point, h(x) = lim r^β·Δ(rx).
type Limit struct {
	// Field is nil off the cone O, and for a chain with no fluid limit.
	Field  []maybe.Number `json:"limit"`
	StdErr []maybe.Number `json:"limit_stderr"`
	// Reason says why Field is nil.
	Reason string `json:"limit_reason,omitempty"`
}

// Limit measures h(x) as carefully as [Measure] does the drift.
func (f *Field) Limit(ctx context.Context, x []float64) (Limit, error) {
	length, direction := floats.Norm(x, 2), sphere.Unit(x)
	switch {
	case f.Obstacle != "":
		return Limit{Reason: f.Obstacle}, nil
	case length == 0:
		return Limit{Reason: "the origin has no direction"}, nil
	case f.offCone(direction) != "":
		return Limit{Reason: f.offCone(direction)}, nil
	}
	around, err := f.Sides(direction)
	switch {
	case err != nil:
		return Limit{}, err
	case around.Centre.Outside:
		return Limit{Reason: "the density is zero far out in this direction"}, nil
	case !around.Regular:
		return Limit{Reason: "the field jumps here, so this direction is outside the cone O"}, nil
	}
	decay, err := f.Decay(direction)
	if err != nil {
		return Limit{}, err
	}
	if decay.SlowerThan(f.Beta) {
		return Limit{Field: make([]maybe.Number, len(x)), StdErr: make([]maybe.Number, len(x))}, nil
	}
	estimate, err := Measure(ctx, f.limiting.chain, along(direction, f.Radius))
	factor := maybe.Number(math.Exp(f.logGain - f.Beta*math.Log(length)))
	for i := range estimate.Drift {
		estimate.Drift[i] *= factor
		estimate.StdErr[i] *= factor
	}
	return Limit{Field: estimate.Drift, StdErr: estimate.StdErr}, err
}
