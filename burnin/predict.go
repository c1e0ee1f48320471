package burnin

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/model"
)

const (
	// pathWork is what the bursts along one path should take, and finishWork what its last stretch should.
	pathWork, finishWork = 1.5e8, 4e7
	finishChains         = 128
	pathRuns             = 2048
	// roughCare multiplies the errors that a jostled scout allows.
	roughCare = 12
	// Where jostled scouts disagree, the prediction is a mixture of so many.
	manyScouts = 32
)

// predict returns runs from the start, or a refusal.
func predict(ctx context.Context, c *chain.Chain, g goal, start model.Point) (sample, error) {
	sp, err := newSpace(ctx, c, g, start)
	if err != nil {
		return sample{}, err
	}
	patience, effort := int64(usualPatience), 1.0
	steady, path, err := sp.send(start, 0, patience, effort)
	if refused, ok := errors.AsType[refusal](err); ok && refused.outcome == Frozen && c.Sampler.Traits().Bounded {
		patience, effort = 16*patience, 6
		steady, path, err = sp.send(start, 0, patience, effort)
	}
	if err != nil || !path || sp.dim == 1 {
		return steady, err
	}
	// The path may part at a crest, or depend on noise across it. Two scouts with opposite noise show that.
	jostled := func(first, count int) ([]sample, error) {
		samples, err := parallel.Map(ctx, c.Options.Threads, count, func(i int) (sample, error) {
			s, _, err := sp.send(start, float64((first+i)/2+1)*float64(1-i%2*2), patience, effort)
			if refused, ok := errors.AsType[refusal](err); ok && refused.outcome == Unknown {
				return sample{}, nil
			} else if ok {
				return sample{}, refuse(Unknown, "its path depends on its noise, and on one that it may take %s", refused.reason)
			}
			return s, err
		})
		return slices.DeleteFunc(samples, func(s sample) bool { return s.runs == nil }), err
	}
	others, err := jostled(0, 2)
	if err != nil || !slices.ContainsFunc(others, steady.differsFrom) {
		return steady, err
	}
	more, err := jostled(2, manyScouts-2)
	if others = append(others, more...); err == nil && len(others) < manyScouts*7/8 {
		err = refuse(Unknown, "its path depends on its noise, and some that it may take cannot be followed")
	}
	if err != nil {
		return sample{}, err
	}
	return steady.reconciled(others), nil
}

// differsFrom reports whether two medians are further apart than their errors and the spread of the runs explain.
func (s sample) differsFrom(other sample) bool {
	sorted := s.sorted()
	spread := math.Log(quantile(sorted, 0.84) / quantile(sorted, 0.5))
	return !(math.Abs(math.Log(other.median()/s.median())) <= 0.01+2*spread+4*math.Hypot(s.doubt, other.doubt))
}

// reconciled keeps the careful prediction if nearly all of the rough ones bear it out, and otherwise mixes those.
func (s sample) reconciled(others []sample) sample {
	mixed, logs, differing := sample{shares: others[0].shares}, make([]float64, len(others)), 0
	for i, other := range others {
		if logs[i], mixed.doubt = math.Log(other.median()), mixed.doubt+other.doubt/float64(len(others)); s.differsFrom(other) {
			differing++
		}
	}
	if differing <= len(others)/20 {
		return s
	}
	for k := range pathRuns / len(others) {
		for _, other := range others {
			mixed.runs = append(mixed.runs, other.runs[k%len(other.runs)])
		}
	}
	// The scouts, and not the runs, are what is independent.
	slices.Sort(logs)
	mixed.medianDoubt = max(quantileError(logs, 0.5), stat.StdDev(logs, nil)/float64(len(logs)))
	return mixed
}

// send follows a path, and reports whether noise could have moved it. A jostled scout is rough, and its sign reverses the noise.
func (sp *space) send(start model.Point, jostle float64, patience int64, effort float64) (sample, bool, error) {
	size := math.Sqrt(sp.cost / 8)
	s := &scout{
		space: sp, key: sp.chain.Key("scout").Derive(math.Float64bits(jostle)), care: 1, jostle: jostle, patience: patience, ladder: -1, seen: start,
		budget: effort * pathWork * max(min(size, 10), 1), anchorCost: 4e3 * sp.cost, driftCost: 6e3 * sp.cost, tile: sp.chain.NewRunner(lanes),
	}
	if s.limit = 8*s.budget + (100*s.driftCost+s.budget/4)*math.Log(2+sp.distance(start)); jostle != 0 {
		s.care, s.budget = roughCare, s.budget/8
	}
	if sp.langevin {
		s.slopes = sp.chain.NewSlopes(lanes)
	}
	end, err := s.follow(start)
	if refused, _ := errors.AsType[refusal](err); refused.outcome == Unknown {
		if at, rests := s.resting(s.seen); rests {
			err = refuse(Stranded, "it comes to rest about %v", at)
		}
	}
	switch {
	case errors.Is(err, chain.ErrEscaped):
		return sample{}, false, refuse(Never, "a burst of the chain ran off to infinity")
	case isUnreadable(err):
		return sample{}, false, refuse(Unknown, "its path cannot be followed: %v", err)
	case err != nil:
		return sample{}, false, err
	}
	joined, err := s.join(end, sp.goal.Distance(start.Float64s()))
	if err == nil && !(joined.doubt <= worstDoubt) && jostle == 0 {
		err = refuse(Unknown, "a prediction would have an error of %.0f%%", 100*joined.doubt)
	}
	return joined, len(s.nodes) > 1 && slices.ContainsFunc(s.nodes, node.takesNoise), err
}

// resting returns where chains from a point settle, if they move and yet neither travel, spread nor enter the goal.
func (s *scout) resting(at model.Point) (model.Point, bool) {
	c, err := s.newCloud(at)
	if err != nil {
		return at, false
	}
	steps := int64(s.affordable() / 4)
	early, err := c.advance(steps)
	if err != nil {
		return at, false
	}
	late, err := c.advance(3 * steps)
	if err != nil {
		return at, false
	}
	travel, _ := centred(difference(late, early))
	_, before := centred(early)
	centre, after := centred(late)
	at = s.move(at, centre)
	return at, spreadOf(after) < 1.3*spreadOf(before) && norm(travel) < spreadOf(after) && stirred(difference(late, early)) > 0.9 && !s.goal.holds(at)
}

// join puts the path before the runs that go on from its end.
func (s *scout) join(end sample, radius float64) (sample, error) {
	count, after := len(end.runs), end.median()
	whole, c := sample{shares: map[Method]float64{}}, &clock{left: []float64{0}}
	if len(s.nodes) > 1 {
		var err error
		if c, err = s.newClock(); err != nil {
			return sample{}, err
		}
		if count = max(count, pathRuns/int(s.care)); s.care == 1 && c.variance[0] > 0.01*c.left[0] {
			count = max(count, 4*pathRuns)
		}
	}
	whole.runs = newRuns(count, radius)
	random := s.nextKey().Rand()
	for i := range whole.runs {
		r := &whole.runs[i]
		if r.steps = s.nodes[0].time; len(s.nodes) > 1 { // the first burst has its noise too
			r.steps *= math.Exp(min(math.Sqrt(c.variance[0]/max(r.steps, 1)), 0.5) * random.NormFloat64())
		}
		c.run(r, random)
		r.then(end.runs[i%len(end.runs)])
	}
	for _, n := range s.nodes {
		whole.shares[n.method] += n.time
	}
	for method, share := range end.shares {
		whole.shares[method] += share * min(after, math.MaxFloat64)
	}
	if median := whole.median(); !math.IsInf(median, 1) && median > 0 {
		reused := quantileError(end.sorted(), 0.5) * math.Sqrt(1-float64(len(end.runs))/float64(count))
		whole.doubt = math.Hypot(c.doubt, math.Hypot(after*end.doubt, reused)) / median
	}
	return whole, nil
}

// affordable is the steps that the last stretch may take.
func (s *scout) affordable() float64 {
	leapfrogs := max(s.chain.Sampler.Traits().Leapfrogs, 1<<min(s.chain.Sampler.Traits().MaxDepth, 5))
	return max(finishWork/finishChains/s.cost/float64(leapfrogs), 400)
}

// finish simulates the last stretch, and reports whether the chains came in.
func (s *scout) finish(starts []model.Point, chains int, elapsed float64) (sample, bool, error) {
	if s.care > 1 {
		chains = pilotChains
	}
	last, err := newSimulation(s.chain, s.goal, starts, chains, s.nextKey())
	if err != nil {
		return sample{}, false, err
	}
	work := max(finishWork, 4*costly(s.chain, finishChains)) * float64(chains) / finishChains
	var end sample
	for _, effort := range []float64{1, 6} {
		if err := last.advance(s.ctx, effort*work); err != nil {
			return sample{}, false, err
		}
		end = last.sample()
		for _, i := range last.Running {
			// One that has wandered off is on an excursion, which beside the long way in is short.
			if float64(last.Steps) < elapsed/100 && s.distance(last.Travellers[i].At) > 3*s.distance(starts[i%len(starts)]) {
				end.runs[i].steps = float64(last.Steps)
			}
		}
		if arrived := end.arrived(); arrived == 1 || arrived < 0.1 {
			break
		}
	}
	s.work, s.seen = s.work+last.work, starts[0]
	return end, end.arrived() >= 0.9, nil
}
