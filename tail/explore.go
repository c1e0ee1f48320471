// Package tail maps where a target keeps its mass far out, whatever the sampler.
//
// It finds the maxima of log π on a sphere, and follows each outward as a ridge.
// The height of a ridge and the volume across it give the mass at each radius,
// and so whether the target is proper, and which moments exist.
package tail

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// MaxDimension is the largest at which ridges are searched for. The work grows with its cube.
const MaxDimension = 128

// A Map is what was found far out.
type Map struct {
	Ridges []Ridge
	// Lost counts the searches that had density, and reached no crest that float64 resolves.
	Lost, Searches int
	// Walled means that the density is already zero at some place on the sphere that encloses the bulk.
	Walled bool
}

// An Explorer searches one target. It is safe for concurrent use.
type Explorer struct {
	*landscape
	model   *model.Model
	key     noise.Key
	threads int
	gauges  parallel.Pool[*gauge]
}

// NewExplorer takes a target of at most [MaxDimension].
func NewExplorer(m *model.Model, frame Frame, key noise.Key, threads int) *Explorer {
	l := newLandscape(m, frame)
	return &Explorer{l, m, key, threads, parallel.Pool[*gauge]{New: l.newGauge}}
}

// Evaluations is the number of points at which the density has been computed.
func (e *Explorer) Evaluations() int64 { return e.evaluations.Load() }

// each runs f with a gauge of its own.
func each[T any](ctx context.Context, e *Explorer, n int, f func(g *gauge, i int) T) ([]T, error) {
	return parallel.Map(ctx, e.threads, n, func(i int) (T, error) {
		g := e.gauges.Get()
		defer e.gauges.Put(g)
		return f(g, i), ctx.Err()
	})
}

// Explore searches from both ends of the given axes, and from random directions.
func (e *Explorer) Explore(ctx context.Context, axes []int) (Map, error) {
	starts := e.starts(axes)
	crests, err := each(ctx, e, len(starts), func(g *gauge, i int) *crest {
		c := starts[i]
		if found, _ := g.climb(c, 80+1000/e.dim); !found && !math.IsInf(c.height, -1) {
			return nil
		}
		return c
	})
	if err != nil {
		return Map{}, err
	}
	var m Map
	var found []*crest
	for i, c := range crests {
		switch {
		case c == nil && starts[i].radius > e.Radius: // such a start is often past float64
			continue
		case c == nil:
			m.Lost++
		case math.IsInf(c.height, -1):
			m.Walled = m.Walled || c.radius == e.Radius
			continue
		case !slices.ContainsFunc(found, func(other *crest) bool { return other.radius == c.radius && meets(other.z, c.z, c.radius) }):
			found = append(found, c)
		}
		m.Searches++
	}
	ridges, err := each(ctx, e, len(found), func(g *gauge, i int) Ridge { return g.follow(ctx, found[i]) })
	// A search that starts far out may find only a stub of a ridge that is known from nearer in.
	m.Ridges = slices.DeleteFunc(distinct(ridges), func(r Ridge) bool {
		return (len(r.Sections) < 4 || r.Top().Radius < 2*r.Sections[0].Radius) && r.Trend == Unsettled && r.Sections[0].Radius > e.Radius
	})
	if err == nil {
		m.Ridges, err = each(ctx, e, len(m.Ridges), func(g *gauge, i int) Ridge { return g.straightened(ctx, m.Ridges[i]) })
	}
	g := e.gauges.Get()
	defer e.gauges.Put(g)
	for i := range min(8, 2*e.dim) {
		if ray := g.ray(e.direction("rays", i)); ray.Trend == Endless || ray.Trend == Power && e.dim > 1 {
			m.Ridges = append(m.Ridges, ray)
		}
	}
	return m, err
}

// direction gives random unit vectors in opposite pairs.
func (e *Explorer) direction(purpose string, i int) []float64 {
	return sphere.Scaled(float64(1-i%2*2), e.key.Named(purpose).Derive(uint64(i/2)).Direction(e.dim))
}

func (e *Explorer) starts(axes []int) []*crest {
	var starts []*crest
	add := func(direction []float64, radius float64) {
		starts = append(starts, newCrest(sphere.Scaled(radius, sphere.Unit(direction)), nil, radius, radius/2))
	}
	for i := range 2 * len(axes) { // a little off the axis, which may be a saddle
		direction := sphere.Scaled(1e-3, e.direction("axes", 2*i))
		direction[axes[i/2]] += float64(1 - i%2*2)
		if add(direction, e.Radius); e.dim > 2 && e.dim <= 40 { // nearer in, a neck may draw every search
			add(direction, 3*e.Radius)
		}
	}
	for i := 0; i < 8 && e.dim > 1; i++ {
		add(e.direction("near", i), e.Radius)
		if i < 4 {
			add(e.direction("far", i), 30*e.Radius)
		}
		if i < 2 { // the heaviest tail may be the highest only from far beyond the bulk
			add(e.direction("farthest", i), 1e5*e.Radius)
		}
	}
	return starts
}

// ray measures the cone about a generic direction, which can outweigh a higher but narrower ridge.
func (g *gauge) ray(direction []float64) Ridge {
	var r Ridge
	for _, span := range []float64{1, 1e9, 1e11, flatSpan} {
		z := sphere.Scaled(span*g.Radius, direction)
		height := g.height(z)[0]
		if math.IsInf(height, -1) || !(g.rounding(z) <= g.Rounding) {
			return Ridge{}
		}
		radius := span * g.Radius
		r.Sections = append(r.Sections, Section{Radius: radius, Point: g.Along(z, 1), LogDensity: height, LogMass: height + float64(g.dim-1)*math.Log(radius), Width: radius, z: z})
	}
	r.Decay = decayOf(r.Sections)
	return r
}

// Heaviest is the ridge whose mass falls most slowly. It is nil if there is none.
func (m Map) Heaviest() *Ridge {
	var heaviest *Ridge
	for i, r := range m.Ridges {
		if r.Trend != Unsettled && (heaviest == nil || r.Exponent < heaviest.Exponent) {
			heaviest = &m.Ridges[i]
		}
	}
	return heaviest
}

// Proper says whether the mass in the tails is finite, and is nil if some ridge leaves that open.
func (m Map) Proper() *bool {
	switch heaviest := m.Heaviest(); {
	case heaviest != nil && heaviest.Trend == Endless:
		return new(false)
	case heaviest == nil, 2*m.Lost > m.Searches, slices.ContainsFunc(m.Ridges, Ridge.inDoubt):
		return nil
	}
	return new(true)
}

// inDoubt reports whether a ridge ends before its mass is seen to fall away.
func (r Ridge) inDoubt() bool { return r.Trend == Unsettled && !(r.Exponent > 3) }

// WithDensity returns those of the points at which log π is finite in float64.
func (e *Explorer) WithDensity(points [][]float64) [][]float64 {
	g := e.gauges.Get()
	defer e.gauges.Put(g)
	return slices.DeleteFunc(points, func(x []float64) bool { return math.IsInf(g.height(e.framed(x))[0], -1) })
}
