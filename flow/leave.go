package flow

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// isFree reports whether the chain just follows the field, a little way on.
func (s *slide) isFree(g Glide) (bool, error) {
	for _, distance := range []float64{stepOff, 100 * stepOff} {
		direction := s.ahead(g, min(distance/g.speed(), s.limit(g, longestLeg).time/2))
		if faces(s.field, direction) != nil {
			return false, nil
		}
		v, err := s.field.At(direction)
		if err != nil {
			return false, err
		}
		gap := v.Vector()
		if floats.Sub(gap, g.Velocity); excess(gap, g.StdErr, significant) > (0.02+s.field.Threshold)*g.speed() {
			return false, nil
		}
	}
	return true, nil
}

// leave follows the ODE to its next end.
func (s *slide) leave(ctx context.Context, g Glide) (Ending, error) {
	span := s.limit(g, stepOff)
	if s.move(g, span); span.normal != nil {
		return "", nil
	}
	from, err := s.field.At(s.at)
	if err != nil {
		return "", err
	}
	before, first := s.time, len(s.branch.Path)
	b, err := s.trace(ctx, from)
	if err != nil {
		return "", err
	}
	s.spread.carry(s.at, s.here.Direction, s.time-before)
	length := 0.0
	for i := first; i < len(b.Path); i++ {
		length += sphere.Distance(b.Path[i-1], b.Path[i]) / floats.Norm(b.Path[i-1], 2)
	}
	s.at, s.bent = s.slider.onFaces(s.here.Direction), true
	if !b.Held() {
		return b.Fate, nil
	} else if length < 3*stepOff && faces(s.field, s.at) == nil { // to go to and fro would be the convex rule
		return Singular, nil
	}
	return "", nil
}
