// Package lane describes what a kernel does to one lane, in primitives that every back end reproduces.
package lane

// A Primitive has an exactly defined result. Its arguments are a, b and c.
type Primitive uint8

// The primitives.
const (
	Load     Primitive = iota // the operand that the immediate numbers
	Store                     // a, to that operand
	Constant                  // the bits of the immediate
	Add
	Sub
	Mul
	Div
	Sqrt
	Round     // to the nearest integer, ties to even
	Min       // a < b ? a : b
	Max       // a > b ? a : b
	MulAdd    // a·b + c, rounded once
	MulSub    // a·b − c
	NegMulAdd // c − a·b
	Ldexp     // a·2^b; AVX-512 only
	Mantissa  // in [1, 2); AVX-512 only
	Exponent  // AVX-512 only
	And
	Or
	Xor
	AddInt
	ShiftLeft
	ShiftRight
	RotateLeft // AVX-512 only
	Less
	Equal
	Both   // of two masks
	Select // a ? b : c

	// Count is the number of primitives.
	Count
)

// YieldsMask reports whether the result is a condition, not 64 bits.
func (p Primitive) YieldsMask() bool { return p == Less || p == Equal || p == Both }

// An Instruction names its arguments by their positions in its block, counted from 1. The rest are 0.
type Instruction struct {
	Op        Primitive
	Args      [3]int32
	Immediate uint64 // constant bits, a shift count or an operand's position
}

// A Kernel is blocks of straight-line code in single-assignment form. If it has a
// Guard, whose last instruction is a mask, then Shortcut stores the same bits as
// Body wherever that holds, and each of the two stores once.
type Kernel struct{ Body, Guard, Shortcut []Instruction }
