package native

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// never is the position of the next use of a dead value.
const never = math.MaxInt32

// A step is an instruction on one vector of lanes. It also stands for its result.
type step struct {
	lane.Instruction
	vector int32    // among the interleaved ones
	next   int32    // the step that next reads the result
	after  [3]int32 // the step that reads each argument after this one
}

// interleave writes a trace for several vectors at once, which hides the latency
// of long chains. What is the same in all lanes is computed once.
func (t *trace) interleave(vectors int) []step {
	steps := make([]step, 1, vectors*len(t.code))
	add := func(in lane.Instruction, vector int) int32 {
		steps = append(steps, step{Instruction: in, vector: int32(vector), next: never})
		return int32(len(steps) - 1)
	}
	firsts, varies := make([]int32, len(t.code)), make([]bool, len(t.code))
	copyOf := func(v int32, vector int) int32 {
		if varies[v] {
			return firsts[v] + int32(vector)
		}
		return firsts[v]
	}
	for v, in := range t.code {
		if in.Op == nothing {
			continue
		}
		varies[v] = varies[in.Args[0]] || varies[in.Args[1]] || varies[in.Args[2]] || in.Op == skip ||
			(in.Op == lane.Load || in.Op == leaf || in.Op == lane.Store) && !t.cells[in.Immediate].shared
		firsts[v] = int32(len(steps))
		for vector := 0; vector == 0 || varies[v] && vector < vectors; vector++ {
			copied := in
			for j, arg := range in.Args {
				copied.Args[j] = copyOf(arg, vector)
			}
			switch in.Op {
			case skip:
				copied = lane.Instruction{Op: offer, Args: [3]int32{copied.Args[1]}}
			case join:
				copied = lane.Instruction{Op: replace, Args: [3]int32{copied.Args[1]}, Immediate: uint64(copied.Args[0])}
			}
			add(copied, vector)
		}
		switch in.Op {
		case skip:
			all := copyOf(in.Args[0], 0)
			for vector := 1; vector < vectors; vector++ {
				all = add(lane.Instruction{Op: lane.Both, Args: [3]int32{all, copyOf(in.Args[0], vector)}}, 0)
			}
			add(lane.Instruction{Op: skip, Args: [3]int32{all}}, 0)
		case join:
			firsts[v] = firsts[in.Args[0]]
			add(lane.Instruction{Op: join}, 0)
		}
	}
	linkUses(steps)
	return steps
}

func linkUses(steps []step) {
	for i := range slices.Backward(steps) {
		s := &steps[i]
		for j, arg := range s.Args {
			s.after[j] = steps[arg].next
		}
		for _, arg := range s.Args {
			steps[arg].next = int32(i)
		}
	}
}
