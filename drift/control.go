package drift

import (
	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/sampler"
)

// secondMoments is a control variate for a design that is not symmetric about
// the ascent. For t the noise along the ascent, E[kick·t] is known; so the part
// of α that is linear in t, which is all of it on a gentle slope, adds no error.
type secondMoments struct {
	withKick               []float64 // Σ w·kick·t
	withItself, withAccept float64   // Σ w·t² and Σ w·(α − 1)·t
}

func (s *secondMoments) add(g *gauge, ascent []float64) {
	t := make([]float64, g.lanes)
	for i, component := range ascent {
		floats.AddScaled(t, component, g.Noise[i*g.lanes:][:g.lanes])
	}
	weighted := floats.MulTo(make([]float64, g.lanes), g.weights, t)
	s.withItself += floats.Dot(weighted, t)
	s.withAccept -= floats.Dot(g.refused, t)
	for i := range s.withKick {
		s.withKick[i] += floats.Dot(weighted, g.Kick[i*g.lanes:][:g.lanes])
	}
}

func (s *secondMoments) correct(drift []float64, step sampler.Sampler, ascent []float64) {
	excess := floats.AddScaledTo(s.withKick, s.withKick, -step.Noise().Variance(), step.Scale().Kick(ascent))
	floats.AddScaled(drift, -s.withAccept/s.withItself, excess)
}
