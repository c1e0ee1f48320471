package burnin

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// MaxPredictedDim is the most coordinates in which a burn-in is predicted.
const MaxPredictedDim = 100

// A space is where a prediction is made. Its vectors are whitened: in their units a step
// on a level target has covariance I. Points stay exact. It is safe for concurrent use.
type space struct {
	ctx   context.Context
	chain *chain.Chain
	goal  goal
	dim   int
	scale sampler.Scale
	// The factor turns a whitened vector into a displacement.
	factor, inverse *mat.TriDense
	centre          model.Point
	lattice         []bool // the coordinates of a user's own chain that keep to whole numbers
	reader          *drift.Reader
	cost            float64 // of an evaluation
	// langevin means that on a gentle slope the chain follows a diffusion that leaves π unchanged.
	langevin bool
}

func newSpace(ctx context.Context, c *chain.Chain, g goal, start model.Point) (*space, error) {
	s := &space{ctx: ctx, chain: c, goal: g, dim: c.Dim(), scale: c.Sampler.Scale(), centre: model.NewPoint(g.Centre...), cost: c.Cost(), lattice: make([]bool, c.Dim())}
	step, moments := c.Model.Step(), c.Sampler.Noise().Moments()
	if step != nil && !step.IsBlackBox() {
		moments = step.Tails(start.Wide()).Moments
	}
	switch {
	case s.dim > MaxPredictedDim:
		return nil, refuse(Unknown, "a prediction is limited to %d coordinates", MaxPredictedDim)
	case c.Sampler.Traits().Fresh:
		return nil, refuse(Unknown, "the chain comes home in one jump, so there is no path to follow")
	case moments <= 2:
		return nil, refuse(Unknown, "a step is not known to have a variance, so a few long ones may decide the time")
	case step == nil:
		s.scale, s.langevin = c.Sampler.Diffusion(), true
	}
	if g.Centre == nil {
		s.centre = model.NewPoint(make([]float64, s.dim)...)
	}
	s.factor, s.inverse = mat.NewTriDense(s.dim, mat.Lower, nil), &mat.TriDense{}
	for j := range s.dim {
		for i, entry := range s.scale.Kick(sphere.Axis(s.dim, j))[j:] {
			s.factor.SetTri(i+j, j, entry)
		}
	}
	_ = s.inverse.InverseTri(s.factor) // it only warns of unequal scales
	if c.Sampler.Traits().MaxDepth == 0 {
		s.reader = drift.NewReader(ctx, c)
	}
	if step != nil {
		return s, s.findLattice(start)
	}
	return s, nil
}

func (s *space) findLattice(start model.Point) error {
	tile := s.chain.NewRunner(lanes)
	err := tile.Start(slices.Repeat([]model.Point{start}, lanes), s.chain.Key("lattice"), 0)
	if err == nil {
		err = tile.Advance(s.ctx, 64)
	}
	moved := make([]float64, s.dim)
	for i := range s.lattice {
		s.lattice[i] = start.At(i) == math.Round(start.At(i))
	}
	for lane := 0; lane < lanes && err == nil; lane++ {
		tile.Displacement(lane, moved)
		for i, x := range moved {
			s.lattice[i] = s.lattice[i] && x == math.Round(x)
		}
	}
	return err
}

func times(m mat.Matrix, v []float64) []float64 {
	var image mat.VecDense
	image.MulVec(m, mat.NewVecDense(len(v), v))
	return image.RawVector().Data
}

func norm(v []float64) float64 { return floats.Norm(v, 2) }

// plus returns a + factor·b.
func plus(a []float64, factor float64, b []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(a)), a, factor, b)
}

// without returns the part of v across some orthonormal vectors.
func without(v []float64, directions [][]float64) []float64 {
	for _, direction := range directions {
		v = sphere.Tangent(direction, v)
	}
	return v
}

// between returns the vector from one point to another.
func (s *space) between(from, to model.Point) []float64 { return times(s.inverse, to.Minus(from)) }

// distance is from the goal's centre.
func (s *space) distance(at model.Point) float64 { return norm(s.between(s.centre, at)) }

// toFace is how far a user's own chain can go in a direction before it meets a bound.
// Unless it is known to be free of them, it is taken to slide along any bound that it is beside.
func (s *space) toFace(from model.Point, direction []float64, free bool) float64 {
	const beside = 200 // steps
	length, step, sizes := math.Inf(1), s.chain.Model.Step(), s.scale.Sizes()
	for i, speed := range s.scale.Kick(direction) {
		if step == nil || speed == 0 {
			continue
		}
		gap := step.Upper[i] - from.At(i)
		if speed < 0 {
			gap = from.At(i) - step.Lower[i]
		}
		if gap > beside*sizes[i] || gap > 0 && free {
			length = min(length, gap/math.Abs(speed))
		}
	}
	return length
}

// move returns the state nearest to a point plus a vector.
func (s *space) move(from model.Point, by []float64) model.Point {
	offset := s.scale.Kick(by)
	for i, whole := range s.lattice {
		if whole {
			offset[i] = math.Round(offset[i])
		}
	}
	to := from.Plus(offset)
	if step := s.chain.Model.Step(); step != nil {
		clamped := step.Clamp(to.Float64s())
		return to.With(func(i int) (float64, bool) { return clamped[i], clamped[i] != to.At(i) })
	}
	return to
}
