package ensemble

import (
	"context"
	"errors"
	"math"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/model"
)

// An escort takes one tile of a passage's chains through a round.
type escort struct {
	*Passage
	tile              chain.Runner
	starts            []model.Point
	squares, position []float64
	alone             *escort // for one chain at a time
}

func (p *Passage) newEscort(width int) *escort {
	return &escort{Passage: p, tile: p.chain.NewRunner(width), squares: make([]float64, width), position: make([]float64, p.chain.Dim())}
}

// lead runs the chains whose ranks are from first to last − 1.
func (e *escort) lead(ctx context.Context, first, last int, steps int64) error {
	for _, i := range e.Running[first:last] {
		if e.Visit != nil && e.Steps == 0 {
			e.Visit(i, 0, e.Travellers[i].At.Float64s())
		}
	}
	seen, err := e.walk(ctx, first, last, steps, 0)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// One lane stops a whole tile, even a lane that has arrived. So each of the rest goes again alone, on the same stream.
	if e.alone == nil {
		e.alone = e.newEscort(kernel.Vector)
	}
	for rank := first; rank < last; rank++ {
		if t := &e.Travellers[e.Running[rank]]; t.Fate == Running {
			if taken, err := e.alone.walk(ctx, rank, rank+1, steps, seen); errors.Is(err, chain.ErrEscaped) {
				t.Fate, t.Steps = Escaped, e.Steps+taken+1
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// walk returns the steps of the round that were completed. Those up to seen have been visited already.
func (e *escort) walk(ctx context.Context, first, last int, steps, seen int64) (int64, error) {
	members, lanes := e.Running[first:last], len(e.squares)
	e.starts = e.starts[:0]
	for _, i := range members {
		e.starts = append(e.starts, e.Travellers[i].At)
	}
	if err := e.tile.Start(e.starts, e.key.Derive(uint64(e.Steps)), first); err != nil {
		return 0, err
	}
	running := len(members)
	for step := int64(1); step <= steps && running > 0; step++ {
		if e.goal.Radius < 0 && e.Visit == nil { // there is nothing to watch for
			if err := e.tile.Advance(ctx, steps); err != nil {
				return 0, err
			}
			break
		}
		if err := e.tile.Advance(ctx, 1); err != nil {
			return step - 1, err
		}
		states := e.tile.States()
		bound := e.measure(states)
		for lane, square := range e.squares[:len(members)] {
			if !(square <= bound) && e.Visit == nil || e.Travellers[members[lane]].Fate != Running {
				continue
			}
			for i := range e.position {
				e.position[i] = states[i*lanes+lane]
			}
			if square <= bound && (e.goal.Within == nil || e.goal.Within(e.position, e.tile.LogDensity(lane))) {
				e.record(lane, &e.Travellers[members[lane]], Arrived, step)
				running--
			} else if e.Visit != nil && step > seen {
				e.Visit(members[lane], e.Steps+step, e.position)
			}
		}
	}
	for lane, i := range members {
		if t := &e.Travellers[i]; t.Fate == Running {
			e.record(lane, t, Running, steps)
		}
	}
	return steps, nil
}

// measure fills the squares of the distances from the goal's centre, and returns that of its radius.
// Their unit is a power of two, so that neither overflows and a point on the sphere stays on it.
func (e *escort) measure(states []float64) float64 {
	_, exponent := math.Frexp(e.goal.Radius)
	unit, squares := math.Ldexp(1, -max(exponent, -1000)), e.squares
	clear(squares)
	for i := range e.position {
		centre := 0.0
		if e.goal.Centre != nil {
			centre = e.goal.Centre[i]
		}
		for lane, x := range states[i*len(squares):][:len(squares)] {
			gap := (x - centre) * unit
			squares[lane] += float64(gap * gap)
		}
	}
	radius := e.goal.Radius * unit
	return radius * math.Abs(radius)
}

// record brings a traveller up to date, after so many steps of the round.
func (e *escort) record(lane int, t *Traveller, fate Fate, steps int64) {
	arithmetic, traits := e.tile.Arithmetic(lane), e.chain.Sampler.Traits()
	if e.tile.Position(lane, e.position); arithmetic == chain.Plain {
		t.At = model.NewPoint(e.position...)
	} else { // the smaller of the position and the displacement has the less rounding
		moved := make([]float64, len(e.position))
		e.tile.Displacement(lane, moved)
		t.At = t.At.Plus(moved).With(func(i int) (float64, bool) { return e.position[i], math.Abs(e.position[i]) < math.Abs(moved[i]) })
	}
	evaluations := float64(steps) * float64(max(traits.Leapfrogs, 1))
	if traits.MaxDepth > 0 {
		evaluations = e.tile.Trees(lane).Leapfrogs
	}
	t.Fate, t.Steps, t.Moved = fate, e.Steps+steps, e.tile.Moved(lane)
	t.Evaluations, t.Work = t.Evaluations+evaluations, t.Work+evaluations*arithmetic.Cost()
}
