package drift

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/model"
)

// Balance averages the drift of a user's own chain over a layer without knowing the law there, or returns nil.
//
// The coordinates that faces hold have a mean drift of 0. So if the drift on the layer's states
// is Δ = a + B·Δ_held, its mean is a. In a network of queues, these are the traffic equations.
func (f *Field) Balance(states [][]float64, held []int) ([]float64, error) {
	const exact = 1e-9
	if f.Own == nil || f.Own.meter.design.Replicates > 1 {
		return nil, nil
	}
	given, drifts := mat.NewDense(len(states), 1+len(held), nil), mat.NewDense(len(states), f.Chain.Dim(), nil)
	for k, state := range states {
		mean, err := f.Own.meter.mean(model.NewPoint(state...), false)
		if err != nil {
			return nil, err
		}
		drifts.SetRow(k, mean.Drift)
		given.Set(k, 0, f.Stride())
		for j, i := range held {
			given.Set(k, 1+j, mean.Drift[i])
		}
	}
	var svd mat.SVD
	if !svd.Factorize(given, mat.SVDThin) {
		return nil, nil
	}
	var fit, misfit mat.Dense
	svd.SolveTo(&fit, drifts, svd.Rank(exact))
	misfit.Mul(given, &fit)
	misfit.Sub(&misfit, drifts)
	mean := mat.Row(nil, 0, &fit)
	for i := range mean {
		mean[i] *= f.Stride()
	}
	// If the states leave a undetermined, it does not come out as 0 in the held coordinates.
	if tolerance := exact * f.Stride(); mat.Norm(&misfit, 2) > tolerance || slices.ContainsFunc(held, func(i int) bool { return mean[i]*mean[i] > tolerance*tolerance }) {
		return nil, nil
	}
	for _, i := range held {
		mean[i] = 0
	}
	return mean, nil
}
