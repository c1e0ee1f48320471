package ensemble

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/model"
)

// MaxHeld is the limit on chains × (coordinates + 16) in a [Passage], which holds them all.
const MaxHeld = 20_000_000

// A Goal is a closed ball, or a part of one.
type Goal struct {
	Centre []float64 // nil means the origin
	Radius float64   // a negative one is never entered
	// Within, if given, says which points of the ball count. The log density is NaN where none is at hand.
	Within func(position []float64, logDensity float64) bool
}

// Distance is that of a point from the centre.
func (g Goal) Distance(position []float64) float64 {
	if g.Centre == nil {
		return floats.Norm(position, 2)
	}
	return floats.Distance(position, g.Centre, 2)
}

// CheckBall refuses what is not the radius of a ball.
func CheckBall(radius float64) error {
	if !(radius >= 0) || math.IsInf(radius, 1) {
		return fault.Inputf("the ball's radius must be a number of 0 or more, not %g", radius)
	}
	return nil
}

// A Fate is what has become of a chain on its way to a goal.
type Fate uint8

// The fates.
const (
	Running Fate = iota
	Arrived
	Escaped // it ran past 1e300
)

// A Traveller is one chain of a [Passage].
type Traveller struct {
	Fate Fate
	// Steps is τ for a chain that has arrived, and At is then Φ_τ. One that escaped is where it last was seen.
	Steps int64
	At    model.Point
	// Moved says whether its latest step was a move.
	Moved bool
	// Evaluations counts one for each step, or each leapfrog step. Work weighs them by the cost of their arithmetic.
	Evaluations, Work float64
}

// A Passage runs chains until τ, the first step k ≥ 1 at which each is in a goal.
//
// It goes in rounds, and after each packs the chains that are still running into
// fewer tiles. Streams are keyed by the round and by the chain's rank among those,
// so the lengths of the rounds change a result, and threads and tile width do not.
type Passage struct {
	// Visit, if set, hears of Φₖ for each k < τ, from k = 0. The calls for one chain come
	// in order, and those for different chains from any goroutine. The position is valid only during the call.
	Visit func(chain int, step int64, position []float64)

	// Travellers are in the order of their starts.
	Travellers []Traveller
	// Running lists the chains that have not stopped. Each has taken Steps steps.
	Running []int
	Steps   int64
	// Work is the sum over the travellers.
	Work float64

	chain  *chain.Chain
	goal   Goal
	key    noise.Key
	width  int
	escort *parallel.Pool[*escort]
}

// NewPassage puts so many chains at their starts.
func NewPassage(c *chain.Chain, goal Goal, chains int, start func(index int) model.Point, key noise.Key) (*Passage, error) {
	if most := MaxHeld / (c.Dim() + 16); chains < 1 || chains > most {
		return nil, fault.Inputf("the number of chains must be from 1 to the limit of %d in %s, not %d", most, fault.Count(c.Dim(), "dimension"), chains)
	}
	p := &Passage{Travellers: make([]Traveller, chains), Running: graph.Span(0, chains), chain: c, goal: goal, key: key}
	for i := range p.Travellers {
		p.Travellers[i].At = start(i)
	}
	return p, nil
}

// Run takes rounds until every chain has stopped, or has taken limit steps in all, or [Passage.Work] has passed work.
func (p *Passage) Run(ctx context.Context, limit int64, work float64) error {
	for len(p.Running) > 0 && p.Steps < limit && p.Work <= work {
		if err := p.Round(ctx, min(p.NextRound(), limit-p.Steps)); err != nil {
			return err
		}
	}
	return nil
}

// NextRound is a length of round at which a chain idles for at most an eighth of its steps.
func (p *Passage) NextRound() int64 { return 1 + p.Steps/8 }

// Round takes so many steps of each chain that is running.
func (p *Passage) Round(ctx context.Context, steps int64) error {
	if len(p.Running) == 0 {
		return nil
	}
	if width := p.chain.TileWidth(len(p.Running)); width > p.width || 4*width <= 3*p.width {
		p.width, p.escort = width, &parallel.Pool[*escort]{New: func() *escort { return p.newEscort(width) }}
	}
	_, err := parallel.Map(ctx, p.chain.Options.Threads, (len(p.Running)+p.width-1)/p.width, func(job int) (struct{}, error) {
		e := p.escort.Get()
		defer p.escort.Put(e)
		return struct{}{}, e.lead(ctx, job*p.width, min((job+1)*p.width, len(p.Running)), steps)
	})
	p.Steps, p.Work = p.Steps+steps, 0
	p.Running = slices.DeleteFunc(p.Running, func(i int) bool { return p.Travellers[i].Fate != Running })
	for i := range p.Travellers {
		p.Work += p.Travellers[i].Work
	}
	return err
}
