// Package burnin finds the steps that a chain takes from a start to a ball, or to the bulk of its target.
//
// Where that is cheap it simulates. From far away it predicts: it follows the path of
// the mean step in long leaps, measures the speed at the real radius, adds the noise
// along that path, and simulates only the end. Where the noise is as strong as the
// drift, it runs the diffusion that the chain follows, in steps that grow with the radius.
package burnin

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// A Mode chooses between simulation and prediction.
type Mode string

// The modes.
const (
	Auto     Mode = "auto" // simulate where that is cheap
	Simulate Mode = "simulate"
	Predict  Mode = "predict"
)

// A Request says where a burn-in starts and ends. The zero value goes from the worst of Stan's default starts to the bulk.
type Request struct {
	From model.Point
	// Ball is the radius of a closed ball about the origin; nil means the bulk.
	Ball *float64
	// Bulk, if given, saves finding it again.
	Bulk *Bulk
	Mode Mode // "" means Auto
	// Chains is the number in a simulation; 0 suits it to the cost.
	Chains int
}

// MinChains is the fewest that show a 90% range.
const MinChains = 20

// Check refuses what no chain could answer.
func (r Request) Check() error {
	switch {
	case r.Mode != "" && r.Mode != Auto && r.Mode != Simulate && r.Mode != Predict:
		return fault.Inputf("the method must be auto, simulate or predict, not %.40q", r.Mode)
	case r.Chains != 0 && r.Chains < MinChains:
		return fault.Inputf("a 90%% range needs at least %d chains, not %d", MinChains, r.Chains)
	case r.Chains != 0 && r.Mode == Predict:
		return fault.Inputf("a number of chains goes with a simulation, and the method here is predict")
	case r.Ball != nil:
		return ensemble.CheckBall(*r.Ball)
	}
	return nil
}

// Work is in the units of [chain.Chain.Cost], which are about nanoseconds.
const (
	pilotWork  = 2e7
	cheapWork  = 5e8  // for a simulation that is chosen over a prediction
	lastWork   = 4e9  // for one where no prediction can be trusted
	forcedWork = 6e10 // for one that was asked for

	pilotChains, fewChains, manyChains = 32, 256, 4096
)

// costly is the work for so many chains to take a hundred steps, which even a large model is allowed.
func costly(c *chain.Chain, chains int) float64 {
	leapfrogs := max(c.Sampler.Traits().Leapfrogs, 1<<min(c.Sampler.Traits().MaxDepth, 5))
	return min(100*float64(chains*leapfrogs)*c.Cost(), lastWork)
}

// Estimate finds the law of the first step, from 0, at which the chain is in the goal.
func Estimate(ctx context.Context, c *chain.Chain, r Request) (result Result, err error) {
	if err := r.Check(); err != nil {
		return Result{}, err
	}
	if err := c.Model.CheckState(r.From.Float64s()); err != nil {
		return Result{}, err
	}
	e := estimator{chain: c, Request: r, Result: Result{Ball: maybe.None(), Steps: noSteps(), Arrived: maybe.None(), Evaluations: maybe.None(), Methods: []Method{}, Curve: []CurvePoint{}}}
	if r.Ball != nil {
		e.Result.Ball, e.goal = maybe.Number(*r.Ball), goal{ensemble.Goal{Radius: *r.Ball}, c.Model, nil}
	} else {
		if e.Result.Bulk = r.Bulk; r.Bulk == nil {
			if e.Result.Bulk, err = FindBulk(ctx, c); errors.Is(err, ErrNoBulk) {
				return Result{}, fmt.Errorf("%w; give a radius with --ball", err)
			} else if err != nil {
				return Result{}, err
			}
		}
		e.goal = e.Result.Bulk.goal(c.Model)
	}
	if e.start = r.From; r.From.Dim() == 0 {
		if e.start, e.Starts, err = worstStart(ctx, c, e.goal); err != nil {
			return Result{}, err
		}
	}
	e.Result.From = e.start.Float64s()
	if err := e.estimate(ctx); err != nil {
		return Result{}, err
	}
	return e.Result, nil
}

type estimator struct {
	Request
	Result
	chain *chain.Chain
	goal  goal
	start model.Point
}

func (e *estimator) simulate(ctx context.Context, purpose string, chains int, work float64) (*simulation, error) {
	s, err := newSimulation(e.chain, e.goal, []model.Point{e.start}, chains, e.chain.Key(purpose))
	if err != nil {
		return nil, err
	}
	return s, s.advance(ctx, work)
}

func (e *estimator) estimate(ctx context.Context) error {
	if e.Mode == Simulate || e.Request.Chains > 0 {
		return e.bySimulation(ctx, 1000, forcedWork)
	}
	pilot, err := e.simulate(ctx, "pilot", pilotChains, max(pilotWork, costly(e.chain, pilotChains)))
	if err != nil {
		return err
	}
	tried := pilot.sample()
	// A random walk that seems frozen may only be on a narrow ridge.
	ended := len(pilot.Running) == 0 || pilot.frozen() && !e.chain.Sampler.Traits().Bounded
	if e.Mode != Predict && (ended || tried.arrived() >= 0.75) {
		chains := chainsFor(tried, pilot.work/pilotChains)
		return e.bySimulation(ctx, chains, max(2*cheapWork, 4*pilot.work*float64(chains)/pilotChains))
	}

	predicted, err := predict(ctx, e.chain, e.goal, e.start)
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case err != nil && !isRefusal:
		return err
	case isRefusal && (e.Mode == Predict || refused.outcome == Never && tried.arrived() == 0):
		e.Outcome, e.Reason, e.Predicted, e.Curve = refused.outcome, refused.reason, true, tried.curve()
		return nil
	case isRefusal:
		work := lastWork
		if refused.outcome != Unknown {
			work = 2 * cheapWork
		}
		if err := e.bySimulation(ctx, fewChains/2, max(work, costly(e.chain, fewChains))); err != nil || e.Outcome != Unknown {
			return err
		}
		e.Outcome, e.Reason = refused.outcome, refused.reason+"; "+e.Reason
		return nil
	}
	perStep := pilot.Work / pilotChains / float64(max(pilot.Steps, 1))
	if each := predicted.median() * perStep * e.chain.Cost(); e.Mode != Predict && each*fewChains <= cheapWork {
		exact := *e
		if err := exact.bySimulation(ctx, chainsFor(predicted, each), 3*cheapWork); err != nil {
			return err
		}
		// Its noise may be more than the prediction's error. It is still believed where the two disagree.
		steps, _ := predicted.summary()
		gap, noise := math.Abs(float64(exact.Steps.Median-steps.Median)), float64(exact.Steps.MedianStdErr)
		if gap > 4*math.Hypot(noise, float64(steps.MedianStdErr)) || exact.Steps.High.Known() && noise <= max(0.015*float64(steps.Median), float64(steps.MedianStdErr)) {
			*e = exact
			return nil
		}
	}
	e.report(predicted, refusal{Never, "the diffusion carries the other chains away"})
	if e.Predicted = true; !e.chain.Sampler.Traits().Hamiltonian() || e.chain.Sampler.Traits().Leapfrogs > 0 {
		e.Evaluations = e.Steps.Median * maybe.Number(max(e.chain.Sampler.Traits().Leapfrogs, 1))
	}
	return nil
}

// chainsFor aims at an error of 0.3% in the median, at so much work for each chain.
func chainsFor(s sample, each float64) int {
	sorted := s.sorted()
	wanted := float64(manyChains)
	if s.arrived() < 0.25 {
		wanted = fewChains
	} else if spread := (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / quantile(sorted, 0.5); spread < 1 {
		wanted = max(math.Pow(spread/0.003, 2), 4*fewChains)
	}
	chains := min(wanted, manyChains, cheapWork/each)
	if each*fewChains > lastWork { // a large model
		return int(max(lastWork/each, 2*pilotChains))
	}
	return int(max(chains, fewChains))
}

func (e *estimator) bySimulation(ctx context.Context, chains int, work float64) error {
	if e.Request.Chains > 0 {
		chains = e.Request.Chains
	}
	s, err := e.simulate(ctx, "burn-in", chains, work)
	if err != nil {
		return err
	}
	e.report(s.sample(), s.verdict())
	if e.Result.Chains, e.Evaluations = chains, finite(s.evaluations()); len(s.Running) > 0 {
		e.Steps.Followed = maybe.Number(s.Steps)
	}
	return nil
}

// report fills in the figures, and says what became of any runs that did not arrive.
func (e *estimator) report(s sample, rest refusal) {
	var heavy bool
	e.Steps, heavy = s.summary()
	e.Outcome, e.Arrived, e.Methods, e.Curve = Arrives, maybe.Number(s.arrived()), s.methods(), s.curve()
	if e.Arrived < 1 {
		e.Reason = rest.reason
	} else if heavy {
		e.Reason = "the tail of the steps is too heavy to show that they have a mean"
	}
	if !e.Steps.Median.Known() {
		e.Outcome, e.Steps = rest.outcome, noSteps()
	}
}
