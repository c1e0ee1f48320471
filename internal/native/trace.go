package native

import (
	"math"
	"slices"
	"unsafe"

	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// Operations beside the primitives.
const (
	nothing = lane.Count + iota
	// leaf is a load from memory that the segment leaves alone. Like a constant, it is read where it is needed.
	leaf
	// skip opens the full path of a kernel, which is skipped if the mask a holds in every lane. The shortcut gave b.
	skip
	// join closes the skip a, whose full path gave b.
	join
	// Once copies are interleaved, offer puts each shortcut's result in a register
	// before the skip, and replace puts a in the register of that offer before the join.
	offer
	replace
)

// A place is a row in memory, which may depend on the repeat.
type place struct {
	address  uintptr // of the first row visited, or of row 0 if there is an index
	index    uintptr // the address of the first entry visited, or 0
	step     int     // bytes for each repeat, through the memory or the index
	rowBytes int     // if there is an index
	shared   bool    // one number stands for all lanes
}

func placeOf(o Operand, lanes int) place {
	p := place{address: uintptr(unsafe.Pointer(&o.Memory[o.Row(0)*o.Width])), step: 8 * o.Step * o.Width, shared: o.Width < lanes}
	if o.Index != nil && o.Step != 0 {
		p.address, p.index = uintptr(unsafe.Pointer(&o.Memory[0])), uintptr(unsafe.Pointer(&o.Index[o.First]))
		p.step, p.rowBytes = 8*o.Step, 8*o.Width
	}
	return p
}

// A cell is what a trace knows of a place. The immediate of a load or store numbers its cell.
type cell struct {
	place
	tangled     bool
	value       int32  // that it holds, or 0
	load, store int32  // its load before any store, and its last store, or 0
	owner       *Array // of that store
}

// A trace is a segment as primitives in single-assignment form. Nothing is
// computed twice, and a row that was written or read is not read again.
type trace struct {
	*segment
	set   *kernel.Set
	lanes int

	code    []lane.Instruction // the first is unused
	known   map[lane.Instruction]int32
	cells   []cell
	cellAt  map[place]int
	exposed []*Array // whose earlier contents are read
}

func newTrace(set *kernel.Set, lanes int, s *segment) *trace {
	t := &trace{segment: s, set: set, lanes: lanes, code: make([]lane.Instruction, 0, 2*s.size+2*len(s.body))}
	t.known, t.cellAt = make(map[lane.Instruction]int32, s.size), make(map[place]int, len(s.body))
	t.add(nothing, 0)
	for _, in := range s.body {
		t.inline(in)
	}
	return t
}

func (t *trace) add(op lane.Primitive, immediate int, args ...int32) int32 {
	in := lane.Instruction{Op: op, Immediate: uint64(immediate)}
	copy(in.Args[:], args)
	t.code = append(t.code, in)
	return int32(len(t.code) - 1)
}

// compute returns the value of a pure instruction.
func (t *trace) compute(in lane.Instruction) int32 {
	if t.known[in] == 0 {
		t.known[in], t.code = int32(len(t.code)), append(t.code, in)
	}
	return t.known[in]
}

func (t *trace) inline(in Instruction) {
	k := t.set.Describe(in.Op)
	load := func(operand uint64) int32 { return t.load(in.Operands[operand]) }
	if k.Guard == nil {
		t.block(k.Body, load, func(operand uint64, v int32) { t.store(in.Operands[operand], v) })
		return
	}
	// Inputs are read ahead of the path that may be skipped.
	inputs, result := make([]int32, len(in.Operands)-1), int32(0)
	for i := range inputs {
		inputs[i] = load(uint64(i))
	}
	input, hold := func(operand uint64) int32 { return inputs[operand] }, func(_ uint64, v int32) { result = v }
	holds := t.block(k.Guard, input, nil)
	t.block(k.Shortcut, input, hold)
	opened := t.add(skip, 0, holds, result)
	t.block(k.Body, input, hold)
	for _, skipped := range t.code[opened:] {
		if skipped.Op != lane.Constant {
			delete(t.known, skipped)
		}
	}
	t.store(in.Operands[len(inputs)], t.add(join, 0, opened, result))
}

// block traces primitives, and returns the value of the last.
func (t *trace) block(code []lane.Instruction, load func(operand uint64) int32, store func(operand uint64, v int32)) int32 {
	values := make([]int32, len(code)+1)
	for i, in := range code {
		for j, arg := range in.Args {
			in.Args[j] = values[arg]
		}
		switch in.Op {
		case lane.Load:
			values[i+1] = load(in.Immediate)
		case lane.Store:
			store(in.Immediate, in.Args[0])
		default:
			values[i+1] = t.compute(in)
		}
	}
	return values[len(code)]
}

func (t *trace) cell(o Operand) (int, *cell) {
	p := placeOf(o, t.lanes)
	i, ok := t.cellAt[p]
	if !ok {
		i = len(t.cells)
		t.cellAt[p], t.cells = i, append(t.cells, cell{place: p, tangled: t.tangled[o.Array]})
	}
	return i, &t.cells[i]
}

func (t *trace) load(o Operand) int32 {
	if o.Constant && o.Step == 0 && o.Width < t.lanes {
		return t.compute(lane.Instruction{Op: lane.Constant, Immediate: math.Float64bits(o.Memory[o.Row(0)*o.Width])})
	}
	i, c := t.cell(o)
	if c.value == 0 || c.tangled {
		c.value = t.add(lane.Load, i)
		c.load, t.exposed = c.value, append(t.exposed, o.Array)
	}
	return c.value
}

func (t *trace) store(o Operand, v int32) {
	i, c := t.cell(o)
	if !c.tangled {
		t.code[c.store].Op = nothing
	}
	c.value, c.store, c.owner = v, t.add(lane.Store, i, v), o.Array
}

// prune drops what nothing reads. Needed holds the arrays that later segments read, and is updated for earlier ones.
func (t *trace) prune(needed map[*Array]bool) {
	need := func() {
		for _, array := range t.exposed {
			needed[array] = true
		}
	}
	if t.repeats > 1 {
		need() // by the next repeat
	}
	for _, c := range t.cells {
		switch {
		case c.tangled:
		case c.store != 0 && (c.owner.Kept || needed[c.owner]):
		default:
			t.code[c.store].Op = nothing
			if c.load != 0 {
				t.code[c.load].Op = leaf
			}
		}
	}
	for _, c := range t.cells {
		if c.store != 0 && len(c.owner.Memory) == c.owner.Width {
			delete(needed, c.owner)
		}
	}
	need()

	live := make([]bool, len(t.code))
	for i, in := range slices.Backward(t.code) {
		if !live[i] && in.Op != lane.Store {
			t.code[i] = lane.Instruction{Op: nothing}
			continue
		}
		for _, arg := range in.Args {
			live[arg] = true
		}
	}
}
