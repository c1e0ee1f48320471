package chain

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/vm"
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
	Arithmetic    Arithmetic
}

// A Stepper averages the steps of a user's own chain. It is for one goroutine.
type Stepper struct {
	chain    *Chain
	lanes    int
	inputs   map[*graph.Node][]float64
	machines [Anchored + 1]*vm.Machine

	// A step is pull + kick. They are summed apart, so that a pull of 1e-50 outlasts kicks that cancel.
	pull              []float64
	kick, weight, bad []float64
}

// NewStepper returns one for the chain, whose model must be a user's own.
func (c *Chain) NewStepper() *Stepper {
	lanes := 128
	if c.own.Average().Sampled == nil {
		lanes = min(lanes, kernel.Pad(2*c.own.Average().Outcomes()))
	}
	return &Stepper{
		chain: c, lanes: lanes, inputs: map[*graph.Node][]float64{c.own.Noise: kernel.NewRows(c.own.Noise.Len * lanes)},
		pull: make([]float64, c.Dim()), kick: kernel.NewRows(c.Dim() * lanes), weight: kernel.NewRows(lanes), bad: kernel.NewRows(lanes),
	}
}

// input has rows that all lanes share, but for the noise.
func (s *Stepper) input(n *graph.Node) []float64 {
	if s.inputs[n] == nil {
		s.inputs[n] = kernel.NewRows(n.Len * kernel.Vector)
	}
	return s.inputs[n]
}

// plainMeanReach is the distance, in steps, within which next − x keeps twelve digits.
const plainMeanReach = 0x1p12

func (s *Stepper) place(at model.Point) Arithmetic {
	own, arithmetic := s.chain.own, Plain
	for i, size := range s.chain.sizes {
		if math.Abs(at.At(i)) > plainMeanReach*size {
			arithmetic = Anchored
		}
	}
	var program *vm.Program
	inputs, values := []*graph.Node{own.Position}, [][]wide.Number{make([]wide.Number, at.Dim()), at.Wide()}
	if arithmetic == Plain {
		program = own.plainMean()
	} else {
		far := own.farMean()
		program, inputs, values = far.Program, far.inputs, far.evaluate(at)
	}
	for i, x := range values[0] {
		s.pull[i] = x.Float64()
	}
	for k, n := range inputs {
		for i, x := range values[1+k] {
			kernel.Fill(s.input(n)[i*kernel.Vector:][:kernel.Vector], x.Float64())
		}
	}
	if s.machines[arithmetic] == nil {
		s.machines[arithmetic] = program.Bind(s.chain.kernels, s.lanes, s.input, s.kick, s.weight, s.bad)
	}
	return arithmetic
}

// Mean averages over a design. Only if it is careful does it estimate the rounding, by redoing a few steps exactly.
func (s *Stepper) Mean(ctx context.Context, at model.Point, design *draw.Design, careful bool) (Mean, error) {
	own, dim := s.chain.own, s.chain.Dim()
	m := Mean{Arithmetic: s.place(at), StdErr: make([]float64, dim)}
	var replicates moments.Vector
	var total, cancelled, unit float64 // the spread is summed in a unit that keeps its square in range
	noise, rows, sum, pair := make([]float64, own.Noise.Len), s.inputs[own.Noise], make([]float64, dim), make([]float64, dim)
	for first, checks := 0, 0; first < design.Points() && ctx.Err() == nil; first += s.lanes {
		for lane := range s.lanes {
			design.Fill((first+lane)%design.Points(), noise)
			setColumn(rows, s.lanes, lane, noise)
		}
		s.machines[m.Arithmetic].Run()
		for lane := 0; lane < min(s.lanes, design.Points()-first); lane += 2 {
			if err := s.check(at, lane); err != nil {
				return m, err
			}
			for k := lane; k < lane+2; k++ {
				if weight := s.weight[k]; weight > 0 {
					length := s.length(k)
					if length > unit {
						m.Spread, unit = m.Spread*(unit/length)*(unit/length), length
					}
					if total += weight; length > 0 {
						m.Spread, m.Moves = m.Spread+weight*(length/unit)*(length/unit), m.Moves+weight
					}
				}
			}
			s.pairSum(lane, pair)
			floats.Add(sum, pair)
			cancelled += floats.Norm(pair, 1)
			if careful && checks < checkedPairs && (first+lane)/2 >= checks*design.Points()/2/checkedPairs+checks%3 && min(s.weight[lane], s.weight[lane+1]) > 0 {
				m.Rounding, checks = max(m.Rounding, s.rounding(at, lane)), checks+1
			}
			if (first+lane+2)%(2*design.Pairs) == 0 {
				floats.Scale(float64(design.Replicates)/float64(design.Samples()), sum)
				replicates.Add(sum...)
				clear(sum)
			}
		}
	}
	if ctx.Err() != nil {
		return m, ctx.Err()
	}
	m.Spread, m.Moves, cancelled = unit*math.Sqrt(m.Spread/total), m.Moves/total, cancelled/total+floats.Norm(s.pull, 1)
	if m.Drift = replicates.Mean(); design.Replicates > 1 {
		m.StdErr = replicates.StdErr()
	}
	floats.Add(m.Drift, s.pull)
	if m.Rounding += 64 * graph.Epsilon * cancelled; !(math.Abs(total/float64(design.Samples())-1) < 1e-9) {
		return m, errorAt(outOfRange("the probabilities of the draws cannot be computed"), at)
	}
	if tape := own.exactMean(); tape != nil && floats.Norm(m.Drift, 1) < 1e-6*cancelled {
		m.Rounding, m.Arithmetic = 0, Exact
		for i, x := range tape.Evaluate(at.Input, graph.BelowFloat64)[0] {
			m.Drift[i], m.Rounding = x.Float64(), m.Rounding+x.Float64Error()
		}
	}
	if careful && !(m.Rounding <= 0.01*max(m.Spread, slices.Min(s.chain.sizes))) {
		return m, errorAt(errUnresolved, at)
	}
	return m, nil
}

const checkedPairs = 4

var errOverflow = outOfRange("the step overflows float64")

// check returns why a pair of steps is not sound. Exact arithmetic has the last word.
func (s *Stepper) check(at model.Point, pair int) error {
	for lane, own := pair, s.chain.own; lane < pair+2; lane++ {
		if finite := s.length(lane) <= math.MaxFloat64; s.weight[lane] > 0 && (s.bad[lane] != 0 || !finite) {
			_, _, err := own.stepExactly(own.exactAverage(), at, column(s.inputs[own.Noise], s.lanes, lane))
			if errors.Is(err, ErrEscaped) || err == nil && !finite {
				return errorAt(errOverflow, at)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stepper) length(lane int) float64 {
	length := math.Abs(s.pull[0] + s.kick[lane])
	for i := 1; i < len(s.pull); i++ {
		length = math.Hypot(length, s.pull[i]+s.kick[i*s.lanes+lane])
	}
	return length
}

// pairSum writes the weighted sum of two opposite kicks. One that has no weight may be NaN.
func (s *Stepper) pairSum(pair int, sum []float64) {
	clear(sum)
	for lane := pair; lane < pair+2; lane++ {
		for i := 0; i < len(sum) && s.weight[lane] > 0; i++ {
			sum[i] += float64(s.weight[lane] * s.kick[i*s.lanes+lane])
		}
	}
}

// rounding compares the mean of two opposite steps with its exact value. What is even in the noise may hide below the kicks' last digit.
func (s *Stepper) rounding(at model.Point, pair int) float64 {
	own := s.chain.own
	sums := own.exactPair().Evaluate(func(n *graph.Node) []wide.Number {
		lane := pair
		switch n {
		case own.Position:
			return at.Wide()
		case own.opposite:
			lane++
		}
		return model.NewPoint(column(s.inputs[own.Noise], s.lanes, lane)...).Wide()
	}, graph.BelowFloat64)[0]
	gaps := make([]float64, len(sums))
	for i, sum := range sums {
		kicks := s.kick[i*s.lanes+pair:]
		gaps[i] = math.Abs(sum.Float64()-(2*s.pull[i]+(kicks[0]+kicks[1]))) + sum.Float64Error()
	}
	return floats.Norm(gaps, 2)
}
