package tail

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A Section is where a ridge crosses a sphere about the centre.
type Section struct {
	Radius     float64   // in the frame
	Point      []float64 // the highest, in the model's coordinates
	LogDensity float64
	// LogMass is the mass for each unit of radius, up to the constants of the target and the frame.
	LogMass float64
	// Width is the least, in the frame.
	Width float64

	z, normal []float64   // as a crest has them
	across    [][]float64 // its shortest rows
}

// A Ridge is a line of maxima of log π on ever larger spheres.
type Ridge struct {
	Sections []Section
	Decay
}

// Top is the last section.
func (r Ridge) Top() Section { return r.Sections[len(r.Sections)-1] }

// Direction is the unit vector in which the ridge runs at its top.
func (r Ridge) Direction() []float64 {
	top := r.Top().Point
	if len(r.Sections) == 1 {
		return sphere.Unit(top)
	}
	return sphere.Unit(floats.SubTo(make([]float64, len(top)), top, r.Sections[len(r.Sections)-2].Point))
}

const (
	// A ridge is followed to usualSpan times the bulk's radius, and to flatSpan while its mass does not fall away.
	usualSpan, flatSpan = 1e7, 1e13
	// It ends where log π is rounded too much, or a width nears the spacing of float64.
	leastWidth = 1e-13
	// From one section to the next, the radius grows by at most a factor e^longestStride, and a width shrinks by at most about e^mostNarrowing.
	longestStride, mostNarrowing = math.Ln10, 3
	mostTries                    = 50
)

// section measures a crest, and reports whether float64 resolves it.
func (g *gauge) section(c *crest) (Section, bool) {
	least, greatest, logVolume := c.align()
	s := Section{Radius: c.radius, Point: g.Along(c.z, 1), LogDensity: c.height, Width: least, z: c.z, normal: c.normal}
	if !(least > leastWidth*max(greatest, c.radius)) || !(g.rounding(c.z) <= g.Rounding) {
		return s, false
	}
	breadths := g.breadths(c)
	s.LogMass = c.height + logVolume + sumOfLogs(breadths)
	for k := c.rows() - 1; k >= max(c.rows()-narrowRows, 0); k-- {
		row := slices.Clone(c.basis.RawRowView(k))
		// Beside a wall the length of a row says little. A normal's breadth is √(2π) widths.
		if width := floats.Norm(row, 2) * breadths[k] / math.Sqrt(2*math.Pi); s.across == nil || width < s.Width {
			s.Width = width
		}
		s.across = append(s.across, row)
	}
	return s, s.LogMass-s.LogMass == 0
}

// follow continues a crest outward. Where it peters out, the search begins again further on.
func (g *gauge) follow(ctx context.Context, c *crest) Ridge {
	r, lost := g.continued(ctx, g.retreated(c))
	for restarts := 0; lost && r.Trend == Unsettled && restarts < 3; restarts++ {
		top := r.Top()
		c = newCrest(sphere.Scaled(1.5, top.z), c.normal, 1.5*top.Radius, 0.75*top.Radius)
		if found, _ := g.climb(c, 80); !found {
			break
		}
		further, lostAgain := g.continued(ctx, c)
		if len(further.Sections) == 0 {
			break
		}
		r, lost = further, lostAgain
	}
	// A neck that is long beside the bulk is nearly past float64 where the searches begin, so it is picked up nearer in.
	if r.Trend == Unsettled && len(r.Sections) > 0 && r.Sections[0].Width < 1e-3 && r.Top().Radius < 3*r.Sections[0].Radius {
		first := r.Sections[0]
		c = newCrest(sphere.Scaled(0.4, first.z), c.normal, 0.4*first.Radius, 0.2*first.Radius)
		if found, _ := g.climb(c, 80); found {
			if longer, _ := g.continued(ctx, c); len(longer.Sections) > 3 && floats.Dot(longer.Direction(), r.Direction()) > 0.9 {
				return longer
			}
		}
	}
	return r
}

// retreated traces a narrow crest that was found far out back toward the bulk, where a chain can be run on it.
func (g *gauge) retreated(c *crest) *crest {
	for c.radius > 10*g.Radius {
		width, _, _ := c.align()
		if !(width < 1e-2) {
			break
		}
		next := c.clone()
		next.radius, next.reach = c.radius/2, c.radius/4
		next.moveTo(sphere.Scaled(0.5, c.z))
		found, _ := g.climb(next, 40)
		if wider, _, _ := next.align(); !found || wider > 30*width || sphere.Distance(sphere.Unit(next.z), sphere.Unit(c.z)) > 0.3 {
			break
		}
		c = next
	}
	return c
}

// continued also reports whether the crest was lost before float64 gave out.
func (g *gauge) continued(ctx context.Context, c *crest) (r Ridge, lost bool) {
	first, resolved := g.section(c)
	if !resolved {
		return r, false
	}
	r.Sections = []Section{first}
	for stride, failures, tries := 0.4, 0, 0; failures < 3 && stride > 0.04 && tries < mostTries && ctx.Err() == nil; tries++ {
		top, span := r.Top(), usualSpan
		if r.Decay = decayOf(r.Sections); r.Trend != Light && !(r.Trend == Power && r.Exponent > 0.1) {
			span = flatSpan
		}
		if top.Radius >= span*g.Radius {
			break
		}
		next := g.predict(c, r.Sections, top.Radius*math.Exp(stride))
		found, rounds := g.climb(next, 30)
		var s Section
		if found {
			if s, found = g.section(next); !found {
				stride, failures = stride/2, failures+1
				continue
			}
		}
		// A crest that lands far from the last, or is far wider, has slid to another ridge, or been overtaken on the way.
		if !found || (sphere.Distance(sphere.Unit(top.z), sphere.Unit(s.z)) > 0.5 || s.Width > 10*math.Exp(stride)*top.Width) && stride > 0.15 {
			stride, lost = stride/2, true
			continue
		}
		lost = false
		narrowing := math.Log(top.Width / s.Width)
		if s.Width > 1e-5 { // a chain can still be run here, at a cost that grows as the ridge narrows
			narrowing *= 2
		}
		if c, r.Sections = next, append(r.Sections, s); rounds <= 20 && failures == 0 {
			stride *= 1.5
		}
		stride = min(stride, longestStride, math.Log(s.Radius/top.Radius)*max(mostNarrowing/max(narrowing, 0), 0.5))
	}
	r.Decay = decayOf(r.Sections)
	return r, lost
}

// predict guesses the crest at a larger radius: along the ray, along the last chord, or where the angle is heading.
func (g *gauge) predict(c *crest, sections []Section, radius float64) *crest {
	next, top := c.clone(), sections[len(sections)-1]
	next.radius, next.reach = radius, radius/2
	guesses := [][]float64{next.projected(top.z), sphere.Scaled(radius/top.Radius, top.z)}
	if len(sections) > 1 {
		before := sections[len(sections)-2]
		chord := floats.SubTo(make([]float64, g.dim), top.z, before.z)
		along := (radius - top.Radius) / (top.Radius - before.Radius)
		guesses = append(guesses, next.moved(along, chord))

		// What lies across the chord's direction may grow like a power of the radius.
		turn := floats.SubTo(make([]float64, g.dim), sphere.Unit(top.z), sphere.Unit(before.z))
		for _, share := range []float64{0.05, 0.1, 0.2, 0.35, 0.6, 1} {
			guesses = append(guesses, next.moved(share*top.Radius, turn))
		}
	}
	next.moveTo(guesses[floats.MaxIdx(g.height(guesses...))])
	for k := range next.rows() { // a flat direction widens with the sphere
		if row := next.basis.RawRowView(k); floats.Norm(row, 2) > c.reach/4 {
			floats.Scale(radius/c.radius, row)
		}
	}
	return next
}

// meets reports whether two points on one sphere are on the same crest.
func meets(a, b []float64, radius float64) bool { return floats.Distance(a, b, 2) < 0.02*radius }

// isStubOf reports whether a search gave up early, as it may among kinks, on its way along a much longer ridge.
func (r Ridge) isStubOf(other Ridge) bool {
	first, top := r.Sections[0], r.Top()
	return r.Trend == other.Trend && top.Width > first.Width/2 && top.Radius < 100*first.Radius && other.Top().Radius > 100*top.Radius &&
		sphere.Distance(sphere.Unit(top.z), sphere.Unit(other.Top().z)) < 0.5
}

// distinct drops each ridge that ends on one that begins nearer in.
func distinct(ridges []Ridge) []Ridge {
	ridges = slices.DeleteFunc(ridges, func(r Ridge) bool { return len(r.Sections) == 0 })
	slices.SortStableFunc(ridges, func(a, b Ridge) int { return cmp.Compare(a.Sections[0].Radius, b.Sections[0].Radius) })
	var kept []Ridge
	for _, r := range ridges {
		if !slices.ContainsFunc(ridges, r.isStubOf) && !slices.ContainsFunc(kept, func(other Ridge) bool {
			return other.Trend == r.Trend && len(other.Sections) > 2 && meets(sphere.Unit(other.Top().z), sphere.Unit(r.Top().z), 0.1)
		}) {
			kept = append(kept, r)
		}
	}
	return kept
}
