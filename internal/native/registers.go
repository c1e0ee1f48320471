package native

import "github.com/fluidlim/fluidlim/internal/kernel/lane"

// Vector registers are numbered from 0, and AVX-512's mask registers from firstMask.
const (
	firstMask     = 32
	registerCount = firstMask + 8
	none          = -1
)

// A location says where a value is. It may be in a register and in memory at once.
type location struct {
	register int8
	slot     int32 // in the frame, from 1
	source   int32 // the constant, leaf or store whose memory holds it
}

// An allocator gives registers to steps as it writes them. Where they run out,
// it evicts the value that is needed last.
type allocator struct {
	*assembler
	cells []cell
	at    int32 // the step being written

	holders        [registerCount]int32
	locked, pinned uint64 // sets of registers: for this step, and until a skip or join
	freeSlots      []int32
	slotsUsed      int
	branch         branch
}

func (r *allocator) isMask(v int32) bool { return r.avx512 && r.steps[v].Op.YieldsMask() }

func (r *allocator) inMemory(v int32) bool {
	return r.locations[v].slot != 0 || r.locations[v].source != 0
}

// memory returns where v is in memory, and whether that is one number for all lanes.
func (r *allocator) memory(v int32) (found argument, shared bool) {
	l := r.locations[v]
	if l.source == 0 {
		return indirect(frame, noIndex, 64*(l.slot-1)), false
	}
	source := &r.steps[l.source]
	if source.Op == lane.Constant {
		return r.constant(source.Immediate), true
	}
	p := r.cells[source.Immediate].place
	return r.locate(p, source.vector), p.shared
}

// read copies v from memory.
func (r *allocator) read(register int, v int32) {
	switch from, shared := r.memory(v); {
	case r.isMask(v):
		r.vex(loadMask, false, register-firstMask, 0, from)
	case shared:
		r.vector(opcodes[lane.Constant], register, 0, from)
	default:
		r.vector(opcodes[lane.Load], register, 0, from)
	}
}

// fetch returns the register of v, and keeps it for this step.
func (r *allocator) fetch(v int32) int {
	if r.locations[v].register == none {
		r.read(r.take(v), v)
	}
	r.locked |= 1 << r.locations[v].register
	return int(r.locations[v].register)
}

// take finds a register for v.
func (r *allocator) take(v int32) int {
	first, limit := 0, r.vectorBytes()/2
	if r.isMask(v) {
		first, limit = firstMask+1, registerCount // K0 cannot select
	}
	best, farthest := none, int64(-1)
	for register := first; register < limit; register++ {
		holder := r.holders[register]
		if holder == 0 {
			best = register
			break
		}
		wait := int64(r.steps[holder].next - r.at)
		if r.inMemory(holder) {
			wait *= 2 // it costs no store
		}
		if wait > farthest && (r.locked|r.pinned)&(1<<register) == 0 {
			best, farthest = register, wait
		}
	}
	r.evict(best)
	r.assign(best, v)
	return best
}

func (r *allocator) assign(register int, v int32) {
	r.holders[register], r.locations[v].register = v, int8(register)
}

// evict empties a register, and saves its value unless memory has it.
func (r *allocator) evict(register int) {
	v := r.holders[register]
	if v == 0 {
		return
	}
	r.vacate(v)
	if r.inMemory(v) {
		return
	}
	if last := len(r.freeSlots) - 1; last >= 0 {
		r.locations[v].slot, r.freeSlots = r.freeSlots[last], r.freeSlots[:last]
	} else {
		r.slotsUsed++
		r.locations[v].slot, r.slots = int32(r.slotsUsed), max(r.slots, r.slotsUsed)
	}
	r.branch.spilled = append(r.branch.spilled, v)
	if slot, _ := r.memory(v); r.isMask(v) {
		r.vex(storeMask, false, register-firstMask, 0, slot)
	} else {
		r.vector(opcodes[lane.Store], register, 0, slot)
	}
}

func (r *allocator) vacate(v int32) {
	if l := &r.locations[v]; l.register != none {
		r.holders[l.register], l.register = 0, none
	}
}

func (r *allocator) releaseSlot(v int32) {
	if l := &r.locations[v]; l.slot != 0 {
		r.freeSlots, l.slot = append(r.freeSlots, l.slot), 0
	}
}

// advance notes that the step has read its arguments, and frees the registers of those that it read last.
func (r *allocator) advance() {
	s := &r.steps[r.at]
	for j, arg := range s.Args {
		if r.steps[arg].next = s.after[j]; arg != 0 && s.after[j] == never {
			r.vacate(arg)
		}
	}
}

// A branch is the full path of a kernel. It must leave the registers as the jump over it does.
type branch struct {
	jump    int
	holders [registerCount]int32
	spilled []int32
}

func (r *allocator) openBranch(mask int32) {
	jump := r.jumpIfAll(r.fetch(mask) % firstMask)
	r.advance()
	r.branch = branch{jump, r.holders, r.branch.spilled[:0]}
	for register, v := range r.holders {
		if r.pinned&(1<<register) != 0 {
			r.vacate(v) // an offer, which the branch replaces
		}
	}
	r.pinned = 0
}

// replace puts v in the register that the offer had when the branch opened.
func (r *allocator) replace(offered, v int32) {
	register := 0
	for r.branch.holders[register] != offered {
		register++
	}
	source := int(r.locations[v].register)
	if source == register {
		r.advance()
	}
	r.evict(register)
	if source == none {
		r.read(register, v)
	} else if source != register {
		r.vector(copyVector, register, 0, direct(source))
	}
	r.advance()
	r.assign(register, offered)
	r.pinned |= 1 << register
}

func (r *allocator) closeBranch() {
	before := r.holders
	for _, v := range before {
		r.vacate(v)
	}
	for register, v := range r.branch.holders {
		if v == 0 || r.steps[v].next == never {
			continue
		}
		if r.assign(register, v); before[register] != v {
			r.read(register, v)
		}
	}
	for _, v := range r.branch.spilled {
		r.releaseSlot(v)
	}
	r.aim(r.branch.jump, len(r.text))
	r.forgetOffsets()
	r.pinned = 0
}
