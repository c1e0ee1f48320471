package scene

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A Ladder is how the chain does at ever larger distances, where it does worst.
type Ladder struct {
	Direction []float64
	Names     []string
	// Beta is the fitted exponent. Where it is known there are Halvings, and otherwise Outward readings.
	Beta, BetaError maybe.Number
	Halvings        []stability.Halving
	// OnRidge means that bursts of the chain gave the halvings. Otherwise each is r/(2|Δ|) on a ray.
	OnRidge bool
	Outward []Reading
}

// A Reading is the mean step at some distance from the bulk.
type Reading struct {
	Distance, Acceptance float64
	// Inward is the part of the mean step that leads straight back.
	Inward float64
}

// Ladder takes the rungs of an analysis. If that has no exponent, it reads the chain from the bulk out to the worst finding, and beyond.
func (s *Stage) Ladder(ctx context.Context, r stability.Result) (Ladder, error) {
	l := Ladder{Direction: r.Slowest, Names: s.chain.Model.Parameters(), Beta: r.Beta, BetaError: r.BetaError, Halvings: r.Measured.Halvings}
	if l.OnRidge = len(l.Halvings) > 1; !l.OnRidge {
		l.Halvings = nil
		for _, rung := range r.Measured.Ladder {
			if steps := rung.Radius / 2 / float64(rung.Speed); rung.Speed.Known() && steps-steps == 0 {
				l.Halvings = append(l.Halvings, stability.Halving{Radius: rung.Radius, Steps: max(steps, 1)})
			}
		}
	}
	if top := len(l.Halvings) - 1; l.Beta.Known() && top > 0 && (l.OnRidge || l.offBeta(top) < 0.05) {
		for ; !l.OnRidge && top > 6 && l.offBeta(top-1) < 1e-3 && l.offBeta(top-2) < 1e-3; top-- { // rungs that add nothing would crowd the rest
		}
		l.Halvings = l.Halvings[:top+1]
		return l, nil
	}
	l.Halvings = nil
	return model.Guard(ctx, s.chain.Model, func(ctx context.Context) (Ladder, error) { return s.climb(ctx, l, r.Findings) })
}

// Exponent is the β that a rung and the one below it give, with its standard error.
func (l Ladder) Exponent(rung int) (beta, stdErr float64) {
	below, above := l.Halvings[rung-1], l.Halvings[rung]
	span := math.Log(above.Radius / below.Radius)
	return math.Log(above.Steps/below.Steps)/span - 1, math.Hypot(above.StdErr/above.Steps, below.StdErr/below.Steps) / span
}

// offBeta is how far a rung is from the fitted exponent. That of a ridge may not show on any ray.
func (l Ladder) offBeta(rung int) float64 {
	beta, _ := l.Exponent(rung)
	return math.Abs(beta - float64(l.Beta))
}

func (s *Stage) climb(ctx context.Context, l Ladder, findings []stability.Finding) (Ladder, error) {
	b, err := s.bulk()
	if err != nil {
		return l, err
	}
	var onset []float64
	if i := slices.IndexFunc(findings, func(f stability.Finding) bool { return f.Direction != nil && f.Kind != stability.Rounding }); i >= 0 {
		l.Direction, onset = findings[i].Direction, findings[i].From
	}
	if len(l.Direction) == 0 {
		return l, fault.Inputf("the analysis found no slowest direction, so there is no ladder to draw")
	}
	width, origin := 0.0, slices.Clone(b.centre)
	for i, x := range l.Direction {
		width = math.Hypot(width, x*b.spread(i))
	}
	far := 30 * width
	if onset != nil { // the line goes through it
		along := floats.Dot(floats.SubTo(make([]float64, len(onset)), onset, b.centre), l.Direction)
		floats.AddScaledTo(origin, onset, -along, l.Direction)
		far = max(3*width, 10*along)
	}
	distances := floats.LogSpan(make([]float64, 31), width/30, far)
	readings, err := s.sketch(ctx, len(distances), func(i int) []float64 {
		x := sphere.Scaled(distances[i], l.Direction)
		floats.Add(x, origin)
		return x
	})
	for i, r := range readings {
		if r.step != nil {
			l.Outward = append(l.Outward, Reading{distances[i], r.acceptance, -floats.Dot(r.step, l.Direction)})
		}
	}
	if err == nil && l.Outward == nil {
		err = fault.Inputf("the chain cannot be anywhere along its slowest direction, so there is no ladder to draw")
	}
	return l, err
}
