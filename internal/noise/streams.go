package noise

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Streams is one random generator for each lane of a tile. It is for one goroutine.
type Streams struct {
	// Draws holds the latest noise, one row for each coordinate.
	Draws []float64

	set     *kernel.Set
	lanes   int
	state   [][]float64 // four rows of xoshiro256++ words
	draw    kernel.Calls
	student *studentScale
	choice  *coordinateChoice
}

// NewStreams returns generators that still need their keys.
func (l Law) NewStreams(set *kernel.Set, lanes int) *Streams {
	s := &Streams{set: set, lanes: lanes}
	for range 4 {
		s.state = append(s.state, kernel.NewRows(lanes))
	}
	rows := kernel.NewRows((l.Len() + 2) * lanes) // a spare row takes the other half of a pair
	row := func(i int) []float64 { return rows[i*lanes:][:lanes] }
	s.Draws = rows[:l.Len()*lanes]
	uniform := func(row []float64) {
		s.draw = append(s.draw, set.Bind(kernel.Uniform, lanes, append(s.state[:4:4], row)...))
	}

	normals := l.Dim
	switch l.Family {
	case Uniform:
		for i := range l.Dim {
			uniform(row(i))
		}
		return s
	case Coordinate:
		s.choice = newCoordinateChoice(l, lanes)
		uniform(s.choice.uniform)
		s.draw = append(s.draw, set.Bind(kernel.NormalPair, lanes, append(s.state[:4:4], s.choice.normal, row(l.Dim))...))
		return s
	case StudentT:
		normals++
		s.student = s.newStudentScale(l, row(l.Dim))
	}
	for i := 0; i < normals; i += 2 {
		s.draw = append(s.draw, set.Bind(kernel.NormalPair, lanes, append(s.state[:4:4], row(i), row(i+1))...))
	}
	for i := range l.Uniforms {
		uniform(row(l.Dim + i))
	}
	return s
}

// Seed starts a lane on the key's stream.
func (s *Streams) Seed(lane int, key Key) {
	for word, row := range s.state {
		row[lane] = math.Float64frombits(uint64(key.Derive(uint64(word))))
	}
	if s.student != nil {
		s.student.retries[lane].Seed(uint64(key.Derive(4)), uint64(key.Derive(5)))
	}
}

// Draw refills Draws.
func (s *Streams) Draw() {
	s.draw.Run()
	if s.student != nil {
		s.student.apply()
	} else if s.choice != nil {
		s.choice.apply(s.Draws)
	}
}

// AddExponential returns the call that sets sum to row − log U. The sum is
// positive with probability min(1, exp(row)), which is the Metropolis test.
func (s *Streams) AddExponential(sum, row []float64) kernel.Call {
	return s.set.Bind(kernel.AddExponential, s.lanes, row, s.state[0], s.state[1], s.state[2], s.state[3], sum)
}

// A studentScale multiplies normal draws by √(ν/χ²), where χ²/2 is a Gamma(ν/2) variable.
type studentScale struct {
	df               float64
	exponentials     kernel.Calls
	attempt          *vm.Machine
	factor, accepted []float64
	retries          []rand.PCG
	multiply         kernel.Calls
}

// newStudentScale makes one attempt of Marsaglia and Tsang's method at shape
// ν/2 + 1 in every lane, and lowers the shape by the factor U^(2/ν).
func (s *Streams) newStudentScale(l Law, normal []float64) *studentScale {
	t := &studentScale{df: l.DF, factor: kernel.NewRows(s.lanes), accepted: kernel.NewRows(s.lanes), retries: make([]rand.PCG, s.lanes)}
	g := graph.New()
	z, test, lowering := g.Input("z", 1), g.Input("test", 1), g.Input("lowering", 1)
	rows := map[*graph.Node][]float64{z: normal, test: kernel.NewRows(s.lanes), lowering: kernel.NewRows(s.lanes)}
	t.exponentials = kernel.Calls{s.AddExponential(rows[test], kernel.Constant(0)), s.AddExponential(rows[lowering], kernel.Constant(0))}

	d := l.DF/2 + 2.0/3
	logCube := z.Times(1 / math.Sqrt(9*d)).Log1p().Times(3) // NaN, and so refused, for a negative cube
	accepted := z.Square().Times(0.5).Add(logCube.Sub(logCube.Expm1()).Times(d)).Add(test)
	factor := lowering.Times(1 / l.DF).Sub(logCube.Times(0.5)).Exp().Times(math.Sqrt(l.DF / 2 / d))
	t.attempt = vm.Compile(factor, accepted).Bind(s.set, s.lanes, func(n *graph.Node) []float64 { return rows[n] }, t.factor, t.accepted)
	for i := range l.Dim {
		row := s.Draws[i*s.lanes:][:s.lanes]
		t.multiply = append(t.multiply, s.set.Bind(kernel.Mul, s.lanes, row, t.factor, row))
	}
	return t
}

func (t *studentScale) apply() {
	t.exponentials.Run()
	t.attempt.Run()
	// The few refused lanes draw again from a stream of their own, so no lane waits for another.
	for lane, accepted := range t.accepted {
		if !(accepted > 0) {
			t.factor[lane] = math.Sqrt(t.df / distuv.ChiSquared{K: t.df, Src: &t.retries[lane]}.Rand())
		}
	}
	t.multiply.Run()
}
