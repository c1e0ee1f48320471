package native

import (
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// Sizes, in primitives.
const (
	segmentSize  = 250 // keeps the loop over lanes in the processor's cache of decoded instructions
	unrolledSize = 100 // a loop up to this size in all is written out, and joins its neighbours
	repeatSize   = 96  // passes are grouped up to this size, to share the loads and stores of their sums
)

const maxGroup = 4 // passes

// A segment becomes one function. For each of its repeats, it runs its body over all the lanes.
type segment struct {
	body    []Instruction // whose walks count repeats
	repeats int
	size    int
	tangled map[*Array]bool // arrays in which two walks may meet, so that no access may be dropped
}

// Size counts the primitives that compute, in the full path of each kernel. A copy counts as one.
func Size(set *kernel.Set, instructions ...Instruction) int {
	total := 0
	for _, in := range instructions {
		count := 0
		for _, primitive := range set.Describe(in.Op).Body {
			if primitive.Op != lane.Load && primitive.Op != lane.Store && primitive.Op != lane.Constant {
				count++
			}
		}
		total += max(count, 1)
	}
	return total
}

// plan cuts the loops into segments.
func plan(set *kernel.Set, loops []Loop) []*segment {
	var segments []*segment
	for _, l := range loops {
		pass, passSize := 0, Size(set, l.Instructions...)
		if group := max(1, min(maxGroup, repeatSize/passSize)); l.Passes >= 2*group && l.Passes*passSize > unrolledSize {
			s := &segment{repeats: l.Passes / group, size: group * passSize, tangled: tangled(set, l)}
			for first := range group {
				for _, in := range l.Instructions {
					s.body = append(s.body, in.every(group, first))
				}
			}
			segments, pass = append(segments, s), s.repeats*group
		}
		for ; pass < l.Passes; pass++ {
			for _, in := range l.Instructions {
				if last := len(segments) - 1; last < 0 || segments[last].repeats > 1 || segments[last].size >= segmentSize {
					segments = append(segments, &segment{repeats: 1})
				}
				s := segments[len(segments)-1]
				s.body, s.size = append(s.body, in.every(0, pass)), s.size+Size(set, in)
			}
		}
	}
	return segments
}

func (in Instruction) every(step, first int) Instruction {
	operands := make([]Operand, len(in.Operands))
	for i, o := range in.Operands {
		operands[i] = Operand{o.Array, o.Every(step, first)}
	}
	return Instruction{in.Op, operands}
}

// tangled finds the arrays that a loop writes, unless it keeps to fixed rows of them or to one even walk.
func tangled(set *kernel.Set, l Loop) map[*Array]bool {
	walks, mixed, found := map[*Array]Walk{}, map[*Array]bool{}, map[*Array]bool{}
	for _, in := range l.Instructions {
		for _, o := range in.Operands {
			other, seen := walks[o.Array]
			if seen && (o.Step != other.Step || o.Step != 0 && o.First != other.First) || o.Step != 0 && o.Index != nil {
				mixed[o.Array] = true
			}
			walks[o.Array] = o.Walk
		}
	}
	for _, in := range l.Instructions {
		for _, primitive := range set.Describe(in.Op).Body {
			if primitive.Op == lane.Store && mixed[in.Operands[primitive.Immediate].Array] {
				found[in.Operands[primitive.Immediate].Array] = true
			}
		}
	}
	return found
}
