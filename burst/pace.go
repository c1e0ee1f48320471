package burst

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// A Place is a point on a ridge.
type Place struct {
	Point []float64
	// Outward is the unit vector along the ridge, and Distance is how far the point is from the bulk.
	Outward  []float64
	Distance float64
	// Fall is minus the slope of the logarithm of the ridge's mass, against that of the distance.
	Fall float64
}

// A Pace is how a chain moves along a ridge at one place.
type Pace struct {
	// Acceptance is the share of steps that move, and Moves their number.
	Acceptance float64
	Moves      int
	// Steps is the length of the burst.
	Steps int64
	// Halving is the steps in which the distance would halve, or NaN. Error is its relative standard error.
	Halving, Error float64
	// Diffusive means that the slope is gentle, so that Halving comes from the spread of the chains.
	Diffusive bool
}

// Known reports whether the halving time was measured.
func (p Pace) Known() bool { return !math.IsNaN(p.Halving) }

const (
	paceChains, paceParts = 32, 24
	wantedError           = 0.06
	// On a slope of less than this over a move, the chain stays near equilibrium.
	gentleSlope = 0.05
)

// Measure runs chains from a place, in windows that grow fourfold, until their
// speed is steady or the work is spent. A ridge is not in equilibrium, since each
// move inward buys room sideways, so its width does not give the speed.
func Measure(ctx context.Context, c *chain.Chain, at Place, work float64, key noise.Key) (Pace, error) {
	pace := Pace{Halving: math.NaN()}
	r, err := start(c, slices.Repeat([]model.Point{model.NewPoint(at.Point...)}, paceChains), key)
	if err != nil {
		return pace, err
	}
	inward, previous := make([]float64, paceChains), math.NaN()
	for part := int64(1); ; part *= 4 {
		gains, squares, before := make([]float64, paceChains), 0.0, r.work()
		clear(r.moves)
		for done := range int64(paceParts) {
			if err := r.advance(ctx, part); err != nil {
				return pace, err
			}
			for lane := range gains {
				r.Displacement(lane, r.position)
				gain := -floats.Dot(r.position, at.Outward) - inward[lane]
				gains[lane], inward[lane], squares = gains[lane]+gain, inward[lane]+gain, squares+gain*gain
			}
			steps, mean := float64((done+1)*part), stat.Mean(inward, nil)
			pace.Moves, pace.Steps = 0, r.steps
			for _, moves := range r.moves {
				pace.Moves += moves
			}
			pace.Acceptance = float64(pace.Moves) / steps / paceChains
			if mean > at.Distance/4 { // a contraction, or a place too near for windows
				pace.Halving, pace.Error = max(float64(r.steps)*math.Ln2/-math.Log(max(math.Abs(1-mean/at.Distance), 0.01)), 0.1), wantedError
				return pace, nil
			}
			if r.work() > 2*work {
				return pace, nil
			}
		}

		steps := float64(part * paceParts)
		mean, deviation := stat.MeanStdDev(gains, nil)
		speed, relative := mean/steps, deviation/mean/math.Sqrt(paceChains)
		spread := squares / paceChains / steps
		last := r.work()+4*(r.work()-before) > work
		switch gentle := math.Abs(at.Fall)/at.Distance*math.Sqrt(spread/pace.Acceptance) < gentleSlope; {
		case gentle && part >= 4 && (part >= 16 || last) && pace.Moves >= 2*paceChains*paceParts && squares > 0 && !(relative > 0 && relative < wantedError):
			// By reversibility the drift is half the spread times the slope of the mass.
			pace.Halving, pace.Error, pace.Diffusive = at.Distance*at.Distance/spread/(1+math.Abs(at.Fall)), math.Sqrt(3.0/paceChains/paceParts), true
			return pace, nil
		case relative >= 0 && (relative < wantedError && math.Abs(previous/speed-1) < 0.25 || last && relative < 3*wantedError && pace.Moves > 4*paceChains):
			pace.Halving, pace.Error = at.Distance/2/speed, max(relative, 0.02)
			return pace, nil
		case last:
			return pace, nil
		}
		previous = speed
	}
}
