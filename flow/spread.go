package flow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A spread carries the errors of the bursts along a path. For each chain of a burst, it has the first-order change
// in the position and the time if that chain's velocities stood in for the means. So a velocity that is used twice errs twice.
type spread struct {
	shifts [][]float64 // in units of the radius
	delays []float64
}

func newSpread(dim int) spread {
	return spread{slices.Repeat([][]float64{make([]float64, dim)}, glideLanes), make([]float64, glideLanes)}.clone()
}

func (s spread) clone() spread {
	shifts := make([][]float64, len(s.shifts))
	for k := range shifts {
		shifts[k] = slices.Clone(s.shifts[k])
	}
	return spread{shifts, slices.Clone(s.delays)}
}

func (s spread) advance(g Glide, time float64) {
	for k, deviation := range g.deviations {
		floats.AddScaled(s.shifts[k], time, deviation)
	}
}

// meet moves each changed path on or back, to the surface that the mean path has just reached.
func (s spread) meet(g Glide, normal []float64, radius float64) {
	for k, shift := range s.shifts {
		delay := -floats.Dot(shift, normal) / floats.Dot(g.Velocity, normal)
		floats.AddScaled(shift, delay, g.Velocity)
		s.delays[k] += delay * radius
	}
}

// shrink follows a change in the radius.
func (s spread) shrink(growth float64) {
	for _, shift := range s.shifts {
		floats.Scale(1/growth, shift)
	}
}

// carry passes a piece of the ODE, which by homogeneity scales with the radius at its start.
func (s spread) carry(from, to []float64, time float64) {
	for k, stretch := range s.stretches(from) {
		s.shifts[k], s.delays[k] = sphere.Scaled(stretch, to), s.delays[k]+stretch*time
	}
}

// stretches are the changes in the logarithm of the radius.
func (s spread) stretches(direction []float64) []float64 {
	stretches := make([]float64, len(s.shifts))
	for k, shift := range s.shifts {
		stretches[k] = floats.Dot(shift, direction)
	}
	return stretches
}

// radial is the standard error of that logarithm.
func (s spread) radial(direction []float64) float64 { return stdErr(s.stretches(direction)) }

func stdErr(samples []float64) float64 {
	return stat.StdDev(samples, nil) / math.Sqrt(float64(len(samples)))
}
