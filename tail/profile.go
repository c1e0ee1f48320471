package tail

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Lead is two points of a set that may be a ridge, the second further out.
type Lead [2][]float64

// mostLeads bounds the leads that are followed, sharpest first.
const mostLeads = 6

// Pursue adds the narrowing ridges that the leads show. Such a ridge need not be highest on any sphere,
// where a harmless direction with a heavier tail draws the search away. So it is followed from plane to plane.
func (e *Explorer) Pursue(ctx context.Context, m *Map, leads []Lead) error {
	type framed struct {
		near, far  []float64
		sharpening float64
	}
	var kept []framed
	g := e.gauges.Get()
	for _, lead := range leads {
		near, far := e.framed(lead[0]), e.framed(lead[1])
		sharpening := e.curvature(g, far) / math.Abs(e.curvature(g, near))
		if sharpening > 2 && !slices.ContainsFunc(kept, func(other framed) bool { return meets(other.far, far, floats.Norm(far, 2)) }) {
			kept = append(kept, framed{near, far, sharpening})
		}
	}
	e.gauges.Put(g)
	slices.SortStableFunc(kept, func(a, b framed) int { return cmp.Compare(b.sharpening, a.sharpening) })

	ridges, err := each(ctx, e, min(len(kept), mostLeads), func(g *gauge, i int) Ridge {
		normal := sphere.Unit(floats.SubTo(make([]float64, e.dim), kept[i].far, kept[i].near))
		for _, z := range [][]float64{kept[i].near, kept[i].far} {
			distance := floats.Dot(z, normal)
			if distance < e.Radius/100 {
				continue
			}
			c := newCrest(z, normal, distance, distance/2)
			if found, _ := g.climb(c, 80); found {
				if r := g.follow(ctx, c); len(r.Sections) > 3 && !r.IsEven() {
					return r
				}
			}
		}
		return Ridge{}
	})
	m.Ridges = distinct(append(m.Ridges, ridges...))
	return err
}

// curvature is the largest fall of log π to both sides of a point, over a small step in two directions.
func (e *Explorer) curvature(g *gauge, z []float64) float64 {
	points := [][]float64{z}
	for i := range 4 {
		points = append(points, floats.AddScaledTo(make([]float64, len(z)), z, e.Radius/60, e.direction("curvature", i)))
	}
	h := g.height(points...)
	if math.IsInf(h[0], -1) {
		return math.Inf(1)
	}
	return 2*h[0] - min(h[1]+h[2], h[3]+h[4])
}
