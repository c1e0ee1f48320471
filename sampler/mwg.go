package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
)

// minWeight is the least share of the steps that a coordinate may have, in proportion to the largest.
const minWeight = 1e-9

// newGibbs is Metropolis within Gibbs: a random walk whose noise is 0 in all but
// one random coordinate. Under a full covariance it moves along a column of the Cholesky factor.
func newGibbs(s Settings, r rule) (rule, error) {
	weights := slices.Repeat([]float64{1}, r.law.Dim)
	if s.Weights != nil {
		if len(s.Weights) != r.law.Dim {
			return r, fault.Inputf("--weights has %s, but the model has %s", fault.Count(len(s.Weights), "number"), fault.Count(r.law.Dim, "parameter"))
		}
		largest := slices.Max(s.Weights)
		for i, weight := range s.Weights {
			if !(weight > 0) || math.IsInf(weight, 1) {
				return r, fault.Inputf("each of --weights must be a positive number, so that every coordinate moves, not %g", weight)
			}
			if weights[i] = weight / largest; weights[i] < minWeight {
				return r, fault.Inputf("the weight %g is below the limit of %g times the largest", weight, minWeight)
			}
		}
		r.detail = "weights " + model.FormatVector(s.Weights)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	r.step, r.law.Family, r.law.Odds = walk, noise.Coordinate, weights
	r.traits = Traits{Symmetric: true, Bounded: true, Acceptance: lineAcceptance}
	return r, nil
}
