package flow

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// faces lists the coordinates of a user's own chain that a direction holds at their bounds, as nearly as the field can tell.
func faces(field *drift.Field, direction []float64) []int {
	if field.Own == nil {
		return nil
	}
	return field.Chain.Model.Step().Faces(direction, 200*field.Resolution)
}

// findJump looks for a jump between here and a reading ahead. A face need not be searched for.
func (t *tracer) findJump(ahead drift.Velocity) (before, after drift.Velocity, found bool, err error) {
	field, here := t.field, t.here.Direction
	if field.Own == nil || !ahead.Outside {
		return field.Bisect(t.here, ahead)
	}
	step, share, face := field.Chain.Model.Step(), math.Inf(1), 0
	for i, x := range ahead.Direction {
		if step.Side(i)*x < 0 && here[i]/(here[i]-x) < share {
			share, face = here[i]/(here[i]-x), i
		}
	}
	if share > 1 {
		return field.Bisect(t.here, ahead)
	}
	on := step.Project(sphere.Nudge(sphere.Scaled(1-share, here), share, ahead.Direction))
	on[face] = step.Side(face) * min(field.Resolution, math.Abs(here[face]))
	inside, err := field.At(on)
	if err != nil {
		return before, after, false, err
	}
	if before, after, found, err = field.Bisect(t.here, inside); found || err != nil {
		return before, after, found, err
	}
	ahead.Direction = slices.Clone(on)
	ahead.Direction[face] = -step.Side(face) * field.Resolution
	return inside, ahead, true, nil
}

// traceFromFace follows the one branch from a start on some faces. It goes on only if
// both the step on the faces and the field just inside lead off each of them.
func (t *tracer) traceFromFace(ctx context.Context, direction []float64) ([]Branch, error) {
	field := t.field
	step, met := field.Chain.Model.Step(), faces(field, direction)
	on, inward := slices.Clone(direction), make([]float64, len(direction))
	for _, i := range met {
		on[i], inward[i] = 0, step.Side(i)
	}
	centre, err := field.At(sphere.Unit(on))
	if err != nil {
		return nil, err
	}
	inside, err := field.At(sphere.Nudge(on, 1000*field.Resolution, inward))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(met, func(i int) bool {
		return min(centre.Heading[i]*inward[i], inside.Heading[i]*inward[i]) <= field.Threshold
	}) {
		return []Branch{t.end(Face, direction)}, nil
	}
	branch, err := t.trace(ctx, inside)
	return []Branch{branch}, err
}

// checkCone refuses a start from which a user's own chain cannot be rescaled.
func checkCone(field *drift.Field, direction []float64) error {
	if field.Own != nil && !field.Chain.Model.Step().InCone(direction) {
		return outsideCone{fault.Inputf("the bounds of the state keep the chain from going far along %s", drift.FormatDirection(direction))}
	}
	return nil
}

// An outsideCone is, for a user's own chain, what [chain.ErrNoDensity] is for a target.
type outsideCone struct{ error }

func (e outsideCone) Unwrap() []error { return []error{e.error, chain.ErrNoDensity} }
