package draw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// A Design is noise for a mean, and is immutable. It has every listed outcome. The
// sampled noise comes in opposite pairs, from independent Latin hypercubes of one size.
type Design struct {
	// Replicates is 1 if nothing is sampled. Each has so many Pairs.
	Replicates, Pairs int

	average  *Average
	outcomes int
	samples  []float64 // the sampled noise of the first of each pair, one after another
}

const replicates = 16

// NewDesign returns a design of about that many points, or as many as its outcomes need.
func (s *Step) NewDesign(points int, key noise.Key) *Design {
	a := s.Average()
	if a.Sampled == nil {
		return &Design{1, a.Outcomes(), a, a.Outcomes(), nil}
	}
	strata := max(points/(2*replicates*a.Outcomes()), 1)
	d, random := &Design{Replicates: replicates, Pairs: strata * a.Outcomes(), average: a, outcomes: a.Outcomes()}, key.Rand()
	d.samples = make([]float64, replicates*strata*len(a.Sampled))
	for samples := range slices.Chunk(d.samples, strata*len(a.Sampled)) {
		for k, i := range a.Sampled {
			for j, stratum := range random.Perm(strata) {
				// An odd multiple of 2⁻⁵², so that 1 ± size is exact.
				size := (2*math.Floor(min((float64(stratum)+random.Float64())/float64(strata), 1-0x1p-52)*0x1p51) + 1) * 0x1p-52
				if i < s.Law.Dim {
					size = -distuv.UnitNormal.Quantile((1 - size) / 2)
				}
				samples[j*len(a.Sampled)+k] = math.Copysign(size, random.Float64()-0.5)
			}
		}
	}
	return d
}

// Points is the number of steps that the design takes.
func (d *Design) Points() int { return 2 * d.Replicates * d.Pairs }

// Samples is the number of different draws of the sampled noise.
func (d *Design) Samples() int { return d.Points() / d.outcomes }

// Outcome is the number of the joint outcome of a point.
func (d *Design) Outcome(point int) int { return point / 2 % d.outcomes }

// Fill writes the noise of a point. Points 2k and 2k + 1 are a pair.
func (d *Design) Fill(point int, noise []float64) {
	d.average.Outcome(d.Outcome(point), noise)
	for k, i := range d.average.Sampled {
		noise[i] = d.samples[point/2/d.outcomes*len(d.average.Sampled)+k] * float64(1-point%2*2)
	}
}

// Home is a state near the origin, off any face that is there.
func (s *Step) Home() []float64 { return s.Clamp(s.Fold(slices.Repeat([]float64{1}, s.Position.Len))) }

// Strides returns the median size of a move in each coordinate, from [Step.Home]. It is 1 where there is none.
func (s *Step) Strides() []float64 {
	const lanes = 64
	set, home := kernel.Available()[0], s.Home()
	streams, states, steps := s.Law.NewStreams(set, lanes), kernel.NewRows(len(home)*lanes), kernel.NewRows(len(home)*lanes)
	for lane := range lanes {
		streams.Seed(lane, noise.Key(0).Derive(uint64(lane)))
	}
	streams.Draw()
	for i, x := range home {
		kernel.Fill(states[i*lanes:][:lanes], x)
	}
	inputs := map[*graph.Node][]float64{s.Position: states, s.Noise: streams.Draws}
	vm.Compile(s.Random().Next.Sub(s.Position).Abs()).Bind(set, lanes, func(n *node) []float64 { return inputs[n] }, steps).Run()
	var strides []float64
	for sizes := range slices.Chunk(steps, lanes) {
		sizes = slices.DeleteFunc(sizes, func(size float64) bool { return !(size > 1e-50 && size < 1e50) })
		if slices.Sort(sizes); len(sizes) == 0 {
			sizes = []float64{1}
		}
		strides = append(strides, sizes[len(sizes)/2])
	}
	return strides
}
