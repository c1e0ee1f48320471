package vm

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
)

// A Machine is a program bound to memory. It is for one goroutine.
type Machine struct {
	loops []boundLoop
}

type boundLoop struct {
	length int
	calls  kernel.Calls
	moves  []move
	feeds  []feed

	callbacks []callback
}

// A move points an operand at its row before each pass.
type move struct {
	call, operand int
	memory        []float64
	lanes         int
	index         []int
}

// A feed spreads data over vectors, a block of rows at a time.
type feed struct {
	call, operand int
	data          []float64
	index         []int
	block         []float64
}

const feedRows = 64

func (f *feed) fill(from, length int) {
	for i := from; i < min(from+feedRows, length); i++ {
		kernel.Fill(f.block[(i-from)*kernel.Vector:][:kernel.Vector], f.data[rowOf(f.index, i)])
	}
}

func rowOf(index []int, pass int) int {
	if index == nil {
		return pass
	}
	return index[pass]
}

// Bind returns a machine over rows of that many lanes. An input whose rows have
// only [kernel.Vector] lanes is shared by all chains. No output may overlap an input.
func (p *Program) Bind(set *kernel.Set, lanes int, input func(*graph.Node) []float64, outputs ...[]float64) *Machine {
	scratch, literals := kernel.NewRows(p.rows*lanes), map[uint64][]float64{}
	memory := func(v *value) []float64 {
		switch {
		case v.input != nil:
			return input(v.input)
		case v.output:
			return outputs[slices.Index(p.outputs, v)][:v.length*lanes]
		}
		return scratch[v.first*lanes:][:v.rows()*lanes]
	}

	m := &Machine{}
	for _, l := range p.loops {
		bound := boundLoop{length: l.length}
		for call, in := range l.instructions {
			if in.call != nil {
				bound.callbacks = append(bound.callbacks, callback{
					function: in.call.Function, lanes: lanes, argument: memory(in.operands[0].value), results: memory(in.operands[1].value),
				})
				continue
			}
			rows := make([][]float64, len(in.operands))
			for i, o := range in.operands {
				first := rowOf(o.index, 0)
				moves := o.value.rows() > 1 && l.length > 1 && len(o.index) != 1
				switch data := o.value.constant; {
				case data != nil && moves:
					f := feed{call, i, data, o.index, kernel.NewRows(min(feedRows, l.length) * kernel.Vector)}
					f.fill(0, l.length)
					bound.feeds, rows[i] = append(bound.feeds, f), f.block[:kernel.Vector]
				case data != nil:
					bits := math.Float64bits(data[first])
					if literals[bits] == nil {
						literals[bits] = kernel.Constant(data[first])
					}
					rows[i] = literals[bits]
				default:
					all := memory(o.value)
					width := len(all) / o.value.rows()
					if rows[i] = all[first*width:][:width]; moves {
						bound.moves = append(bound.moves, move{call, i, all, width, o.index})
					}
				}
			}
			bound.calls = append(bound.calls, set.Bind(in.op, lanes, rows...))
		}
		m.loops = append(m.loops, bound)
	}
	return m
}

// Run computes the outputs from the inputs.
func (m *Machine) Run() {
	for k := range m.loops {
		l := &m.loops[k]
		for i := range l.callbacks {
			l.callbacks[i].run()
		}
		for pass := range l.length {
			for i := range l.moves {
				o := &l.moves[i]
				l.calls[o.call].Move(o.operand, &o.memory[rowOf(o.index, pass)*o.lanes])
			}
			for i := range l.feeds {
				f := &l.feeds[i]
				if pass%feedRows == 0 && l.length > feedRows {
					f.fill(pass, l.length)
				}
				l.calls[f.call].Move(f.operand, &f.block[pass%feedRows*kernel.Vector])
			}
			l.calls.Run()
		}
	}
}
