package flow

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// A slide is a branch that has met a face or an attracting jump. It goes in straight
// legs at the velocities that bursts measure, and by the ODE wherever it is free again.
type slide struct {
	tracer
	slider *Slider
	at     []float64 // the direction
	spread spread

	// bent means that the path has just turned a corner, and uncertainty is that of logRadius at the latest.
	bent               bool
	uncertainty        float64
	corners            []corner
	leg                float64 // the length of the latest, in units of the radius
	legs, forks, rides int
	careful            bool // about a cycle whose factor is near 1
}

const (
	// Lengths, in units of the radius: of a leg, of the way off a face to where the ODE takes over, and of the way out of a fork.
	longestLeg, stepOff, stepApart = 0.5, 1e-4, 1.5 * reach
	// A velocity that turns less than this is along the ray.
	leastTurning                   = 1e-3
	mostLegs, mostForks, mostRides = 400, 3, 3
	// carefulWeight multiplies the work of the bursts in a cycle that is hard to decide.
	carefulWeight = 16
	// A slide that has shrunk or grown by these logarithms has shown where it goes.
	logDrained, logEscaped = -10, 20
)

// Continue takes each held branch on. With a nil Slider they stay as they are.
func (s *Slider) Continue(ctx context.Context, branches []Branch, settings Settings) ([]Branch, error) {
	var continued []Branch
	for _, b := range branches {
		if s == nil || !b.Held() {
			continued = append(continued, b)
			continue
		}
		last := len(b.Path) - 1
		sl := &slide{tracer: *newTracer(s.field, settings, b.Path[0]), slider: s, at: s.onFaces(b.Path[last]), spread: newSpread(len(b.Heading)), leg: longestLeg, bent: true}
		sl.logRadius, sl.time = math.Log(floats.Norm(b.Path[last], 2)/sl.radius), b.Times[last]/sl.radius
		sl.branch = b
		sl.detach()
		more, err := sl.follow(ctx)
		if err != nil {
			return nil, err
		}
		continued = append(continued, more...)
	}
	return continued, nil
}

// detach gives the slide its own copy of what it adds to.
func (s *slide) detach() {
	b := &s.branch
	b.Path, b.Times, b.Crossings, b.Decays = slices.Clip(b.Path), slices.Clip(b.Times), slices.Clip(b.Crossings), slices.Clip(b.Decays)
	s.corners, s.spread = slices.Clip(s.corners), s.spread.clone()
}

func (s *slide) follow(ctx context.Context) ([]Branch, error) {
	for ; s.legs < mostLegs; s.legs++ {
		var ending Ending
		if s.bent {
			s.uncertainty = significant * s.spread.radial(s.at)
		}
		switch {
		case s.logRadius <= s.target+1e-7:
			ending = Arrives
		case s.logRadius+math.Log1p(s.uncertainty) < logDrained && math.IsInf(s.target, -1):
			s.logRadius, ending = s.target, Arrives
			s.mark()
		case s.logRadius-s.uncertainty > logEscaped:
			ending = Escapes
		case s.bent:
			ending = s.closeCycle()
		}
		if ending != "" {
			return s.finish(ending), nil
		}

		m, err := s.slider.recall(ctx, s.at, s.weight()/16) // which only shows the way
		if err == nil && len(m.glides) > 1 && s.forks < mostForks {
			return s.fork(ctx, m.glides)
		}
		if ending = Singular; err == nil && len(m.glides) == 1 {
			ending, err = s.goOn(ctx, m.glides[0])
		} else if m.bends && s.rides < mostRides {
			s.rides, ending, err = s.rides+1, "", s.ride(ctx)
		}
		if err != nil {
			return s.finish(Singular), unlessUnmeasured(err)
		} else if ending != "" {
			return s.finish(ending), nil
		}
	}
	return s.finish(Unresolved), nil
}

// weight is about the share of the whole time that the next leg takes.
func (s *slide) weight() float64 {
	if s.careful {
		return carefulWeight
	}
	return math.Exp(min(s.logRadius, 0)) * min(s.leg/longestLeg, 1)
}

// fork follows each way that chance may choose. The odds depend on the very state in which the chain comes.
func (s *slide) fork(ctx context.Context, glides []Glide) (branches []Branch, err error) {
	s.forks, s.branch.Probability, s.branch.ProbabilityStdErr = s.forks+1, maybe.None(), maybe.None()
	for _, g := range glides {
		way := *s
		way.detach()
		g.deviations, way.branch.Slides = nil, true
		way.move(g, way.limit(g, stepApart))
		more, err := way.follow(ctx)
		if err != nil {
			return nil, err
		}
		branches = append(branches, more...)
	}
	return branches, nil
}

// goOn takes one leg. It returns the ending, if that is the last.
func (s *slide) goOn(ctx context.Context, g Glide) (Ending, error) {
	if !s.branch.Slides {
		s.branch.Decays = append(s.branch.Decays, drift.Decay{Direction: s.at, Trend: drift.Steady})
	}
	s.branch.Slides = true
	if free, err := s.isFree(g); err != nil {
		return "", err
	} else if free {
		return s.leave(ctx, g)
	}
	if s.isAlongRay(g) {
		again, err := s.slider.recall(ctx, s.at, s.weight())
		if again.bends {
			return "", s.ride(ctx)
		} else if err != nil || len(again.glides) != 1 {
			return Singular, err
		}
		if g = again.glides[0]; s.isAlongRay(g) {
			return s.runAlongRay(g), nil
		}
	}
	span, changes, err := s.steadySpan(ctx, g)
	if err != nil {
		return "", err
	}
	// The midpoint rule, since the velocity may vary along a face.
	middle, err := s.slider.recall(ctx, s.ahead(g, span.time/2), s.weight())
	if err == nil && len(middle.glides) == 1 && !slices.Equal(middle.glides[0].Velocity, g.Velocity) && s.staysInCone(middle.glides[0]) {
		g = middle.glides[0]
		span, changes, err = s.steadySpan(ctx, g)
	}
	if err != nil {
		return "", err
	}
	s.leg = max(span.time*g.speed(), reach)
	if s.move(g, span); changes {
		return "", s.ride(ctx)
	}
	return "", nil
}

// ahead is the direction after some time, in units of the radius.
func (s *slide) ahead(g Glide, time float64) []float64 {
	return s.slider.onFaces(floats.AddScaledTo(make([]float64, len(s.at)), s.at, time, g.Velocity))
}

func (s *slide) staysInCone(g Glide) bool { return s.limit(g, stepOff).time > 0 }

// isAlongRay reports whether the direction has stopped changing. Going out, no face may lie ahead.
func (s *slide) isAlongRay(g Glide) bool {
	outward, turning := floats.Dot(s.at, g.Velocity) > 0, floats.Norm(sphere.Tangent(s.at, g.Velocity), 2)
	noise := min(2*floats.Norm(g.StdErr, 2), 3*leastTurning*s.field.TopSpeed())
	return turning < leastTurning*g.speed()+noise && (!outward || s.limit(g, math.Inf(1)).normal == nil)
}

func (s *slide) runAlongRay(g Glide) Ending {
	climb := floats.Dot(s.at, g.Velocity)
	for i := 0; s.field.Own != nil && climb > 0 && i < len(s.at); i++ {
		if side := s.field.Chain.Model.Step().Side(i); side*s.at[i] > 0 && side*g.Velocity[i] < significant*g.StdErr[i] {
			return Unresolved // it may yet come to this face
		}
	}
	goal, ending := s.target, Arrives
	if climb > 0 {
		goal, ending = max(s.logRadius, logHorizon)+1, Escapes
	}
	radius, time := math.Exp(s.logRadius), math.Expm1(goal-s.logRadius)/climb
	s.spread.advance(g, time)
	s.spread.meet(g, s.at, radius)
	s.time, s.logRadius = s.time+time*radius, goal
	s.mark()
	return ending
}

// mark adds the current state to the path.
func (s *slide) mark() {
	s.here = drift.Velocity{Direction: s.at}
	s.record()
}

func (s *slide) finish(fate Ending) []Branch {
	b := s.end(fate, s.at)
	if b.Time.Known() {
		b.TimeStdErr = maybe.Number(s.radius * stdErr(s.spread.delays))
	}
	return []Branch{b}
}
