package native

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/fluidlim/fluidlim/internal/kernel"
)

// eachSet runs a test on the sets that have machine code here.
func eachSet(t *testing.T, test func(*testing.T, *kernel.Set)) {
	_, release, err := install([]byte{0})
	if err != nil {
		t.Skip("no executable memory:", err)
	}
	release()
	for _, set := range kernel.Available() {
		if Supports(set) {
			t.Run(set.Name(), func(t *testing.T) { test(t, set) })
		}
	}
}

// interpret runs loops on the portable kernels.
func interpret(lanes int, loops []Loop) {
	sets := kernel.Available()
	for _, l := range loops {
		for pass := range l.Passes {
			for _, in := range l.Instructions {
				var rows [][]float64
				for _, o := range in.Operands {
					if rows = append(rows, o.Memory[o.Row(pass)*o.Width:][:o.Width]); o.Width < lanes {
						rows[len(rows)-1] = kernel.Constant(rows[len(rows)-1][0])
					}
				}
				call := sets[len(sets)-1].Bind(in.Op, lanes, rows...)
				call.Run()
			}
		}
	}
}

const rowsPerArray = 24

// randomLoops uses every kernel and kind of walk, on arrays that it reads and writes in any order.
// It also returns the memory that they write.
func randomLoops(seed uint64, lanes int) (loops []Loop, written []float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	array := func(memory []float64, width int) *Array {
		scale := []float64{1, 1, 1e3}[random.IntN(3)]
		for i := range memory {
			if memory[i] = scale * math.Abs(random.NormFloat64()); seed%2 == 0 && random.IntN(200) == 0 {
				memory[i] = []float64{0, -1, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}[random.IntN(6)]
			}
		}
		return &Array{Memory: memory, Width: width, Constant: width == 1 && random.IntN(2) == 0, Kept: true}
	}
	written = kernel.NewRows(12 * rowsPerArray * lanes)
	var arrays []*Array
	for memory := range slices.Chunk(written, rowsPerArray*lanes) {
		arrays = append(arrays, array(memory, lanes))
	}
	shared := []*Array{array(make([]float64, rowsPerArray), 1), array(make([]float64, rowsPerArray), 1)}
	index := random.Perm(rowsPerArray)
	for i := range 6 {
		index[random.IntN(rowsPerArray)] = i
	}

	for range 3 {
		l := Loop{Passes: []int{1, 1, 3, 11}[random.IntN(4)]}
		walks := []Walk{{}, {First: 1}, {First: 2}, {Step: 1}, {First: 1, Step: 2}, {First: 23, Step: -1}, {Step: 1, Index: index}, {First: 1, Step: 2, Index: index}}
		usual := make([]Walk, len(arrays))
		for i := range usual {
			usual[i] = walks[random.IntN(len(walks))]
		}
		for range 1 + random.IntN([]int{4, 60}[random.IntN(2)]) {
			in := Instruction{Op: kernel.Op(random.IntN(int(kernel.NormalPair) + 1))}
			inputs, outputs := in.Op.Operands()
			if in.Op == kernel.Ldexp || in.Op == kernel.AlignAdd || outputs > 1 { // these are not for any bits
				continue
			}
			for j := range inputs + outputs {
				k := random.IntN(len(arrays))
				o := Operand{arrays[k], usual[k]}
				if k < 4 {
					o.Walk = walks[random.IntN(len(walks))]
				}
				if j < inputs && random.IntN(4) == 0 {
					o.Array = shared[k%2]
				}
				in.Operands = append(in.Operands, o)
			}
			l.Instructions = append(l.Instructions, in)
		}
		if l.Instructions != nil {
			loops = append(loops, l)
		}
	}
	return loops, written
}

func checkSameBits(t *testing.T, got, want []float64, seed uint64) {
	t.Helper()
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
			t.Fatalf("seed %d, number %d: got %v, want %v", seed, i, got[i], want[i])
		}
	}
}

func TestCodeGivesTheBitsOfTheKernels(t *testing.T) {
	eachSet(t, func(t *testing.T, set *kernel.Set) {
		for seed := range uint64(150) {
			lanes := 8 * int(1+seed%19)
			reference, want := randomLoops(seed, lanes)
			interpret(lanes, reference)
			loops, got := randomLoops(seed, lanes)
			origin := uintptr(unsafe.Pointer(&got[0]))
			// Also out of reach of a displacement, and with the rows on both sides of its limit.
			origin += uintptr([]int64{0, 1 << 36, -1 << 33, 1<<30 + 4096}[seed%4])
			code, err := compile(set, lanes, loops, origin)
			if err != nil {
				t.Fatal(err)
			}
			code.Run()
			checkSameBits(t, got, want, seed)
		}
	})
}

func TestRandomDrawsAreThoseOfTheKernels(t *testing.T) {
	const lanes, passes = 72, 5
	build := func() ([]Loop, []float64) {
		memory, random := kernel.NewRows((4+4*passes)*lanes), rand.New(rand.NewPCG(1, 1))
		for i := range memory {
			memory[i] = math.Float64frombits(random.Uint64() >> 2)
		}
		state, draws := &Array{Memory: memory[:4*lanes], Width: lanes, Kept: true}, &Array{Memory: memory[4*lanes:], Width: lanes, Kept: true}
		words := []Operand{{state, Walk{}}, {state, Walk{First: 1}}, {state, Walk{First: 2}}, {state, Walk{First: 3}}}
		draw := func(i int) []Operand { return []Operand{{draws, Walk{First: i, Step: 4}}} }
		return []Loop{{passes, []Instruction{
			{kernel.NormalPair, slices.Concat(words, draw(0), draw(1))},
			{kernel.Uniform, slices.Concat(words, draw(2))},
			{kernel.AddExponential, slices.Concat(draw(0), words, draw(3))},
		}}}, memory
	}
	reference, want := build()
	interpret(lanes, reference)
	eachSet(t, func(t *testing.T, set *kernel.Set) {
		loops, got := build()
		code, err := Compile(set, lanes, loops)
		if err != nil {
			t.Fatal(err)
		}
		code.Run()
		checkSameBits(t, got, want, 1)
	})
}

func TestALongLoopReturnsToGoOften(t *testing.T) {
	eachSet(t, func(t *testing.T, set *kernel.Set) {
		const lanes, passes = 16, 3_000_001
		one := Operand{Array: &Array{Memory: []float64{1}, Width: 1, Constant: true}}
		count := Operand{Array: &Array{Memory: kernel.NewRows(lanes), Width: lanes, Kept: true}}
		code, err := Compile(set, lanes, []Loop{{passes, []Instruction{{kernel.Add, []Operand{count, one, count}}}}})
		if err != nil {
			t.Fatal(err)
		}
		runtime.GC() // the code must keep its frame and its pages
		code.Run()
		if f := code.functions[0]; count.Memory[lanes-1] != passes || f.repeats/f.perCall < passes*lanes/burst {
			t.Errorf("counted %v passes, in calls of %d repeats out of %d", count.Memory[lanes-1], f.perCall, f.repeats)
		}
	})
}

func TestTheEnvironmentTurnsCodeOff(t *testing.T) {
	t.Setenv("FLUIDLIM_NATIVE", "off")
	loops, _ := randomLoops(1, kernel.Vector)
	if _, err := Compile(kernel.Available()[0], kernel.Vector, loops); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
