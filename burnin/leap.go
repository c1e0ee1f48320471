package burnin

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
)

// A leap is one step along the path, by the backward differentiation formula of order 2
// in arc length: x₁ = x₀ + base + gain·heading(x₁). Being implicit, it keeps to a ridge however narrow.
type leap struct {
	length, gain float64
	base, aim    []float64 // aim is the heading that is expected
	// miss is about how far from a ridge it may land.
	miss float64
	// blind means that the heading is unknown, so that it only seeks the ridge.
	blind bool
	// explicit means that a sharp turn is expected, and is taken as it comes.
	explicit bool
}

func (s *scout) plan(length float64) leap {
	last := s.last()
	l := leap{length: length, gain: length, base: make([]float64, s.dim), aim: last.heading, blind: last.blind(), miss: 2 + length*last.wobble}
	if l.blind {
		l.aim, l.miss = sphere.Unit(s.between(last.at, s.centre)), length/8
	}
	if len(s.nodes) < 2 || last.corner {
		return l
	}
	before := s.nodes[len(s.nodes)-2]
	chord := s.between(before.at, last.reached)
	ratio := min(length/norm(chord), 3)
	if l.blind || before.blind() {
		if before.blind() && floats.Dot(chord, l.aim) > 0 {
			l.aim, l.miss = sphere.Unit(chord), 2+2*last.missed
		}
		return l
	}
	l.base, l.gain, l.miss = sphere.Scaled(ratio*ratio/(1+2*ratio), chord), length*(1+ratio)/(1+2*ratio), 2+2*last.missed*ratio*ratio
	// Two points on a straight ridge give its direction far better than a burst can.
	if l.aim = sphere.Unit(chord); sphere.Distance(l.aim, last.heading) > 3*last.wobble {
		l.aim = sphere.Nudge(last.heading, ratio, plus(last.heading, -1, before.heading))
	}
	return l
}

// A search solves a leap's equation across its aim, by Shor's r-algorithm: each time that it
// passes the root on a line, it shrinks space along the change in the residual. That finds kinks and narrow valleys alike.
type search struct {
	metric         *mat.Dense
	aim            []float64
	size, growth   float64
	step, residual []float64 // the latest
	returned       bool      // the latest step went back toward a root
}

func (q *search) next(residual []float64) []float64 {
	previous := q.residual
	q.residual = residual
	if q.step != nil && !q.returned {
		before, now := floats.Dot(previous, q.step), floats.Dot(residual, q.step)
		if now < 0 {
			change := sphere.Unit(times(q.metric.T(), plus(residual, -1, previous)))
			q.metric.RankOne(q.metric, -2.0/3, mat.NewVecDense(len(change), times(q.metric, change)), mat.NewVecDense(len(change), change))
			// Rounding along the aim would outgrow what is left across it.
			q.metric.RankOne(q.metric, -1, mat.NewVecDense(len(change), q.aim), mat.NewVecDense(len(change), times(q.metric.T(), q.aim)))
			scale := mat.Norm(q.metric, 2)
			q.metric.Scale(1/scale, q.metric)
			q.size, q.growth = q.size*scale, 2
			q.step, q.returned = sphere.Scaled(max(min(now/(before-now), -0.1), -0.9), q.step), true
			return q.step
		} else if now > before/2 {
			q.size, q.growth = q.size*q.growth, min(q.growth*q.growth, 256)
		}
	}
	q.step, q.returned = sphere.Scaled(q.size, times(q.metric, sphere.Unit(times(q.metric.T(), residual)))), false
	if excess := norm(q.step) / norm(residual); excess > 1 {
		q.size /= excess
		floats.Scale(1/excess, q.step)
	}
	return q.step
}

// land carries out a leap. It reports whether the equation was solved near the first guess, to
// within a tolerance in the heading. If not, the node is that guess, unless it has no density.
func (s *scout) land(l leap, tolerance float64, d demand) (n node, solved bool, err error) {
	first := s.move(s.last().at, plus(l.base, l.gain, l.aim))
	at, aim, guess := first, l.aim, node{}
	q := search{metric: mat.NewDense(s.dim, s.dim, nil), aim: l.aim, size: l.miss, growth: 2}
	for i := range s.dim {
		q.metric.Set(i, i, 1)
	}
	for tries, tiny := 0, 0; tries < 40+12*s.dim+int(4*math.Log(l.length)) && (l.blind || sphere.Distance(aim, l.aim) < sharp); tries++ {
		if s.chain.Model.IsChain() && !l.blind && l.length > 50 { // a bound may have cut the move
			aim = sphere.Scaled(1/l.gain, plus(s.between(s.last().at, at), -1, l.base))
		}
		if d.aim = sphere.Unit(aim); tiny > 1+s.dim/2 {
			d.aim = nil
		}
		var residual []float64
		if n.reading, err = s.read(at, d); isUnreadable(err) && q.step != nil { // past a wall
			residual = sphere.Scaled(-1, q.residual)
			if floats.Dot(residual, q.step) > 0 {
				residual = q.residual
			}
		} else if isUnreadable(err) && tries < 8 {
			at = s.nudged(first, l, tries)
			continue
		} else if err != nil {
			return guess, false, unlessUnreadable(err)
		} else {
			n.missed = norm(sphere.Tangent(l.aim, s.between(first, n.at)))
			if q.step == nil {
				guess = n
			}
			if n.blind() || n.doubt > vague || d.aim == nil {
				return n, true, nil
			}
			residual = sphere.Scaled(l.gain, sphere.Tangent(l.aim, plus(n.heading, -1, aim)))
			if gap := norm(residual) / l.gain; gap <= tolerance+2.5*n.wobble || l.blind && n.method == ByBursts && gap < 0.1 {
				if n.method == ByDrift && q.step == nil {
					n.at = s.move(n.at, residual)
				}
				return n, true, nil
			} else if l.explicit && !l.blind && sphere.Distance(n.heading, l.aim) > sharp {
				break
			} else if q.step == nil && gap < 0.1 && n.method == ByDrift {
				q.size = norm(residual)
			}
		}
		step := q.next(residual)
		if at = s.move(at, step); !l.blind {
			aim = plus(aim, 1/l.gain, step)
		}
		if norm(step) < 1 {
			tiny++
		}
	}
	return guess, false, nil
}

// nudged tries either side of a point that has no density, ever further off.
func (s *scout) nudged(at model.Point, l leap, try int) model.Point {
	side := sphere.Across(l.aim, s.key.Derive(uint64(len(s.nodes))).Derive(uint64(try/2)).Direction(s.dim))
	return s.move(at, sphere.Scaled(l.miss*math.Pow(4, float64(try/2))*float64(1-try%2*2), side))
}
