package burnin

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// A slope is the mean of ∇log π over a cloud, apart from the directions in which that only pushes the chains back to a ridge.
type slope struct {
	force []float64
	doubt float64
	// The slaved directions are orthonormal. The cloud fills the ridge along those that are confined.
	slaved, confined [][]float64
	// stiffness sums the logarithms of the curvature of log π across the ridge.
	stiffness float64
}

// On a steeper slope the velocity is large enough to see directly.
const gentleSlope = 0.2

func (s slope) isGentle() bool { return s.force != nil && norm(s.force) < gentleSlope }

// gradients returns ∇log π where the chains stand, with a column for each.
func (c *cloud) gradients(displacements *mat.Dense) *mat.Dense {
	raw := mat.NewDense(c.dim, lanes, nil)
	if c.work += float64(lanes * 3 * c.cost); c.tile.Arithmetic(0) == chain.Plain {
		copy(c.slopes.Positions, c.tile.States())
		c.slopes.Run()
		copy(raw.RawMatrix().Data, c.slopes.Gradients)
	} else {
		for lane := range lanes {
			_, gradient := c.chain.Model.LogDensity(c.move(c.from, mat.Col(nil, lane, displacements)))
			raw.SetCol(lane, gradient)
		}
		c.work += lanes * c.anchorCost
	}
	var whitened mat.Dense
	whitened.Mul(c.factor.T(), raw)
	return &whitened
}

func (c *cloud) slope(displacements *mat.Dense, distance float64) slope {
	return fitSlope(c.gradients(displacements), displacements, distance)
}

// fitSlope finds the ridge from the gradients themselves: across it they vary greatly, and along it hardly at
// all. So the singular vectors give the way along it to many digits, as a force of 1e-9 beside one of 1 needs.
func fitSlope(gradients, displacements *mat.Dense, distance float64) (s slope) {
	dim, count := gradients.Dims()
	mean, varying := centred(gradients)
	_, scatter := centred(displacements)
	var svd mat.SVD
	if !(mat.Norm(gradients, 1) < 1e150) || !svd.Factorize(varying, mat.SVDThinU) {
		return s
	}
	var directions mat.Dense
	svd.UTo(&directions)
	for s.force = mean; len(s.slaved) < min(dim-1, count/2); {
		direction := mat.Col(nil, len(s.slaved), &directions)
		pushes, places := times(varying.T(), direction), times(scatter.T(), direction)
		push, place, rest := rootMeanSquare(pushes), rootMeanSquare(places), sphere.Tangent(direction, s.force)
		products := floats.MulTo(make([]float64, count), pushes, places)
		restoring := floats.Sum(products) < -0.5*floats.Norm(products, 1)
		// The floor of the valley must be near, and the chain must reach it long before it has gone far along.
		if !restoring || math.Abs(floats.Dot(mean, direction)) > push*min(25, distance/place/30) || push/place*distance < 50*norm(rest) {
			break
		}
		if s.force, s.slaved, s.stiffness = rest, append(s.slaved, direction), s.stiffness+math.Log(push/place); push*place > 0.4 {
			s.confined = append(s.confined, direction)
		}
	}
	if size := norm(s.force); size > 0 {
		s.doubt = rootMeanSquare(times(varying.T(), sphere.Unit(s.force))) / size / math.Sqrt(float64(count))
	}
	return s
}

// balance reads a velocity that is far below the noise. By detailed balance it is the
// diffusivity times half of the slope, and the relative errors of those do not grow as the slope falls.
func (c *cloud) balance(first slope, latest *mat.Dense, part int64, d demand) (reading, error) {
	began := c.steps
	s, err := c.survey(first, latest, part, d)
	if err != nil {
		return reading{}, err
	}
	noise := s.across(s.confined)
	velocity := sphere.Scaled(0.5, without(times(noise, s.force), s.slaved))
	centre, scatter := centred(s.displacements)
	r := reading{
		at: c.move(c.from, centre), lead: float64(began+c.steps) / 2, method: ByBursts, heading: sphere.Unit(velocity), speed: norm(velocity),
		doubt: math.Hypot(s.relativeError(), s.doubt) + floats.Dot(s.force, s.force)/8, noise: noise, balanced: true, confined: len(s.confined),
	}
	r.wobble = r.doubt * math.Sqrt(float64(c.dim-1-len(s.slaved)))
	if mat.Trace(noise)*float64(c.steps) < 0.05*math.Pow(spreadOf(scatter), 2) || along(noise, r.heading) == 0 && r.speed > 0 {
		r.doubt = math.Inf(1) // the chains do not spread
	}
	return r, nil
}

// A survey is the diffusivity over a stretch of a burst, and the slope at both of its ends.
type survey struct {
	diffusivity
	slope
	gradients, displacements *mat.Dense
}

func (c *cloud) survey(first slope, latest *mat.Dense, part int64, d demand) (s survey, err error) {
	const mostBatches = 8
	s = survey{diffusivity: diffusivity{lagged: true}, slope: first, gradients: c.gradients(latest), displacements: latest}
	batches, distance := int(min(math.Pow(first.doubt/d.wanted, 2), mostBatches-1)), c.distance(c.from)
	gather := func(count int) {
		for ; count > 0 && err == nil; count-- {
			if latest, err = c.advance(part); err == nil {
				s.gradients, s.displacements = beside(s.gradients, c.gradients(latest)), beside(s.displacements, latest)
			}
		}
	}
	if gather(batches); err == nil {
		latest, err = c.diffuse(&s.diffusivity, latest, part, func(latest *mat.Dense) bool {
			return s.relativeError() <= max(d.wanted, 0.005) || c.spent() > d.work && s.relativeError() < vague/3 || spreadOf(latest) > widestSpread*distance
		})
	}
	gather(batches + 1)
	if slope := fitSlope(s.gradients, s.displacements, distance); slope.force != nil && len(slope.slaved) == len(first.slaved) {
		s.slope = slope
	}
	return s, err
}

func beside(a, b *mat.Dense) *mat.Dense {
	var both mat.Dense
	both.Augment(a, b)
	return &both
}
