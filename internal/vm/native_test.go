package vm

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// takePath makes a machine use machine code from its first run, or never.
func (m *Machine) takePath(t testing.TB, generated bool) *Machine {
	for _, p := range m.parts {
		if p.hotAt = math.MaxInt; generated && len(p.loops) > 0 {
			if p.generate(); p.code == nil {
				t.Skip("the system forbids executable memory")
			}
		}
	}
	return m
}

// results runs a program twice, on outputs that start as rubbish, and returns them end to end.
func results(t *testing.T, p *Program, set *kernel.Set, generated bool, lanes int, input []float64) []float64 {
	var memory []float64
	for _, v := range p.outputs {
		memory = append(memory, make([]float64, v.length*lanes)...)
	}
	kernel.Fill(memory, 0.123)
	var rows [][]float64
	for rest := memory; len(rest) > 0; rest = rest[len(rows[len(rows)-1]):] {
		rows = append(rows, rest[:p.outputs[len(rows)].length*lanes])
	}
	machine := p.Bind(set, lanes, func(*graph.Node) []float64 { return input }, rows...).takePath(t, generated)
	machine.Run()
	machine.Run()
	return memory
}

// checkPaths compares every path with the portable kernels.
func checkPaths(t *testing.T, p *Program, lanes int, input []float64) {
	t.Helper()
	sets := kernel.Available()
	want := results(t, p, sets[len(sets)-1], false, lanes, input)
	for _, set := range sets[:len(sets)-1] {
		for _, generated := range []bool{false, native.Supports(set)} {
			for i, got := range results(t, p, set, generated, lanes, input) {
				if math.Float64bits(got) != math.Float64bits(want[i]) && !(math.IsNaN(got) && math.IsNaN(want[i])) {
					t.Fatalf("%s, generated %v, row %d, lane %d of %d: got %v, want %v from\n%v", set.Name(), generated, i/lanes, i%lanes, lanes, got, want[i], p)
				}
			}
		}
	}
}

func TestAllPathsGiveTheSameBits(t *testing.T) {
	for seed := range uint64(*graphs) {
		random := rand.New(rand.NewPCG(seed, 2))
		x := graph.New().Input("x", 5)
		outputs := randomGraph(random, x)
		lanes, scale := 8*(1+random.IntN(10)), []float64{1, 1, 1e3, 1e200}[random.IntN(4)]
		input := kernel.NewRows(5 * lanes)
		for i := range input {
			input[i] = scale * random.NormFloat64()
		}
		if seed%5 == 0 { // shared by all chains
			input = input[:5*kernel.Vector]
			for i := range input {
				input[i] = input[i-i%kernel.Vector]
			}
		}
		checkPaths(t, Compile(outputs...), lanes, input)
		if seed%4 == 0 {
			checkPaths(t, Compile(graph.Widen(outputs, func(*graph.Node) bool { return false })...), lanes, input)
		}
	}
}
