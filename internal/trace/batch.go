package trace

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// A plan sorts the entries that the outputs need into batches.
//
// Entries share a batch if they come from one site, and their arguments from
// like expressions. Where sites feed each other in a cycle, which is a
// recurrence, they must also be equally deep in it.
type plan struct {
	*Tape
	terms     []Real     // of the sums in use, flattened
	spans     [][2]int32 // of each sum, in terms
	batches   []*batch
	batchOf   []int32
	positions []int32 // within the batch
}

type batch struct {
	members []int32
	node    *node
}

func (t *Tape) newPlan(outputs [][]Real) *plan {
	p := &plan{Tape: t, spans: make([][2]int32, len(t.entries)), batchOf: make([]int32, len(t.entries)), positions: make([]int32, len(t.entries))}
	inUse := p.flatten(outputs)
	cycles := p.findCycles(inUse)

	type key struct {
		shape uint64
		site  int32
		depth int32
	}
	shapes, depths := make([]uint64, len(t.entries)), make([]int32, len(t.entries))
	numbers := map[key]int32{}
	type numbered struct {
		key
		number int32
	}
	latest := slices.Repeat([]numbered{{number: -1}}, len(t.sites)) // a loop meets each site's batch again and again
	for _, id := range inUse {
		own := t.entries[id].site
		k := key{shape: p.shape(id, shapes), site: own}
		if shapes[id] = Mix(k.shape, uint64(own)); cycles[own] != 0 {
			shapes[id], k.depth = Mix(0, uint64(own)), 1
			for _, arg := range p.operands(id) {
				if !arg.IsNumber() && cycles[t.entries[arg.id()].site] == cycles[own] {
					k.depth = max(k.depth, depths[arg.id()]+1)
				}
			}
			depths[id] = k.depth
		}
		number := latest[own].number
		if k != latest[own].key || number < 0 {
			var known bool
			if number, known = numbers[k]; !known {
				number = int32(len(p.batches))
				numbers[k], p.batches = number, append(p.batches, &batch{})
			}
			latest[own] = numbered{k, number}
		}
		b := p.batches[number]
		p.batchOf[id], p.positions[id], b.members = number, int32(len(b.members)), extend(b.members, id)
	}
	return p
}

// flatten fills terms, and lists the entries in use in order. A sum absorbs each
// sum that only it reads, so that an accumulator is no recurrence.
func (p *plan) flatten(outputs [][]Real) []int32 {
	const readBySum, shared = 1, 2
	readers := make([]uint8, len(p.entries))
	read := func(list []Real, weight uint8) {
		for _, r := range list {
			if !r.IsNumber() {
				readers[r.id()] = min(readers[r.id()]+weight, shared)
			}
		}
	}
	for _, output := range outputs {
		read(output, shared)
	}
	// A site's sums are absorbed only if most can be, or a few would split off from their batch.
	inUse, balance := make([]int32, 0, len(p.entries)), make([]int, len(p.sites))
	for id := int32(len(p.entries)) - 1; id >= 0; id-- {
		switch {
		case readers[id] == 0:
			continue
		case readers[id] == readBySum:
			balance[p.entries[id].site]++
		default:
			balance[p.entries[id].site]--
		}
		if inUse = append(inUse, id); p.functionOf(id) == sum {
			read(p.argsOf(id), readBySum)
		} else {
			read(p.argsOf(id), shared)
		}
	}
	absorbed := func(id int32) bool {
		return readers[id] == readBySum && p.functionOf(id) == sum && balance[p.entries[id].site] >= 0 && !p.KeepExact && !(p.sealed && p.addsOne(id))
	}
	inUse = slices.DeleteFunc(inUse, absorbed)
	slices.Reverse(inUse)

	var pending []Real
	for _, id := range inUse {
		if p.functionOf(id) != sum {
			continue
		}
		start := len(p.terms)
		for pending = append(pending, p.argsOf(id)...); len(pending) > 0; {
			last := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; !last.IsNumber() && absorbed(last.id()) {
				pending = append(pending, p.argsOf(last.id())...)
			} else {
				p.terms = extend(p.terms, last)
			}
		}
		p.spans[id] = [2]int32{int32(start), int32(len(p.terms))}
		slices.Reverse(p.terms[start:])
	}
	return inUse
}

// operands are an entry's arguments, or a sum's flattened terms.
func (p *plan) operands(id int32) []Real {
	if span := p.spans[id]; span[1] > 0 {
		return p.terms[span[0]:span[1]]
	}
	return p.argsOf(id)
}

// findCycles numbers the cycles from 1, and gives each site its own, or 0.
func (p *plan) findCycles(inUse []int32) []int {
	cycles, feeds := make([]int, len(p.sites)), simple.NewDirectedGraph()
	recent := make([][4]int32, len(p.sites)) // feeders already seen, plus 1
	count := 0
	for _, id := range inUse {
		to := p.entries[id].site
		for _, arg := range p.operands(id) {
			if arg.IsNumber() {
				continue
			}
			from := p.entries[arg.id()].site
			if slot := &recent[to][from%4]; *slot != from+1 {
				if *slot = from + 1; from == to {
					count++
					cycles[to] = count
				} else if !feeds.HasEdgeFromTo(int64(from), int64(to)) {
					feeds.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
				}
			}
		}
	}
	for _, component := range topo.TarjanSCC(feeds) {
		if count++; len(component) > 1 {
			for _, member := range component {
				cycles[member.ID()] = count
			}
		}
	}
	return cycles
}

// shortSum is the most terms that a batch of sums adds one by one, which shows their form to the graph's rewrites.
const shortSum = 4

// shape hashes the expressions that an entry's arguments come from, apart from their numbers.
func (p *plan) shape(id int32, shapes []uint64) uint64 {
	of := func(r Real) uint64 {
		switch x := r.Float(); {
		case !r.IsNumber():
			return shapes[r.id()]
		case math.IsNaN(x) || math.IsInf(x, 0):
			return uint64(r)
		}
		return 1
	}
	args, shape := p.operands(id), uint64(0)
	if f := p.functionOf(id); f != sum && f != dot || len(args) <= shortSum {
		for _, arg := range args {
			shape = Mix(shape, of(arg))
		}
	}
	return shape
}
