package drift

import (
	"context"
	"errors"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
)

// FindDensity returns an error if the density is positive nowhere that it is tried,
// or if the survey met a step that a user's own chain cannot take.
func (f *Field) FindDensity(ctx context.Context) error {
	if f.Own != nil {
		return f.Own.fault
	}
	if len(f.Decays) > 0 || f.Chain.BlackBox != nil && f.Radius == 0 {
		return nil
	}
	directions := genericDirections(f.Chain)
	ratio := 1 + 0.02*float64(min(f.Chain.Dim(), 100))
	for radius := 1e-4; radius < 1e6 && ctx.Err() == nil; radius *= ratio {
		for _, direction := range directions {
			if _, err := f.actual.read(along(direction, radius), nil); !errors.Is(err, chain.ErrNoDensity) {
				return nil
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.Inputf("%w wherever it was tried: on %d rays, from radius 1e-4 outward", chain.ErrNoDensity, len(directions))
}
