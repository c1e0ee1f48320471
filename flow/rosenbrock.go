package flow

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The coefficients of ROS34PW2 (Rang and Angermann, 2005). It has order 3 with
// any matrix in place of the Jacobian, so one method serves as an explicit
// scheme, and as a stable one in the narrow valley of an ill-conditioned target.
const diagonal = 4.3586652150845900e-01

var (
	stageWeights = [4][]float64{{}, {8.7173304301691801e-01}, {8.4457060015369423e-01, -1.1299064236484185e-01}, {0, 0, 1}}
	stageMixing  = [4][]float64{
		{}, {-8.7173304301691801e-01}, {-9.0338057013044082e-01, 5.4180672388095326e-02},
		{2.4212380706095346e-01, -1.2232505839045147e+00, 5.4526025533510214e-01},
	}
	thirdOrder  = []float64{2.4212380706095346e-01, -1.2232505839045147e+00, 1.5452602553351020e+00, 4.3586652150845900e-01}
	secondOrder = []float64{3.7810903145369372e-01, -9.6042292212423178e-02, 0.5, 2.1793326075422950e-01}
)

// rosenbrock takes one step of y' = rate(y), and estimates its error. The slope
// is rate(y), and the jacobian may be stale or nil.
func rosenbrock(rate func([]float64) []float64, y, slope []float64, jacobian *mat.Dense, h float64) (end, errors []float64) {
	n := len(y)
	var system mat.LU
	if jacobian != nil {
		var matrix mat.Dense
		matrix.Scale(-h*diagonal, jacobian)
		for i := range n {
			matrix.Set(i, i, 1+matrix.At(i, i))
		}
		system.Factorize(&matrix)
	}
	var stages [][]float64
	combine := func(start, weights []float64) []float64 {
		sum := slices.Clone(start)
		for j, weight := range weights {
			floats.AddScaled(sum, h*weight, stages[j])
		}
		return sum
	}
	for i := range 4 {
		stage := slices.Clone(slope)
		if i > 0 {
			stage = rate(combine(y, stageWeights[i]))
		}
		if jacobian != nil {
			var side mat.VecDense
			side.MulVec(jacobian, mat.NewVecDense(n, combine(make([]float64, n), stageMixing[i])))
			floats.Add(side.RawVector().Data, stage)
			_ = system.SolveVecTo(mat.NewVecDense(n, stage), false, &side) // a poor solve shows in the error estimate
		}
		stages = append(stages, stage)
	}
	end = combine(y, thirdOrder)
	return end, floats.SubTo(make([]float64, n), end, combine(y, secondOrder))
}
