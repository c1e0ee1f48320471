package chain

import (
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
)

// A Tile is a number of chains that advance together. It is for one goroutine.
type Tile struct {
	chain   *Chain
	lanes   int
	starts  []model.Point // of the lanes in use
	steps   int64
	streams *noise.Streams
	noise   []float64 // that the traced step reads

	// A state is a position under Plain, and an offset from the lane's anchor otherwise.
	state, carried            []float64
	proposal, proposedCarried []float64
	logRatio, verdict         []float64 // a move is taken where its verdict is positive
	impulse                   []float64 // of a leapfrog step

	arithmetic []Arithmetic
	using      [Exact + 1]int // lanes, by arithmetic

	plainStep, plainReview *vm.Machine
	accept                 kernel.Calls
	far                    *moves
	addOffsets             kernel.Calls // turns far.kick into the proposed offsets

	hamiltonian *hamiltonianTile // nil unless the sampler is hmc or nuts
	warmUp      *warmUp          // nil unless the tile serves one
}

// NewTile returns a tile for up to that many chains, a multiple of 8.
func (c *Chain) NewTile(lanes int) *Tile { return c.newTile(lanes, nil) }

func (c *Chain) newTile(lanes int, w *warmUp) *Tile {
	near, p := c.programs.near(), c.programs
	rows := func(n int) []float64 { return kernel.NewRows(n * lanes) }
	t := &Tile{
		chain: c, lanes: lanes, streams: c.Sampler.Noise().NewStreams(c.kernels, lanes),
		state: rows(c.Dim()), proposal: rows(c.Dim()), carried: rows(near.carried), proposedCarried: rows(near.carried),
		logRatio: rows(1), verdict: rows(1), arithmetic: make([]Arithmetic, lanes), warmUp: w,
	}
	if t.noise = t.streams.Draws; c.traits.Hamiltonian() {
		t.addTrajectories()
	}
	inputs := map[*graph.Node][]float64{
		p.position: t.state, p.noise: t.noise, p.knownDensity: t.carried[:lanes], p.knownGradient: t.carried[lanes:],
	}
	if w != nil {
		inputs[p.metric], inputs[p.stepSize] = w.metric, w.stepSize
		t.starts, t.using[Plain] = make([]model.Point, lanes), lanes
	}
	density, gradient := t.proposedCarried[:lanes], t.proposedCarried[lanes:]
	t.plainStep = near.step.Bind(c.kernels, lanes, func(n *graph.Node) []float64 { return inputs[n] }, t.logRatio, t.proposal, density, gradient, t.impulse)
	t.plainReview = near.review.Bind(c.kernels, lanes, func(*graph.Node) []float64 { return t.proposal }, t.logRatio, density, gradient)

	t.accept = kernel.Calls{t.streams.AddExponential(t.verdict, t.logRatio)}
	for _, pair := range [][2][]float64{{t.state, t.proposal}, {t.carried, t.proposedCarried}} {
		for i := 0; i < len(pair[0]); i += lanes {
			kept, proposed := pair[0][i:i+lanes], pair[1][i:i+lanes]
			t.accept = append(t.accept, c.kernels.Bind(kernel.Select, lanes, t.verdict, proposed, kept, kept))
		}
	}
	return t
}

// Start puts one chain at each start. They draw from the substreams of key, numbered from first.
func (t *Tile) Start(starts []model.Point, key noise.Key, first int) error {
	t.starts, t.steps = starts, 0
	t.chain.Model.Spend(len(starts))
	clear(t.arithmetic)
	for lane := range t.lanes { // idle lanes repeat a start, to keep clear of slow special values
		t.seed(lane, key.Derive(uint64(first+lane)))
		for i := range t.chain.Dim() {
			t.state[i*t.lanes+lane] = starts[lane%len(starts)].At(i)
		}
	}
	return t.review(graph.Span(0, len(starts)))
}

func (t *Tile) seed(lane int, key noise.Key) {
	if t.streams.Seed(lane, key); t.chain.traits.MaxDepth > 0 {
		t.hamiltonian.seed(lane, key)
	}
}

// Position writes a chain's state, rounded.
func (t *Tile) Position(lane int, position []float64) {
	for i := range position {
		position[i] = t.coordinate(lane, i)
	}
}

func (t *Tile) coordinate(lane, i int) float64 {
	if t.arithmetic[lane] == Plain {
		return t.state[i*t.lanes+lane]
	}
	return t.far.anchors.points[lane].At(i) + t.state[i*t.lanes+lane]
}

// Displacement writes how far a chain is from its start, which rounded positions cannot show far out.
func (t *Tile) Displacement(lane int, displacement []float64) {
	if t.arithmetic[lane] != Plain {
		copy(displacement, t.far.anchors.position(lane).Minus(t.starts[lane]))
		return
	}
	for i := range displacement {
		displacement[i] = t.coordinate(lane, i) - t.starts[lane].At(i)
	}
}

// Moved reports whether a chain accepted its latest proposal.
func (t *Tile) Moved(lane int) bool { return t.steps > 0 && t.verdict[lane] > 0 }

// Arithmetic returns the arithmetic that a chain is using.
func (t *Tile) Arithmetic(lane int) Arithmetic { return t.arithmetic[lane] }
