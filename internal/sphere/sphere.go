// Package sphere is geometry on unit vectors. Every function returns a new slice.
package sphere

import "gonum.org/v1/gonum/floats"

// Scaled returns factor·v.
func Scaled(factor float64, v []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(v)), factor, v)
}

// Unit returns v/|v|, or zeros for a zero vector.
func Unit(v []float64) []float64 {
	unit := make([]float64, len(v))
	if length := floats.Norm(v, 2); length > 0 {
		for i, x := range v {
			unit[i] = x / length
		}
	}
	return unit
}

// Axis returns unit vector i.
func Axis(dim, i int) []float64 {
	axis := make([]float64, dim)
	axis[i] = 1
	return axis
}

// Tangent returns the part of v across the unit vector at.
func Tangent(at, v []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(v)), v, -floats.Dot(at, v), at)
}

// Across returns the direction of that part.
func Across(at, v []float64) []float64 { return Unit(Tangent(at, v)) }

// Nudge returns the direction of at + size·v.
func Nudge(at []float64, size float64, v []float64) []float64 {
	return Unit(floats.AddScaledTo(make([]float64, len(v)), at, size, v))
}

// Between returns the direction midway between two others.
func Between(a, b []float64) []float64 { return Nudge(a, 1, b) }

// Distance is the chord between two directions, which for near ones is their angle.
func Distance(a, b []float64) float64 { return floats.Distance(a, b, 2) }

// AddNew appends a direction unless the list has one within tolerance.
func AddNew(list [][]float64, direction []float64, tolerance float64) [][]float64 {
	for _, known := range list {
		if Distance(known, direction) <= tolerance {
			return list
		}
	}
	return append(list, direction)
}
