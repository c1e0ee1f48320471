package lyapunov

import (
	"context"
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
)

// A reading is PV/V − 1 at one point.
type reading struct {
	at     model.Point
	height float64
	// doubt is four standard errors, and the rounding.
	change, doubt float64
	// size is the mean of |V(Φ₁)/V − 1|, moves the chance of a move, and spread that of log V(Φ₁).
	size, moves, spread float64
	// unread means that the point has no density, or is out of reach of the arithmetic.
	unread, outside bool
}

func (r reading) falls() bool { return !r.unread && r.change < -r.doubt }
func (r reading) rises() bool { return !r.unread && r.change > r.doubt }

// designs are the noise for each effort, which is four times the one before.
type designs struct {
	sampler []func() []*noise.Design // replicates
	own     []func() *draw.Design
}

const lanes, replicates, efforts = 128, 4, 4

func newDesigns(c *chain.Chain) (d designs) {
	for effort := range efforts {
		key, groups := c.Key("lyapunov").Derive(uint64(effort)), lanes/noise.Group<<(2*effort)
		d.own = append(d.own, sync.OnceValue(func() *draw.Design { return c.Model.Step().NewDesign(replicates*noise.Group*groups, key) }))
		d.sampler = append(d.sampler, sync.OnceValue(func() (list []*noise.Design) {
			for i := range uint64(replicates) {
				list = append(list, c.Sampler.Noise().NewDesign(groups, key.Derive(i).Rand()))
			}
			return list
		}))
	}
	return d
}

// A gauge averages V over the steps from a point. Each V(Φ₁)/V comes from an increment
// of log V, so a change of 1 is not lost in a value of 1e24. It is for one goroutine.
type gauge struct {
	*territory
	v       *function
	probe   *chain.Probe
	stepper *chain.Stepper

	machine        *vm.Machine
	inputs         map[*graph.Node][]float64
	steps, changes []float64
	weights        []float64
	// work is in about nanoseconds.
	work float64
}

func (t *territory) newGauge(v *function) *gauge {
	g := &gauge{territory: t, v: v, steps: kernel.NewRows(t.chain.Dim() * lanes), changes: kernel.NewRows(lanes), weights: make([]float64, lanes)}
	if t.chain.Model.IsChain() {
		g.stepper = t.chain.NewStepper()
	} else {
		g.probe = t.chain.NewProbe(lanes)
	}
	if v.formula != nil {
		g.inputs = map[*graph.Node][]float64{v.step: g.steps}
		for _, n := range v.inputs {
			g.inputs[n] = kernel.NewRows(n.Len * lanes)
		}
		g.machine = t.chain.Bind(v.change, lanes, func(n *graph.Node) []float64 { return g.inputs[n] }, g.changes)
	}
	return g
}

// A tally is the sums of one replicate.
type tally struct{ change, control, size, moves, highest, lowest float64 }

// add counts a proposal that changes log V so, and is taken with the chance exp(logChance).
func (t *tally) add(weight, logChance, change float64) {
	if !(weight > 0 && logChance > math.Inf(-1)) {
		return
	}
	chance := math.Exp(logChance)
	term := chance * math.Expm1(change)
	if change > 30 {
		term = math.Exp(min(logChance+change, 300)) - chance
	}
	t.change, t.size, t.moves = t.change+float64(weight*term), t.size+float64(weight*math.Abs(term)), t.moves+float64(weight*chance)
	if weight > 1e-6 {
		t.highest, t.lowest = max(t.highest, change), min(t.lowest, change)
	}
}

// read takes larger designs, up to an effort, until the change is known to a share of itself.
func (g *gauge) read(ctx context.Context, at model.Point, effort int, share float64) (reading, error) {
	r := reading{at: at, height: g.v.height(at), unread: true}
	arithmetic, err := g.place(at)
	for level := 0; err == nil && level <= effort && r.height-r.height == 0; level++ {
		var tallies []tally
		if tallies, err = g.average(ctx, at, level, arithmetic); err != nil {
			break
		}
		var sums moments.Vector
		for _, t := range tallies {
			sums.Add(t.change-t.control, t.size, t.moves, t.highest-t.lowest)
		}
		mean := sums.Mean()
		r.change, r.size, r.moves, r.spread, r.unread = mean[0], mean[1], mean[2], mean[3], math.IsNaN(mean[0])
		if r.doubt = 2e-15 * r.size; len(tallies) == 1 {
			break
		}
		r.doubt += 4 * sums.StdErr()[0]
		if r.unread || arithmetic == chain.Exact || r.doubt <= share*math.Abs(r.change) {
			break
		}
	}
	r.outside = errors.Is(err, chain.ErrNoDensity) || errors.Is(err, chain.ErrNoGradient) || errors.Is(err, chain.ErrBadStep)
	if r.outside || errors.Is(err, chain.ErrOutOfRange) || errors.Is(err, chain.ErrUntrusted) {
		return r, nil
	}
	return r, err
}

// place readies the chain and V at a point.
func (g *gauge) place(at model.Point) (arithmetic chain.Arithmetic, err error) {
	g.work += 2e4 + 2e3*g.stepCost
	if g.probe != nil {
		if arithmetic, err = g.probe.Place(at); err != nil {
			return arithmetic, err
		} else if arithmetic == chain.Exact && (g.stepCost > 100 || g.chain.Sampler.Traits().Hamiltonian()) {
			return arithmetic, chain.ErrOutOfRange // too slow
		}
	}
	if g.v.formula != nil {
		for k, values := range g.v.anchor.Evaluate(at.Input, graph.BelowFloat64) {
			for i, x := range values {
				kernel.Fill(g.inputs[g.v.inputs[k]][i*lanes:][:lanes], x.Float64())
			}
		}
	}
	return arithmetic, nil
}

func (g *gauge) average(ctx context.Context, at model.Point, effort int, arithmetic chain.Arithmetic) ([]tally, error) {
	if g.stepper != nil {
		return g.averageOwn(ctx, at, g.designs.own[effort]())
	}
	p, law, designs := g.probe, g.chain.Sampler.Noise(), g.designs.sampler[effort]()
	// A kick that is not in opposite pairs has mean 0 all the same, and taking off its part of the change leaves far less noise.
	var gradient []float64
	if law.Uniforms > 0 && !g.chain.Sampler.Traits().Hamiltonian() {
		gradient = g.v.gradient(at)
	}
	tallies, ascent := make([]tally, len(designs)), p.Ascent()
	for i, design := range designs {
		for first := 0; first < design.Size(); first += lanes {
			design.Fill(ascent, first, p.Noise, g.weights)
			leapfrogs := p.Leapfrogs()
			if err := p.Run(ctx); err != nil {
				return nil, err
			}
			g.work += lanes * (40 + g.stepCost*float64(max(p.Leapfrogs()-leapfrogs, 1))*[...]float64{1, 4, 12, 2e4}[arithmetic])
			if floats.AddTo(g.steps, p.Kick, p.Pull); g.machine != nil {
				g.machine.Run()
			} else {
				floats.ScaleTo(g.changes, -g.v.s, p.Increment)
			}
			for lane, weight := range g.weights {
				tallies[i].add(weight, min(p.LogRatio[lane], 0), g.changes[lane])
				for j, slope := range gradient {
					tallies[i].control += float64(weight * slope * p.Kick[j*lanes+lane])
				}
			}
		}
	}
	return tallies, nil
}

func (g *gauge) averageOwn(ctx context.Context, at model.Point, design *draw.Design) ([]tally, error) {
	tallies, owners := make([]tally, design.Replicates), make([]int, 0, lanes)
	flush := func() {
		g.machine.Run()
		for lane, replicate := range owners {
			tallies[replicate].add(g.weights[lane], 0, g.changes[lane])
		}
		owners = owners[:0]
	}
	g.work += float64(design.Points()) * (200 + 4*g.stepCost)
	err := g.stepper.Steps(ctx, at, design, func(replicate int, weight float64, step []float64) {
		for i, x := range step {
			g.steps[i*lanes+len(owners)] = x
		}
		if g.weights[len(owners)], owners = weight, append(owners, replicate); len(owners) == lanes {
			flush()
		}
	})
	flush()
	return tallies, err
}
