package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// A Machine is a program bound to memory. It is for one goroutine.
type Machine struct {
	parts []part
}

// A part is any black boxes, and then loops that move to machine code together.
type part struct {
	callbacks []callback
	*routine
}

// isHeavy reports whether l repays machine code within a few runs. It then has
// a part of its own, so that it need not wait for the code around it to be hot.
func (l *loop) isHeavy() bool { return l.length >= 64 }

// Bind returns a machine over rows of that many lanes. An input whose rows have
// only [kernel.Vector] lanes is shared by all chains. No output may overlap an input.
func (p *Program) Bind(set *kernel.Set, lanes int, input func(*graph.Node) []float64, outputs ...[]float64) *Machine {
	scratch := kernel.NewRows(p.rows * lanes)
	m := &Machine{}
	type binding struct {
		*native.Array
		part int
	}
	bindings := map[*value]binding{}
	bind := func(v *value) *native.Array {
		b, ok := bindings[v]
		if !ok {
			b = binding{&native.Array{Constant: v.constant != nil, Kept: v.output}, len(m.parts)}
			switch {
			case v.constant != nil:
				b.Memory = v.constant
			case v.input != nil:
				b.Memory = input(v.input)
			case v.output:
				b.Memory = outputs[slices.Index(p.outputs, v)][:v.length*lanes]
			default:
				b.Memory = scratch[v.first*lanes:][:v.rows()*lanes]
			}
			b.Width, bindings[v] = len(b.Memory)/v.rows(), b
		}
		b.Kept = b.Kept || b.part < len(m.parts)
		return b.Array
	}

	for k, l := range p.loops {
		if k == 0 || l.length == 0 || l.isHeavy() != p.loops[k-1].isHeavy() {
			m.parts = append(m.parts, part{routine: &routine{set: set, lanes: lanes}})
		}
		current, bound := &m.parts[len(m.parts)-1], native.Loop{Passes: l.length}
		for _, in := range l.instructions {
			operands := make([]native.Operand, len(in.operands))
			for i, o := range in.operands {
				if operands[i].Array = bind(o.value); o.value.rows() > 1 {
					operands[i].Walk = o.Walk
				}
			}
			if in.call == nil {
				bound.Instructions = append(bound.Instructions, native.Instruction{Op: in.op, Operands: operands})
				continue
			}
			current.callbacks = append(current.callbacks, callback{
				function: in.call.Function, lanes: lanes, argument: operands[0].Memory, results: operands[1].Memory,
			})
		}
		if l.length > 0 {
			current.loops = append(current.loops, bound)
		}
	}
	return m
}

// Run computes the outputs from the inputs.
func (m *Machine) Run() {
	for _, p := range m.parts {
		for i := range p.callbacks {
			p.callbacks[i].run()
		}
		p.run()
	}
}
