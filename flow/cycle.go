package flow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// A corner is the state of a slide where its path bends.
type corner struct {
	direction         []float64
	logRadius, time   float64
	stretches, delays []float64
	points            int // of the path so far
	forks             int
}

// closeCycle ends a slide that is back in a direction where it has been. By homogeneity each
// further cycle is the last one times a factor ρ, so that they take ρ/(1 − ρ) times as long in all.
func (s *slide) closeCycle() Ending {
	const sameDirection, leastChange = 1e-4, 0.005
	now := corner{s.at, s.logRadius, s.time, s.spread.stretches(s.at), slices.Clone(s.spread.delays), len(s.branch.Path), s.forks}
	var then *corner
	for i, c := range s.corners {
		if sphere.Distance(c.direction, s.at) < sameDirection && c.forks == s.forks && s.turnsSince(c) {
			then = &s.corners[i]
		}
	}
	if s.corners = append(s.corners, now); then == nil {
		return ""
	}
	logFactor, changes := now.logRadius-then.logRadius, floats.SubTo(make([]float64, glideLanes), now.stretches, then.stretches)
	factor := math.Exp(logFactor)
	undecided := math.Abs(logFactor) < significant*stdErr(changes)+leastChange
	if undecided && !s.careful { // go round again with longer bursts
		s.careful, s.corners = true, []corner{now}
		return ""
	}
	switch s.branch.Cycle = maybe.Number(factor); {
	case undecided:
		return Unresolved
	case factor > 1:
		return Escapes
	case !math.IsInf(s.target, -1): // the ball is only so many cycles away
		return ""
	}

	period, more := now.time-then.time, factor/(1-factor)
	for k, change := range changes {
		s.spread.delays[k] += more * (now.delays[k] - then.delays[k] + period*change/(1-factor))
	}
	s.repeat(then.points, factor, period)
	s.time, s.logRadius = now.time+more*period, s.target
	s.mark()
	return Arrives
}

// turnsSince reports whether the path has been elsewhere, and has not just run along the ray.
func (s *slide) turnsSince(c corner) bool {
	return slices.ContainsFunc(s.branch.Path[c.points:], func(x []float64) bool { return sphere.Distance(sphere.Unit(x), s.at) > 0.1 })
}

// repeat draws further cycles, until they are too small to see.
func (s *slide) repeat(first int, factor, period float64) {
	const smallest, mostPoints = 1e-3, 2000
	b := &s.branch
	end := (s.time + period*factor/(1-factor)) * s.radius
	for i := first; floats.Norm(b.Path[i], 2) > smallest*s.radius && len(b.Path) < mostPoints; i++ {
		b.Path, b.Times = append(b.Path, sphere.Scaled(factor, b.Path[i])), append(b.Times, end-factor*(end-b.Times[i]))
	}
}
