package stability

import (
	"cmp"
	"context"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// inspectSampler notes what the sampler itself puts in the way of a verdict, and reports whether flows can be trusted.
func (e *evidence) inspectSampler() bool {
	switch f := e.field; {
	case f.Obstacle != "":
		return f.Noise == ""
	case f.Noise != "":
		e.doubt(nil, "%s", f.Noise)
		return false
	case f.Radius < 1e3*f.Stride():
		e.doubt(nil, "the tails can be read only to radius %g, which is not far for steps of %.3g", f.Radius, f.Stride())
		return false
	case f.Chain.Sampler.Traits().Unadjusted && f.Walled:
		e.doubt(nil, "the density is zero in some directions, and no test keeps the chain out of them")
	}
	return true
}

// inspectRays fits the power law along part of the scan's grid, and looks for
// frozen ridges on the axes, where the formula's own structure tends to put them.
func (e *evidence) inspectRays(ctx context.Context, grid [][]float64) error {
	var rays [][]float64
	for i := 0; i < len(grid); i += 4 {
		rays = append(rays, grid[i])
	}
	decays, err := e.field.DecaysAlong(ctx, append(rays, axes(e.field.Chain.Dim(), 100)...))
	for i, d := range decays {
		if d.Trend == drift.Frozen || d.Trend != drift.Outside && i < len(rays) {
			e.decays = append(e.decays, d)
		}
	}
	return err
}

// inspectBranches notes each flow that does not come home, and each ray with no ordinary drift.
func (e *evidence) inspectBranches(ctx context.Context) error {
	for _, b := range e.branches {
		e.decays = append(e.decays, b.Decays...)
	}
	e.decays = slices.DeleteFunc(e.decays, func(d drift.Decay) bool { return d.Trend == drift.Outside })
	for _, d := range e.decays {
		if !d.OutrunsNoise() && e.field.Obstacle == "" {
			e.doubt(d.Direction, "%s", d.Describe())
			break
		}
	}
	for _, b := range e.branches {
		heading := drift.FormatDirection(b.Heading)
		switch b.Fate {
		case flow.Singular:
			e.doubt(b.Heading, "flows run into a jump of the field along %s: the ODE says nothing on such a ridge or face, where the chain may be slow or stuck", heading)
			e.noteSingular(b.Heading)
		case flow.Face:
			e.doubt(b.Heading, "flows run into the face along %s: no steady speed along it was measured, so the chain may slide in or out", heading)
		case flow.Unresolved:
			if b.Cycle.Known() {
				e.doubt(b.Heading, "each cycle through %s multiplies the radius by about %.3g, which is too near 1 to decide", heading, b.Cycle)
			} else {
				e.doubt(b.Heading, "a flow could not be followed past %s", heading)
			}
		case flow.Stalls:
			e.doubt(b.Heading, "a flow comes to a stop along %s", heading)
		case flow.Escapes:
			e.doubt(b.Heading, "a flow heads out along %s, but that ray is not seen to carry its neighbours to infinity", heading)
			if err := e.testEscape(ctx, b); err != nil {
				return err
			}
		}
		for _, crossing := range b.Crossings {
			e.noteSingular(crossing)
		}
	}
	return nil
}

// changeBeyondLadder is the sign of the change in log π along a ray, from the top
// of a ladder that was cut short to where it would have ended. The term that cut
// it may take over, and its sign is known even where its size is not.
func (e *evidence) changeBeyondLadder(direction []float64) int {
	if e.field.Radius >= drift.UsualTop || e.field.Chain.BlackBox != nil { // whose decays look further
		return 0
	}
	depth := func(radius float64) float64 {
		return e.field.Chain.Model.Depth(model.NewPoint(sphere.Scaled(radius, direction)...))
	}
	return cmp.Compare(depth(e.field.Radius), depth(drift.UsualTop))
}

const risesAgain = "along %s the density rises again past radius %g, where the drift cannot be read"

// inspectBeyondLadder notes a density that rises again past a short ladder.
func (e *evidence) inspectBeyondLadder() {
	for _, direction := range slices.Concat(surveyed(e.field), axes(e.field.Chain.Dim(), 100)) {
		if e.changeBeyondLadder(direction) > 0 {
			e.doubt(direction, risesAgain, drift.FormatDirection(direction), e.field.Radius)
		}
	}
}

// noteSingular adds a jump that a flow met. In two dimensions the scan has usually found it.
func (e *evidence) noteSingular(direction []float64) {
	if len(direction) == 2 || len(e.singular) < 16 {
		e.singular = sphere.AddNew(e.singular, direction, 1e-3)
	}
}

// testEscape sees whether starts around an outward ray leave too. A ray that repels proves nothing.
func (e *evidence) testEscape(ctx context.Context, b flow.Branch) error {
	if e.escape != nil || e.field.Obstacle != "" || !b.Decays[len(b.Decays)-1].OutrunsNoise() || e.changeBeyondLadder(b.Heading) < 0 {
		return nil
	}
	var starts [][]float64
	for i := range 4 {
		across := sphere.Across(b.Heading, e.field.Chain.Key("escape").Derive(uint64(i)).Direction(len(b.Heading)))
		starts = append(starts, sphere.Nudge(b.Heading, 1e-3, across), sphere.Nudge(b.Heading, -1e-3, across))
	}
	neighbours, err := e.follow(ctx, starts, 0)
	if all(neighbours, escapes) {
		e.escape = b.Heading
	}
	return err
}
