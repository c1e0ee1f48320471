// Package fluidlim finds the fluid limits of Markov chains, and what they say about convergence.
//
// Start a chain at radius r, divide space by r and time by r^(1+β), and as r
// grows its path becomes the solution of an ODE. If every such path flows home,
// the chain is stable, at a rate that β gives (Fort, Meyn, Moulines and
// Priouret, 2008). [Analyze] carries out the whole argument; [Drift], [Flow] and
// [Simulate] show its parts. The evidence is numerical, and is never a proof.
package fluidlim

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/stability"
)

// ErrInput matches, under [errors.Is], every error that is due to bad input.
var ErrInput = fault.ErrInput

// A Problem is a target and the sampler that runs on it, or a chain of the user's own with no sampler.
type Problem struct {
	Model   *model.Model
	Sampler sampler.Settings
	// Run, if given, is a finished run of that sampler. [Analyze] says how near it came to each finding.
	Run *stability.Run
}

// Settings say how to compute. The zero value gives the defaults.
type Settings struct {
	// Seed fixes every random choice. Threads and Kernels never change a result.
	Seed uint64
	// Threads is the number of cores to use; 0 means all.
	Threads int
	// Kernels is one of [chain.KernelSets]; "" means the fastest.
	Kernels string
	// Lambda is the radius, below 1, that stable limits must reach from the unit sphere; 0 means ½.
	Lambda float64
	// Budget bounds the evaluations of the density in [Analyze]; 0 means no bound.
	Budget int64
	// Progress, if given, hears of long work, from any goroutine.
	Progress func(task string, done, total int64)
}

// Schema is the version of the results' JSON form.
const Schema = 1

// A Header opens every result.
type Header struct {
	Schema     int      `json:"schema"`
	Parameters []string `json:"parameters"`
	Sampler    string   `json:"sampler"`
	Seed       uint64   `json:"seed"`
	// A black box is sound within TrustedRadius, and TrustedReason says what happens past it. A formula has neither.
	TrustedRadius maybe.Number `json:"trusted_radius"`
	TrustedReason *string      `json:"trusted_reason"`
}

func (p Problem) header(sampler string, s Settings) Header {
	return Header{Schema, p.Model.Parameters(), sampler, s.Seed, maybe.None(), nil}
}

// open checks that the points lie in the model's space, and builds the chain, after any warm-up.
func (p Problem) open(ctx context.Context, s Settings, points ...model.Point) (*chain.Chain, Header, error) {
	if p.Model == nil {
		return nil, Header{}, errNoModel
	}
	for _, point := range points {
		if err := p.Model.Check(point); err != nil {
			return nil, Header{}, err
		}
	}
	settings := p.Sampler.For(p.Model)
	step, err := settings.On(p.Model)
	if err != nil {
		return nil, Header{}, err
	}
	c, err := chain.New(p.Model, step, chain.Options{Seed: s.Seed, Threads: s.Threads, Kernels: s.Kernels, Progress: s.Progress})
	origin := ""
	if err == nil && settings.AutoScale {
		var settled bool
		c, settled, err = c.WarmedUp(ctx, settings.Covariance != nil)
		if origin = ", from a warm-up"; !settled {
			origin += " that did not settle"
		}
	}
	if err != nil {
		return nil, Header{}, err
	}
	header := p.header(c.Sampler.String()+origin, s)
	if b := c.BlackBox; b != nil {
		header.TrustedRadius, header.TrustedReason = maybe.Number(b.Radius), &b.Reason
	}
	if step := p.Model.Step(); step != nil && step.IsBlackBox() {
		header.TrustedRadius, header.TrustedReason = maybe.Number(c.PlainRadius()), new("a float64 state does not resolve a step of ordinary size")
	}
	return c, header, nil
}

// An Analysis is the result of [Analyze].
type Analysis struct {
	Header
	stability.Result
	Budget stability.Budget `json:"budget"`
}

// Analyze says whether the chain comes back from the tails, and how fast.
func Analyze(ctx context.Context, p Problem, s Settings) (Analysis, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (Analysis, error) { return p.analyze(ctx, s) })
}

func (p Problem) analyze(ctx context.Context, s Settings) (Analysis, error) {
	lambda, err := s.lambda()
	if err != nil {
		return Analysis{}, err
	}
	if err := p.check(s); err != nil {
		return Analysis{}, err
	}
	a := Analysis{Header: p.header("none: the budget ran out while it was being set up", s)}
	a.Result, a.Budget, err = stability.Within(ctx, p.Model, s.Budget, lambda, func(ctx context.Context, m *model.Model, meter *model.Meter) (stability.Result, error) {
		c, header, err := Problem{Model: m, Sampler: p.Sampler}.open(ctx, s)
		if err != nil || meter.Exceeded() {
			return stability.Result{}, err
		}
		a.Header, c.Fitted = header, p.Run != nil
		return stability.Analyze(ctx, c, lambda)
	})
	if err != nil {
		return Analysis{}, err
	}
	if p.Run != nil {
		a.Approached(*p.Run)
	}
	return a, nil
}

func (s Settings) lambda() (float64, error) {
	lambda := cmp.Or(s.Lambda, 0.5)
	if !(1e-6 <= lambda && lambda < 1) {
		return 0, fault.Inputf("lambda must be at least 1e-6 and below 1, not %g", lambda)
	}
	return lambda, nil
}

var errNoModel = fault.Inputf("the problem has no model")

func (p Problem) check(s Settings) error {
	switch {
	case p.Model == nil:
		return errNoModel
	case s.Budget < 0:
		return fault.Inputf("the budget must be a number of evaluations, or 0 for none, not %d", s.Budget)
	case p.Run == nil:
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Run.Values)) {
		if values := p.Run.Values[name]; len(values) != len(p.Run.Divergent) || !(floats.Norm(values, 1) < math.Inf(1)) {
			return fault.Inputf("the run must have one finite value of %.40q for each of the %d elements of Divergent", name, len(p.Run.Divergent))
		}
	}
	return nil
}

// A MeanStep is the result of [Drift].
type MeanStep struct {
	Header
	At []float64 `json:"at"`
	drift.Estimate
	// Beta scales the limit field. It is absent for a chain with no fluid limit.
	Beta maybe.Number `json:"beta"`
	drift.Limit
}

// Drift measures the mean step Δ(x), and the limit field h(x).
func Drift(ctx context.Context, p Problem, at model.Point, s Settings) (MeanStep, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (MeanStep, error) { return p.drift(ctx, at, s) })
}

func (p Problem) drift(ctx context.Context, at model.Point, s Settings) (MeanStep, error) {
	c, header, err := p.open(ctx, s, at)
	if err != nil {
		return MeanStep{}, err
	}
	if err := p.Model.CheckState(at.Float64s()); err != nil {
		return MeanStep{}, err
	}
	result := MeanStep{Header: header, At: at.Float64s()}
	if result.Estimate, err = drift.Measure(ctx, c, at); err != nil {
		return MeanStep{}, err
	}
	field, err := drift.Survey(ctx, c)
	if err != nil {
		return MeanStep{}, err
	}
	result.Beta = fluidBeta(field)
	result.Limit, err = field.Limit(ctx, result.At)
	return result, err
}

func fluidBeta(field *drift.Field) maybe.Number {
	if field.Obstacle != "" {
		return maybe.None()
	}
	return maybe.Number(field.Beta)
}

// Limits is the result of [Flow].
type Limits struct {
	Header
	Beta     maybe.Number  `json:"beta"`
	Ball     float64       `json:"ball"`
	Branches []flow.Branch `json:"branches"`
	// Reason says why there is no branch.
	Reason string `json:"reason,omitempty"`
}

// Flow returns every fluid limit from a point, until it enters the ball. A ball of 0 is the origin.
func Flow(ctx context.Context, p Problem, from model.Point, ball float64, s Settings) (Limits, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (Limits, error) { return p.flow(ctx, from, ball, s) })
}

func (p Problem) flow(ctx context.Context, from model.Point, ball float64, s Settings) (Limits, error) {
	c, header, err := p.open(ctx, s, from)
	if err != nil {
		return Limits{}, err
	}
	if !(ball >= 0) || math.IsInf(ball, 1) {
		return Limits{}, fault.Inputf("the ball's radius must be a number of 0 or more, not %g", ball)
	}
	field, err := drift.Survey(ctx, c)
	if err == nil {
		err = field.FindDensity(ctx)
	}
	if err != nil {
		return Limits{}, err
	}
	result := Limits{header, fluidBeta(field), ball, []flow.Branch{}, field.Unfollowable()}
	if result.Reason == "" {
		result.Branches, err = flow.Follow(ctx, field, from.Float64s(), flow.Settings{Ball: ball, Fine: true, Odds: true, Slide: true})
	}
	return result, err
}
