package flow

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A span is how long a leg lasts, in units of the radius. If it ends on a face or on the ball, normal is across that.
type span struct {
	time   float64
	normal []float64
}

// limit returns the span of a leg of some length, cut short at the first face or at the ball.
func (s *slide) limit(g Glide, length float64) span {
	first := span{time: length / g.speed()}
	for i, v := range g.Velocity {
		if s.field.Own != nil && s.field.Chain.Model.Step().Side(i)*v < 0 && -s.at[i]/v <= first.time {
			first = span{-s.at[i] / v, sphere.Axis(len(s.at), i)}
		}
	}
	// |at + t·v| = ball
	climb, square, ball := floats.Dot(s.at, g.Velocity), g.speed()*g.speed(), math.Exp(s.target-s.logRadius)
	if time := (-climb - math.Sqrt(climb*climb-square*(1-ball*ball))) / square; ball > 0 && 0 <= time && time <= first.time {
		first = span{time, s.ahead(g, time)}
	}
	return first
}

// steadySpan returns the span over which short bursts find the velocity unchanged, and whether it changes there.
// It does at another jump, and where a straight leg has left a curved one.
func (s *slide) steadySpan(ctx context.Context, g Glide) (steady span, changes bool, err error) {
	slider, whole := s.slider, s.limit(g, longestLeg)
	low, high := 0.0, 0.999*whole.time
	ends := [2][]float64{s.ahead(g, min(10*stepOff/g.speed(), high/2)), s.ahead(g, high)}
	var signatures [2]run
	for i, direction := range ends {
		if signatures[i], err = slider.burst(ctx, direction, signatureLanes, signatureSteps); err != nil {
			return whole, false, err
		}
	}
	if slider.alike(signatures[0], signatures[1]) {
		return whole, false, nil
	}
	first, err := slider.burst(ctx, ends[0], tileLanes, slider.probeSteps)
	for time := high; err == nil && (high-low)*slider.stride > reach/8; time = (low + high) / 2 {
		var probe run
		if probe, err = slider.burst(ctx, s.ahead(g, time), tileLanes, slider.probeSteps); err == nil && probe.gap(first, 4) <= 0.05*g.speed() {
			low = time
		} else {
			high = time
		}
	}
	if high == 0.999*whole.time && (low == high || low == 0) {
		return whole, false, err
	}
	return span{time: low}, true, err
}

// move takes a leg.
func (s *slide) move(g Glide, over span) {
	end, radius := floats.AddScaledTo(make([]float64, len(s.at)), s.at, over.time, g.Velocity), math.Exp(s.logRadius)
	if s.spread.advance(g, over.time); over.normal != nil {
		s.spread.meet(g, over.normal, radius)
	}
	growth := floats.Norm(end, 2)
	s.spread.shrink(growth)
	s.bent = over.normal != nil
	s.at, s.logRadius, s.time = s.slider.onFaces(end), s.logRadius+math.Log(growth), s.time+over.time*radius
	s.mark()
}

// ride lets the chain itself round a bend, and settle on the jumps beyond it.
func (s *slide) ride(ctx context.Context) error {
	for i := 0; i < 2 && s.logRadius > s.target+1e-7; i++ {
		r, err := s.slider.burst(ctx, s.at, glideLanes, s.slider.probeSteps)
		if err != nil {
			return err
		}
		time := float64(r.steps) / r.radius
		g := Glide{Velocity: sphere.Scaled(1/time, r.travel)}
		for _, face := range faces(s.field, s.at) {
			g.Velocity[face] = 0
		}
		if g.speed() == 0 {
			return errUnmeasured
		}
		s.move(g, s.limit(g, time*g.speed()))
	}
	s.bent = true
	return nil
}
