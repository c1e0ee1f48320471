package main

import (
	"fmt"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// An allocation gives registers to the values of interleaved copies of a block.
type allocation struct {
	*assembler
	places [][]string // by value, then by copy
	taken  map[string]bool
}

// allocate writes the block by linear scan. Nothing spills: where registers
// run out it clears a.fits.
func (a *assembler) allocate(b *block, copies int, results ...value) *allocation {
	lastUse := b.lastUses(results...)
	r := &allocation{a, make([][]string, len(b.code)), map[string]bool{}}
	var live []int
	for i, in := range b.code {
		if in.op != lane.Constant && lastUse[i] >= 0 {
			live = append(live, i)
		}
	}
	lag := 0
	if a.isa == avx512 {
		lag = a.kernel.lag
	}
	for time := range len(live) + lag*(copies-1) {
		if lag == 0 {
			r.write(b, live[time], lastUse, 0, copies)
			continue
		}
		for copyIndex := range copies {
			if k := time - lag*copyIndex; 0 <= k && k < len(live) {
				r.write(b, live[k], lastUse, copyIndex, copyIndex+1)
			}
		}
	}
	return r
}

// write writes instruction i for a range of copies, which share its constants.
func (r *allocation) write(b *block, i int, lastUse []int, from, to int) {
	in := b.code[i]
	constants, borrowed := r.loadConstants(b, in)
	for copyIndex := from; copyIndex < to; copyIndex++ {
		args := make([]string, len(in.args))
		var dying []string
		for j, arg := range in.args {
			if args[j] = constants[arg]; args[j] != "" {
				continue
			}
			if args[j] = r.places[arg][copyIndex]; lastUse[arg] == i {
				dying = append(dying, args[j])
			}
		}
		if copyIndex == to-1 {
			dying = append(dying, borrowed...)
		}
		result := r.replace(dying, in.op)
		r.places[i] = append(r.places[i], result)
		r.encode(in, copyIndex, args, result)
	}
}

// loadConstants finds registers for the constant arguments of an instruction.
// The borrowed ones are free again after it.
func (r *allocation) loadConstants(b *block, in instruction) (registers map[value]string, borrowed []string) {
	registers = map[value]string{}
	for _, arg := range in.args {
		source := b.code[arg]
		if source.op != lane.Constant {
			continue
		}
		r.uses[source.immediate]++
		if registers[arg] = r.pinned[source.immediate]; registers[arg] == "" {
			registers[arg] = r.take(false)
			borrowed = append(borrowed, registers[arg])
			r.broadcast(source.immediate, registers[arg])
		}
	}
	return registers, borrowed
}

// replace frees the dying registers and returns one for the result of op.
func (r *allocation) replace(dying []string, op lane.Primitive) string {
	for _, register := range dying {
		delete(r.taken, register)
	}
	if op == lane.Store {
		return ""
	}
	mask := op.YieldsMask() && r.isa == avx512
	for _, register := range dying {
		if mask == (register[0] == 'K') {
			r.taken[register] = true
			return register
		}
	}
	return r.take(mask)
}

func (r *allocation) take(mask bool) string {
	letter, first, limit := r.letter, 0, r.registers
	if mask {
		letter, first, limit = "K", 1, 8 // K0 cannot select
	}
	for i := first; ; i++ {
		if register := fmt.Sprint(letter, i); !r.taken[register] {
			r.taken[register] = true
			r.fits = r.fits && i < limit
			if !mask {
				r.peak = max(r.peak, i+1)
			}
			return register
		}
	}
}
