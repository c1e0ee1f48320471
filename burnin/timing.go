package burnin

import (
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/internal/sphere"
)

// speedBetween interpolates at a share of a leg, as a power of the distance where that changes steadily.
func speedBetween(a, b *node, share, distance float64) float64 {
	weight := math.Log(distance/a.distance) / math.Log(b.distance/a.distance)
	if !(math.Abs(weight-share) < 0.12) {
		weight = share
	}
	return a.speed * math.Pow(b.speed/a.speed, weight)
}

// time sets the length and the steps of the leg that ends at a node, by Simpson's rule.
func (s *scout) time(i int) {
	a, b := &s.nodes[i-1], &s.nodes[i]
	chord, turn := s.between(a.at, b.reached), sphere.Distance(a.heading, b.heading)
	b.length = norm(chord)
	if turn < 1 { // the chain's noise across the path adds no length, and a bend does
		b.length = max(floats.Dot(chord, sphere.Between(a.heading, b.heading)), b.length/2) * (1 + turn*turn/24)
	}
	middle := speedBetween(a, b, 0.5, norm(plus(s.between(s.centre, a.at), 0.5, chord)))
	b.time = b.length * (1/a.speed + 4/middle + 1/b.speed) / 6
}

// itoShares returns what noise along the heading, and across it, can take from the speed. Each is ½·variance/distance.
func (n *node) itoShares() (forward, across float64) {
	variance, unit := along(n.noise, n.heading), 2*n.distance*n.speed
	return variance / unit, max(mat.Trace(n.noise)-variance, 0) / unit
}

// sampleNormal draws from N(0, covariance).
func sampleNormal(covariance *mat.SymDense, key noise.Key) []float64 {
	random, draw := key.Rand(), make([]float64, covariance.SymmetricDim())
	for _, column := range roots(covariance) {
		floats.AddScaled(draw, random.NormFloat64(), column)
	}
	return draw
}

// roots returns orthogonal vectors whose outer products add up to a covariance, without those that are next to nothing.
func roots(covariance *mat.SymDense) (columns [][]float64) {
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	for i, value := range values {
		if value > 1e-9*floats.Max(values) {
			columns = append(columns, sphere.Scaled(math.Sqrt(value), mat.Col(nil, i, &vectors)))
		}
	}
	return columns
}

// A clock is the time u that the path has left at each node. Along the chain, u is itself a
// diffusion, du = −rate·dt + √variance·dW, and the burn-in is the time in which that reaches 0.
type clock struct {
	left, radius []float64
	// These are by node. The scale is the time in which the distance changes by its own size.
	variance, scale []float64
	rate            []float64 // by the leg that ends at a node
	doubt           float64   // a standard error, in steps
}

func (s *scout) newClock() (*clock, error) {
	count := len(s.nodes)
	c := &clock{left: make([]float64, count), radius: make([]float64, count), variance: make([]float64, count), scale: make([]float64, count), rate: make([]float64, count)}
	for i := count - 2; i >= 0; i-- {
		c.left[i] = c.left[i+1] + s.nodes[i+1].time
	}
	gradients, err := s.timeGradients()
	if err != nil {
		return nil, err
	}
	var independent, shared float64
	for i := range s.nodes {
		n, gradient := &s.nodes[i], gradients[i]
		c.radius[i], c.scale[i], c.variance[i] = s.goal.Distance(n.at.Float64s()), n.distance/n.speed, along(n.noise, gradient)
		steps := n.time / 2
		if i+1 < count {
			steps += s.nodes[i+1].time / 2
		}
		if c.rate[i] = s.rate(max(i, 1)); c.rate[i] < 0.05 {
			if steps > 1e-3*s.elapsed {
				return nil, refuse(Unknown, "at %v the noise outweighs the drift", n.at)
			}
			c.rate[i] = 1
		}
		_, across := n.itoShares()
		steps /= c.rate[i]
		shared += steps * (min(across, 1)/3 + 1e-4)
		if n.method == ByBursts {
			independent = math.Hypot(independent, steps*n.doubt*max(norm(gradient)*n.speed, 1)/c.rate[i])
		} else {
			shared += steps * n.doubt
		}
		independent = math.Hypot(independent, n.time*n.surprise/6)
	}
	c.doubt = math.Hypot(independent, shared)
	return c, nil
}

// rate is 1 less Itô's term, for the leg that ends at a node. The time left is convex along
// the path if the speed rises on the way in, and across it as a sphere is.
func (s *scout) rate(i int) float64 {
	a, b := &s.nodes[i-1], &s.nodes[i]
	slowing := math.Log(b.speed / a.speed)
	if a.balanced && b.balanced { // the drift also has half the derivative of the diffusivity
		slowing += math.Log(along(a.noise, a.heading) / along(b.noise, b.heading))
	}
	power := max(min(slowing*(a.distance+b.distance)/2/b.length, 3), -1)
	rate := 1.0
	for _, n := range []*node{a, b} {
		forward, across := n.itoShares()
		rate -= (power*forward + across) / 2
	}
	if math.IsNaN(rate) {
		return 1
	}
	return rate
}

// timeGradients returns ∇u at each node. Along the heading it is −1/speed. Across that, Euler's theorem gives
// one component: where the speed goes as distance^−β, x·∇u gains 1 + β for each step. The rest is taken as 0.
func (s *scout) timeGradients() ([][]float64, error) {
	gradients := make([][]float64, len(s.nodes))
	var excess, ahead, beta, measuredAt float64 // the excess is what x·∇u has beyond its part along the heading
	for i := len(s.nodes) - 1; i >= 0; i-- {
		n := &s.nodes[i]
		outward := sphere.Unit(s.between(s.centre, n.at))
		across, here := sphere.Tangent(n.heading, outward), -n.distance*floats.Dot(n.heading, outward)/n.speed
		if i+1 < len(s.nodes) && norm(across) > 0.05 {
			if steps := s.nodes[i+1].time; s.care == 1 && steps > s.elapsed/200 && math.Abs(math.Log(n.distance/measuredAt)) > 1 {
				var err error
				if beta, err = s.fading(n); err != nil {
					return nil, err
				}
				measuredAt = n.distance
			}
			excess += (1+beta)*s.nodes[i+1].time + ahead - here
		}
		if ahead = here; n.corner {
			measuredAt = 0
		}
		gradients[i] = plus(sphere.Scaled(-1/n.speed, n.heading), excess/n.distance/(floats.Dot(across, across)+0.003), across)
	}
	return gradients, nil
}

// fading returns β at a node, from the speed at twice its distance. It is 0 if the chain moves another way there.
func (s *scout) fading(n *node) (float64, error) {
	if n.blind() {
		return 0, nil
	}
	s.limit += s.budget / 4
	r, err := s.read(s.move(n.at, s.between(s.centre, n.at)), demand{wanted: 0.01, work: s.budget / 30, reach: n.distance / 4})
	if err != nil || r.blind() || r.doubt > vague || sphere.Distance(r.heading, n.heading) > sharp {
		return 0, s.ctx.Err()
	}
	return max(min(math.Log2(n.speed/r.speed), 2), -1), nil
}

// at interpolates the coefficients. Outside the start they go on as those of a Bessel process do.
func (c *clock) at(u float64, leg int) (rate, variance, scale float64) {
	if leg == 0 {
		growth := 1 + 2*(u-c.left[0])/c.scale[0]
		return c.rate[0], c.variance[0] * growth, c.scale[0] * growth
	}
	share := (u - c.left[leg]) / (c.left[leg-1] - c.left[leg])
	mix := func(values []float64) float64 { return values[leg] + share*(values[leg-1]-values[leg]) }
	return c.rate[leg], mix(c.variance), mix(c.scale)
}

func (c *clock) legOf(u float64) int {
	return sort.Search(len(c.left)-1, func(i int) bool { return c.left[i] <= u })
}

// run takes one chain along the path.
func (c *clock) run(r *run, random *rand.Rand) {
	passed := 0
	pass := func(from, to, steps float64) {
		for start := r.steps; passed < len(c.left) && c.left[passed] >= to; passed++ {
			r.steps = start + steps*min((from-c.left[passed])/(from-to), 1)
			r.mark(c.radius[passed])
		}
	}
	for u := c.left[0]; u > 0; {
		rate, variance, scale := c.at(u, c.legOf(u))
		began := r.steps
		if u < 1e-4*r.steps || u < math.Sqrt(variance) || u > 1e12*c.left[0] { // the rest makes no difference
			pass(u, 0, u/rate)
			r.steps = began + u/rate
			return
		}
		steps := min(scale/16, u/rate/3, min(scale/variance*scale/40, u/variance*u/9))
		middle := u - rate*steps/2
		rate, variance, _ = c.at(middle, c.legOf(middle))
		next := max(u-rate*steps+math.Sqrt(variance)*math.Sqrt(steps)*random.NormFloat64(), 0)
		if next < u {
			pass(u, next, steps)
		}
		r.steps, u = began+steps, next
	}
}
