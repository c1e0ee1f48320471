package burst

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A Place is a point on a ridge.
type Place struct {
	Point []float64
	// Outward is the way along the ridge, at the length over which its radius would grow by as much again.
	Outward []float64
	// Fall is minus the slope of the logarithm of the ridge's mass, against that of the radius.
	Fall float64
}

// A Pace is how a chain moves along a ridge at one place.
type Pace struct {
	// Acceptance is the share of steps that move, and Moves their number.
	Acceptance float64
	Moves      int
	// Steps is the length of the burst.
	Steps int64
	// Halving is the steps in which the radius would halve at this speed, or NaN. Error is its relative standard error.
	Halving, Error float64
	// Midway is the share of the radius that was left halfway through the burst.
	Midway float64
	// Gentle means that the mass changes little over a move, so that the speed is in proportion to the slope.
	Gentle bool
	// Spent means that the work ran out.
	Spent bool
}

// Known reports whether the halving time was measured.
func (p Pace) Known() bool { return !math.IsNaN(p.Halving) }

const (
	paceChains = 32
	// A part of a burst is long enough for each chain to move about so often.
	partMoves = 3
	// A speed is not known with a larger relative error than this.
	worstError = 0.2
)

// A pacer reads a run in parts. Its gains are inward, as shares of the radius.
type pacer struct {
	*run
	inward       []float64 // turns a displacement into a gain
	total, gains []float64 // of each chain: since the start, and in the latest part
}

// inwardOf is −Σ⁻¹t/(t′Σ⁻¹t). What a proposal does across the ridge is then independent of its gain.
func inwardOf(scale sampler.Scale, outward []float64) []float64 {
	dim := len(outward)
	factor := mat.NewTriDense(dim, mat.Upper, nil)
	for j := range dim {
		copy(factor.RawTriangular().Data[j*dim:], scale.Kick(sphere.Axis(dim, j)))
	}
	var covariance mat.Cholesky
	covariance.SetFromU(factor)
	var solved mat.VecDense
	_ = covariance.SolveVecTo(&solved, mat.NewVecDense(dim, outward)) // it only warns of unequal scales
	return sphere.Scaled(-1/floats.Dot(solved.RawVector().Data, outward), solved.RawVector().Data)
}

// part takes so many steps, and returns the number of moves.
func (p *pacer) part(ctx context.Context, steps int64) (moves int, err error) {
	clear(p.moves)
	err = p.advance(ctx, steps)
	for lane := range p.total {
		p.Displacement(lane, p.position)
		total := floats.Dot(p.position, p.inward)
		p.gains[lane], p.total[lane], moves = total-p.total[lane], total, moves+p.moves[lane]
	}
	return moves, err
}

// Measure runs chains from a place, until their speed has the wanted relative error or the work is spent.
// A ridge is not in equilibrium, since each move inward buys room sideways, so its width does not give the speed.
func Measure(ctx context.Context, c *chain.Chain, at Place, wanted, work float64, key noise.Key) (Pace, error) {
	pace := Pace{Halving: math.NaN(), Midway: 1}
	r, err := start(c, slices.Repeat([]model.Point{model.NewPoint(at.Point...)}, paceChains), key)
	if err != nil {
		return pace, err
	}
	p := &pacer{r, inwardOf(c.Sampler.Scale(), at.Outward), make([]float64, paceChains), make([]float64, paceChains)}
	count := func(steps int64) error {
		moves, err := p.part(ctx, steps)
		pace.Moves, pace.Steps, pace.Spent = pace.Moves+moves, p.steps, p.work() > work
		pace.Acceptance = float64(pace.Moves) / float64(p.steps) / paceChains
		return err
	}

	// The first moves let the chains spread across the ridge, and show how long a part must be.
	for pace.Moves < 2*partMoves*paceChains {
		if err := count(1 + p.steps/4); err != nil || pace.Spent {
			return pace, err
		}
		if gain := stat.Mean(p.total, nil); gain > 0.05 && gain > stat.StdDev(p.total, nil) { // a contraction
			pace.Halving, pace.Error = float64(p.steps)/2/-math.Log(max(math.Abs(1-gain), 0.01)), 0.03+stat.StdDev(p.total, nil)/gain/math.Sqrt(paceChains)
			return pace, nil
		}
	}

	// A reversible chain gains g more often than it loses g, by the factor e^(slope·g). So its mean gain
	// is that of g·tanh(slope·g/2), which has far less noise. The 1 stands for diffusion on a level ridge.
	slope, before := 1+math.Abs(at.Fall), slices.Clone(p.total)
	balanced, squares, began := make([]float64, paceChains), 0.0, p.steps
	length := int64(math.Ceil(partMoves / pace.Acceptance))
	for parts := 1; ; parts++ {
		if err := count(length << (parts / 128)); err != nil {
			return pace, err
		}
		for lane, gain := range p.gains {
			balanced[lane], squares = balanced[lane]+gain*math.Tanh(slope*gain/2), squares+gain*gain
		}
		gain, stdErr := meanAndError(balanced)
		direct, directErr := meanAndError(floats.SubTo(make([]float64, paceChains), p.total, before))
		reversible := direct+4*directErr > gain/2
		if !reversible { // it moves to and fro, or outward
			gain, stdErr = direct, directErr
		}
		if parts >= 4 && stdErr < wanted*gain || pace.Spent || direct > 0.2 {
			if stdErr < worstError*gain {
				pace.Halving, pace.Error = float64(p.steps-began)/2/gain, max(stdErr/gain, wanted/2)
				pace.Midway = 1 - stat.Mean(before, nil) - direct/2
				pace.Gentle = reversible && gain > 0.7*slope*squares/paceChains/2
			}
			return pace, nil
		}
	}
}

func meanAndError(values []float64) (mean, stdErr float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	return mean, stat.StdErr(deviation, float64(len(values)))
}
