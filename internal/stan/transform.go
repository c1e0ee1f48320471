package stan

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/matrix"
	"github.com/fluidlim/fluidlim/internal/trace"
)

// The transforms of Stan 2.39. Each keeps its logarithms in sight, so none overflows far out.

type transform = func(in *interpreter, y []cell, rows, columns int) matrix.Matrix

func (in *interpreter) addJacobian(terms ...cell) { in.target = append(in.target, terms...) }

var (
	// logLogisticSlope is log σ(y) + log σ(−y).
	logLogisticSlope = trace.Define(func(y []*node) *node { return y[0].Softplus().Add(y[0].Neg().Softplus()).Neg() }, nil)
	// logTanhSlope is log(1 − tanh² y) = 2·log 2 − 2·log(eʸ + e⁻ʸ).
	logTanhSlope = trace.Define(func(y []*node) *node { return y[0].Number(2).Log().Sub(y[0].LogAddExp(y[0].Neg())).Times(2) }, nil)
)

func areFinite(lower, upper cell) (bool, bool) {
	return !math.IsInf(lower.Float(), -1), !math.IsInf(upper.Float(), 1)
}

// bounded maps y into (lower, upper), either of which may be infinite.
func (in *interpreter) bounded(y, lower, upper cell) cell {
	switch hasLower, hasUpper := areFinite(lower, upper); {
	case hasLower && hasUpper:
		width := in.Sub(upper, lower)
		if width.Float() <= 0 {
			in.fail("the lower bound %g is not below the upper bound %g", lower.Float(), upper.Float())
		}
		in.Next()
		in.addJacobian(in.apply("log", width), in.Apply(logLogisticSlope, y))
		return in.Add(lower, in.Mul(width, in.apply("inv_logit", y)))
	case hasLower:
		in.addJacobian(y)
		return in.Add(lower, in.apply("exp", y))
	case hasUpper:
		in.addJacobian(y)
		return in.Sub(upper, in.apply("exp", y))
	}
	return y
}

func (in *interpreter) affine(y, shift, multiplier cell) cell {
	if multiplier.Float() <= 0 {
		in.fail("the multiplier must be positive, not %g", multiplier.Float())
	}
	in.addJacobian(in.apply("log", multiplier))
	return in.Add(shift, in.Mul(multiplier, y))
}

func ordered(positive bool) transform {
	return func(in *interpreter, y []cell, _, _ int) matrix.Matrix {
		gaps, first := slices.Clone(y), min(1, len(y))
		if positive {
			first = 0
		}
		copy(gaps[first:], in.each("exp", y[first:]))
		in.addJacobian(y[first:]...)
		cells := in.CumulativeSum(gaps)
		for k := 1; k < len(cells); k++ {
			in.gaps[[2]cell{cells[k], cells[k-1]}] = gaps[k]
		}
		return matrix.Column(cells)
	}
}

// gap is a − b. Neighbours in an ordered vector keep theirs, even where they round to one number.
func (in *interpreter) gap(a, b cell) cell {
	if known, ok := in.gaps[[2]cell{a, b}]; ok {
		return known
	}
	return in.plus(a, in.Neg(b))
}

// byColumn applies a transform of vectors that adds one element.
func byColumn(f func(in *interpreter, y []cell) []cell) transform {
	return func(in *interpreter, y []cell, rows, columns int) matrix.Matrix {
		place, transposed := in.Place(), matrix.Matrix{Rows: columns, Columns: rows}
		for j := range columns {
			in.At(place)
			transposed.Cells = append(transposed.Cells, f(in, y[j*(rows-1):][:rows-1])...)
		}
		return transposed.Transposed()
	}
}

// sumToZero is the inverse isometric log-ratio basis: zᵢ = Σ_{j>i} wⱼ − i·wᵢ, for wⱼ = yⱼ/√(j(j + 1)).
func sumToZero(in *interpreter, y []cell) []cell {
	n := len(y)
	backward := mapped(n, func(k int) cell { return in.Mul(y[n-1-k], number(1/math.Sqrt(float64(n-k)*float64(n-k+1)))) })
	tails := in.CumulativeSum(backward)
	in.Next()
	return mapped(n+1, func(i int) cell {
		var terms []cell
		if i < n {
			terms = append(terms, tails[n-1-i])
		}
		if i > 0 {
			terms = append(terms, in.Mul(number(-i), backward[n-i]))
		}
		return in.Sum(terms)
	})
}

func simplex(in *interpreter, y []cell) []cell {
	logs := in.logSoftmax(sumToZero(in, y))
	in.addJacobian(logs...)
	in.addJacobian(number(math.Log(float64(len(logs))) / 2))
	return in.each("exp", logs)
}

// rowMajor reorders the coordinates of a matrix, which Stan lists column by column.
func rowMajor(y []cell, rows, columns int) []cell {
	return matrix.Matrix{Rows: columns, Columns: rows, Cells: y}.Transposed().Cells
}

func rowStochastic(in *interpreter, y []cell, rows, columns int) matrix.Matrix {
	return byColumn(simplex)(in, rowMajor(y, rows, columns-1), columns, rows).Transposed()
}

// sumToZeroMatrix applies that basis along both axes. Here Stan puts its first row last.
func sumToZeroMatrix(in *interpreter, y []cell, rows, columns int) matrix.Matrix {
	if rows == 0 || columns == 0 {
		return in.Zeros(rows, columns)
	}
	tall := byColumn(sumToZero)(in, y, rows, columns-1)
	in.Next()
	full := byColumn(sumToZero)(in, tall.Cells, columns, rows)
	return in.Generate(rows, columns, func(i, j int) cell { return full.At((j+1)%columns, (i+1)%rows) })
}

func unitVector(in *interpreter, y []cell, _, _ int) matrix.Matrix {
	square := in.Dot(y, y)
	in.addJacobian(in.Mul(number(-0.5), square))
	length := in.apply("sqrt", square)
	return matrix.Column(mapped(len(y), func(i int) cell { return in.Div(y[i], length) }))
}

// covarianceFactor fills the lower trapezium row by row, with exponentials on the diagonal.
func covarianceFactor(in *interpreter, y []cell, rows, columns int) matrix.Matrix {
	if rows < columns {
		in.fail("a Cholesky factor has at least as many rows as columns, not %d×%d", rows, columns)
	}
	return in.Generate(rows, columns, func(i, j int) (x cell) {
		if j <= i {
			x, y = y[0], y[1:]
		}
		if j == i {
			return in.bounded(x, 0, number(math.Inf(1)))
		}
		return x
	})
}

// covariance adds the Jacobian of L ↦ LL', 2ᴷ·Π Lₖₖ^(K − k) for k from 0.
func covariance(in *interpreter, y []cell, size, _ int) matrix.Matrix {
	l := covarianceFactor(in, y, size, size)
	in.addJacobian(in.squaringJacobian(l))
	return in.FromCholesky(l)
}

func (in *interpreter) squaringJacobian(l matrix.Matrix) cell {
	powers := mapped(l.Rows, func(k int) cell { return number(l.Rows - k) })
	return in.Add(number(float64(l.Rows)*math.Ln2), in.Dot(powers, in.each("log", l.Diagonal())))
}

// fromPartials returns the Cholesky factor whose partial correlations are tanh y(i, j), for j < i.
// Along a row, each takes its share of the squared length that is left.
func (in *interpreter) fromPartials(size int, y func(i, j int) cell, jacobian func(j int, logSlope, halfLogLeft cell) cell) matrix.Matrix {
	l, half := in.Identity(size), number(0.5)
	for i := 1; i < size; i++ {
		var halfLogLeft cell
		for j := range i {
			logSlope := in.Apply(logTanhSlope, y(i, j))
			l.Set(i, j, in.Mul(in.apply("tanh", y(i, j)), in.apply("exp", halfLogLeft)))
			place := in.Place()
			in.Next()
			in.addJacobian(logSlope, jacobian(j, logSlope, halfLogLeft))
			halfLogLeft = in.Add(halfLogLeft, in.Mul(half, logSlope))
			in.At(place)
		}
		l.Set(i, i, in.apply("exp", halfLogLeft))
	}
	return l
}

func correlationFactor(in *interpreter, y []cell, size, _ int) matrix.Matrix {
	byRow := func(i, j int) cell { return y[i*(i-1)/2+j] }
	return in.fromPartials(size, byRow, func(_ int, _, halfLogLeft cell) cell { return halfLogLeft })
}

func correlation(in *interpreter, y []cell, size, _ int) matrix.Matrix {
	byColumn := func(i, j int) cell { return y[j*size-j*(j+1)/2+i-j-1] }
	return in.FromCholesky(in.fromPartials(size, byColumn, func(j int, logSlope, _ cell) cell { return in.Mul(number(float64(size-j-2)/2), logSlope) }))
}
