package stability

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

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
		heading := drift.FormatDirection(b.Heading)
		switch b.Fate {
		case flow.Singular:
			e.doubt(b.Heading, "flows run into a jump of the field along %s: the ODE says nothing on such a ridge or face, where the chain may be slow or stuck", heading)
			e.noteSingular(b.Heading)
		case flow.Unresolved:
			e.doubt(b.Heading, "a flow could not be followed past %s", heading)
		case flow.Escapes:
			e.doubt(b.Heading, "a flow leaves for infinity along %s, but that ray is not seen to attract its neighbours", heading)
			if err := e.testEscape(ctx, b); err != nil {
				return err
			}
		}
		for _, crossing := range b.Crossings {
			e.noteSingular(crossing)
		}
	}
	e.decays = slices.DeleteFunc(e.decays, func(d drift.Decay) bool { return d.Trend == drift.Outside })
	for _, d := range e.decays {
		if !d.OutrunsNoise() && e.field.Obstacle == "" {
			e.doubt(d.Direction, "%s", d.Describe())
			break
		}
	}
	return nil
}

// noteSingular adds a jump that a flow met. In two dimensions the scan has usually found it.
func (e *evidence) noteSingular(direction []float64) {
	if len(direction) == 2 || len(e.singular) < 16 {
		e.singular = sphere.AddNew(e.singular, direction, 1e-3)
	}
}

// testEscape sees whether starts around an outward ray leave too. A ray that repels proves nothing.
func (e *evidence) testEscape(ctx context.Context, b flow.Branch) error {
	if e.escape != nil || e.field.Obstacle != "" || !b.Decays[len(b.Decays)-1].OutrunsNoise() {
		return nil
	}
	var starts [][]float64
	for i := range 4 {
		across := sphere.Unit(sphere.Tangent(b.Heading, e.field.Chain.Key("escape").Derive(uint64(i)).Direction(len(b.Heading))))
		starts = append(starts, sphere.Nudge(b.Heading, 1e-3, across), sphere.Nudge(b.Heading, -1e-3, across))
	}
	neighbours, err := followAll(ctx, e.field, starts, 0)
	if len(neighbours) > 0 && !slices.ContainsFunc(neighbours, func(b flow.Branch) bool { return b.Fate != flow.Escapes }) {
		e.escape = b.Heading
	}
	return err
}

// inspectTerms follows each term of a mixture on its own, since one can hold a
// ridge or a narrow cone that draws in no flow of the whole. It returns the
// directions in which the terms reach furthest.
func (e *evidence) inspectTerms(ctx context.Context) ([][]float64, error) {
	const mostTerms = 32
	c := e.field.Chain
	walk, err := sampler.Settings{}.New(c.Dim())
	if err != nil || c.Dim() == 1 {
		return nil, err
	}
	var landmarks [][]float64
	for _, term := range c.Model.Terms(mostTerms) {
		field, err := drift.Survey(ctx, c.With(term, walk.WithScale(c.Sampler.Scale())))
		if err != nil {
			return nil, err
		}
		if math.IsNaN(field.Beta) { // no mass in the tails, or no drift there
			continue
		}
		starts := surveyed(field)
		branches, err := followAll(ctx, field, [][]float64{starts[0], starts[len(starts)/4], starts[len(starts)/2], starts[3*len(starts)/4]}, 0)
		if err != nil {
			return nil, err
		}
		for _, b := range branches {
			if b.Fate == flow.Singular || b.Fate == flow.Unresolved {
				e.doubt(b.Heading, "one term of the mixture has a ridge or face along %s, which may hold the chain", drift.FormatDirection(b.Heading))
				continue
			}
			landmarks = sphere.AddNew(sphere.AddNew(landmarks, b.Heading, 1e-4), sphere.Scaled(-1, b.Heading), 1e-4)
		}
	}
	return landmarks, nil
}

// inspectHazards looks, at the zeros that the formula shows, for a density that
// grows without bound, or a gradient that does. Either drives acceptance to zero.
func (e *evidence) inspectHazards(ctx context.Context) error {
	const mostHazards = 64
	c := e.field.Chain
	hazards := c.Model.Hazards()
	var starts [][]float64
	for i, radius := range []float64{0.3, 3, 30} {
		direction := c.Key("hazards").Derive(uint64(i)).Direction(c.Dim())
		starts = append(starts, sphere.Scaled(radius, direction), sphere.Scaled(-radius, direction))
	}
	type finding struct{ pole, cusp []float64 }
	findings, err := parallel.Map(ctx, c.Options.Threads, min(len(hazards), mostHazards)*len(starts), func(i int) (f finding, _ error) {
		start := starts[i%len(starts)]
		root := hazards[i/len(starts)].Root(start)
		if root == nil {
			return f, nil
		}
		for _, side := range []float64{1, -1} {
			density, gradient := approach(c.Model, root, sphere.Scaled(side, sphere.Unit(floats.SubTo(make([]float64, len(root)), start, root))))
			if density {
				f.pole = root
			} else if gradient && !c.Sampler.Symmetric() {
				f.cusp = root
			}
		}
		return f, nil
	})
	for _, f := range findings {
		if f.pole != nil {
			e.doubt(nil, "the density grows without bound at %s, so acceptance falls toward zero there", formatPlace(f.pole))
			break
		}
		if f.cusp != nil && e.sticky == "" {
			e.sticky = "the gradient grows without bound at " + formatPlace(f.cusp) + ", so acceptance falls toward zero there"
		}
	}
	return err
}

func formatPlace(x []float64) string {
	rounded := make([]float64, len(x))
	for i := range x {
		rounded[i] = math.Round(x[i]*1e9) / 1e9
	}
	return model.FormatVector(rounded)
}

// approach reports whether log π, and the log of its gradient, keep rising on the way to a point.
func approach(m *model.Model, point, from []float64) (density, gradient bool) {
	var densities, gradients [3]float64
	for i, distance := range []float64{1e-6, 1e-9, 1e-12} {
		value, slope := m.LogDensity(model.NewPoint(point...).Plus(sphere.Scaled(distance*(1e-3+floats.Norm(point, 2)), from)))
		if math.IsNaN(value) || math.IsInf(value, -1) {
			return false, false
		}
		densities[i], gradients[i] = value, math.Log(floats.Norm(slope, 2))
	}
	rises := func(y [3]float64) bool { return y[2]-y[1] > max(1e-6, (y[1]-y[0])/2) || math.IsInf(y[2], 1) }
	return rises(densities), rises(gradients)
}
