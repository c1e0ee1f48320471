package tail

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/sampler"
)

// A Frame is the coordinates in which a target is explored: x = Centre + Scale·z.
type Frame struct {
	Centre []float64
	Scale  sampler.Scale
	// Radius encloses the bulk.
	Radius float64
	// Rounding is the largest error of log π at which a point is still used.
	Rounding float64

	matrix *mat.Dense // the scale
}

// framed returns z for a point x.
func (f Frame) framed(x []float64) []float64 {
	z := floats.SubTo(make([]float64, len(x)), x, f.Centre)
	for i := range z { // the scale is lower triangular
		z[i] = (z[i] - floats.Dot(f.matrix.RawRowView(i)[:i], z[:i])) / f.matrix.At(i, i)
	}
	return z
}

// NewFrame returns a frame whose radius is some six standard deviations, as the given points of the bulk show them.
func NewFrame(scale sampler.Scale, centre []float64, bulk [][]float64) Frame {
	const deviations = 6
	f := Frame{centre, scale, deviations, 0.03, mat.NewDense(len(centre), len(centre), nil)}
	for j := range centre {
		f.matrix.SetCol(j, scale.Kick(sphere.Axis(len(centre), j)))
	}
	var distances []float64
	for _, x := range bulk {
		distances = append(distances, f.Distance(x))
	}
	if slices.Sort(distances); distances != nil {
		f.Radius *= max(distances[len(distances)/2]/math.Sqrt(float64(len(centre))), 0.5)
	}
	return f
}

// Distance is that of a point from the centre, in the frame.
func (f Frame) Distance(x []float64) float64 { return floats.Norm(f.framed(x), 2) }

// Along returns the point at a radius in a direction of the frame.
func (f Frame) Along(direction []float64, radius float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(direction)), f.Centre, radius, f.Scale.Kick(direction))
}

// Normal turns a direction into the vector whose product with a point measures how far that lies along it, in the frame.
func (f Frame) Normal(direction []float64) []float64 {
	normal := f.framed(floats.AddTo(make([]float64, len(direction)), f.Centre, direction))
	for i := len(normal) - 1; i >= 0; i-- {
		for j := i + 1; j < len(normal); j++ {
			normal[i] -= f.matrix.At(j, i) * normal[j]
		}
		normal[i] /= f.matrix.At(i, i)
	}
	return normal
}

// Between is the distance of two points, with each coordinate in units of its step.
func (f Frame) Between(a, b []float64) float64 {
	square := 0.0
	for i := range a {
		gap := (a[i] - b[i]) / f.matrix.At(i, i)
		square += gap * gap
	}
	return math.Sqrt(square)
}
