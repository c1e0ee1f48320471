package vm

import (
	"cmp"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// An array that waits between two loops is worth avoiding from the length
// longLoop, and worth computing twice from hugeLoop, where it outgrows the caches.
const longLoop, hugeLoop = 16, 1 << 14

// arrange fills the loops and places the values. Instructions come in their
// earliest loops, and each alternative is kept if it takes less memory.
func (p *Program) arrange(c *compiler) {
	best := withoutUnread(c.instructions)
	p.fill(best)
	for _, alternative := range []func([]instruction, []*loop) []instruction{c.postpone, recompute} {
		if other, rows := alternative(best, p.loops), p.rows; other != nil {
			if p.fill(other); p.rows < rows {
				best = other
			} else {
				p.fill(best)
			}
		}
	}
}

func (p *Program) fill(instructions []instruction) {
	for _, l := range p.loops {
		l.instructions = nil
	}
	p.loops, p.rows = nil, 0
	for _, in := range instructions {
		if in.loop.instructions == nil {
			p.loops = append(p.loops, in.loop)
		}
		in.loop.instructions = append(in.loop.instructions, in)
		for _, o := range in.inputs() {
			if !o.streams(in.loop.length) || o.value.loop != in.loop {
				o.value.whole = true
			}
		}
		v := in.result()
		if v.whole = v.output || v.loop == nil; v.loop != nil {
			v.loop = in.loop
		}
	}
	slices.SortFunc(p.loops, func(a, b *loop) int { return cmp.Or(a.stage-b.stage, a.length-b.length) })
	p.allocate()
}

// postpone runs each instruction as late as its readers allow, but starts no new
// long loop. It returns nil unless two long loops have one length, and so might merge.
func (c *compiler) postpone(early []instruction, loops []*loop) []instruction {
	byLength, choice := map[int][]*loop{}, false
	for _, l := range loops {
		if l.length >= longLoop {
			byLength[l.length] = append(byLength[l.length], l)
			choice = choice || len(byLength[l.length]) > 1
		}
	}
	if !choice {
		return nil
	}
	type deadline struct{ scalar, array int } // the last stage at which each kind of loop may write
	late, deadlines, end := slices.Clone(early), map[*value]deadline{}, loops[len(loops)-1].stage+1
	deadlineOf := func(v *value) deadline {
		if known, ok := deadlines[v]; ok {
			return known
		}
		return deadline{end, end}
	}
	for i := range slices.Backward(late) {
		in := &late[i]
		switch due, length := deadlineOf(in.result()), in.loop.length; {
		case length == 0 || in.op == kernel.Copy && in.operands[0].value.constant != nil: // a total is cleared before its terms
		case length == 1:
			in.loop = c.loop(due.scalar, 1)
		case length < longLoop:
			in.loop = c.loop(due.array, length)
		default:
			after, _ := slices.BinarySearchFunc(byLength[length], due.array+1, func(l *loop, stage int) int { return l.stage - stage })
			in.loop = byLength[length][after-1]
		}
		for _, o := range in.inputs() {
			due := deadline{in.loop.stage, in.loop.stage - 1}
			if in.call != nil {
				due.scalar--
			} else if o.streams(in.loop.length) {
				due.array++
			}
			if known := deadlineOf(o.value); o.value != in.result() {
				deadlines[o.value] = deadline{min(known.scalar, due.scalar), min(known.array, due.array)}
			}
		}
	}
	return late
}

// recompute gives each huge loop its own copy of what it reads row by row from an
// earlier one. It returns nil if there is nothing to copy, or too much.
func recompute(instructions []instruction, loops []*loop) []instruction {
	const maxGrowth = 4
	if !slices.ContainsFunc(loops, func(l *loop) bool { return l.length >= hugeLoop }) {
		return nil
	}
	sources := map[*value]instruction{} // of the arrays that need not be stored
	for _, in := range instructions {
		if v := in.result(); v.loop != nil && !v.output && v.length >= hugeLoop {
			sources[v] = in
		}
		for _, o := range in.inputs() {
			if !o.streams(in.loop.length) {
				delete(sources, o.value)
			}
		}
	}

	type key struct {
		*value
		*loop
	}
	var copied []instruction
	copies := map[key]*value{}
	var add func(in instruction)
	add = func(in instruction) {
		in.operands = slices.Clone(in.operands)
		for i, o := range in.inputs() {
			source, ok := sources[o.value]
			if !ok || source.loop == in.loop {
				continue
			}
			if copies[key{o.value, in.loop}] == nil {
				again := &value{length: o.value.length, loop: in.loop}
				add(instruction{op: source.op, operands: append(slices.Clip(source.inputs()), all(again)), loop: in.loop})
				copies[key{o.value, in.loop}] = again
			}
			in.operands[i].value = copies[key{o.value, in.loop}]
		}
		copied = append(copied, in)
	}
	for _, in := range instructions {
		if add(in); len(copied) > maxGrowth*len(instructions) {
			return nil
		}
	}
	if len(copies) == 0 {
		return nil
	}
	return withoutUnread(copied)
}

// withoutUnread drops the instructions whose results nothing reads.
func withoutUnread(instructions []instruction) []instruction {
	var kept []instruction
	read := map[*value]bool{}
	for _, in := range slices.Backward(instructions) {
		if v := in.result(); v.output || read[v] {
			kept = append(kept, in)
			for _, o := range in.inputs() {
				read[o.value] = true
			}
		}
	}
	slices.Reverse(kept)
	return kept
}
