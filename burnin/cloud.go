package burnin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/model"
)

// lanes is the number of chains in a burst.
const lanes = 64

// A cloud is the chains of a burst, which all began at one point.
type cloud struct {
	*scout
	from  model.Point
	steps int64
	began float64 // the scout's work
	near  bool    // a float64 position resolves a small part of a step
}

func (s *scout) newCloud(from model.Point) (*cloud, error) {
	c := &cloud{scout: s, from: from, began: s.work, near: norm(times(s.inverse, from.Float64s())) < 1e12}
	s.work += s.anchorCost
	return c, s.tile.Start(slices.Repeat([]model.Point{from}, lanes), s.nextKey(), 0)
}

func (c *cloud) spent() float64 { return c.work - c.began }

func (c *cloud) leapfrogs() (sum float64) {
	traits := c.chain.Sampler.Traits()
	if traits.MaxDepth == 0 {
		return float64(c.steps * lanes * int64(max(traits.Leapfrogs, 1)))
	}
	for lane := range lanes {
		sum += c.tile.Trees(lane).Leapfrogs
	}
	return sum
}

// advance takes so many steps, and returns the displacements since the start, with a column for each chain.
func (c *cloud) advance(steps int64) (*mat.Dense, error) {
	before := c.leapfrogs()
	if err := c.tile.Advance(c.ctx, steps); err != nil {
		return nil, err
	}
	c.steps += steps
	c.work += (c.leapfrogs()-before)*c.cost*c.tile.Arithmetic(0).Cost() + float64(lanes*c.dim*(10+c.dim))
	moved := mat.NewDense(c.dim, lanes, nil)
	if c.near {
		copy(moved.RawMatrix().Data, c.tile.States())
		for i := range c.dim {
			floats.AddConst(-c.from.At(i), moved.RawRowView(i))
		}
	} else {
		column := make([]float64, c.dim)
		for lane := range lanes {
			c.tile.Displacement(lane, column)
			moved.SetCol(lane, column)
		}
		c.work += float64(1000 * lanes * c.dim)
	}
	blas64.Trmm(blas.Left, blas.NoTrans, 1, c.inverse.RawTriangular(), moved.RawMatrix())
	if !(mat.Norm(moved, math.Inf(1)) < 1e150) {
		return nil, chain.ErrEscaped
	}
	return moved, nil
}

func difference(a, b *mat.Dense) *mat.Dense {
	var gap mat.Dense
	gap.Sub(a, b)
	return &gap
}

// centred returns the mean of the columns, and what is left of them.
func centred(columns *mat.Dense) ([]float64, *mat.Dense) {
	dim, count := columns.Dims()
	mean, rest := make([]float64, dim), mat.DenseCopyOf(columns)
	for i := range mean {
		mean[i] = floats.Sum(rest.RawRowView(i)) / float64(count)
		floats.AddConst(-mean[i], rest.RawRowView(i))
	}
	return mean, rest
}

func rootMeanSquare(values []float64) float64 { return norm(values) / math.Sqrt(float64(len(values))) }

// spreadOf is the root mean square length of the columns.
func spreadOf(columns *mat.Dense) float64 {
	_, count := columns.Dims()
	return mat.Norm(columns, 2) / math.Sqrt(float64(count))
}

// stirred is the share of the columns that are not zero.
func stirred(moves *mat.Dense) float64 {
	dim, count := moves.Dims()
	moved := 0
	for lane := range count {
		for i := range dim {
			if moves.At(i, lane) != 0 {
				moved++
				break
			}
		}
	}
	return float64(moved) / float64(count)
}

// A diffusivity accumulates the covariance that a chain gains in a step, over the long
// run, from successive parts of a burst. With Γₖ at a lag of k parts, it is Γ₀ + Γ₁ + Γ₁′.
type diffusivity struct {
	sum    *mat.Dense
	latest *mat.Dense
	parts  int
	lagged bool
}

func (d *diffusivity) add(moves *mat.Dense, steps int64) {
	_, moves = centred(moves)
	if dim, _ := moves.Dims(); d.sum == nil {
		d.sum = mat.NewDense(dim, dim, nil)
	}
	other := moves
	if d.lagged {
		if other, d.latest = d.latest, moves; other == nil {
			return
		}
		other.Scale(2, other)
		other.Add(other, moves)
	}
	blas64.Gemm(blas.NoTrans, blas.Trans, 1/float64(steps*(lanes-1)), moves.RawMatrix(), other.RawMatrix(), 1, d.sum.RawMatrix())
	d.parts++
}

// relativeError is that of the variance in one direction.
func (d *diffusivity) relativeError() float64 {
	if d.lagged {
		return math.Sqrt(6 / float64(d.parts*lanes))
	}
	return math.Sqrt(2 / float64(d.parts*lanes))
}

// across returns the covariance, without its part along some orthonormal directions.
func (d *diffusivity) across(directions [][]float64) *mat.SymDense {
	dim, _ := d.sum.Dims()
	projected := mat.DenseCopyOf(d.sum)
	for range 2 {
		for i := range dim {
			projected.SetRow(i, without(projected.RawRowView(i), directions))
		}
		projected = mat.DenseCopyOf(projected.T())
	}
	covariance := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			covariance.SetSym(i, j, (projected.At(i, j)+projected.At(j, i))/float64(2*d.parts))
		}
	}
	return covariance
}

// diffuse takes parts of that length until enough says so. It begins at the latest displacements, and returns the last.
func (c *cloud) diffuse(d *diffusivity, latest *mat.Dense, length int64, enough func(latest *mat.Dense) bool) (*mat.Dense, error) {
	for d.parts < 4 || !enough(latest) {
		next, err := c.advance(length)
		if err != nil {
			return nil, err
		}
		d.add(difference(next, latest), length)
		latest = next
	}
	return latest, nil
}

func along(covariance *mat.SymDense, v []float64) float64 {
	return max(floats.Dot(v, times(covariance, v)), 0)
}
