package native

import "github.com/fluidlim/fluidlim/internal/kernel/lane"

// soon is the number of steps within which a second use earns a value a register.
const soon = 24

// body writes a trace for one group of vectors.
func (a *assembler) body(t *trace, group shape) {
	r := &allocator{assembler: a, cells: t.cells}
	a.steps, a.locations = t.interleave(group, a.steps), a.locations[:0]
	for range a.steps {
		a.locations = append(a.locations, location{register: none})
	}
	a.forgetOffsets()
	for r.at = 1; int(r.at) < len(r.steps); r.at++ {
		r.locked = 0
		s := &r.steps[r.at]
		r.write(s)
		for j, arg := range s.Args { // only now, since a spill must not take a slot that is yet to be read
			if s.after[j] == never {
				r.releaseSlot(arg)
			}
		}
	}
}

func (r *allocator) write(s *step) {
	switch s.Op {
	case lane.Constant, leaf:
		r.locations[r.at].source = r.at
	case lane.Load:
		r.locations[r.at].source = r.at
		r.fetch(r.at)
		r.locations[r.at].source = 0 // it is about to be overwritten
	case lane.Store:
		v, c := s.Args[0], &r.cells[s.Immediate]
		register := r.fetch(v)
		r.vector(opcodes[lane.Store], register, 0, r.locate(c.place, s.vector))
		if !c.tangled && !r.inMemory(v) {
			r.locations[v].source = r.at
		}
		r.advance()
	case offer:
		r.pinned |= 1 << r.overwrite(r.fetch(s.Args[0]))
	case skip:
		r.openBranch(s.Args[0])
	case replace:
		r.replace(int32(s.Immediate), s.Args[0])
	case join:
		r.closeBranch()
	case lane.MulAdd, lane.MulSub, lane.NegMulAdd:
		r.multiplyAdd(s)
	case lane.ShiftLeft, lane.ShiftRight, lane.RotateLeft:
		source := r.fetch(s.Args[0])
		r.vector(opcodes[s.Op], extensions[s.Op], r.result(), direct(source))
		r.bytes(byte(s.Immediate))
	case lane.Select:
		mask, otherwise, then := r.fetch(s.Args[0]), r.fetch(s.Args[2]), r.anywhere(s, 1)
		r.blend(r.result(), mask%firstMask, then, otherwise)
	default:
		r.operate(s)
	}
}

// folds reports whether a step had better read an argument straight from memory.
func (r *allocator) folds(s *step, j int) bool {
	v := s.Args[j]
	if r.locations[v].register != none || r.isMask(v) || s.after[j]-r.at < soon || v == s.Args[(j+1)%3] || v == s.Args[(j+2)%3] {
		return false
	}
	source := r.locations[v].source
	return source == 0 || r.steps[source].Op != lane.Constant && !r.cells[r.steps[source].Immediate].shared
}

// anywhere returns an argument in memory or a register. The others must have been fetched.
func (r *allocator) anywhere(s *step, j int) argument {
	if !r.folds(s, j) {
		return direct(r.fetch(s.Args[j]))
	}
	found, _ := r.memory(s.Args[j])
	return found
}

// result finds the register of the step's result, which may be that of an argument that dies.
func (r *allocator) result() int {
	r.advance()
	return r.take(r.at) % firstMask
}

// overwrite returns a register for the step's result that starts as a copy of source.
func (r *allocator) overwrite(source int) int {
	s := &r.steps[r.at]
	for j, arg := range s.Args {
		if arg == r.holders[source] && s.after[j] == never {
			r.advance()
			r.assign(source, r.at)
			return source
		}
	}
	register := r.take(r.at)
	r.vector(copyVector, register, 0, direct(source))
	r.advance()
	return register
}

func (r *allocator) operate(s *step) {
	first, last := 0, 0
	switch {
	case s.Args[1] == 0:
	case commutes(s.Op) && r.folds(s, 0):
		first = r.fetch(s.Args[1])
	default:
		first, last = r.fetch(s.Args[0]), 1
	}
	second := r.anywhere(s, last)
	result := r.result()
	if s.Op == lane.Both && r.avx512 {
		r.vex(andMasks, true, result, first-firstMask, direct(second.register-firstMask))
		return
	}
	r.vector(opcodes[s.Op], result, first, second)
	if immediate, ok := immediates[s.Op]; ok {
		r.bytes(immediate)
	}
}

func commutes(op lane.Primitive) bool {
	return op == lane.Add || op == lane.Mul || op == lane.And || op == lane.Or || op == lane.Xor || op == lane.AddInt
}

// multiplyAdd overwrites one argument, best one that dies, and may read another from memory.
func (r *allocator) multiplyAdd(s *step) {
	target := 2
	for j := range 3 {
		if s.after[j] == never && (s.after[target] != never || r.locations[s.Args[j]].register != none) {
			target = j
		}
	}
	second, third := (target+1)%3, (target+2)%3
	if r.folds(s, second) {
		second, third = third, second
	}
	op := opcodes[s.Op]
	switch 2 { // the position of the addend
	case target:
		op.code += order231
	case second:
		op.code += order132
	default:
		op.code += order213
	}
	source, middle := r.fetch(s.Args[target]), r.fetch(s.Args[second])
	last := r.anywhere(s, third)
	r.vector(op, r.overwrite(source), middle, last)
}
