package matrix

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/trace"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// run applies f to the matrices. With inputs, each cell but a 0 is unknown until the graph is evaluated.
func run(inputs bool, f func(a Algebra, x []Matrix) Matrix, given ...*mat.Dense) *mat.Dense {
	a := NewAlgebra(trace.New(), func(...int) {})
	var point []float64
	var x []Matrix
	for _, m := range given {
		rows, columns := m.Dims()
		x = append(x, a.Generate(rows, columns, func(i, j int) cell {
			if !inputs || m.At(i, j) == 0 {
				return trace.Number(m.At(i, j))
			}
			point = append(point, m.At(i, j))
			return a.Input("x")
		}))
	}
	result := f(a, x)
	return mat.NewDense(result.Rows, result.Columns, vm.NewEvaluator(a.Build(graph.New(), result.Cells)[0]).Evaluate(point, 0)[0])
}

func TestAlgebraMatchesGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fill := func(rows, columns int, keep func(i, j int) bool) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(i, j int, _ float64) float64 {
			if !keep(i, j) {
				return 0
			}
			return math.Copysign(0.5+random.Float64(), random.NormFloat64())
		}, m)
		return m
	}
	full := func(int, int) bool { return true }
	for pattern, keep := range []func(i, j int) bool{
		full, func(i, j int) bool { return i >= j }, func(i, j int) bool { return i <= j },
		func(i, j int) bool { return i+j == 4 }, // elimination would need a pivot
	} {
		m, b := fill(5, 5, keep), fill(5, 2, full)
		var product, solution, gram, positiveSolution mat.Dense
		product.Mul(m, b)
		gram.Mul(m, m.T())
		if solution.Solve(m, b) != nil || positiveSolution.Solve(&gram, b) != nil {
			t.Fatal("a matrix is singular")
		}
		for name, c := range map[string]struct {
			f    func(a Algebra, x []Matrix) Matrix
			want mat.Matrix
		}{
			"Product":       {func(a Algebra, x []Matrix) Matrix { return a.Product(x[0], x[1]) }, &product},
			"Solve":         {func(a Algebra, x []Matrix) Matrix { return a.Solve(x[0], x[1]) }, &solution},
			"SolvePositive": {func(a Algebra, x []Matrix) Matrix { return a.SolvePositive(x[2], x[1]) }, &positiveSolution},
			"Cholesky":      {func(a Algebra, x []Matrix) Matrix { return a.FromCholesky(a.Lower(a.Cholesky(x[2]))) }, &gram},
			"QR":            {func(a Algebra, x []Matrix) Matrix { return a.Product(a.QR(x[0], 5)) }, m},
			"thin QR":       {func(a Algebra, x []Matrix) Matrix { return a.Product(a.QR(x[1], 2)) }, b},
			"Determinant": {func(a Algebra, x []Matrix) Matrix {
				return Column([]cell{trace.Fold(a.DeterminantFactors(x[0]), a.Mul)})
			}, mat.NewDense(1, 1, []float64{mat.Det(m)})},
		} {
			for _, inputs := range []bool{false, true} {
				if got := run(inputs, c.f, m, b, &gram); !mat.EqualApprox(got, c.want, 1e-10) {
					t.Errorf("%s of pattern %d, with inputs %t:\n%v\nwant\n%v", name, pattern, inputs, mat.Formatted(got), mat.Formatted(c.want))
				}
			}
		}
	}
}

func TestAFactorSurvivesWhereItsProductRounds(t *testing.T) {
	l := mat.NewDense(2, 2, []float64{1, 0, 1, 1e-20})
	if got := run(true, func(a Algebra, x []Matrix) Matrix { return a.Cholesky(a.FromCholesky(x[0])) }, l); !mat.Equal(got, l) {
		t.Errorf("got %v", mat.Formatted(got))
	}
}
