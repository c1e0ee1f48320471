package chain

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// A Stepper takes many steps of a user's own chain from one point, on the noise of a design. It is for one goroutine.
type Stepper struct {
	chain    *Chain
	lanes    int
	inputs   map[*graph.Node][]float64
	machines [Anchored + 1]*vm.Machine

	// Far out, each of a few outcomes has its own anchor. Many share that of the first.
	anchors []stepAnchor
	held    []int // the anchor whose values each lane holds, or −1

	// A step is pull + kick. They are summed apart, so that a pull of 1e-50 outlasts kicks that cancel.
	pulls             [][]float64 // by lane
	kick, weight, bad []float64
	step              []float64 // scratch
}

type stepAnchor struct {
	noise, pull []float64
	values      map[*graph.Node][]float64
}

// NewStepper returns one for the chain, whose model must be a user's own.
func (c *Chain) NewStepper() *Stepper {
	a, lanes := c.own.Average(), 32
	if a.Sampled == nil {
		lanes = min(lanes, kernel.Pad(2*a.Outcomes()))
	}
	return &Stepper{
		chain: c, lanes: lanes, inputs: map[*graph.Node][]float64{}, held: make([]int, lanes), pulls: make([][]float64, lanes),
		kick: kernel.NewRows(c.Dim() * lanes), weight: kernel.NewRows(lanes), bad: kernel.NewRows(lanes), step: make([]float64, c.Dim()),
	}
}

func (s *Stepper) input(n *graph.Node) []float64 {
	if s.inputs[n] == nil {
		s.inputs[n] = kernel.NewRows(n.Len * s.lanes)
	}
	return s.inputs[n]
}

func (s *Stepper) noise(lane int) []float64 { return column(s.input(s.chain.own.Noise), s.lanes, lane) }

// plainMeanReach is the distance, in steps, within which next − x keeps twelve digits.
const plainMeanReach = 0x1p12

// place moves the stepper to a point, and returns the arithmetic needed there.
func (s *Stepper) place(at model.Point) Arithmetic {
	own, arithmetic := s.chain.own, Plain
	for i, size := range s.chain.sizes {
		if math.Abs(at.At(i)) > plainMeanReach*size {
			arithmetic = Anchored
		}
	}
	for lane := range s.held {
		s.held[lane] = -1
	}
	s.anchors = s.anchors[:0]
	if arithmetic == Plain {
		s.anchors = append(s.anchors, stepAnchor{make([]float64, own.Noise.Len), make([]float64, at.Dim()), map[*graph.Node][]float64{own.Position: at.Float64s()}})
		return Plain
	}
	for k, far := 0, own.farMean(); k == 0 || k < own.Average().Outcomes() && own.Average().HasFewOutcomes(); k++ {
		anchor := stepAnchor{noise: make([]float64, own.Noise.Len), values: map[*graph.Node][]float64{}}
		own.Average().Outcome(k, anchor.noise)
		values := far.evaluate(at, anchor.noise)
		for i, n := range far.inputs {
			anchor.values[n] = rounded(values[1+i])
		}
		anchor.pull = rounded(values[0])
		s.anchors = append(s.anchors, anchor)
	}
	return Anchored
}

func rounded(numbers []wide.Number) []float64 {
	values := make([]float64, len(numbers))
	for i, x := range numbers {
		values[i] = x.Float64()
	}
	return values
}

// run takes the steps of the design's points from first on, one to a lane.
func (s *Stepper) run(design *draw.Design, first int, arithmetic Arithmetic) {
	own := s.chain.own
	noise, offset, noises, offsets := make([]float64, own.Noise.Len), make([]float64, own.Noise.Len), s.input(own.Noise), s.input(own.noiseOffset)
	for lane := range s.lanes {
		point := (first + lane) % design.Points()
		k := design.Outcome(point) % len(s.anchors)
		if s.held[lane] != k {
			for n, values := range s.anchors[k].values {
				setColumn(s.input(n), s.lanes, lane, values)
			}
			s.held[lane], s.pulls[lane] = k, s.anchors[k].pull
		}
		design.Fill(point, noise)
		setColumn(noises, s.lanes, lane, noise)
		setColumn(offsets, s.lanes, lane, floats.SubTo(offset, noise, s.anchors[k].noise))
	}
	if s.machines[arithmetic] == nil {
		program := own.plainMean
		if arithmetic == Anchored {
			program = func() *vm.Program { return own.farMean().Program }
		}
		s.machines[arithmetic] = program().Bind(s.chain.kernels, s.lanes, s.input, s.kick, s.weight, s.bad)
	}
	s.chain.Model.Spend(s.lanes)
	s.machines[arithmetic].Run()
}
