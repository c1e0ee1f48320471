package stability

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// inspectHazards looks, at a finite distance, for a density that grows without
// bound, or a gradient that does. Either drives acceptance to zero.
func (e *evidence) inspectHazards(ctx context.Context) error {
	c := e.field.Chain
	hazards, step := c.Model.Hazards(e.affordable(64)), slices.Min(c.Sampler.Scale().Sizes())
	var starts [][]float64
	for i, radius := range []float64{0.3, 3, 30} {
		direction := c.Key("hazards").Derive(uint64(i)).Direction(c.Dim())
		starts = append(starts, sphere.Scaled(radius, direction), sphere.Scaled(-radius, direction))
	}
	type finding struct {
		pole, cusp []float64
		root       model.Point
		order      float64
	}
	findings, err := parallel.Map(ctx, c.Options.Threads, len(hazards)*len(starts), func(i int) (f finding, _ error) {
		start := model.NewPoint(starts[i%len(starts)]...)
		hazard := hazards[i/len(starts)]
		root, found := rootNear(hazard, start, step)
		if !found {
			return f, nil
		}
		// A pole that grows like a logarithm, and a sharp cusp, differ only very near.
		distances := [4]float64{1e-6, 1e-9, 1e-12, 0}
		if nearer, found := hazard.Find(root, 1e-250*step, 0); found {
			root, distances = nearer, [4]float64{1e-60, 1e-120, 1e-240, 0}
		}
		for _, side := range []float64{step, -step} {
			density, gradient, order := approach(c.Model, root, distances, sphere.Scaled(side, sphere.Unit(start.Minus(root))))
			if density {
				f.pole, f.root, f.order = root.Float64s(), root, max(f.order, order)
			} else if gradient && e.fearsCusps() {
				f.cusp = root.Float64s()
			}
		}
		return f, nil
	})
	weighed := map[[2]float64]poleMass{} // by hazard and order
	for i, f := range findings {
		like := [2]float64{float64(i / len(starts)), math.Round(100 * f.order)}
		if _, known := weighed[like]; !known && f.pole != nil {
			weighed[like] = e.weighPole(hazards[i/len(starts)], f.root, f.order, step)
		}
		e.noteHazards(f.pole, f.cusp, weighed[like])
	}
	return err
}

func rootNear(hazard model.ZeroSet, start model.Point, step float64) (model.Point, bool) {
	if root, found := hazard.Find(start, 1e-16*step, 0); found {
		return root, true
	}
	return hazard.Find(hazard.Descend(hazard.Descend(start)), 1e-16*step, 0)
}

// A poleMass says whether the mass around a pole is finite.
type poleMass int

const (
	finiteMass poleMass = iota
	unknownMass
	infiniteMass
)

// weighPole compares the order of a pole with the number of directions that lead off it. From that order on the mass is
// infinite. Below it the mass is finite, if the density falls alike in all of them: then its gradients span as many.
func (e *evidence) weighPole(hazard model.ZeroSet, root model.Point, order, step float64) poleMass {
	if order < 0.99 {
		return finiteMass
	}
	c := e.field.Chain
	var normals, gradients [][]float64
	for i := 0; i == len(normals) && i < c.Dim(); i++ {
		near := root.Plus(sphere.Scaled(1e-8*step, c.Key("poles").Derive(uint64(i)).Direction(c.Dim())))
		back, found := rootNear(hazard, near, step)
		if !found || i > 8 {
			return unknownMass
		}
		_, gradient := c.Model.LogDensity(near)
		normals, gradients = extendBasis(normals, near.Minus(back)), extendBasis(gradients, gradient)
	}
	switch excess := order - float64(len(normals)); {
	case excess > 0.01 || math.Abs(excess) < 1e-6:
		return infiniteMass
	case excess < -0.01 && len(gradients) == len(normals):
		return finiteMass
	}
	return unknownMass
}

// extendBasis adds the part of a vector that an orthonormal basis does not span, unless that is negligible.
func extendBasis(basis [][]float64, v []float64) [][]float64 {
	v = sphere.Unit(v)
	for _, earlier := range basis {
		v = sphere.Tangent(earlier, v)
	}
	if floats.Norm(v, 2) > 1e-4 {
		return append(basis, sphere.Unit(v))
	}
	return basis
}

// fearsCusps reports whether an unbounded gradient gives an unbounded step.
func (e *evidence) fearsCusps() bool {
	traits := e.field.Chain.Sampler.Traits()
	return traits.Gradient && !traits.Bounded
}

func (e *evidence) noteHazards(pole, cusp []float64, mass poleMass) {
	if pole != nil {
		if mass >= e.poleMass {
			e.pole, e.poleMass = pole, mass
		}
		e.doubt(nil, "the density grows without bound at %s, so acceptance falls toward zero there", formatPlace(pole))
	}
	if cusp != nil && e.field.Chain.Sampler.Traits().Unadjusted {
		e.thrown = true
		e.doubt(nil, "the gradient grows without bound at %s, and no test stops the chain from being thrown any distance", formatPlace(cusp))
	} else if cusp != nil && e.sticky == "" {
		e.cusp = cusp
		e.sticky = "the gradient grows without bound at " + formatPlace(cusp) + ", so acceptance falls toward zero there"
	}
}

func formatPlace(x []float64) string {
	rounded := make([]float64, len(x))
	for i := range x {
		rounded[i] = math.Round(x[i]*1e9) / 1e9
	}
	return model.FormatVector(rounded)
}

// approach reports whether log π, and the log of its gradient, keep rising on
// the way to a point. Near a pole they rise no less from each distance to the next. The order is that of the density's pole.
func approach(m *model.Model, point model.Point, distances [4]float64, from []float64) (density, gradient bool, order float64) {
	var densities, gradients [4]float64
	for i, distance := range distances {
		value, slope := m.LogDensity(point.Plus(sphere.Scaled(distance, from)))
		if distance > 0 && (math.IsNaN(value) || math.IsInf(value, -1)) {
			return false, false, 0
		}
		densities[i], gradients[i] = value, math.Log(floats.Norm(slope, 2))
	}
	rises := func(y [4]float64) bool {
		last := y[2] - y[1]
		return last > 1e-6 && (last > 0.9*(y[1]-y[0]) || math.IsInf(y[3], 1)) || math.IsInf(y[2], 1)
	}
	return rises(densities), rises(gradients), (densities[2] - densities[1]) / math.Log(distances[1]/distances[2])
}
