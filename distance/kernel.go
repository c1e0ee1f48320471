package distance

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	lanes "github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/model"
)

// A kernel is the chain on the nodes of a lattice. It holds only the states that mass has reached.
type kernel struct {
	*task
	lattice
	rule   rule
	batch  *chain.Batch
	weigh  func([]float64) (float64, error)
	states []state // the first is the start
	index  map[node]int32

	entries       int
	work, allowed float64 // in about nanoseconds

	sums    []float64 // of the row that is being made, by state
	touched []int32
}

// A state that is not open has no row yet, and keeps what it receives.
type state struct {
	row        []entry
	stay       float64
	open       bool
	node       node
	at         []float64
	logDensity float64
	weight     float64
}

type entry struct {
	to     int32
	chance float32
}

// The limits keep a kernel within about 250 MB.
const mostStates, mostEntries = 300_000, 18_000_000

var (
	errTooLarge = obstacle("the chain spreads over more nodes, or for more steps, than a grid can take")
	errCrowded  = obstacle("the states crowd ever closer together, so the stationary law may be singular to every Pⁿ(x, ·)")
)

func (t *task) newKernel(l lattice, fraction, allowed float64) (k *kernel, err error) {
	k = &kernel{task: t, lattice: l, weigh: t.weigher(), index: map[node]int32{}, allowed: allowed}
	if k.rule, err = newRule(t.chain, l, fraction); err != nil {
		return nil, err
	}
	k.batch = t.chain.NewBatch(min(lanes.Pad(len(k.rule.points)*k.rule.tosses), 128), true)
	var first node
	for i, place := range l.locate(t.start, make([]float64, len(t.start))) {
		// A user's own chain may come back to a bound, or to 0, exactly.
		onAtom := t.chain.Model.IsChain() && slices.Contains([]float64{l.origin[i], l.upper[i]}, t.start[i])
		if first[i] = pinned; l.discrete[i] || onAtom {
			first[i] = int64(math.Round(place))
		}
	}
	if _, err = k.find(first, t.start); err != nil {
		return nil, err
	}
	return k, k.describe(0)
}

// spend counts work, and says when there has been too much.
func (k *kernel) spend(ctx context.Context, work float64) error {
	if k.work += work; k.work+k.batch.Work > k.allowed || len(k.states) > mostStates || k.entries > mostEntries {
		return errTooLarge
	}
	return ctx.Err()
}

// find returns the state at a node, and adds it if it is new. Its discrete and pinned coordinates are those of a point.
func (k *kernel) find(n node, near []float64) (int32, error) {
	if id, known := k.index[n]; known {
		for i, discrete := range k.discrete {
			if discrete && math.Abs(k.states[id].at[i]-near[i]) > 1e-3*k.spacing[i]+1e-14*math.Abs(near[i]) {
				return 0, errCrowded
			}
		}
		return id, nil
	}
	place := k.locate(k.start, make([]float64, len(near)))
	for i := range place {
		if n[i] != pinned {
			place[i] = float64(n[i])
		}
	}
	at := k.point(place)
	for i := range at {
		if k.discrete[i] || n[i] == pinned && k.frame.IsDiagonal() {
			at[i] = near[i]
		}
	}
	k.index[n], k.states, k.sums = int32(len(k.states)), append(k.states, state{stay: 1, node: n, at: at}), append(k.sums, 0)
	return k.index[n], nil
}

// describe finds the density and the weight of the states from one on.
func (k *kernel) describe(first int) (err error) {
	for group := range slices.Chunk(k.states[first:], k.batch.Lanes) {
		for lane := range k.batch.Lanes {
			k.batch.Set(k.batch.From, lane, group[lane%len(group)].at)
		}
		k.batch.Place()
		for lane := range group {
			s := &group[lane]
			if s.logDensity = k.batch.LogDensity[lane]; math.IsInf(s.logDensity, 1) {
				return obstaclef("the density is infinite at the node %s", model.FormatVector(s.at))
			} else if !(s.logDensity > math.Inf(-1)) {
				s.logDensity = math.Inf(-1)
			} else if s.weight, err = k.weigh(s.at); err != nil {
				return err
			}
		}
	}
	return nil
}

// open makes a state's row, by running the chain's own step on each point of the rule.
func (k *kernel) open(ctx context.Context, id int) error {
	b, from, known, tosses := k.batch, k.states[id], len(k.states), k.rule.tosses
	if id == 0 && tosses > 1 { // the errors of other rows average out
		tosses *= 16
	}
	for lane := range b.Lanes {
		b.Set(b.From, lane, from.at)
	}
	count, outer := len(k.rule.points)*tosses, 0.0
	to, place := make([]float64, len(from.at)), make([]float64, len(from.at))
	for first := 0; first < count; first += b.Lanes {
		for lane := range b.Lanes {
			k.setNoise(id, lane, (first+lane)%count, tosses)
		}
		if err := b.Run(ctx); err != nil {
			return err
		}
		for lane := range min(b.Lanes, count-first) {
			p := &k.rule.points[(first+lane)/tosses]
			mass := p.weight * b.Chance[lane] / float64(tosses)
			if !(mass > 1e-30) {
				continue
			} else if p.outer {
				outer += mass
			}
			if err := k.deposit(from.node, p.axis, b.Get(b.To, lane, to), place, mass); err != nil {
				return err
			}
		}
	}
	if err := k.describe(known); err != nil {
		return err
	}
	k.closeRow(id)
	if outer > 1e-4 {
		return obstacle("the chain makes jumps that are longer than the rule for its noise reaches")
	}
	return k.spend(ctx, 20*float64(count))
}

// setNoise gives each point's coins a small lattice rule, with a shift of its own.
func (k *kernel) setNoise(id, lane, number, tosses int) {
	z := k.rule.points[number/tosses].noise
	k.batch.Set(k.batch.Noise, lane, z)
	for coin := range k.rule.coins {
		shift := float64(k.chain.Key("").Derive(uint64(id)).Derive(uint64(number/tosses)).Derive(uint64(coin))>>11) * 0x1p-53
		_, u := math.Modf(shift + float64(number%tosses)*[...]float64{1 / float64(tosses), math.Phi}[coin])
		k.batch.Noise[(len(z)+coin)*k.batch.Lanes+lane] = 2*u - 1
	}
}

// deposit shares the mass that lands at a point among the nodes around it.
func (k *kernel) deposit(from node, axis int, to, place []float64, mass float64) error {
	var stencils [mostDiscrete]stencil
	corners := 1
	for i, x := range k.locate(to, place) {
		switch {
		case !(math.Abs(x) < 0x1p52):
			return errTooLarge
		case from[i] == pinned && (axis >= 0 && axis != i || k.chain.Model.IsChain() && to[i] == k.start[i]):
			stencils[i] = stencil{pinned, 1, [4]float64{1}}
		default:
			stencils[i] = k.stencil(i, x)
		}
		corners *= stencils[i].count
	}
	k.work += 40 * float64(corners)
	for corner := range corners {
		var n node
		share := mass
		for i := range to {
			s := &stencils[i]
			n[i], share, corner = s.first+int64(corner%s.count), share*s.weights[corner%s.count], corner/s.count
		}
		id, err := k.find(n, to)
		if err != nil {
			return err
		}
		if k.sums[id] == 0 {
			k.touched = append(k.touched, id)
		}
		k.sums[id] += share
	}
	return nil
}

// closeRow stores the sums. What is refused stays, and so does what a stencil puts beyond a wall.
func (k *kernel) closeRow(id int) {
	s := &k.states[id]
	s.open, s.row = true, make([]entry, 0, len(k.touched))
	slices.Sort(k.touched)
	for _, to := range slices.Compact(k.touched) {
		if chance := float32(k.sums[to]); int(to) != id && !math.IsInf(k.states[to].logDensity, -1) {
			s.row, s.stay = append(s.row, entry{to, chance}), s.stay-float64(chance)
		}
		k.sums[to] = 0
	}
	k.entries, k.touched = k.entries+cap(s.row), k.touched[:0]
}
