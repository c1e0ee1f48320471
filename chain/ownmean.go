package chain

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// A Mean is the average step of a user's own chain from one point.
type Mean struct {
	// StdErr is that of sampling, and is 0 if every outcome was listed.
	Drift, StdErr []float64
	// Rounding estimates the length of the error from arithmetic.
	Rounding float64
	// Spread is the root mean square length of a step, and Moves the chance that it is not 0.
	Spread, Moves float64
	// Longest is the length of the longest step that was seen.
	Longest    float64
	Arithmetic Arithmetic
}

// Mean averages over a design. Only if it is careful does it estimate the rounding, by redoing a few steps exactly.
func (s *Stepper) Mean(ctx context.Context, at model.Point, design *draw.Design, careful bool) (Mean, error) {
	own, dim := s.chain.own, s.chain.Dim()
	m := Mean{Arithmetic: s.place(at), StdErr: make([]float64, dim)}
	var replicates moments.Vector
	var sizes stepSizes
	kicks, pulls, pair := make([]float64, dim), make([]float64, dim), make([]float64, 2*dim)
	cancelled, gaps, outcomes := 0.0, make([]float64, design.Replicates), own.Average().Outcomes()
	for point := 0; point < design.Points(); point += 2 {
		lane, replicate := point%s.lanes, point/2/design.Pairs
		if lane == 0 {
			if s.run(design, point, m.Arithmetic); ctx.Err() != nil {
				return m, ctx.Err()
			}
		}
		clear(pair)
		for k := lane; k < lane+2; k++ {
			if err := s.add(at, k, pair, &sizes); err != nil {
				return m, err
			}
		}
		floats.Add(kicks, pair[:dim])
		floats.Add(pulls, pair[dim:])
		cancelled += floats.Norm(pair, 1)
		if careful && replicate < checkedSamples && point/2%design.Pairs < min(outcomes, checkedOutcomes) {
			gaps[replicate] += s.rounding(at, lane, floats.AddTo(pair[:dim], pair[:dim], pair[dim:]))
		}
		if (point+2)%(2*design.Pairs) == 0 {
			floats.Add(kicks, pulls)
			floats.Scale(float64(design.Replicates)/float64(design.Samples()), kicks)
			replicates.Add(kicks...)
			clear(kicks)
			clear(pulls)
		}
	}
	if !(math.Abs(sizes.weight/float64(design.Samples())-1) < 1e-9) {
		return m, errorAt(outOfRange("the probabilities of the draws cannot be computed"), at)
	}
	m.Spread, m.Moves, m.Longest = sizes.longest*math.Sqrt(sizes.squares/sizes.weight), sizes.moving/sizes.weight, sizes.longest
	if m.Drift = replicates.Mean(); design.Replicates > 1 {
		m.StdErr = replicates.StdErr()
	}
	cancelled /= sizes.weight
	m.Rounding = slices.Max(gaps)*max(1, float64(outcomes)/checkedOutcomes) + (64+math.Sqrt(float64(design.Pairs)))*graph.Epsilon*cancelled
	if floats.Norm(m.Drift, 1) < 1e-6*cancelled && own.exactMean() != nil {
		m.Rounding, m.Arithmetic = 0, Exact
		for i, x := range own.exactMean().Evaluate(at.Input, graph.BelowFloat64)[0] {
			m.Drift[i], m.Rounding = x.Float64(), m.Rounding+x.Float64Error()
		}
	}
	if careful && !(m.Rounding <= 0.01*max(m.Spread, slices.Min(s.chain.sizes))) {
		return m, errorAt(errUnresolved, at)
	}
	return m, nil
}

// A careful mean redoes the first sample of so many replicates, with up to so many outcomes.
const checkedSamples, checkedOutcomes = 3, 64

var errOverflow = outOfRange("the step overflows float64")

// stepSizes are weighted sums over the lengths of steps. The squares are in units of the longest, to stay in range.
type stepSizes struct{ weight, moving, longest, squares float64 }

func (s *stepSizes) add(weight, length float64) {
	if s.weight += weight; length == 0 {
		return
	}
	if length > s.longest {
		s.squares, s.longest = s.squares*(s.longest/length)*(s.longest/length), length
	}
	s.squares, s.moving = s.squares+float64(weight*(length/s.longest)*(length/s.longest)), s.moving+weight
}

// add counts a lane's weighted kick, its pull and its size, or says why its step is not sound. Exact arithmetic has the last word.
func (s *Stepper) add(at model.Point, lane int, sums []float64, sizes *stepSizes) error {
	weight, dim, square := s.weight[lane], len(s.step), 0.0
	if !(weight > 0) { // its step may be NaN
		return nil
	}
	for i, pull := range s.pulls[lane] {
		kick := s.kick[i*s.lanes+lane]
		sums[i], sums[dim+i], s.step[i] = sums[i]+float64(weight*kick), sums[dim+i]+float64(weight*pull), pull+kick
		square += float64(s.step[i] * s.step[i])
	}
	length := math.Sqrt(square)
	if !(1e-100 < length && length < 1e100) {
		length = floats.Norm(s.step, 2)
	}
	sizes.add(weight, length)
	if finite, own := length <= math.MaxFloat64, s.chain.own; s.bad[lane] != 0 || !finite {
		_, _, err := own.stepExactly(own.exactAverage(), at, s.noise(lane))
		if errors.Is(err, ErrEscaped) || err == nil && !finite {
			return errorAt(errOverflow, at)
		}
		return err
	}
	return nil
}

// rounding compares the weighted sum of two opposite steps with its exact value. What is even in the noise may hide below the kicks' last digit.
func (s *Stepper) rounding(at model.Point, pair int, sum []float64) float64 {
	own, gaps := s.chain.own, make([]float64, len(sum))
	inputs := map[*graph.Node]model.Point{own.Position: at, own.Noise: model.NewPoint(s.noise(pair)...), own.opposite: model.NewPoint(s.noise(pair + 1)...)}
	for i, exact := range own.exactPair().Evaluate(func(n *graph.Node) []wide.Number { return inputs[n].Wide() }, graph.BelowFloat64)[0] {
		gaps[i] = math.Abs(exact.Float64()-sum[i]) + exact.Float64Error()
	}
	return floats.Norm(gaps, 2)
}
