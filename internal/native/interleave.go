package native

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// A shape is how many vectors run at once, which hides the latency of long chains. Each
// lags some primitives behind the one before, so that divisions, products and logic overlap.
type shape struct{ vectors, lag int }

// shape returns what was fastest on Zen 4. It spills registers, which costs less than idle multipliers.
func (s *segment) shape(avx512 bool) shape {
	switch {
	case 4*s.size < 5*len(s.body): // simple kernels wait for memory, which is best read in order
		return shape{8, 0}
	case avx512:
		return shape{8, 3}
	}
	return shape{6, 1}
}

// never is the position of the next use of a dead value.
const never = math.MaxInt32

// A step is an instruction on one vector of lanes. It also stands for its result.
type step struct {
	lane.Instruction
	vector int32    // among the interleaved ones
	next   int32    // the step that next reads the result
	after  [3]int32 // the step that reads each argument after this one
}

// A weave turns a trace into steps. What is the same in all lanes is computed once.
type weave struct {
	*trace
	shape
	steps  []step  // the first is unused
	copies []int32 // the step for each value and vector
	varies []bool
}

// interleave returns the steps for a shape, reusing the memory of earlier ones.
func (t *trace) interleave(s shape, reuse []step) []step {
	w := &weave{t, s, append(reuse[:0], step{}), make([]int32, s.vectors*len(t.code)), make([]bool, len(t.code))}
	var pending []int
	for v, in := range t.code {
		w.varies[v] = w.varies[in.Args[0]] || w.varies[in.Args[1]] || w.varies[in.Args[2]] || in.Op == skip ||
			(in.Op == lane.Load || in.Op == leaf || in.Op == lane.Store) && !t.cells[in.Immediate].shared
		switch in.Op {
		case nothing:
		case lane.Constant, leaf: // which make no code
			for vector := range w.vectors {
				w.copy(v, vector)
			}
		case skip, join:
			w.stagger(pending)
			w.branch(v)
			pending = pending[:0]
		default:
			pending = append(pending, v)
		}
	}
	w.stagger(pending)

	for i := range slices.Backward(w.steps) {
		s := &w.steps[i]
		for j, arg := range s.Args {
			s.after[j] = w.steps[arg].next
		}
		for _, arg := range s.Args {
			w.steps[arg].next = int32(i)
		}
	}
	return w.steps
}

func (w *weave) add(op lane.Primitive, immediate uint64, vector int, args [3]int32) int32 {
	w.steps = append(w.steps, step{Instruction: lane.Instruction{Op: op, Args: args, Immediate: immediate}, vector: int32(vector), next: never})
	return int32(len(w.steps) - 1)
}

// args returns the steps that give one vector's arguments of v.
func (w *weave) args(v, vector int) (steps [3]int32) {
	for j, arg := range w.code[v].Args {
		steps[j] = w.copies[int(arg)*w.vectors+vector]
	}
	return steps
}

func (w *weave) copy(v, vector int) {
	if copies := w.copies[v*w.vectors:]; vector > 0 && !w.varies[v] {
		copies[vector] = copies[0]
	} else {
		copies[vector] = w.add(w.code[v].Op, w.code[v].Immediate, vector, w.args(v, vector))
	}
}

func (w *weave) stagger(values []int) {
	for time := range len(values) + w.lag*(w.vectors-1) {
		for vector := range w.vectors {
			if i := time - w.lag*vector; 0 <= i && i < len(values) {
				w.copy(values[i], vector)
			}
		}
	}
}

// branch writes a skip or a join, at which all vectors meet.
func (w *weave) branch(v int) {
	copies := w.copies[v*w.vectors:][:w.vectors]
	if w.code[v].Op == join {
		for vector := range copies {
			args := w.args(v, vector)
			copies[vector] = args[0]
			w.add(replace, uint64(args[0]), vector, [3]int32{args[1]})
		}
		w.add(join, 0, 0, [3]int32{})
		return
	}
	all := w.args(v, 0)[0]
	for vector := 1; vector < w.vectors; vector++ {
		all = w.add(lane.Both, 0, 0, [3]int32{all, w.args(v, vector)[0]})
	}
	for vector := range copies {
		copies[vector] = w.add(offer, 0, vector, [3]int32{w.args(v, vector)[1]})
	}
	w.add(skip, 0, 0, [3]int32{all})
}
