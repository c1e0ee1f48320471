package stability

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A band is a strip on or across which the step of a user's own chain changes, far out.
type band struct {
	direction []float64
	// covered means that it lies in the layer of a face or a jump, where bursts see it.
	covered bool
}

// findStrips returns those within some distance of a ray: where a condition of the step changes, or the zeros within it hide another drift.
func (e *evidence) findStrips(ray []float64, within float64) (strips []band, err error) {
	f, m := e.field, e.field.Chain.Model
	start, switches := f.OwnState(ray, f.Radius), m.Switches(64)
	for i, set := range append(switches, m.Creases(64)...) {
		point, found := set.Find(start, 1e-30*f.Stride(), f.Radius/1e3)
		if !found || sphere.Distance(sphere.Unit(point.Float64s()), ray) > within {
			continue
		}
		across := sphere.Unit(start.Minus(point))
		if floats.Norm(across, 2) == 0 { // a product of conditions, which is 0 all around
			continue
		}
		strays := i < len(switches)
		if !strays {
			if strays, err = f.Strays(point, across); err != nil {
				return nil, err
			}
		}
		if strays {
			strips = append(strips, band{sphere.Unit(point.Float64s()), e.slider != nil && e.isInLayer(set, point, across)})
		}
	}
	return strips, nil
}

// isInLayer reports whether a point of a strip is a few steps from a face, or from a cone on which the field jumps or nothing changes.
func (e *evidence) isInLayer(set model.ZeroSet, point model.Point, across []float64) bool {
	f, step := e.field, e.field.Chain.Model.Step()
	depth, direction := drift.LayerDepth*f.Stride(), sphere.Unit(point.Float64s())
	if i := floats.MaxIdx(floats.MulTo(make([]float64, len(across)), across, across)); step.Side(i) != 0 && across[i]*across[i] > 1-1e-12 {
		return step.Side(i)*(point.At(i)-step.Bound(i)) <= drift.LayerDepth*f.Chain.Sampler.Scale().Sizes()[i]
	}
	// Far out no rounded direction shows how far the strip is from the cone through the origin, so it is found again nearer.
	const nearer = 1e6
	near, found := set.Find(model.NewPoint(sphere.Scaled(nearer*depth, direction)...), 1e-6*depth, depth)
	if !found || floats.Norm(sphere.Tangent(direction, near.Float64s()), 2) > depth {
		return false
	}
	if around, err := f.Sides(direction); err != nil || len(around.Sides) > 1 {
		return err == nil
	}
	strays, err := f.Strays(point, across) // which of two queues is the shorter is no matter where a third is shorter still
	return err == nil && !strays
}

// inspectLayers notes what bursts along the faces and jumps may have missed.
func (e *evidence) inspectLayers() {
	f := e.field
	for _, direction := range e.layers(2) {
		if tails := f.LayerTails(direction); tails.Moments < f.Own.Tails.Moments || f.Own.Tails.Light() && !tails.Light() {
			e.escape = nil
			e.doubt(direction, "steps on the face along %s may have heavier tails than those inside, and bursts would not show that", drift.FormatDirection(direction))
			return
		}
	}
}

// layers returns so many directions on each face, and those of the jumps.
func (e *evidence) layers(count int) (directions [][]float64) {
	for _, held := range e.faces() {
		directions = append(directions, e.onFace(held, count)...)
	}
	step := e.field.Chain.Model.Step()
	return append(directions, slices.DeleteFunc(slices.Clone(e.singular), func(direction []float64) bool { return step.Faces(direction, 1e-6) != nil })...)
}

// findDescent looks for a norm that falls along the field, and along the averaged velocity on each face and jump.
// That gives a geometric rate, which stability alone does not (Gamarnik and Meyn). It notes why there is none, if so.
func (e *evidence) findDescent(ctx context.Context) error {
	const generic, onCircle = 64, 360
	f, dim := e.field, e.field.Chain.Dim()
	if e.obstacleToRate != "" {
		return nil
	} else if len(e.bounded()) > mostBounds {
		e.obstacleToRate = fmt.Sprintf("with more than %d bounded coordinates not every face is visited", mostBounds)
		return nil
	}
	var motions []motion
	inside := slices.Concat(e.onFace(nil, generic), e.nearEdges(nil))
	if dim == 2 {
		for k := range onCircle { // those outside the cone cost nothing
			sin, cos := math.Sincos(2 * math.Pi * (float64(k) + 0.5) / onCircle)
			inside = append(inside, []float64{cos, sin})
		}
		for _, jump := range e.singular {
			across := []float64{-jump[1], jump[0]}
			inside = append(inside, sphere.Nudge(jump, 1e-4, across), sphere.Nudge(jump, -1e-4, across))
		}
	}
	velocities, err := parallel.Map(ctx, f.Chain.Options.Threads, len(inside), func(i int) (drift.Velocity, error) { return f.At(inside[i]) })
	if err != nil {
		return err
	}
	for _, v := range velocities {
		if !v.Outside {
			motions = append(motions, motion{v.Direction, v.Vector(), make([]float64, dim)})
		}
	}
	onLayers := e.layers(4)
	for _, held := range e.faces() {
		onLayers = append(onLayers, e.nearEdges(held)...)
	}
	for _, direction := range onLayers {
		glides, err := e.slider.Glides(ctx, direction)
		if err != nil {
			return err
		} else if glides == nil {
			e.obstacleToRate = "no steady speed was measured along " + drift.FormatDirection(direction)
			return nil
		}
		for _, g := range glides {
			motions = append(motions, motion{direction, g.Velocity, g.StdErr})
		}
	}
	if !hasFallingNorm(motions) {
		e.obstacleToRate = "no quadratic norm was found to fall both inside and along every face and jump"
	}
	return nil
}

// nearEdges returns directions within a face, next to each of its axes.
func (e *evidence) nearEdges(held []int) (directions [][]float64) {
	step := e.field.Chain.Model.Step()
	for _, axis := range axes(e.field.Chain.Dim(), 2*mostBounds) {
		if step.InCone(axis) && !slices.ContainsFunc(held, func(i int) bool { return axis[i] != 0 }) {
			directions = append(directions, sphere.Nudge(axis, 1e-3, e.onFace(held, 1)[0]))
		}
	}
	return directions
}
