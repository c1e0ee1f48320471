package sampler

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/model"
)

// The range of a step size, and the largest dimension of a full covariance.
const (
	MinScale, MaxScale = 1e-30, 1e30
	MaxCovarianceDim   = 1000
)

// A Scale is the matrix L that turns noise into a kick, so that LL' is the
// covariance of a normal proposal. It is lower triangular, and stored by its entries.
type Scale struct {
	dim           int
	rows, columns []int
	entries       []float64
	tuning        *graph.Node // multiplies the rows, if it is not nil
}

func newScale(sizes []float64, covariance [][]float64, dim int) (Scale, error) {
	switch {
	case len(sizes) == 0:
		sizes = []float64{1}
	case len(sizes) > 1 && covariance != nil:
		return Scale{}, fault.Inputf("with a covariance, the scale is one number that multiplies the step")
	case len(sizes) != 1 && len(sizes) != dim:
		return Scale{}, fault.Inputf("the scale has %d numbers, but the model has %s", len(sizes), fault.Count(dim, "parameter"))
	}
	for _, size := range sizes {
		if !(size > 0) {
			return Scale{}, fault.Inputf("the scale must be positive, not %g", size)
		}
	}
	s := Diagonal(slices.Repeat(sizes, dim/len(sizes)))
	if covariance != nil {
		factor, err := cholesky(covariance, dim)
		if err != nil {
			return Scale{}, err
		}
		s = factor.Times(sizes[0])
	}
	for _, size := range s.Sizes() {
		if !(MinScale <= size && size <= MaxScale) {
			return Scale{}, fault.Inputf("the scale must lie within the limits %g and %g, not at %g", MinScale, MaxScale, size)
		}
	}
	return s, nil
}

// Diagonal returns the scale with that step in each coordinate.
func Diagonal(sizes []float64) Scale {
	dim := len(sizes)
	return Scale{dim: dim, rows: graph.Span(0, dim), columns: graph.Span(0, dim), entries: sizes}
}

func cholesky(covariance [][]float64, dim int) (Scale, error) {
	if dim > MaxCovarianceDim {
		return Scale{}, fault.Inputf("the model has %d parameters, and the limit for a covariance is %d", dim, MaxCovarianceDim)
	}
	if len(covariance) != dim {
		return Scale{}, fault.Inputf("the covariance has %s, but the model has %s", fault.Count(len(covariance), "row"), fault.Count(dim, "parameter"))
	}
	matrix := mat.NewSymDense(dim, nil)
	for i, row := range covariance {
		if len(row) != dim {
			return Scale{}, fault.Inputf("row %d of the covariance has %s, not %d", i+1, fault.Count(len(row), "number"), dim)
		}
		for j, entry := range row[:i+1] {
			// The slack allows for a matrix printed to six digits.
			if mirror := covariance[j][i]; math.Abs(entry-mirror) > 1e-5*math.Sqrt(math.Abs(row[i]*covariance[j][j])) {
				return Scale{}, fault.Inputf("the covariance is not symmetric: row %d, column %d has %g, and its mirror %g", i+1, j+1, entry, mirror)
			}
			matrix.SetSym(i, j, (entry+covariance[j][i])/2)
		}
	}
	var factorization mat.Cholesky
	if !factorization.Factorize(matrix) {
		return Scale{}, fault.Inputf("the covariance is not positive definite")
	}
	return fromLower(factorization.RawU().T()), nil
}

func fromLower(lower mat.Matrix) (s Scale) {
	s.dim, _ = lower.Dims()
	for i := range s.dim {
		for j := range i + 1 {
			if entry := lower.At(i, j); entry != 0 {
				s.rows, s.columns, s.entries = append(s.rows, i), append(s.columns, j), append(s.entries, entry)
			}
		}
	}
	return s
}

// Dim is the number of coordinates.
func (s Scale) Dim() int { return s.dim }

// IsDiagonal reports whether each coordinate is kicked on its own.
func (s Scale) IsDiagonal() bool { return len(s.entries) == s.dim }

// Times returns factor·L.
func (s Scale) Times(factor float64) Scale {
	s.entries = slices.Clone(s.entries)
	for i := range s.entries {
		s.entries[i] *= factor
	}
	return s
}

func (s Scale) timesColumns(factors []float64) Scale {
	s.entries = slices.Clone(s.entries)
	for k, j := range s.columns {
		s.entries[k] *= factors[j]
	}
	return s
}

// Tuned returns the scale whose graphs multiply each row of L by an element of
// factors, so that a warm-up can change it without compiling again.
func (s Scale) Tuned(factors *graph.Node) Scale {
	s.tuning = factors
	return s
}

// Sizes returns the typical kick in each coordinate: the norms of the rows of L.
func (s Scale) Sizes() []float64 {
	sizes := make([]float64, s.dim)
	for k, i := range s.rows {
		sizes[i] = math.Hypot(sizes[i], s.entries[k])
	}
	return sizes
}

// Apply returns Lv.
func (s Scale) Apply(v *graph.Node) *graph.Node { return s.tune(s.multiply(v, s.columns, s.rows)) }

// ApplyTranspose returns L'v.
func (s Scale) ApplyTranspose(v *graph.Node) *graph.Node {
	return s.multiply(s.tune(v), s.rows, s.columns)
}

// Solve returns L⁻¹v, for a scale that is not tuned.
func (s Scale) Solve(v *graph.Node) *graph.Node {
	if len(s.entries) == s.dim {
		return v.Div(v.Graph().Data(s.entries))
	}
	lower := mat.NewTriDense(s.dim, mat.Lower, nil)
	for k, entry := range s.entries {
		lower.SetTri(s.rows[k], s.columns[k], entry)
	}
	lapack64.Trtri(lower.RawTriangular()) // cannot fail: the diagonal is positive
	return fromLower(lower).Apply(v)
}

func (s Scale) tune(v *graph.Node) *graph.Node {
	if s.tuning == nil {
		return v
	}
	return v.Mul(s.tuning)
}

func (s Scale) multiply(v *graph.Node, from, to []int) *graph.Node {
	return v.Graph().Data(s.entries).Mul(v.Gather(from)).Scatter(to, s.dim)
}

func (s Scale) String() string {
	switch {
	case len(s.entries) > s.dim:
		return "full covariance with scale " + model.FormatVector(s.Sizes())
	case slices.Min(s.entries) == slices.Max(s.entries):
		return fmt.Sprintf("scale %.6g", s.entries[0])
	}
	return "scale " + model.FormatVector(s.entries)
}

// Kick returns Lz.
func (s Scale) Kick(z []float64) []float64 { return s.product(z, s.columns, s.rows) }

// Along returns the typical kick along a unit vector u, |L'u|.
func (s Scale) Along(u []float64) float64 { return floats.Norm(s.product(u, s.rows, s.columns), 2) }

func (s Scale) product(v []float64, from, to []int) []float64 {
	image := make([]float64, s.dim)
	for k, entry := range s.entries {
		image[to[k]] += entry * v[from[k]]
	}
	return image
}
