package native

import (
	"encoding/binary"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// General registers. The entry stub sets repeat, lastRepeat and frame. Go's own (RSP, RBP, R14, R15) are left alone.
const (
	repeat     = 1  // RCX
	temporary  = 2  // RDX
	laneOrigin = 6  // RSI: origin, plus the bytes of the lanes done
	origin     = 7  // RDI: the address from which displacements count
	frame      = 8  // R8: spilled vectors lie above it, and constants below
	lastRepeat = 9  // R9: one past the last
	laneEnd    = 10 // R10
)

// offsetRegisters hold the offsets of moving rows: RAX, RBX and R11 to R13.
var offsetRegisters = [...]int{0, 3, 11, 12, 13}

const noIndex = 4 // RSP cannot be an index

// An argument is a register, or the memory at register + index + displacement.
type argument struct {
	register, index int
	displacement    int32
	memory          bool
}

func direct(register int) argument { return argument{register: register} }

func indirect(base, index int, displacement int32) argument {
	return argument{base, index, displacement, true}
}

// An opcode has the prefix 66. Under EVEX it has W = 1.
type opcode struct {
	table, code byte // the tables 1, 2 and 3 are 0F, 0F38 and 0F3A
	wide        bool // has W = 1 under VEX too
}

var opcodes = [lane.Count]opcode{
	lane.Load: {1, 0x10, false}, lane.Store: {1, 0x11, false}, lane.Constant: {2, 0x19, false},
	lane.Add: {1, 0x58, false}, lane.Sub: {1, 0x5c, false}, lane.Mul: {1, 0x59, false}, lane.Div: {1, 0x5e, false},
	lane.Sqrt: {1, 0x51, false}, lane.Round: {3, 0x09, false}, lane.Min: {1, 0x5d, false}, lane.Max: {1, 0x5f, false},
	lane.MulAdd: {2, 0x98, true}, lane.MulSub: {2, 0x9a, true}, lane.NegMulAdd: {2, 0x9c, true},
	lane.Ldexp: {2, 0x2c, false}, lane.Mantissa: {3, 0x26, false}, lane.Exponent: {2, 0x42, false},
	lane.And: {1, 0xdb, false}, lane.Or: {1, 0xeb, false}, lane.Xor: {1, 0xef, false}, lane.AddInt: {1, 0xd4, false},
	lane.ShiftLeft: {1, 0x73, false}, lane.ShiftRight: {1, 0x73, false}, lane.RotateLeft: {1, 0x72, false},
	lane.Less: {1, 0xc2, false}, lane.Equal: {1, 0xc2, false}, lane.Both: {1, 0x54, false},
}

var (
	copyVector          = opcode{1, 0x28, false} // VMOVAPD
	blend512, blend256  = opcode{2, 0x65, false}, opcode{3, 0x4b, false}
	loadMask, storeMask = opcode{1, 0x90, false}, opcode{1, 0x91, false} // KMOVB
	andMasks, testMask  = opcode{1, 0x41, false}, opcode{1, 0x98, false} // KANDB and KORTESTB
	signBits            = opcode{1, 0x50, false}                         // VMOVMSKPD

	// immediates end an instruction, and extensions take the place of a shift's register.
	immediates = map[lane.Primitive]byte{lane.Round: 8, lane.Mantissa: 0, lane.Less: 17, lane.Equal: 0}
	extensions = map[lane.Primitive]int{lane.ShiftLeft: 6, lane.ShiftRight: 2, lane.RotateLeft: 1}
)

// The orders of a fused multiply-add's operands, as offsets to its opcode.
const (
	order132 = 0x00 // first·third + second
	order213 = 0x10 // second·first + third
	order231 = 0x20 // second·third + first
)

// Conditions of a jump.
const (
	ifCarry = 0x2
	ifEqual = 0x4
	ifLess  = 0xc
)

// An encoder collects AVX-512 or AVX2 code.
type encoder struct {
	text   []byte
	avx512 bool
}

func (e *encoder) vectorBytes() int {
	if e.avx512 {
		return 64
	}
	return 32
}

func (e *encoder) bytes(b ...byte) { e.text = append(e.text, b...) }
func (e *encoder) int32(x int32)   { e.text = binary.LittleEndian.AppendUint32(e.text, uint32(x)) }

// highBits are the R, X and B bits of a prefix.
func highBits(first int, third argument) byte {
	extra := third.register >> 4
	if third.memory {
		extra = third.index >> 3
	}
	return byte(first>>3&1<<2 | extra&1<<1 | third.register>>3&1)
}

// operands writes the ModRM byte and what follows it. A short displacement counts in units of scale.
func (e *encoder) operands(first int, third argument, scale int32) {
	field, short := byte(first&7<<3), third.displacement/scale
	indexed := byte(third.index&7<<3 | third.register&7)
	switch {
	case !third.memory:
		e.bytes(0xc0 | field | byte(third.register&7))
	case int32(int8(short))*scale == third.displacement:
		e.bytes(0x44|field, indexed, byte(short))
	default:
		e.bytes(0x84|field, indexed)
		e.int32(third.displacement)
	}
}

func bit(set bool, position int) byte {
	if set {
		return 1 << position
	}
	return 0
}

func (e *encoder) vex(op opcode, long bool, first, second int, third argument) {
	e.bytes(0xc4, ^highBits(first, third)<<5|op.table, bit(op.wide, 7)|byte(^second&15<<3)|bit(long, 2)|1, op.code)
	e.operands(first, third, 1)
}

func (e *encoder) evex(op opcode, mask, first, second int, third argument) {
	e.bytes(0x62, ^highBits(first, third)<<5|bit(first < 16, 4)|op.table, 0x85|byte(^second&15<<3), 0x40|bit(second < 16, 3)|byte(mask), op.code)
	if op == opcodes[lane.Constant] {
		e.operands(first, third, 8)
	} else {
		e.operands(first, third, 64)
	}
}

// vector writes an instruction on whole vectors, with its operands in Intel's order. An unused second is 0.
func (e *encoder) vector(op opcode, first, second int, third argument) {
	if e.avx512 {
		e.evex(op, 0, first, second, third)
	} else {
		e.vex(op, true, first, second, third)
	}
}

// blend writes result = mask ? then : otherwise.
func (e *encoder) blend(result, mask int, then argument, otherwise int) {
	if e.avx512 {
		e.evex(blend512, mask, result, otherwise, then)
		return
	}
	e.vex(blend256, true, result, otherwise, then)
	e.bytes(byte(mask << 4))
}

// integer writes an instruction on 64-bit general registers.
func (e *encoder) integer(first int, second argument, op ...byte) {
	e.bytes(0x48 | highBits(first, second))
	e.bytes(op...)
	e.operands(first, second, 1)
}

func (e *encoder) set(register int, x int64) {
	e.bytes(0x48|byte(register>>3), 0xb8|byte(register&7))
	e.text = binary.LittleEndian.AppendUint64(e.text, uint64(x))
}

func (e *encoder) loadAddress(register int, of argument) { e.integer(register, of, 0x8d) }
func (e *encoder) multiply(register int, by argument)    { e.integer(register, by, 0x0f, 0xaf) }
func (e *encoder) compare(register, with int)            { e.integer(register, direct(with), 0x3b) }

func (e *encoder) scale(register int, source argument, by int32) {
	e.integer(register, source, 0x69)
	e.int32(by)
}

// jump writes a conditional jump, and returns its end for [encoder.aim].
func (e *encoder) jump(condition byte) int {
	e.bytes(0x0f, 0x80|condition, 0, 0, 0, 0)
	return len(e.text)
}

func (e *encoder) aim(jump, target int) {
	binary.LittleEndian.PutUint32(e.text[jump-4:], uint32(target-jump))
}

// jumpIfAll writes a jump that is taken if a mask holds in every lane.
func (e *encoder) jumpIfAll(mask int) int {
	if e.avx512 {
		e.vex(testMask, false, mask, 0, direct(mask))
		return e.jump(ifCarry)
	}
	e.vex(signBits, true, temporary, 0, direct(mask))
	e.bytes(0x83, 0xf8|temporary, 15) // CMP
	return e.jump(ifEqual)
}

// leave clears the upper halves of the vector registers, and returns.
func (e *encoder) leave() { e.bytes(0xc5, 0xf8, 0x77, 0xc3) }
