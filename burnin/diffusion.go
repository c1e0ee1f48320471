package burnin

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/model"
)

// A particle is a run of the diffusion dx = ½C∇log π dt + √C dW.
type particle struct {
	run
	x      []float64
	regime *regime
	state  progress

	stride, curvature float64 // the latest step in time, and a fading maximum of the curvature of log π
	gap, touch        float64 // how far it is from the goal, and how near counts as in it
	crawl             int     // the steps in a row that were short beside the distance
	steepness         float64 // the integral of the slope over time
}

type progress int

const (
	moving  progress = iota
	arrived          // or is so near that the rest makes no difference, or has left for good
	landed           // near enough for the chain itself to finish
	caught           // on a ridge
)

const (
	// A step's time, times the curvature of log π, is at most this.
	stepCurvature = 0.15
	// The diffusion says little over a shorter time.
	shortestStride            = 25
	batch, mostParticles      = 256, 8192
	diffusionWork             = 2e8
	caughtAfter, crawlingPast = 300, 2e4
)

// diffuses reports whether noise matters too much at a node for a path to stand for the chain.
func (s *scout) diffuses(n *node) bool {
	if !s.langevin || n.method != ByDrift && !n.balanced || n.speed > gentleSlope/2 || n.doubt > vague || s.curved {
		return false
	} else if n.speed == 0 {
		return true
	}
	forward, across := n.itoShares()
	outward := floats.Dot(n.heading, s.between(s.centre, n.at)) > 0
	if n.confined == 0 {
		return max(forward, across) > 0.03
	}
	return max(forward, across) > 0.03 && across > forward/3 || forward > 0.8 || outward && forward > 0.03
}

// diffuse runs particles in batches, until their median is sharp or the work is spent.
func (s *scout) diffuse(from model.Point) (sample, error) {
	first, err := s.firstRegime(from)
	if err != nil {
		return sample{}, err
	}
	end := sample{shares: map[Method]float64{ByDiffusion: 1}}
	var landings []model.Point
	var waiting []int
	var steepness float64
	random, limit, radius := s.nextKey().Rand(), s.work+diffusionWork/s.care, s.goal.Distance(from.Float64s())
	for len(end.runs) < mostParticles {
		particles := make([]*particle, batch/int(math.Sqrt(s.care)))
		for i := range particles {
			particles[i] = &particle{x: from.Float64s()}
			if s.enter(particles[i], first); end.runs == nil {
				particles[i].trace = []mark{{0, radius}}
			}
		}
		if err := s.carry(particles, s.distance(from), random); err != nil {
			return sample{}, err
		}
		for _, p := range particles {
			if p.state == landed {
				landings, waiting = append(landings, model.NewPoint(p.x...)), append(waiting, len(end.runs))
			}
			if end.runs = append(end.runs, p.run); !math.IsInf(p.steps, 1) {
				steepness += p.steepness / max(p.steps, 1)
			}
		}
		sorted := end.sorted()
		if median := quantile(sorted, 0.5); s.work > limit || !(quantileError(sorted, 0.5) > 0.004*s.care*(s.elapsed+median)) {
			break
		}
	}
	end.doubt = 0.003 + steepness/float64(len(end.runs))/4 + s.regimeDoubt
	if landings == nil {
		return end, nil
	}
	chains, before := finishChains, s.elapsed+end.median()
	if before < 10*s.affordable() { // the last stretch is a fair share of the whole
		chains *= 4
	}
	last, done, err := s.finish(landings[:min(len(landings), chains)], chains, before)
	if err == nil && !done {
		err = refuse(Unknown, "chains from %v, where the diffusion ends, did not arrive", landings[0])
	}
	if err == nil {
		end.shares = map[Method]float64{ByDiffusion: end.median() / (last.median() + end.median()), BySimulation: last.median() / (last.median() + end.median())}
	}
	if err == nil && len(waiting) > len(last.runs) { // its runs are used many times
		end.doubt = math.Hypot(end.doubt, quantileError(last.sorted(), 0.5)/(last.median()+end.median()))
	}
	for k := 0; k < len(waiting) && err == nil; k++ {
		end.runs[waiting[k]].then(last.runs[k%len(last.runs)])
	}
	return end, err
}

// carry moves particles from one regime to the next, until none is moving or caught.
func (s *scout) carry(particles []*particle, distance float64, random *rand.Rand) error {
	for {
		i := slices.IndexFunc(particles, func(p *particle) bool { return p.state == moving })
		if i < 0 {
			return nil
		}
		r := particles[i].regime
		queue := slices.DeleteFunc(slices.Clone(particles), func(p *particle) bool { return p.state != moving || p.regime != r })
		if err := s.newSwarm(r, distance, random).run(slices.Clone(queue)); err != nil {
			return err
		}
		for _, p := range queue {
			if p.state == caught {
				s.seen = model.NewPoint(p.x...)
				next, err := s.regimeOf(p)
				if err != nil {
					return err
				}
				s.enter(p, next)
			}
		}
	}
}

// A swarm moves the particles of one regime, a tile at a time, by Heun's method. That has weak order 2 for additive noise.
type swarm struct {
	*scout
	*regime
	random   *rand.Rand
	farthest float64
	// These have a row for each of the regime's directions.
	force, ahead, jump []float64
	sizes              []float64
}

func (s *scout) newSwarm(r *regime, distance float64, random *rand.Rand) *swarm {
	rows := func() []float64 { return make([]float64, len(r.columns)*lanes) }
	return &swarm{s, r, random, 1e6 * distance, rows(), rows(), rows(), s.scale.Sizes()}
}

// forces writes the slope along each direction, at the positions in the tile.
func (w *swarm) forces(rows []float64) {
	w.slopes.Run()
	clear(rows)
	for j, column := range w.columns {
		for i, entry := range column {
			if entry != 0 {
				floats.AddScaled(rows[j*lanes:][:lanes], entry, w.slopes.Gradients[i*lanes:][:lanes])
			}
		}
	}
}

// shift moves the positions in the tile.
func (w *swarm) shift(rows []float64) {
	for j, column := range w.columns {
		for i, entry := range column {
			if entry != 0 {
				floats.AddScaled(w.slopes.Positions[i*lanes:][:lanes], entry, rows[j*lanes:][:lanes])
			}
		}
	}
}

func (w *swarm) run(queue []*particle) error {
	tile := make([]*particle, 0, lanes)
	for {
		tile = slices.DeleteFunc(tile, func(p *particle) bool { return !w.plan(p) })
		for ; len(tile) < lanes && len(queue) > 0; queue = queue[1:] {
			if w.plan(queue[0]) {
				tile = append(tile, queue[0])
			}
		}
		if len(tile) == 0 {
			return nil
		}
		if w.work += lanes*(5*w.cost) + float64(len(tile)*(40+w.dim*(20+w.dim/4))); w.work > w.limit {
			return refuse(Unknown, "its diffusion is too costly to follow past %s", model.FormatVector(tile[0].x))
		} else if err := w.step(tile); err != nil {
			return err
		}
	}
}

// plan sets the time of a particle's next step, and reports whether it takes one.
func (w *swarm) plan(p *particle) bool {
	distance, radius, gap := w.place(p.x)
	if p.trace != nil && p.steps > 1.02*p.trace[len(p.trace)-1].steps {
		p.mark(radius)
	}
	square := distance * distance
	stride := min(stepCurvature/p.curvature, square/(16*w.variance))
	if p.crawl++; stride*w.variance*crawlingPast > square {
		p.crawl = 0
	}
	near := w.affordable() * w.variance / float64(len(w.columns))
	onRidge := stride < shortestStride && stride*w.variance*crawlingPast < 5*square || p.crawl > caughtAfter
	p.gap, p.touch = gap, max(0.6, 3e-4*distance)
	switch {
	case distance > w.farthest:
		p.steps, p.state = math.Inf(1), arrived
		return false
	case p.state == arrived, p.trace == nil && square < 1e-3*w.variance*(w.elapsed+p.steps):
		p.state = arrived
	case stride < shortestStride && (4*square < near || onRidge && square < 16*near):
		p.state = landed
	case onRidge:
		p.state = caught
	default:
		p.stride = min(stride, 4*p.stride)
		return true
	}
	p.mark(radius)
	return false
}

// place returns a position's distance in steps and as it is, and about the steps that it lies outside the goal.
func (w *swarm) place(x []float64) (distance, radius, gap float64) {
	for i := range x {
		w.offset[i] = x[i] - w.centre.At(i)
	}
	for i := range x {
		whitened := floats.Dot(w.inverse.RawTriangular().Data[i*w.dim:][:i+1], w.offset[:i+1])
		distance, radius = distance+whitened*whitened, radius+w.offset[i]*w.offset[i]
	}
	distance, radius = math.Sqrt(distance), math.Sqrt(radius)
	b := w.goal.bulk
	if b == nil {
		return distance, radius, (1 - w.goal.Radius/radius) * distance
	}
	for i, size := range w.sizes {
		gap = max(gap, (x[i]-b.Upper[i])/size, (b.Lower[i]-x[i])/size)
	}
	return distance, radius, gap
}

func (w *swarm) step(tile []*particle) error {
	for lane := range lanes {
		for i, x := range tile[lane%len(tile)].x {
			w.slopes.Positions[i*lanes+lane] = x
		}
	}
	w.forces(w.force)
	clear(w.jump)
	for lane, p := range tile {
		if b := w.goal.bulk; b != nil && w.slopes.LogDensities[lane] < float64(b.LogDensity) {
			slope := 0.0
			for k := lane; k < len(w.force); k += lanes {
				slope += w.force[k] * w.force[k]
			}
			p.gap = max(p.gap, (float64(b.LogDensity)-w.slopes.LogDensities[lane])/max(math.Sqrt(slope), math.Sqrt(p.curvature), 1e-300))
		}
		if p.stride = max(min(p.stride, p.gap*p.gap/9), 1); p.gap < p.touch {
			p.state = arrived
		}
		for k, root := lane, math.Sqrt(p.stride); k < len(w.jump); k += lanes {
			w.jump[k] = p.stride/2*w.force[k] + root*w.random.NormFloat64()
		}
	}
	w.shift(w.jump)
	w.forces(w.ahead)
	var taken [lanes]bool
	for lane, p := range tile {
		var slope, change, length float64
		for k := lane; k < len(w.jump); k += lanes {
			rise := (w.ahead[k] - w.force[k]) * p.stride
			slope, change, length = slope+w.force[k]*w.force[k], change+rise*rise, length+w.jump[k]*w.jump[k]
			w.jump[k] = rise / 4
		}
		if slope = math.Sqrt(slope); !(slope < math.Inf(1)) {
			return refuse(Unknown, "the gradient cannot be computed in float64 at %s", model.FormatVector(p.x))
		}
		bend := math.Sqrt(change / length)
		if math.IsNaN(bend) {
			bend = 100 * stepCurvature
		}
		p.curvature = max(min(bend, 100*stepCurvature)/p.stride, 0.8*p.curvature)
		if taken[lane] = p.state == moving && (bend < 10*stepCurvature || p.stride == 1); taken[lane] {
			p.steps, p.steepness = p.steps+p.stride*(1+w.drag*slope), p.steepness+p.stride*slope
		}
	}
	w.shift(w.jump)
	for lane, p := range tile {
		for i := 0; i < len(p.x) && taken[lane]; i++ {
			p.x[i] = w.slopes.Positions[i*lanes+lane]
		}
	}
	return w.ctx.Err()
}

// enter puts a particle in a regime, on the floor of its ridge.
func (s *scout) enter(p *particle, r *regime) {
	if r.slaved != nil {
		offset := s.between(r.at, model.NewPoint(p.x...))
		floats.Add(p.x, s.scale.Kick(plus(without(offset, r.slaved), -1, offset)))
	}
	p.regime, p.state, p.crawl, p.curvature = r, moving, 0, 0
	p.stride = 1e-5 * math.Pow(norm(times(s.inverse, plus(p.x, -1, s.centre.Float64s()))), 2)
}
