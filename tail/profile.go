package tail

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Lead is a set that may be a ridge: two of its points, and one Beside the far one.
type Lead struct{ Near, Far, Beside []float64 }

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
		near, far, across := e.framed(lead.Near), e.framed(lead.Far), e.framed(lead.Beside)
		across = sphere.Scaled(e.Radius/60, sphere.Unit(floats.SubTo(across, across, far)))
		sharpening := g.curvature(far, across) / math.Abs(g.curvature(near, across))
		if sharpening > 1.5 && !slices.ContainsFunc(kept, func(other framed) bool { return meets(other.far, far, floats.Norm(far, 2)) }) {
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

// straightened follows a neck again, from plane to plane. Its wide directions bend on a sphere,
// by more than it is thick, so there its mass is taken for far less than it is.
func (g *gauge) straightened(ctx context.Context, r Ridge) Ridge {
	first, top := r.Sections[0], r.Top()
	if g.dim < 3 || len(r.Sections) < 3 || top.Width > first.Width/1e3 || r.Narrowing(1.5) < 2 {
		return r
	}
	normal := sphere.Unit(floats.SubTo(make([]float64, g.dim), top.z, r.Sections[len(r.Sections)-2].z))
	distance := floats.Dot(first.z, normal)
	if distance < first.Radius/10 {
		return r
	}
	c := newCrest(first.z, normal, distance, distance/2)
	if found, _ := g.climb(c, 80); found {
		if flat, _ := g.continued(ctx, c); len(flat.Sections) >= 3 && flat.Top().Width < flat.Sections[0].Width/100 {
			return flat
		}
	}
	return r
}

// curvature is the fall of log π over a step to each side of a point, summed.
func (g *gauge) curvature(z, step []float64) float64 {
	h := g.height(z, floats.AddTo(make([]float64, len(z)), z, step), floats.SubTo(make([]float64, len(z)), z, step))
	if math.IsInf(h[0], -1) {
		return math.Inf(1)
	}
	return 2*h[0] - h[1] - h[2]
}
