package distance

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// The most coordinates of a grid, and of one on which they are all discrete.
const mostContinuous, mostDiscrete = 2, 4

var errTooManyDimensions = obstaclef("a grid takes %d coordinates, or %d that are all discrete", mostContinuous, mostDiscrete)

// A node names a point of a lattice.
type node [mostDiscrete]int64

// pinned marks a coordinate that is still exactly that of the start. Such mass is singular to π, so it is kept apart.
const pinned = math.MinInt64

// A lattice has its nodes k at origin + frame·(spacing∘k).
type lattice struct {
	origin, spacing []float64
	frame           sampler.Scale
	// aligned means that the frame is the sampler's scale, so that noise on the same lattice leads from node to node.
	aligned bool
	// A discrete coordinate has a spacing so fine that it only tells its values apart.
	discrete     []bool
	lower, upper []float64 // bounds
	uniform      bool      // the proposal is, and its edge must fall on a node
}

// survey runs some chains, to find the coarsest lattice that could resolve their moves.
func (t *task) survey(ctx context.Context) (lattice, error) {
	c, dim, step := t.chain, t.chain.Dim(), t.chain.Model.Step()
	if dim > mostDiscrete || dim > mostContinuous && step == nil {
		return lattice{}, errTooManyDimensions
	}
	traits, law, infinite := c.Sampler.Traits(), c.Sampler.Noise(), slices.Repeat([]float64{math.Inf(1)}, dim)
	l := lattice{
		origin: t.start, frame: c.Sampler.Scale(), aligned: step == nil && !traits.Hamiltonian(), discrete: make([]bool, dim),
		lower: floats.ScaleTo(make([]float64, dim), -1, infinite), upper: infinite, uniform: law.Family == noise.Uniform,
	}
	if traits.Fresh || step != nil {
		l.origin = make([]float64, dim)
	}
	if step != nil {
		l.frame, l.lower, l.upper = sampler.Diagonal(slices.Repeat([]float64{1}, dim)), step.Lower, step.Upper
	}

	const watched = 100
	steps := max(2*watched, min(slices.Max(t.Steps), 2000))
	plan := ensemble.Plan{Key: c.Key("grid"), Task: "sizing the grid", Chains: 64, Steps: steps, Start: func(int) model.Point { return t.From }}
	for n := steps - watched; n <= steps; n++ {
		plan.Record = append(plan.Record, n)
	}
	moves := newMoveSizes(dim)
	err := ensemble.Run(ctx, c, plan, func(o ensemble.Outcome) error {
		for k := dim; k < len(o.Path); k += dim {
			moves.add(o.Path[k-dim:k], o.Path[k:k+dim], l.frame)
		}
		return nil
	})
	if err != nil {
		return l, err
	}

	l.spacing = moves.narrowest()
	for i := range dim {
		switch {
		case step != nil && (step.Average().Sampled == nil || moves.repeats(i)):
			l.discrete[i], l.spacing[i] = true, math.Exp2(math.Round(math.Log2(c.Sampler.Scale().Sizes()[i]))-20)
		case dim > mostContinuous:
			return l, errTooManyDimensions
		case l.aligned:
			l.spacing[i] = min(l.spacing[i], 1)
		default: // a move may span the whole target
			l.spacing[i] /= 2
		}
		if !math.IsInf(l.lower[i], 0) {
			l.origin[i] = l.lower[i]
		} else if !math.IsInf(l.upper[i], 0) {
			l.origin[i] = l.upper[i]
		}
	}
	return l, nil
}

// moveSizes gathers the moves that chains make, in the coordinates of a frame.
type moveSizes struct {
	squares, counts []float64
	product         float64 // of the first two coordinates
	values          []map[float64]bool
}

func newMoveSizes(dim int) *moveSizes {
	m := &moveSizes{squares: make([]float64, dim), counts: make([]float64, dim)}
	for range dim {
		m.values = append(m.values, map[float64]bool{})
	}
	return m
}

func (m *moveSizes) add(from, to []float64, frame sampler.Scale) {
	move := floats.SubTo(make([]float64, len(to)), to, from)
	frame.Unkick(move)
	for i, x := range move {
		if to[i] != from[i] {
			m.squares[i], m.counts[i], m.values[i][to[i]] = m.squares[i]+x*x, m.counts[i]+1, true
		}
	}
	if len(move) == 2 {
		m.product += move[0] * move[1]
	}
}

// repeats reports whether a coordinate keeps coming back to the same values.
func (m *moveSizes) repeats(i int) bool { return float64(len(m.values[i])) <= m.counts[i]/8 }

// narrowest is the root mean square move of each coordinate, narrowed to the width of an oblique ridge. It is 1 where there was none.
func (m *moveSizes) narrowest() []float64 {
	sizes, share := slices.Repeat([]float64{1}, len(m.squares)), 1.0
	if len(sizes) == 2 && m.product != 0 {
		share = max(1-math.Abs(m.product)/math.Sqrt(m.squares[0]*m.squares[1]), 1e-6)
	}
	for i, count := range m.counts {
		if count > 0 {
			sizes[i] = math.Sqrt(share * m.squares[i] / count)
		}
	}
	return sizes
}

// refined returns the lattice with the spacing times a factor. Bounds and the edges of a uniform proposal stay on nodes.
func (l lattice) refined(factor float64) lattice {
	l.spacing = slices.Clone(l.spacing)
	for i := range l.spacing {
		if l.discrete[i] {
			continue
		}
		l.spacing[i] *= factor
		if width := l.upper[i] - l.lower[i]; l.uniform {
			l.spacing[i] = 1 / math.Ceil(1/l.spacing[i])
		} else if !math.IsInf(width, 0) {
			l.spacing[i] = width / max(math.Ceil(width/l.spacing[i]), 4)
		}
	}
	return l
}

// locate writes the place of x among the nodes.
func (l lattice) locate(x, place []float64) []float64 {
	l.frame.Unkick(floats.SubTo(place, x, l.origin))
	floats.Div(place, l.spacing)
	return place
}

// point is the inverse of locate.
func (l lattice) point(place []float64) []float64 {
	x := l.frame.Kick(floats.MulTo(make([]float64, len(place)), place, l.spacing))
	for i := range x {
		x[i] = max(l.lower[i], min(x[i]+l.origin[i], l.upper[i]))
	}
	return x
}

// A stencil shares one coordinate of a point among consecutive nodes.
type stencil struct {
	first   int64
	count   int
	weights [4]float64
}

// stencil gives cubic Lagrange weights. They keep three moments of a step, where linear ones would add h²/6 to its variance.
func (l lattice) stencil(i int, place float64) stencil {
	if nearest := math.Round(place); l.discrete[i] || math.Abs(place-nearest) < 1e-6 {
		return stencil{int64(nearest), 1, [4]float64{1}}
	}
	low, high := math.Round((l.lower[i]-l.origin[i])/l.spacing[i]), math.Round((l.upper[i]-l.origin[i])/l.spacing[i])
	first := max(low, min(math.Floor(place)-1, high-3))
	t := place - first
	return stencil{int64(first), 4, [4]float64{-(t - 1) * (t - 2) * (t - 3) / 6, t * (t - 2) * (t - 3) / 2, -t * (t - 1) * (t - 3) / 2, t * (t - 1) * (t - 2) / 6}}
}
