package stan

import "github.com/fluidlim/fluidlim/internal/trace"

// exits say how control is leaving. Each is 0 or 1, or depends on a parameter.
type exits struct {
	skip     cell // the rest of the loop's body: continue, break or return
	stop     cell // the rest of the loop: break or return
	returned cell
	result   *value
}

// A write is a cell, and a value that it had or is to have.
type write struct {
	place *cell
	value cell
}

func (in *interpreter) write(place *cell, x cell) {
	if in.guards > 0 {
		in.journal = append(in.journal, write{place, *place})
	}
	*place = x
}

// An outcome is what one side of a condition would do.
type outcome struct {
	order  []*cell
	values map[*cell]cell
	target []cell
	exits
}

// attempt runs one side, and undoes it.
func (in *interpreter) attempt(side func()) outcome {
	writes, terms, before := len(in.journal), len(in.target), in.frame.exits
	in.nest()
	in.guards++
	side()
	in.guards--
	in.nesting--

	in.spend(4, len(in.journal)-writes)
	o := outcome{values: map[*cell]cell{}, target: append([]cell{}, in.target[terms:]...), exits: in.frame.exits}
	for _, w := range in.journal[writes:] {
		if _, seen := o.values[w.place]; !seen {
			o.order, o.values[w.place] = append(o.order, w.place), *w.place
			*w.place = w.value
		}
	}
	in.journal, in.target, in.frame.exits = in.journal[:writes], in.target[:terms], before
	return o
}

// branch runs then where the condition is positive, and otherwise elsewhere.
// If that depends on a parameter it runs both, and selects between their effects.
func (in *interpreter) branch(condition cell, then, otherwise func()) {
	if x, known := in.Known(condition); known {
		if x > 0 {
			then()
		} else {
			otherwise()
		}
		return
	}
	place, offset := in.Place(), in.offset
	a, b := in.attempt(then), in.attempt(otherwise)
	in.offset = offset
	in.At(trace.Mix(place, 2))

	for _, written := range a.order {
		other, both := b.values[written]
		if !both {
			other = *written
		}
		in.write(written, in.Select(condition, a.values[written], other))
	}
	for _, written := range b.order {
		if _, both := a.values[written]; !both {
			in.write(written, in.Select(condition, *written, b.values[written]))
		}
	}
	if in.Next(); len(a.target)+len(b.target) > 0 {
		in.target = append(in.target, in.Select(condition, in.Sum(a.target), in.Sum(b.target)))
	}
	in.Next()
	merged := exits{in.Select(condition, a.skip, b.skip), in.Select(condition, a.stop, b.stop), in.Select(condition, a.returned, b.returned), a.result}
	if in.Next(); a.result == nil {
		merged.result = b.result
	} else if b.result != nil && b.result != a.result {
		merged.result = new(in.merge(condition, *a.result, *b.result))
	}
	in.frame.exits = merged
}

// unlessLeft runs the rest of a block or a loop where control has not left it.
func (in *interpreter) unlessLeft(left cell, rest func()) {
	in.branch(left, func() {}, func() {
		in.frame.exits = exits{result: in.frame.result}
		rest()
	})
}

// reject makes the density zero where the present statement runs. If that is everywhere, it fails.
func (in *interpreter) reject(format string, args ...any) {
	if in.guards == 0 {
		in.fail(format, args...)
	}
	in.target = append(in.target, zeroDensity)
}
