package trace

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
)

// Build returns a node for each list of outputs, and nil for an empty list.
func (t *Tape) Build(g *graph.Graph, outputs ...[]Real) []*graph.Node {
	b := &builder{plan: t.newPlan(outputs), graph: g}
	nodes := make([]*node, len(outputs))
	for i, output := range outputs {
		if len(output) > 0 {
			nodes[i] = b.assemble(output)
		}
	}
	return nodes
}

type builder struct {
	*plan
	graph  *graph.Graph
	reader int // the origin of the batch that is being built
}

// node returns the array of a batch's members.
func (b *builder) node(number int32) *node {
	batch := b.batches[number]
	if batch.node != nil {
		return batch.node
	}
	members := batch.members
	defer func(reader int) { b.reader = reader }(b.reader)
	b.reader = b.originOf(members[0])
	switch s := b.sites[b.entries[members[0]].site]; s.function {
	case nil:
		index := make([]int, len(members))
		for i, id := range members {
			index[i] = int(b.operands(id)[0].Float())
		}
		batch.node = b.graph.Input(s.input, b.inputs[s.input]).Gather(index)
	case sum:
		batch.node = b.sums(members)
	case dot:
		batch.node = b.dots(members)
	default:
		args := make([]*node, len(b.operands(members[0])))
		for k := range args {
			args[k] = b.column(members, k)
		}
		batch.node = s.function.Build(b.graph, args)
	}
	batch.node = batch.node.Repeat(len(members))
	return batch.node
}

// column returns argument k of each member.
func (b *builder) column(members []int32, k int) *node {
	list := make([]Real, len(members))
	for i, id := range members {
		list[i] = b.operands(id)[k]
	}
	return b.assemble(list)
}

// evenLength is the number of arguments that every member has, or 0.
func (b *builder) evenLength(members []int32) int {
	length := len(b.operands(members[0]))
	if slices.ContainsFunc(members, func(id int32) bool { return len(b.operands(id)) != length }) {
		return 0
	}
	return length
}

func (b *builder) sums(members []int32) *node {
	var terms []*node
	if length := b.evenLength(members); length > 0 && length <= shortSum {
		for k := range length {
			terms = append(terms, b.column(members, k))
		}
		return total(terms)
	}
	var all []Real
	var places []int
	for i, id := range members {
		for _, term := range b.operands(id) {
			all, places = extend(all, term), extend(places, i)
		}
	}
	for _, part := range b.split(all) {
		for i, place := range part.places {
			part.places[i] = places[place]
		}
		terms = append(terms, b.gather(part.list).Scatter(part.places, len(members)))
	}
	return total(terms)
}

// total adds the constants last, where the rewrite of 1 − p looks for them.
func total(terms []*node) *node {
	var addUp func(terms []*node) *node
	zero := terms[0].Number(0)
	addUp = func(terms []*node) *node {
		switch half := (len(terms) + 1) / 2; len(terms) {
		case 0:
			return zero
		case 1:
			return terms[0]
		default:
			return addUp(terms[:half]).Add(addUp(terms[half:]))
		}
	}
	constants := slices.DeleteFunc(slices.Clone(terms), func(n *node) bool { return !n.IsConstant() })
	return addUp(slices.DeleteFunc(terms, (*node).IsConstant)).Add(addUp(constants))
}

func (b *builder) dots(members []int32) *node {
	if length := b.evenLength(members) / 2; length > 0 && 2*length <= shortSum {
		terms := make([]*node, length)
		for k := range terms {
			terms[k] = b.column(members, k).Mul(b.column(members, length+k))
		}
		return total(terms)
	}
	count := 0
	for _, id := range members {
		count += len(b.operands(id)) / 2
	}
	left, right, places := make([]Real, 0, count), make([]Real, 0, count), make([]int, 0, count)
	for i, id := range members {
		args := b.operands(id)
		left, right = append(left, args[:len(args)/2]...), append(right, args[len(args)/2:]...)
		for len(places) < len(left) {
			places = append(places, i)
		}
	}
	return b.assemble(left).Mul(b.assemble(right)).Scatter(places, len(members))
}

// source is the batch of an entry, or a negative code for a kind of number.
func (b *builder) source(r Real) int32 {
	switch x := r.Float(); {
	case !r.IsNumber():
		return b.batchOf[r.id()]
	case x-x == 0:
		return -1
	case math.IsNaN(x):
		return -2
	case x > 0:
		return -3
	}
	return -4
}

// A part is the elements of a list that have one source, with their places in it.
type part struct {
	list   []Real
	places []int
}

func (b *builder) split(list []Real) []*part {
	var parts []*part
	var latest *part
	bySource := map[int32]*part{}
	for i, r := range list {
		if source := b.source(r); i == 0 || source != b.source(list[i-1]) {
			if latest = bySource[source]; latest == nil {
				latest = &part{}
				bySource[source], parts = latest, append(parts, latest)
			}
		}
		latest.list, latest.places = extend(latest.list, r), extend(latest.places, i)
	}
	return parts
}

// gather returns the array of a list that has one source.
func (b *builder) gather(list []Real) *node {
	source := b.source(list[0])
	switch {
	case source < -1:
		return b.graph.Number(list[0].Float()).Repeat(len(list))
	case source == -1:
		values := make([]float64, len(list))
		for i, r := range list {
			values[i] = r.Float()
		}
		return b.graph.Data(values)
	case !slices.ContainsFunc(list, func(r Real) bool { return r != list[0] }):
		return b.read(source).At(int(b.positions[list[0].id()])).Repeat(len(list))
	}
	index := make([]int, len(list))
	for i, r := range list {
		index[i] = int(b.positions[r.id()])
	}
	return b.read(source).Gather(index)
}

// assemble returns the array of any list.
func (b *builder) assemble(list []Real) *node {
	first := b.source(list[0])
	if !slices.ContainsFunc(list, func(r Real) bool { return b.source(r) != first }) {
		return b.gather(list)
	}
	var pieces []*node
	index, length := make([]int, len(list)), 0
	for _, part := range b.split(list) {
		source := b.source(part.list[0])
		whole := source >= 0 && len(b.batches[source].members) < len(part.list) // join it once, then repeat
		if whole {
			pieces = append(pieces, b.read(source))
		} else {
			pieces = append(pieces, b.gather(part.list))
		}
		for i, place := range part.places {
			if index[place] = length + i; whole {
				index[place] = length + int(b.positions[part.list[i].id()])
			}
		}
		length += pieces[len(pieces)-1].Len
	}
	return graph.Join(pieces...).Gather(index)
}
