package stability

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A motion is a velocity in a direction, with its standard errors.
type motion struct{ at, velocity, stdErr []float64 }

// hasFallingNorm reports whether it finds a matrix A with x'Ax > 0 and x'Av < 0 for every motion, beyond its error.
//
// Both are linear in A, so A exists if the origin is outside the convex hull of the matrices xx' and
// −(xv' + vx'). Gilbert's algorithm moves toward the nearest point of that hull, which serves best.
func hasFallingNorm(motions []motion) bool {
	const rounds, checkEvery = 20000, 100
	var hull [][]float64
	for _, m := range motions {
		hull = append(hull, symmetricProduct(m.at, m.at), symmetricProduct(m.at, sphere.Scaled(-1, m.velocity)))
	}
	a, toward := slices.Clone(hull[0]), make([]float64, len(hull[0]))
	for round := 1; round <= rounds && floats.Norm(a, 2) > 1e-3; round++ {
		worst, least := hull[0], math.Inf(1)
		for _, corner := range hull {
			if product := floats.Dot(a, corner); product < least {
				worst, least = corner, product
			}
		}
		if least > 0 && round%checkEvery == 0 && !slices.ContainsFunc(motions, func(m motion) bool { return !m.descends(a) }) {
			return true
		}
		if floats.SubTo(toward, worst, a); floats.Norm(toward, 2) > 0 {
			floats.AddScaled(a, min(-floats.Dot(a, toward)/floats.Dot(toward, toward), 1), toward)
		}
	}
	return false
}

// symmetricProduct is xy' + yx', scaled to length 1.
func symmetricProduct(x, y []float64) (product []float64) {
	for i := range x {
		for j := range x {
			product = append(product, float64(x[i]*y[j])+float64(y[i]*x[j]))
		}
	}
	return sphere.Unit(product)
}

// descends leaves room for five standard errors, and for the directions between those that were tried.
func (m motion) descends(a []float64) bool {
	const stdErrs, leastSlope = 5, 0.01
	slope, dim := make([]float64, len(m.at)), len(m.at)
	for i := range slope {
		slope[i] = floats.Dot(a[i*dim:][:dim], m.at)
	}
	margin := stdErrs*floats.Norm(floats.MulTo(make([]float64, dim), slope, m.stdErr), 2) + leastSlope*floats.Norm(slope, 2)*floats.Norm(m.velocity, 2)
	return floats.Dot(slope, m.velocity) < -margin
}
