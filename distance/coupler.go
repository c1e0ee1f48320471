package distance

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/chain"
	lanes "github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A coupler makes the noise of a second chain from that of the first. Each keeps its own law whatever the
// step does with it, so the bound holds for any sampler, and only its tightness depends on the choices here.
type coupler struct {
	law noise.Law
	// shift writes the change of noise that closes a gap between two proposals. If nil, the chains share their noise.
	shift func(gap, change []float64)
	// smoothing is the number of moves after which the law of the state has a density, or 0 if it may never.
	// Chains that are all but equal can then be made equal, so they count as met.
	smoothing int
}

func newCoupler(ctx context.Context, c *chain.Chain) (coupler, error) {
	u := coupler{law: c.Sampler.Noise(), smoothing: 1}
	switch {
	case c.Model.IsChain():
		u.shift, u.smoothing = ownShift(ctx, c), ownSmoothing(ctx, c)
	case !c.Sampler.Traits().Hamiltonian():
		u.shift = func(gap, change []float64) {
			copy(change, gap)
			c.Sampler.Scale().Unkick(change)
		}
	}
	return u, ctx.Err()
}

// couple turns z into z + change as often as its law allows, and otherwise reflects it. That coupling is maximal.
// A noise whose coordinates the step reads one by one is coupled one by one.
func (u coupler) couple(z, change []float64, byCoordinate bool, random *rand.Rand) {
	if byCoordinate {
		for i := range change {
			if z[i] != 0 || u.law.Family != noise.Coordinate {
				u.couple(z[i:i+1], change[i:i+1], false, random)
			}
		}
		return
	}
	z = z[:len(change)]
	along, length, square := floats.Dot(z, change), floats.Dot(change, change), floats.Dot(z, z)
	if !(length > 0 && length <= math.MaxFloat64) {
		return
	}
	logRatio := -along - length/2
	switch u.law.Family {
	case noise.StudentT:
		logRatio = logStudent(u.law, square+2*along+length) - logStudent(u.law, square)
	case noise.Uniform:
		if logRatio = 0; math.Abs(z[0]+change[0]) >= 1 {
			logRatio = math.Inf(-1)
		}
	}
	if logRatio >= 0 || random.ExpFloat64() > -logRatio {
		floats.Add(z, change)
	} else {
		floats.AddScaled(z, -2*along/length, change)
	}
}

// mostInspected is the most coordinates and draws of a user's own chain for which a matrix is factored.
const mostInspected = 256

// ownShift is nil unless the step adds a fixed matrix of full rank times its normal draws, at least as a rule.
func ownShift(ctx context.Context, c *chain.Chain) func(gap, change []float64) {
	dim, step := c.Dim(), c.Model.Step()
	normals := step.Law.Dim
	if normals < dim || normals > mostInspected {
		return nil
	}
	// The lanes have no noise, then each draw alone, and then random draws, at a state well off the faces.
	const trials = 16
	b, z, random := c.NewBatch(lanes.Pad(1+normals+trials), false), make([][]float64, 1+normals+trials), c.Key("additive").Rand()
	at := step.Clamp(floats.MulTo(make([]float64, dim), step.Home(), floats.ScaleTo(make([]float64, dim), 8, c.Sampler.Scale().Sizes())))
	for lane := range b.Lanes {
		b.Set(b.From, lane, at)
	}
	for lane := range z {
		z[lane] = make([]float64, normals)
		for i := range normals {
			if lane > normals {
				z[lane][i] = random.NormFloat64()
			} else if i == lane-1 {
				z[lane][i] = 1
			}
		}
		b.Set(b.Noise, lane, z[lane])
	}
	if b.Run(ctx) != nil {
		return nil
	}
	kick := func(lane int) []float64 {
		to := b.Get(b.To, lane, make([]float64, dim))
		return floats.SubTo(to, to, b.Get(b.To, 0, make([]float64, dim)))
	}
	slopes, additive := mat.NewDense(dim, normals, nil), 0
	for i := range normals {
		slopes.SetCol(i, kick(1+i))
	}
	for lane := 1 + normals; lane < len(z); lane++ {
		var expected mat.VecDense
		if expected.MulVec(slopes, mat.NewVecDense(normals, z[lane])); floats.Distance(expected.RawVector().Data, kick(lane), 2) < 1e-9*expected.Norm(2) {
			additive++
		}
	}
	var inverse mat.Dense
	if 2*additive < trials || inverse.Solve(slopes, mat.NewDiagDense(dim, slices.Repeat([]float64{1}, dim))) != nil {
		return nil
	}
	return func(gap, change []float64) {
		for i := range change {
			change[i] = floats.Dot(inverse.RawRowView(i), gap)
		}
	}
}

// ownSmoothing follows chains whose noise differs by a hair, until they differ in every direction.
func ownSmoothing(ctx context.Context, c *chain.Chain) int {
	const hair, mostSteps = 1e-7, 16
	dim, sizes, law := c.Dim(), c.Sampler.Scale().Sizes(), c.Sampler.Noise()
	if dim > mostInspected {
		return 0
	}
	b, random := c.NewBatch(lanes.Pad(dim+8), false), c.Key("smoothing").Rand()
	for lane := range b.Lanes {
		b.Set(b.From, lane, c.Model.Step().Home())
	}
	for steps := 1; steps <= mostSteps; steps++ {
		for row := range slices.Chunk(b.Noise[:law.Len()*b.Lanes], b.Lanes) {
			shared := 1.8*random.Float64() - 0.9
			for lane := range row {
				row[lane] = shared + hair*random.NormFloat64()
			}
		}
		if b.Run(ctx) != nil {
			return 0
		}
		copy(b.From, b.To)
		gaps := mat.NewDense(dim, b.Lanes, nil)
		gaps.Apply(func(i, lane int, _ float64) float64 { return (b.To[i*b.Lanes+lane] - b.To[i*b.Lanes]) / sizes[i] }, gaps)
		var svd mat.SVD
		if svd.Factorize(gaps, mat.SVDNone) && svd.Values(nil)[dim-1] > 1e-4*hair {
			return steps
		}
	}
	return 0
}
