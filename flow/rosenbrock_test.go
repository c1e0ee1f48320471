package flow

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// y' = −y² has the solution 1/(1 + t).
func TestThirdOrderWithAnyJacobian(t *testing.T) {
	rate := func(y []float64) []float64 { return []float64{-y[0] * y[0]} }
	for _, jacobian := range []*mat.Dense{nil, mat.NewDense(1, 1, []float64{-2}), mat.NewDense(1, 1, []float64{0.7})} {
		miss := func(h float64) float64 {
			end, _ := rosenbrock(rate, []float64{1}, []float64{-1}, jacobian, h)
			return end[0] - 1/(1+h)
		}
		if order := math.Log2(miss(0.004)/miss(0.002)) - 1; math.Abs(order-3) > 0.1 {
			t.Errorf("order %.2f with the jacobian %v", order, jacobian)
		}
	}
}

func TestAStiffModeIsDamped(t *testing.T) {
	const stiffness = -1e8
	rate := func(y []float64) []float64 { return []float64{stiffness * y[0]} }
	if end, _ := rosenbrock(rate, []float64{1}, rate([]float64{1}), mat.NewDense(1, 1, []float64{stiffness}), 1); math.Abs(end[0]) > 1e-6 {
		t.Errorf("got %g", end[0])
	}
}
