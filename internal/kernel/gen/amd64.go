package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// An isa is one of the two x86 vector extensions.
type isa struct {
	name      string
	letter    string // of its vector registers
	lanes     int
	registers int
}

var (
	avx512 = isa{"avx512", "Z", 8, 32}
	avx2   = isa{"avx2", "Y", 4, 16}
)

// General registers: CX counts lanes, DX is their total, and each operand has
// a pointer. An input also has its stride per vector, which is 0 for a constant.
var (
	pointers = []string{"BX", "SI", "DI", "R8", "R9", "R10"}
	strides  = []string{"R11", "R12", "R13"}
)

func declarations(kernels []kernel, targets ...isa) string {
	var out strings.Builder
	out.WriteString(header + "package kernel\n\n")
	for _, target := range targets {
		out.WriteString(setLiteral(target.name, "&"+target.name+"Descriptions", kernels))
		for _, k := range kernels {
			fmt.Fprintf(&out, "//go:noescape\nfunc %s%s(f *frame)\n\n", target.name, k.name)
		}
	}
	return out.String()
}

// An assembler collects the text of one file.
type assembler struct {
	isa
	kernel kernel
	lines  []string
	pool   []uint64          // constants, in the order of the file's table
	pinned map[uint64]string // constants that stay in a register for a whole loop
	uses   map[uint64]int    // reads of each constant in the current loop
	peak   int               // vector registers needed by the current loop
	fits   bool
}

func (a *assembler) line(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *assembler) instruction(mnemonic string, operands ...string) {
	a.line("\t%s", strings.TrimSpace(mnemonic+" "+strings.Join(operands, ", ")))
}

func (a *assembler) broadcast(constant uint64, register string) {
	if !slices.Contains(a.pool, constant) {
		a.pool = append(a.pool, constant)
	}
	a.instruction("VBROADCASTSD", fmt.Sprintf("constants<>+%d(SB)", 8*slices.Index(a.pool, constant)), register)
}

func (target isa) assembly(kernels []kernel) string {
	a := &assembler{isa: target}
	for _, k := range kernels {
		a.function(k)
	}
	for i, constant := range a.pool {
		a.line("DATA constants<>+%d(SB)/8, $%#016x", 8*i, constant)
	}
	a.line("GLOBL constants<>(SB), RODATA|NOPTR, $%d", 8*len(a.pool))
	return header + "#include \"textflag.h\"\n\n" + strings.Join(a.lines, "\n") + "\n"
}

// function writes a loop over as many interleaved vectors as the registers
// hold, which hides the latency of long chains, and a loop for the remainder.
func (a *assembler) function(k kernel) {
	a.kernel = k
	a.line("// %s", k.doc)
	a.line("TEXT ·%s%s(SB), NOSPLIT, $0-8", a.name, k.name)
	a.instruction("MOVQ", "f+0(FP)", "AX")
	a.instruction("MOVQ", "(AX)", "DX")
	for i := range k.inputs + k.outputs {
		a.instruction("MOVQ", fmt.Sprintf("%d(AX)", 8+16*i), pointers[i])
		if i < k.inputs {
			a.instruction("IMUL3Q", fmt.Sprint("$", a.lanes), fmt.Sprintf("%d(AX)", 16+16*i), strides[i])
		}
	}
	a.instruction("XORL", "CX", "CX")
	for _, copies := range []int{4, 2} {
		if a.loop(copies) {
			break
		}
	}
	if !a.loop(1) {
		panic(k.name + " needs too many registers")
	}
	a.instruction("VZEROUPPER")
	a.instruction("RET")
	a.line("")
}

// loop reports whether that many copies fit. A trial run finds the spare
// registers, which then hold the most used constants.
func (a *assembler) loop(copies int) bool {
	start := len(a.lines)
	a.pinned, a.uses, a.peak, a.fits = map[uint64]string{}, map[uint64]int{}, 0, true
	a.iteration(copies)
	a.lines = a.lines[:start]
	if !a.fits {
		return false
	}

	leaveIfShort := func(jump, label string) {
		a.instruction("LEAQ", fmt.Sprintf("%d(CX)", copies*a.lanes), "AX")
		a.instruction("CMPQ", "AX", "DX")
		a.instruction(jump, fmt.Sprint(label, copies))
	}
	leaveIfShort("JGT", "done")
	popular := slices.Clone(a.pool)
	slices.SortStableFunc(popular, func(x, y uint64) int { return a.uses[y] - a.uses[x] })
	for i, constant := range popular {
		if register := a.peak + i; register < a.registers && a.uses[constant] > 0 {
			a.pinned[constant] = fmt.Sprint(a.letter, register)
			a.broadcast(constant, a.pinned[constant])
		}
	}
	a.instruction("PCALIGN", "$32")
	a.line("loop%d:", copies)
	a.iteration(copies)
	for i := range a.kernel.inputs {
		a.instruction("LEAQ", fmt.Sprintf("(%s)(%s*%d)", pointers[i], strides[i], copies), pointers[i])
	}
	a.instruction("ADDQ", fmt.Sprint("$", copies*a.lanes), "CX")
	leaveIfShort("JLE", "loop")
	a.line("done%d:", copies)
	return true
}

func (a *assembler) iteration(copies int) {
	describe := func(write func(*block)) {
		b := &block{avx512: a.isa == avx512}
		write(b)
		a.allocate(b, copies)
	}
	if a.kernel.guard == nil {
		describe(a.kernel.body)
		return
	}
	guard := &block{avx512: a.isa == avx512}
	holds := a.kernel.guard(guard)
	a.jumpUnlessAll(a.allocate(guard, copies, holds).places[holds], fmt.Sprint("full", copies))
	describe(a.kernel.shortcut)
	a.instruction("JMP", fmt.Sprint("next", copies))
	a.line("full%d:", copies)
	describe(a.kernel.body)
	a.line("next%d:", copies)
}

func (a *assembler) jumpUnlessAll(masks []string, label string) {
	for _, mask := range masks[1:] {
		a.instruction(a.mnemonic(lane.Both), mask, masks[0], masks[0])
	}
	if a.isa == avx512 {
		a.instruction("KORTESTB", masks[0], masks[0])
		a.instruction("JCC", label)
		return
	}
	a.instruction("VMOVMSKPD", masks[0], "AX")
	a.instruction("CMPL", "AX", "$15")
	a.instruction("JNE", label)
}

// address locates one copy's vector of an operand.
func (a *assembler) address(operand, copyIndex int) string {
	pointer := pointers[operand]
	if operand >= a.kernel.inputs {
		return fmt.Sprintf("%d(%s)(CX*8)", 8*a.lanes*copyIndex, pointer)
	}
	switch copyIndex {
	case 0:
		return "(" + pointer + ")"
	case 3: // x86 scales an index by powers of two only
		a.instruction("LEAQ", fmt.Sprintf("(%s)(%s*2)", pointer, strides[operand]), "AX")
		return fmt.Sprintf("(AX)(%s*1)", strides[operand])
	}
	return fmt.Sprintf("(%s)(%s*%d)", pointer, strides[operand], copyIndex)
}

// mnemonics holds the AVX2 spelling, and the AVX-512 one where it differs.
var mnemonics = map[lane.Primitive][]string{
	lane.Add: {"VADDPD"}, lane.Sub: {"VSUBPD"}, lane.Mul: {"VMULPD"}, lane.Div: {"VDIVPD"},
	lane.Min: {"VMINPD"}, lane.Max: {"VMAXPD"}, lane.Sqrt: {"VSQRTPD"}, lane.Ldexp: {"VSCALEFPD"},
	lane.Round:    {"VROUNDPD $8,", "VRNDSCALEPD $8,"},
	lane.Mantissa: {"VGETMANTPD $0,"}, lane.Exponent: {"VGETEXPPD"},
	lane.MulAdd: {"VFMADD"}, lane.MulSub: {"VFMSUB"}, lane.NegMulAdd: {"VFNMADD"},
	lane.And: {"VPAND", "VPANDQ"}, lane.Or: {"VPOR", "VPORQ"}, lane.Xor: {"VPXOR", "VPXORQ"}, lane.AddInt: {"VPADDQ"},
	lane.ShiftLeft: {"VPSLLQ"}, lane.ShiftRight: {"VPSRLQ"}, lane.RotateLeft: {"VPROLQ"},
	lane.Less: {"VCMPPD $17,"}, lane.Equal: {"VCMPPD $0,"}, lane.Both: {"VANDPD", "KANDB"},
}

func (a *assembler) mnemonic(op lane.Primitive) string {
	spellings := mnemonics[op]
	if a.isa == avx512 {
		return spellings[len(spellings)-1]
	}
	return spellings[0]
}

// encode writes result = in(args). Go's assembler lists operands last to first.
func (a *assembler) encode(in instruction, copyIndex int, args []string, result string) {
	switch in.op {
	case lane.Load:
		a.instruction("VMOVUPD", a.address(int(in.immediate), copyIndex), result)
	case lane.Store:
		a.instruction("VMOVUPD", args[0], a.address(int(in.immediate), copyIndex))
	case lane.ShiftLeft, lane.ShiftRight, lane.RotateLeft:
		a.instruction(a.mnemonic(in.op), fmt.Sprint("$", in.immediate), args[0], result)
	case lane.Select:
		if a.isa == avx512 {
			a.instruction("VBLENDMPD", args[1], args[2], args[0], result)
		} else {
			a.instruction("VBLENDVPD", args[0], args[1], args[2], result)
		}
	case lane.MulAdd, lane.MulSub, lane.NegMulAdd: // these overwrite one of their arguments
		switch result {
		case args[0]:
			a.instruction(a.mnemonic(in.op)+"213PD", args[2], args[1], result)
		case args[1]:
			a.instruction(a.mnemonic(in.op)+"213PD", args[2], args[0], result)
		default:
			if result != args[2] {
				a.instruction("VMOVAPD", args[2], result)
			}
			a.instruction(a.mnemonic(in.op)+"231PD", args[1], args[0], result)
		}
	default:
		operands := slices.Clone(args)
		slices.Reverse(operands)
		a.instruction(a.mnemonic(in.op), append(operands, result)...)
	}
}
