package drift

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A reading is the averages over one design at one point.
type reading struct {
	drift                []float64
	acceptance           float64
	mobility             float64 // the acceptance, or under mwg that of the coordinate which moves least
	margin               float64 // 1 − PV/V for V = π^−½
	steepness            float64 // the mean size of the increment of log π
	arithmetic           chain.Arithmetic
	proposals, leapfrogs int // in all lanes together
}

// A meter reads a chain's mean step. It is safe for concurrent use.
type meter struct {
	ctx    context.Context // of the analysis that the meter serves: one reading can hold long trajectories
	chain  *chain.Chain
	gauges parallel.Pool[*gauge]
	own    *ownMeter // in place of the rest, for a user's own chain
}

func newMeter(ctx context.Context, c *chain.Chain) *meter {
	return &meter{ctx: ctx, chain: c, gauges: parallel.Pool[*gauge]{New: func() *gauge { return newGauge(c) }}}
}

// read averages over a design at a point. Without a design it only finds the arithmetic needed there.
func (m *meter) read(at model.Point, design *noise.Design) (r reading, err error) {
	if m.own != nil {
		return m.own.read(at)
	}
	g := m.gauges.Get()
	defer m.gauges.Put(g)
	arithmetic, err := g.Place(at)
	if err == nil && design != nil {
		r, err = g.read(m.ctx, design)
	}
	r.arithmetic = arithmetic
	return r, err
}

// A gauge averages proposals over a design. It is for one goroutine.
type gauge struct {
	*chain.Probe
	dim, lanes int
	sampler    sampler.Sampler

	weigh                                      *vm.Machine
	weights, taken, refused, margin, steepness []float64
}

// gaugeLanes depends on the problem alone, since it fixes the order of the sums.
// Under nuts, the lanes of one batch wait for its deepest tree.
func gaugeLanes(c *chain.Chain) int {
	if c.Dim() > 500 || c.Sampler.Traits().MaxDepth > 0 {
		return 32
	}
	return 128
}

func newGauge(c *chain.Chain) *gauge {
	lanes := gaugeLanes(c)
	row := func() []float64 { return kernel.NewRows(lanes) }
	g := &gauge{
		Probe: c.NewProbe(lanes), dim: c.Dim(), lanes: lanes, sampler: c.Sampler,
		weights: row(), taken: row(), refused: row(), margin: row(), steepness: row(),
	}

	nodes := graph.New()
	weight, increment, ratio := nodes.Input("weight", 1), nodes.Input("increment", 1), nodes.Input("ratio", 1)
	zero := nodes.Number(0)
	logAccept := ratio.Plus(1e4).Select(ratio.Smaller(zero), nodes.Number(-1e4)) // a NaN is refused
	accept, half := logAccept.Exp(), increment.Times(-0.5)
	margin := half.Plus(-1).Select(accept.Sub(logAccept.Add(half).Exp()), accept.Mul(half.Expm1()).Neg())
	outputs := []*graph.Node{
		accept, logAccept.Expm1().Neg(), accept.Select(margin, zero),
		graph.BoundedIfFinite(increment).Select(increment.Abs(), zero),
	}
	rows := map[*graph.Node][]float64{weight: g.weights, increment: g.Increment, ratio: g.LogRatio}
	g.weigh = g.Bind(vm.Compile(graph.Map(outputs, weight.Mul)...),
		func(n *graph.Node) []float64 { return rows[n] }, g.taken, g.refused, g.margin, g.steepness)
	return g
}

// read averages over a design, at the point where the probe was placed.
func (g *gauge) read(ctx context.Context, design *noise.Design) (r reading, err error) {
	var total float64
	direct, byRefusals, pulled := make([]float64, g.dim), make([]float64, g.dim), make([]float64, g.dim)
	ascent, odds, before := g.Ascent(), g.sampler.Noise().Odds, g.Leapfrogs()
	takenAlong := make([]float64, len(odds))
	var control *secondMoments
	if g.sampler.Noise().Family == noise.Uniform {
		control = &secondMoments{withKick: make([]float64, g.dim)}
	}
	for first := 0; first < design.Size(); first += g.lanes {
		design.Fill(ascent, first, g.Noise, g.weights)
		if err := g.Run(ctx); err != nil {
			return r, err
		}
		g.weigh.Run()
		total += floats.Sum(g.weights)
		r.acceptance += floats.Sum(g.taken)
		r.margin += floats.Sum(g.margin)
		r.steepness += floats.Sum(g.steepness)
		if control != nil {
			control.add(g, ascent)
		}
		for i := range g.dim {
			kick, pull := g.Kick[i*g.lanes:][:g.lanes], g.Pull[i*g.lanes:][:g.lanes]
			direct[i] += floats.Dot(g.taken, kick)
			byRefusals[i] -= floats.Dot(g.refused, kick)
			pulled[i] += dotWhereTaken(g.taken, pull)
		}
		for i := range takenAlong {
			for lane, draw := range g.Noise[i*g.lanes:][:g.lanes] {
				if draw != 0 {
					takenAlong[i] += g.taken[lane]
				}
			}
		}
	}
	r.acceptance, r.margin, r.leapfrogs = r.acceptance/total, r.margin/total, (g.Leapfrogs()-before)*g.lanes
	r.mobility, r.proposals = r.acceptance, design.Size()
	for i, taken := range takenAlong {
		r.mobility = min(r.mobility, taken/odds[i])
	}

	// A kick has mean 0, so E[α·kick] = E[(α − 1)·kick]. The second keeps its
	// digits where nearly every move is taken, and the first where few are.
	if r.drift = direct; r.acceptance > 0.75 && g.sampler.Noise().Moments() > 1 {
		r.drift = byRefusals
	}
	floats.AddScaled(r.drift, 1/total, pulled)
	if control != nil {
		control.correct(r.drift, g.sampler, ascent)
	}
	return r, nil
}

// dotWhereTaken leaves out moves that are never taken, whose pull may have overflowed.
func dotWhereTaken(taken, pull []float64) float64 {
	sum := floats.Dot(taken, pull)
	if math.IsNaN(sum) {
		sum = 0
		for lane, weight := range taken {
			if weight > 0 {
				sum += weight * pull[lane]
			}
		}
	}
	return sum
}
