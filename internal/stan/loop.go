package stan

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

func (in *interpreter) executeLoop(s *syntax.Statement) {
	f := in.frame
	var length, done int
	var item func(i int) value
	var measure func() int
	switch s.Kind {
	case syntax.For:
		first := in.evaluateWhole(s.Args[0], "the start of a loop")
		length = in.evaluateWhole(s.Args[1], "the end of a loop") - first + 1
		item = func(i int) value { return in.integer(number(first + i)) }
		if in.movesEnd(s) { // Stan reads the end anew before each turn
			measure = func() int { return in.evaluateWhole(s.Args[1], "the end of a loop") - first + 1 }
		}
	case syntax.ForEach:
		v := in.evaluate(s.Value)
		if in.offset = s.Value.Offset; len(v.dims) == 0 {
			in.fail("a loop runs over a container, not %v", v.shape)
		}
		length, item = v.dims[0], func(i int) value { return v.element(i).clone() } // the body may assign to v
		if v.is(matrixKind) {                                                       // row by row, as CmdStan does
			length, item = len(v.cells), func(i int) value { return in.scalar(v.cells[i]) }
		}
	}
	in.offset = s.Offset
	in.spend(length)

	next := func() bool {
		x, known := in.Known(in.condition(s.Value))
		if in.spend(2); !known {
			in.fail("a while loop whose condition depends on a parameter or a draw is not supported; write a for loop with a break")
		}
		return x > 0
	}
	if s.Kind != syntax.While {
		counter := in.define(s.Target, value{})
		defer func() { f.variables[s.Target.Slot] = nil }()
		counter.fixed = true
		next = func() bool {
			if measure != nil {
				length = measure()
			}
			if done++; done <= length {
				counter.value = item(done - 1)
			}
			return done <= length
		}
	}
	f.loops++
	in.repeat(s, next)
	f.loops--
	f.skip, f.stop = f.returned, f.returned
}

// movesEnd reports whether a loop's body assigns to a variable that its end reads.
func (in *interpreter) movesEnd(loop *syntax.Statement) bool {
	moves, known := in.movingEnds[loop]
	if known {
		return moves
	}
	reads := map[int]bool{}
	loop.Args[1].Walk(func(e *syntax.Expr) { reads[e.Slot] = reads[e.Slot] || e.Kind == syntax.Name })
	var written func(target *syntax.Expr) bool
	written = func(target *syntax.Expr) bool {
		if target.Kind == syntax.Index || target.Kind == syntax.Member {
			return written(target.Args[0])
		}
		return target.Kind == syntax.Name && reads[target.Slot] || slices.ContainsFunc(target.Args, func(e *syntax.Expr) bool { return e != nil && written(e) })
	}
	var assigns func(s *syntax.Statement) bool
	assigns = func(s *syntax.Statement) bool {
		return s.Kind == syntax.Assign && written(s.Target) || slices.ContainsFunc(s.Body, assigns)
	}
	in.movingEnds[loop] = assigns(loop)
	return in.movingEnds[loop]
}

func (in *interpreter) repeat(s *syntax.Statement, next func() bool) {
	for f := in.frame; next(); {
		in.execute(s.Body[0])
		if f.skip = f.stop; f.stop != 0 {
			in.at(s.Offset)
			in.unlessLeft(f.stop, func() { in.repeat(s, next) })
			return
		}
	}
}
