package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/native"
)

// The longest side of a matrix that is written out as instructions, if its elements are stored or computed.
const maxColumns, maxComputedColumns = 512, 64

// A term is a loop's worth of contributions to a total: total[place] = op(inputs, total[place]).
type term struct {
	op     kernel.Op
	passes int
	inputs []operand
	place  native.Walk
}

func (c *compiler) scatter(n *graph.Node) operand {
	if total, ok := c.sumOfSoftplus(n); ok {
		return total
	}
	terms := c.terms(n, n.Args[0], n.Index)
	rowByRow := !slices.ContainsFunc(terms, func(t term) bool {
		return t.passes != n.Len || !(operand{&value{length: n.Len}, t.place}).isAll(n.Len)
	})
	if !rowByRow {
		return c.accumulate(n.Len, neutral(n), terms...)
	}
	total := literal(neutral(n)) // a matrix times a vector, whose rows can be used as they are made
	for _, t := range terms {
		total = c.compute(t.op, n.Len, append(t.inputs, total)...)
	}
	return total
}

// terms returns what source adds to the scatter n. Joined parts, as in a gradient, add one by one.
func (c *compiler) terms(n, source *graph.Node, index []int) []term {
	if !c.uses.absorbs(source, graph.Concat, len(index)) {
		op, args := c.uses.chooseTerm(n, source, len(index))
		return c.columns(term{op, len(index), graph.Map(args, c.operand), walkOf(index)}, index, n.Len)
	}
	var terms []term
	for _, part := range source.Args {
		terms, index = append(terms, c.terms(n, part, index[:part.Len])...), index[part.Len:]
	}
	return terms
}

// columns splits a term whose places are those of a matrix product, into one for each
// column of the shorter side. Its loop then has a pass for each row of data. Arrays that
// are computed for the term are split too, but only if that saves storing a huge total.
func (c *compiler) columns(t term, index []int, places int) []term {
	inner := innerSize(index)
	outer := len(index) / inner
	count, passes := min(inner, outer), max(inner, outer)
	computed := slices.ContainsFunc(t.inputs, func(o operand) bool { return o.streams(t.passes) })
	if count == 1 || count > maxColumns || computed && (places < hugeLoop || count > maxComputedColumns) {
		return []term{t}
	}
	columns := make([]term, count)
	for k := range columns {
		walk := func(w native.Walk) native.Walk {
			if count == inner {
				return simplest(w.Every(inner, k), passes)
			}
			return simplest(w.Every(1, k*inner), passes)
		}
		split := map[*value]operand{}
		var column func(operands []operand) []operand
		column = func(operands []operand) (parts []operand) {
			for _, o := range operands {
				part, done := split[o.value]
				if !o.streams(t.passes) {
					part = operand{o.value, walk(o.Walk)}
				} else if source := c.instructions[o.value.source]; !done {
					part = c.compute(source.op, passes, column(source.inputs())...)
					split[o.value] = part
				}
				parts = append(parts, part)
			}
			return parts
		}
		columns[k] = term{t.op, passes, column(t.inputs), walk(t.place)}
	}
	return columns
}

// innerSize is the length of the equal runs that make up an index, or else its period, or else 1.
func innerSize(index []int) int {
	run := slices.IndexFunc(index, func(place int) bool { return place != index[0] })
	size := run
	if run == 1 {
		size = 1 + slices.Index(index[1:], index[0])
	}
	if size <= 1 || len(index)%size != 0 {
		return 1
	}
	for i, place := range index {
		if run > 1 && place != index[i-i%size] || run == 1 && place != index[i%size] {
			return 1
		}
	}
	return size
}

// accumulate returns the total of the terms.
func (c *compiler) accumulate(length int, start float64, terms ...term) operand {
	stage := earliest(terms[0].passes, terms[0].inputs)
	for _, t := range terms {
		stage = min(stage, earliest(t.passes, t.inputs))
	}
	total := &value{length: length}
	stage -= min(length-1, 1) // an array is cleared a stage ahead
	total.ready = c.schedule(kernel.Copy, length, stage, []operand{literal(start)}, all(total)).completes()
	ready := total.ready
	for _, t := range terms {
		place := operand{total, t.place}
		ready = max(ready, c.schedule(t.op, t.passes, 0, append(t.inputs, place), place).completes())
	}
	total.ready = ready
	return all(total)
}
