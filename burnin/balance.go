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
const gentleSlope = 0.06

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
		if !restoring || math.Abs(floats.Dot(mean, direction)) > 25*push || push/place*distance < 50*norm(rest) {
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
	spread, slope, latest, err := c.survey(first, latest, part, d)
	if err != nil {
		return reading{}, err
	}
	noise := spread.across(slope.confined)
	velocity := sphere.Scaled(0.5, without(times(noise, slope.force), slope.slaved))
	centre, _ := centred(latest)
	r := reading{
		at: c.move(c.from, sphere.Scaled(0.5, plus(centre, 1, plus(centre, -1, without(centre, slope.slaved))))), lead: float64(c.steps) / 2,
		method: ByBursts, heading: sphere.Unit(velocity), speed: norm(velocity),
		doubt: math.Hypot(spread.relativeError(), slope.doubt), noise: noise, balanced: true, confined: len(slope.confined),
	}
	r.wobble = r.doubt * math.Sqrt(float64(c.dim-1-len(slope.slaved)))
	if _, scatter := centred(latest); mat.Trace(noise)*float64(c.steps) < 0.05*math.Pow(spreadOf(scatter), 2) || along(noise, r.heading) == 0 && r.speed > 0 {
		r.doubt, r.resting = math.Inf(1), true
	}
	return r, nil
}

// survey measures the diffusivity, and the slope again from more gradients.
func (c *cloud) survey(first slope, latest *mat.Dense, part int64, d demand) (*diffusivity, slope, *mat.Dense, error) {
	const mostBatches = 16
	spread, distance := &diffusivity{lagged: true}, c.distance(c.from)
	gradients, displacements := c.gradients(latest), latest
	latest, err := c.diffuse(spread, latest, part, func(latest *mat.Dense) bool {
		if _, count := gradients.Dims(); count < mostBatches*lanes && first.doubt*math.Sqrt(lanes/float64(count)) > d.wanted/2 {
			gradients, displacements = beside(gradients, c.gradients(latest)), beside(displacements, latest)
		}
		return spread.relativeError() <= max(d.wanted, 0.005) || c.spent() > d.work && spread.relativeError() < vague/3 || spreadOf(latest) > widestSpread*distance*1.5
	})
	if slope := fitSlope(gradients, displacements, distance); slope.isGentle() && len(slope.slaved) == len(first.slaved) {
		first = slope
	}
	return spread, first, latest, err
}

func beside(a, b *mat.Dense) *mat.Dense {
	var both mat.Dense
	both.Augment(a, b)
	return &both
}
