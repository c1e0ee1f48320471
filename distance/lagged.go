package distance

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/moments"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

// CouplingWork describes the pairs behind a bound.
type CouplingWork struct {
	Pairs int   `json:"pairs"`
	Lag   int64 `json:"lag"`
	// Longest is the most steps that a pair took to meet.
	Longest int64 `json:"longest"`
	// Floor is the least bound that so many pairs can support. No value is given below it.
	Floor float64 `json:"floor"`
}

// A lagged is a run of pairs whose first chain is some steps ahead. The distances between the laws
// at n + j·lag and n + (j + 1)·lag add up to a bound, and a pair that has met adds to none of them.
type lagged struct {
	*task
	coupler
	sizes []float64
	lag   int64
	due   map[int64][]int // the indices of Steps, by their remainder over the lag
}

const (
	pilotPairs, mostPairs = 128, 1 << 15
	pairsInJob            = 512
)

func (t *task) byCoupling(ctx context.Context, r *Result) (values, errs []float64, err error) {
	if t.mayLackMean {
		return nil, nil, obstacle("the weight is not known to have a mean under the stationary law, and a sample would not show that it has none")
	}
	l := &lagged{task: t, sizes: t.chain.Sampler.Scale().Sizes()}
	if l.coupler, err = newCoupler(ctx, t.chain); err != nil {
		return nil, nil, err
	}
	perPair, err := l.findLag(ctx)
	if err != nil {
		return nil, nil, err
	}
	count := max(2*pilotPairs, min(int(usualWork/2/perPair), mostPairs, 4_000_000/(2*len(t.start)+len(t.Steps))))
	pairs, _, err := l.run(ctx, 2*l.lag, count, math.MaxInt64, 5*usualWork+20*perPair*float64(count))
	if err != nil {
		return nil, nil, err
	}
	var sums moments.Vector
	work, typical := &CouplingWork{Pairs: count, Lag: l.lag}, 0.0
	weigh := t.weigher()
	for _, q := range pairs {
		if !q.met {
			return nil, nil, obstaclef("a pair of chains was still apart after %d steps, so the bound is not known", q.steps)
		}
		f, err := weigh(q.x)
		if err != nil {
			return nil, nil, err
		}
		sums.Add(q.sums...)
		work.Longest, typical = max(work.Longest, q.steps), typical+f/float64(count)
	}
	// An event that none of N pairs shows may still have the chance 3/N.
	floor := 2 * typical * 3 / float64(count)
	values, errs = sums.Mean(), sums.StdErr()
	for i := range values {
		if values[i] < floor {
			values[i], errs[i] = floor, max(errs[i], floor/2)
		}
	}
	if work.Floor, r.Coupling = floor, work; t.Weight == nil {
		work.Floor /= 2
	}
	return values, errs, nil
}

// findLag doubles the lag until nearly all pairs meet within as many steps again. The bound is then
// close to the chance of being apart. It returns the work that a pair took.
func (l *lagged) findLag(ctx context.Context) (perPair float64, err error) {
	for lag, total := int64(8), 0.0; ; lag *= 2 {
		pairs, work, err := l.run(ctx, lag, pilotPairs, lag, mostWork/4)
		if err != nil && err != errUnmoved && err != errUnvisited {
			return 0, err
		}
		apart := len(slices.DeleteFunc(pairs, func(q pair) bool { return q.met }))
		if err == nil && apart <= 1 {
			return work / pilotPairs, nil
		}
		if total += work; total > mostWork/8 {
			return 0, cmp.Or(err, obstaclef("%d of %d pairs of chains were still apart after %d steps", apart, pilotPairs, lag))
		}
	}
}

// Two chains that have been nowhere meet at once, and only rare pairs would show the truth.
var (
	errUnmoved   = obstacle("some coordinate of the chain has not left the start")
	errUnvisited = obstacle("the chain does not reach every mode of the target, and pairs that meet within one would hide that")
)

// run follows so many pairs at a lag, for at most so many steps and about so much work.
func (l *lagged) run(ctx context.Context, lag int64, count int, steps int64, allowed float64) (pairs []pair, work float64, err error) {
	c, key := l.chain, l.chain.Key("coupling").Derive(uint64(lag)).Derive(uint64(count))
	l.lag, l.due = lag, map[int64][]int{}
	for i, n := range l.Steps {
		l.due[n%lag] = append(l.due[n%lag], i)
	}
	plan := ensemble.Plan{Key: key.Named("lead"), Task: "running chains ahead", Chains: count, Steps: lag, Start: func(int) model.Point { return l.From }}
	err = ensemble.Run(ctx, c, plan, func(o ensemble.Outcome) error {
		pairs = append(pairs, pair{x: slices.Clone(o.Position)})
		work += (c.StepCost() + float64(len(l.start))) * max(o.Trees.Leapfrogs, float64(lag)*float64(max(c.Sampler.Traits().Leapfrogs, 1)))
		return nil
	})
	if err == nil && count == pilotPairs {
		err = l.checkTravel(pairs)
	}
	if err != nil {
		return pairs, work, err
	}
	jobs := slices.Collect(slices.Chunk(pairs, pairsInJob))
	works, err := parallel.Map(ctx, c.Options.Threads, len(jobs), func(i int) (float64, error) {
		defer c.Options.Progress("coupling chains", int64(i+1), int64(len(jobs)))
		p := l.newPairing()
		err := p.run(ctx, jobs[i], key.Derive(uint64(i)), steps, allowed*float64(len(jobs[i]))/float64(count)+usualWork)
		return p.spent(), err
	})
	return pairs, work + floats.Sum(works), err
}

// checkTravel makes sure that the first chains have left the start, and have shared themselves among the modes.
func (l *lagged) checkTravel(pairs []pair) error {
	for i, x := range l.start {
		stayed := len(slices.DeleteFunc(slices.Clone(pairs), func(q pair) bool { return q.x[i] != x }))
		if stayed == len(pairs) || stayed > 0 && !l.chain.Model.IsChain() { // a user's own chain may have come back
			return errUnmoved
		}
	}
	if len(l.modes) < 2 {
		return nil
	}
	frame := tail.NewFrame(l.chain.Sampler.Scale(), l.start, nil)
	for _, mode := range l.modes {
		visitors := 0.0
		for _, q := range pairs {
			if !slices.ContainsFunc(l.modes, func(other tail.Mode) bool { return frame.Between(q.x, other.Point) < frame.Between(q.x, mode.Point) }) {
				visitors++
			}
		}
		if mode.Share > 0.01 && visitors < mode.Share*float64(len(pairs))/4 {
			return errUnvisited
		}
	}
	return nil
}
