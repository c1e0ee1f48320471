package chain

import (
	"context"
	"math"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A Batch proposes one step in each lane, from a state and a noise that its caller
// supplies, in Plain arithmetic. Kernels on a grid and couplings are made of it, for
// a sampler or a user's own chain. It is for one goroutine.
type Batch struct {
	Lanes int
	// The caller fills From and Noise, with one row for each coordinate.
	From, Noise []float64
	// Place fills LogDensity, and Doubt with a bound on its error. Both are 0 for a user's own chain.
	LogDensity, Doubt []float64
	// Run fills To, and Chance with the probability of going there and not staying.
	// In a listed batch, it is the probability of the outcome that the noise names.
	To, Chance []float64
	// Work is about the nanoseconds that were spent.
	Work float64

	chain    *Chain
	streams  *noise.Streams
	laneCost float64
	tile     *Tile

	own   *vm.Machine
	bad   []float64
	exact func() *graph.Tape
}

// StepCost is about the nanoseconds of one evaluation in one lane. Budgets are counted in it, and never by a clock.
func (c *Chain) StepCost() float64 {
	const call, perValue = 1000, 0.3
	size := c.Model.Size()
	if c.own != nil {
		size = c.own.Cost()
	}
	cost := perValue * float64(size+4*c.Dim()+8)
	if c.BlackBox != nil || c.own != nil && c.own.IsBlackBox() {
		cost += call
	}
	if c.traits.Gradient {
		cost *= 2.5
	}
	if c.traits.MaxDepth > 0 { // a tree is grown lane by lane
		cost += float64(60 + 10*c.Dim())
	}
	return cost
}

// NewBatch returns one with that many lanes, a multiple of 8. If it is listed, the noise of a
// user's own chain is that of [draw.Average], in which discrete draws are given by their outcomes.
func (c *Chain) NewBatch(lanes int, listed bool) *Batch {
	rows := func(n int) []float64 { return kernel.NewRows(n * lanes) }
	b := &Batch{Lanes: lanes, chain: c, laneCost: c.StepCost(), From: rows(c.Dim()), To: rows(c.Dim()), LogDensity: rows(1), Doubt: rows(1), Chance: rows(1)}
	if c.own == nil {
		t := c.InFloat64().NewTile(lanes)
		t.starts, t.using[Plain] = make([]model.Point, lanes), lanes
		b.tile, b.streams, b.Noise = t, t.streams, t.streams.Draws
		return b
	}
	b.streams, b.bad, b.exact = c.own.Law.NewStreams(c.kernels, lanes), rows(1), c.own.exactStep
	var form draw.Form
	weight := c.own.Noise.Number(1)
	if form, b.Noise = c.own.Random(), b.streams.Draws; listed {
		form, weight, b.exact = c.own.Average().Form, c.own.Average().Weight, c.own.exactAverage
	}
	inputs := map[*graph.Node][]float64{c.own.Position: b.From, c.own.Noise: b.Noise}
	b.own = c.Bind(vm.Compile(form.Next, weight, c.own.isBad(form)), lanes, func(n *graph.Node) []float64 { return inputs[n] }, b.To, b.Chance, b.bad)
	return b
}

// Seed starts a lane on the key's stream.
func (b *Batch) Seed(lane int, key noise.Key) { b.streams.Seed(lane, key) }

// Draw fills Noise at random. A batch that draws must not have its noise written too.
func (b *Batch) Draw() { b.streams.Draw() }

// Set writes one lane of From or Noise.
func (b *Batch) Set(rows []float64, lane int, values []float64) {
	setColumn(rows, b.Lanes, lane, values)
}

// Get reads one lane of From, Noise or To.
func (b *Batch) Get(rows []float64, lane int, values []float64) []float64 {
	readColumn(rows, b.Lanes, lane, values)
	return values
}

// Place computes the density at the states.
func (b *Batch) Place() {
	if t := b.tile; t != nil {
		b.spend(b.Lanes)
		copy(t.proposal, b.From)
		t.plainReview.Run()
		copy(t.state, b.From)
		copy(t.carried, t.proposedCarried)
		copy(b.LogDensity, t.carried)
		copy(b.Doubt, t.logRatio)
	}
}

func (b *Batch) spend(evaluations int) {
	b.chain.Model.Spend(evaluations)
	b.Work += float64(evaluations) * b.laneCost
}

// Run makes the proposals. Where there is no density, the chance is 0.
func (b *Batch) Run(ctx context.Context) error {
	if b.tile == nil {
		return b.runOwn(ctx)
	}
	b.Place()
	if err := b.propose(ctx); err != nil {
		return err
	}
	const mostDoubt = 1e-3
	for lane, logRatio := range b.tile.logRatio {
		b.Chance[lane] = 0
		switch {
		case !allFinite(b.LogDensity, b.Lanes, lane):
		case b.Doubt[lane] > mostDoubt:
			return errorAt(errTooFar, model.NewPoint(column(b.From, b.Lanes, lane)...))
		case allFinite(b.To, b.Lanes, lane) && logRatio >= 0:
			b.Chance[lane] = 1
		case allFinite(b.To, b.Lanes, lane) && logRatio < 0:
			b.Chance[lane] = math.Exp(logRatio)
		case b.chain.traits.Unadjusted:
			return fault.Inputf("%w in a step from %s", ErrEscaped, model.FormatVector(column(b.From, b.Lanes, lane)))
		}
	}
	return ctx.Err()
}

var errTooFar = outOfRange("this is computed in float64, which does not resolve a step")

// propose leaves the proposals in To, and their log ratios in the tile.
func (b *Batch) propose(ctx context.Context) (err error) {
	t, traits := b.tile, b.chain.traits
	switch {
	case traits.MaxDepth > 0:
		err = t.hamiltonian.grow(ctx, b.Lanes, func(lane int, momentum []float64) float64 {
			return b.Noise[len(b.Get(b.Noise, lane, momentum))*b.Lanes+lane]
		}, func(lane int, transition sampler.Transition) bool {
			if t.verdict[lane] = 0; !transition.Moved {
				t.verdict[lane] = math.Inf(-1)
			}
			b.Work += float64(transition.Leapfrogs) * b.laneCost
			return false
		})
		copy(t.proposal, t.state)
		copy(t.logRatio, t.verdict)
	case traits.Leapfrogs > 0:
		b.spend(b.Lanes * traits.Leapfrogs)
		err = t.proposeTrajectory(ctx)
	default:
		b.spend(b.Lanes)
		t.propose()
	}
	copy(b.To, t.proposal)
	return err
}

// runOwn leaves the last word on a bad step to exact arithmetic.
func (b *Batch) runOwn(ctx context.Context) error {
	b.spend(b.Lanes)
	b.own.Run()
	for lane, bad := range b.bad {
		if bad == 0 || !(b.Chance[lane] > 0) {
			continue
		}
		next, _, err := b.chain.own.stepExactly(b.exact(), model.NewPoint(column(b.From, b.Lanes, lane)...), column(b.Noise, b.Lanes, lane))
		if err != nil {
			return err
		}
		b.Set(b.To, lane, next)
	}
	return ctx.Err()
}
