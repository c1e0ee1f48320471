package vm

import (
	"cmp"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// longLoop is the length from which an array that waits between two loops is worth avoiding.
const longLoop = 16

// arrange fills the loops and places the values. Each instruction comes in its
// earliest loop, and moves to its latest if that takes less memory in all.
func (p *Program) arrange(early []instruction) {
	p.fill(early)
	late, rows := postpone(early, p.loops), p.rows
	if late == nil {
		return
	}
	if p.fill(late); p.rows >= rows {
		p.fill(early)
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

// postpone gives each instruction of a long loop to the last loop of that length
// that its readers allow. It returns nil if none moves.
func postpone(early []instruction, loops []*loop) []instruction {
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
	late, moved := slices.Clone(early), false
	deadlines := map[*value]int{} // the last stage at which a long loop may write
	for i := range slices.Backward(late) {
		in := &late[i]
		result := in.result()
		// What starts a total, or joins an array, has no reason to wait.
		if candidates := byLength[in.loop.length]; candidates != nil && (result.loop != nil || in.op != kernel.Copy) {
			after := len(candidates)
			if deadline, ok := deadlines[result]; ok {
				after, _ = slices.BinarySearchFunc(candidates, deadline+1, func(l *loop, stage int) int { return l.stage - stage })
			}
			moved, in.loop = moved || candidates[after-1] != in.loop, candidates[after-1]
		}
		for _, o := range in.inputs() {
			deadline := in.loop.stage - 1
			if o.streams(in.loop.length) {
				deadline++
			}
			if known, ok := deadlines[o.value]; o.value != result && (!ok || deadline < known) {
				deadlines[o.value] = deadline
			}
		}
	}
	if !moved {
		return nil
	}
	return late
}
