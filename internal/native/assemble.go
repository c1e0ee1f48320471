package native

import "slices"

// An assembler writes the functions of one [Code], which share a frame.
type assembler struct {
	encoder
	lanes  int
	origin uintptr

	constants  []uint64
	constantAt map[uint64]int
	slots      int // for spilled vectors

	offsets    [len(offsetRegisters)]place // what each register holds, with only the far part of the address
	lastOffset int

	steps     []step     // of the body being written
	locations []location // of each step's result
}

// function writes a segment, and returns where it starts.
func (a *assembler) function(t *trace) int {
	for len(a.text)%64 != 0 {
		a.bytes(0xcc)
	}
	entry, vectors := len(a.text), 8*a.lanes/a.vectorBytes()
	group := t.shape(a.avx512)
	rest := vectors % group.vectors
	a.set(origin, int64(a.origin))
	a.loadAddress(laneEnd, indirect(origin, noIndex, int32((vectors-rest)*a.vectorBytes())))
	eachRepeat := len(a.text)
	a.loadAddress(laneOrigin, indirect(origin, noIndex, 0))
	if vectors > rest {
		eachGroup := len(a.text)
		a.body(t, group)
		a.loadAddress(laneOrigin, indirect(laneOrigin, noIndex, int32(group.vectors*a.vectorBytes())))
		a.compare(laneOrigin, laneEnd)
		a.aim(a.jump(ifLess), eachGroup)
	}
	if rest > 0 {
		a.body(t, shape{rest, group.lag})
	}
	a.loadAddress(repeat, indirect(repeat, noIndex, 1))
	a.compare(repeat, lastRepeat)
	a.aim(a.jump(ifLess), eachRepeat)
	a.leave()
	return entry
}

func (a *assembler) constant(bits uint64) argument {
	if a.constantAt[bits] == 0 {
		a.constants = append(a.constants, bits)
		a.constantAt[bits] = len(a.constants)
	}
	return indirect(frame, noIndex, int32(-8*a.constantAt[bits]))
}

// distance splits the way from the origin to an address into a far part and a displacement.
func (a *assembler) distance(address uintptr) (far int64, near int32) {
	whole := int64(address) - int64(a.origin)
	far = (whole + 1<<30) >> 31 << 31
	return far, int32(whole - far)
}

// locate returns one vector of a place, after any code that finds its row.
func (a *assembler) locate(p place, vector int32) argument {
	far, near := a.distance(p.address)
	found := indirect(origin, noIndex, near)
	if !p.shared {
		found = indirect(laneOrigin, noIndex, near+vector*int32(a.vectorBytes()))
	}
	if p.step == 0 && far == 0 {
		return found
	}
	p.address, p.shared = uintptr(far), false
	i := slices.Index(a.offsets[:], p)
	if i < 0 {
		i = (a.lastOffset + 1) % len(a.offsets)
		a.offsets[i], a.lastOffset = p, i
		a.findOffset(offsetRegisters[i], p, far)
	}
	found.index = offsetRegisters[i]
	return found
}

func (a *assembler) findOffset(register int, p place, far int64) {
	add := func(x int64) {
		if x != 0 {
			a.set(temporary, x)
			a.loadAddress(register, indirect(temporary, register, 0))
		}
	}
	a.set(register, int64(p.step))
	a.multiply(register, direct(repeat))
	if p.index != 0 {
		far, near := a.distance(p.index)
		add(far)
		a.scale(register, indirect(origin, register, near), int32(p.rowBytes))
	}
	add(far)
}

// forgetOffsets is for where two paths meet.
func (a *assembler) forgetOffsets() { clear(a.offsets[:]) }
