package lyapunov

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

// The most creases of a formula that are followed, and the most curves on all of them.
const mostCreases, mostCurves = 24, 24

// alongCreases follows the sets where a formula has a kink, a tie or a zero. No ray stays on one that is shifted or bent.
func (t *territory) alongCreases(creases []model.ZeroSet) (tracks []track) {
	if t.chain.Dim() == 1 || len(t.generic) == 0 {
		return nil
	}
	var found []model.Point
	for turn := range 4 {
		for i, crease := range creases {
			direction := t.generic[(i+turn*len(t.generic)/4+turn)%len(t.generic)]
			curve := t.onCrease(crease, direction)
			end, ok := curve(t.top)
			if !ok || len(found) == mostCurves || slices.ContainsFunc(found, func(other model.Point) bool { return t.sameCurve(end, other) }) {
				continue
			}
			// From a point just beside the crease, the way back to it is across it.
			beside := end.Plus(sphere.Scaled(t.stride, t.across(sphere.Unit(end.Float64s()), i)))
			across := t.across(sphere.Unit(end.Float64s()), i)
			if back, ok := crease.Find(beside, 1e-6*t.stride, 0); ok && floats.Norm(beside.Minus(back), 2) > 0 {
				across = sphere.Unit(beside.Minus(back))
			}
			found, tracks = append(found, end), append(tracks, t.withLayers(track{curve: curve}, across)...)
		}
	}
	return tracks
}

// sameCurve reports whether two points lie on one ray, to within a small part of a step.
func (t *territory) sameCurve(a, b model.Point) bool {
	u, v := sphere.Unit(a.Float64s()), sphere.Unit(b.Float64s())
	return sphere.Distance(u, v)*t.top < 0.01*t.stride
}

// onCrease returns the curve of the nearest points to a ray, each brought to about its radius.
func (t *territory) onCrease(crease model.ZeroSet, direction []float64) func(float64) (model.Point, bool) {
	var known sync.Map // the layers beside a curve share its points
	return func(radius float64) (model.Point, bool) {
		if at, ok := known.Load(radius); ok {
			return at.(model.Point), at.(model.Point).Dim() > 0
		}
		at, heading := model.Point{}, direction
		for range 2 {
			var found bool
			if at, found = crease.Find(model.NewPoint(sphere.Scaled(radius, heading)...), 1e-6*t.stride, radius/100); !found {
				break
			}
			heading = sphere.Unit(at.Float64s())
		}
		known.Store(radius, at)
		return at, at.Dim() > 0
	}
}

// addRidges follows the maxima of the density on ever larger spheres, as far as float64 resolves them.
func (t *territory) addRidges(ctx context.Context) error {
	const mostRidges = 8
	c, dim := t.chain, t.chain.Dim()
	if dim == 1 || dim > tail.MaxDimension/4 || c.BlackBox != nil {
		return nil
	}
	frame := tail.NewFrame(c.Sampler.Scale(), make([]float64, dim), nil)
	found, err := tail.NewExplorer(c.Model, frame, t.key, c.Options.Threads).Explore(ctx, graph.Span(0, min(dim, 8)))
	for i, ridge := range found.Ridges[:min(len(found.Ridges), mostRidges)] {
		k := track{reach: floats.Norm(ridge.Top().Point, 2), curve: func(radius float64) (model.Point, bool) {
			miss := func(s tail.Section) float64 { return math.Abs(math.Log(floats.Norm(s.Point, 2) / radius)) }
			nearest := slices.MinFunc(ridge.Sections, func(a, b tail.Section) int { return int(math.Copysign(1, miss(a)-miss(b))) })
			return model.NewPoint(nearest.Point...), miss(nearest) < 1.2
		}}
		if k.reach >= 1e4*t.stride {
			t.tracks = append(t.tracks, t.withLayers(k, t.across(ridge.Direction(), i))[:5]...)
			t.special = sphere.AddNew(t.special, ridge.Direction(), 1e-3)
		}
	}
	return err
}

// climb turns a direction to raise a score, by a compass search of at most so many trials. It keeps to its face.
func (t *territory) climb(direction []float64, best float64, trials int, score func([]float64) (float64, error)) ([]float64, error) {
	for size := 0.2; size > 1e-3 && len(direction) > 1; {
		improved := false
		for i := range 2 * len(direction) {
			trial := slices.Clone(direction)
			if trial[i/2] += size * float64(1-i%2*2); direction[i/2] == 0 && t.chain.Model.IsChain() {
				continue
			} else if trials--; trials < 0 {
				return direction, nil
			}
			trial = t.intoCone(trial)
			value, err := score(trial)
			if err != nil {
				return nil, err
			} else if value > best+1e-4*math.Abs(best) {
				direction, best, improved = trial, value, true
			}
		}
		if !improved {
			size /= 3
		}
	}
	return direction, nil
}
