package main

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// A kernel describes what happens to one lane. Its operands are its inputs,
// followed by the rows that it writes.
type kernel struct {
	name, doc       string
	inputs, outputs int
	body            func(*block)

	// Where guard holds in every lane of a vector, shortcut runs in place of
	// body. It must give the same bits.
	guard    func(*block) value
	shortcut func(*block)

	// Under AVX-512 each interleaved vector runs lag instructions behind the one
	// before, so that other work overlaps the divisions.
	lag int
}

// function describes a kernel with one output.
func function(name, doc string, inputs int, result func(b *block, x []value) value) kernel {
	return kernel{name: name, doc: doc, inputs: inputs, outputs: 1, body: storing(inputs, result)}
}

func (k kernel) withShortcut(guard, result func(b *block, x []value) value) kernel {
	k.guard = func(b *block) value { return guard(b, b.loadAll(k.inputs)) }
	k.shortcut = storing(k.inputs, result)
	return k
}

func storing(inputs int, result func(b *block, x []value) value) func(*block) {
	return func(b *block) { b.store(inputs, result(b, b.loadAll(inputs))) }
}

// A value is 64 bits, read as a float or an integer, or a mask. It indexes block.code.
type value int

type instruction struct {
	op        lane.Primitive
	args      []value
	immediate uint64 // constant bits, a shift count or an operand's position
}

// A block is straight-line code in single-assignment form.
type block struct {
	code   []instruction
	avx512 bool
}

func (b *block) emit(op lane.Primitive, immediate uint64, args ...value) value {
	b.code = append(b.code, instruction{op, args, immediate})
	return value(len(b.code) - 1)
}

// lastUses returns, for each value, the last instruction that reads it. A
// value that no store and no given result depends on has −1.
func (b *block) lastUses(results ...value) []int {
	last := slices.Repeat([]int{-1}, len(b.code))
	for _, v := range results {
		last[v] = len(b.code)
	}
	for i, in := range slices.Backward(b.code) {
		if in.op == lane.Store {
			last[i] = i
		}
		for _, arg := range in.args {
			if last[i] >= 0 {
				last[arg] = max(last[arg], i)
			}
		}
	}
	return last
}

func (b *block) load(operand int) value     { return b.emit(lane.Load, uint64(operand)) }
func (b *block) store(operand int, v value) { b.emit(lane.Store, uint64(operand), v) }

func (b *block) loadAll(count int) []value {
	values := make([]value, count)
	for i := range values {
		values[i] = b.load(i)
	}
	return values
}

func (b *block) bits(c uint64) value    { return b.emit(lane.Constant, c) }
func (b *block) number(c float64) value { return b.bits(math.Float64bits(c)) }

func (b *block) add(x, y value) value          { return b.emit(lane.Add, 0, x, y) }
func (b *block) sub(x, y value) value          { return b.emit(lane.Sub, 0, x, y) }
func (b *block) mul(x, y value) value          { return b.emit(lane.Mul, 0, x, y) }
func (b *block) div(x, y value) value          { return b.emit(lane.Div, 0, x, y) }
func (b *block) sqrt(x value) value            { return b.emit(lane.Sqrt, 0, x) }
func (b *block) round(x value) value           { return b.emit(lane.Round, 0, x) }
func (b *block) min(x, y value) value          { return b.emit(lane.Min, 0, x, y) }
func (b *block) max(x, y value) value          { return b.emit(lane.Max, 0, x, y) }
func (b *block) mulAdd(x, y, z value) value    { return b.emit(lane.MulAdd, 0, x, y, z) }
func (b *block) mulSub(x, y, z value) value    { return b.emit(lane.MulSub, 0, x, y, z) }
func (b *block) negMulAdd(x, y, z value) value { return b.emit(lane.NegMulAdd, 0, x, y, z) }
func (b *block) and(x, y value) value          { return b.emit(lane.And, 0, x, y) }
func (b *block) or(x, y value) value           { return b.emit(lane.Or, 0, x, y) }
func (b *block) xor(x, y value) value          { return b.emit(lane.Xor, 0, x, y) }
func (b *block) addInt(x, y value) value       { return b.emit(lane.AddInt, 0, x, y) }
func (b *block) less(x, y value) value         { return b.emit(lane.Less, 0, x, y) }
func (b *block) equal(x, y value) value        { return b.emit(lane.Equal, 0, x, y) }
func (b *block) both(m, n value) value         { return b.emit(lane.Both, 0, m, n) }
func (b *block) choose(m, x, y value) value    { return b.emit(lane.Select, 0, m, x, y) }

func (b *block) shiftLeft(x value, n uint64) value  { return b.emit(lane.ShiftLeft, n, x) }
func (b *block) shiftRight(x value, n uint64) value { return b.emit(lane.ShiftRight, n, x) }

const (
	signBit = 1 << 63
	// Adding rounder to a float below 2^51 leaves the nearest integer in the low bits.
	rounder = 0x1.8p52
)

func (b *block) abs(x value) value    { return b.and(x, b.bits(signBit-1)) }
func (b *block) neg(x value) value    { return b.xor(x, b.bits(signBit)) }
func (b *block) negAbs(x value) value { return b.or(x, b.bits(signBit)) }

// clamp keeps a NaN.
func (b *block) clamp(x value, low, high float64) value {
	return b.min(b.number(high), b.max(b.number(low), x))
}

func (b *block) rotateLeft(x value, n uint64) value {
	if b.avx512 {
		return b.emit(lane.RotateLeft, n, x)
	}
	return b.or(b.shiftLeft(x, n), b.shiftRight(x, 64-n))
}

// frexp returns m in [1, 2) and e with x = m·2ᵉ, for a positive normal x.
func (b *block) frexp(x value) (m, e value) {
	if b.avx512 {
		return b.emit(lane.Mantissa, 0, x), b.emit(lane.Exponent, 0, x)
	}
	return b.or(b.and(x, b.bits(1<<52-1)), b.number(1)), b.exponentField(x)
}

// exponentField is the unbiased exponent in the bits of a positive x.
func (b *block) exponentField(x value) value {
	return b.sub(b.or(b.shiftRight(x, 52), b.number(0x1p52)), b.number(0x1p52+1023))
}

// powerOfTwo is 2^k for a whole k in [−1022, 1023], and 0 for k = −1023.
func (b *block) powerOfTwo(k value) value {
	return b.shiftLeft(b.add(k, b.number(rounder+1023)), 52)
}

// ldexp is x·2^k, rounded once, for a whole k in ±2040 and x within 2^±400.
func (b *block) ldexp(x, k value) value {
	if b.avx512 {
		return b.emit(lane.Ldexp, 0, x, k)
	}
	half := b.sub(b.mulAdd(k, b.number(0.5), b.number(rounder)), b.number(rounder))
	return b.mul(b.mul(x, b.powerOfTwo(half)), b.powerOfTwo(b.sub(k, half)))
}

// horner is Σ c[i]·xⁱ.
func (b *block) horner(x value, c []float64) value {
	sum := b.number(c[len(c)-1])
	for i := len(c) - 2; i >= 0; i-- {
		sum = b.mulAdd(sum, x, b.number(c[i]))
	}
	return sum
}
