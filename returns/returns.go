// Package returns estimates the sums E Σ ρ(k)·f(Φₖ) over k < τ, where τ is the first k ≥ 1 with Φₖ in a ball.
//
// A sample mean is always finite. Whether the sum is comes from the tail of τ: its
// kind from the stability analysis, and a geometric rate from chains that are split as they grow rare.
package returns

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A Request says which sum to estimate.
type Request struct {
	// Without From, it is the supremum over the ball.
	From model.Point
	Ball float64
	// Rate is ρ and Weight is f. Either may be nil, for 1.
	Rate, Weight *model.Observable
}

// A Result is a sum, and whether it is finite.
type Result struct {
	// From is the start. For a Supremum it is the worst that was found in the ball.
	From     []float64 `json:"from"`
	Supremum bool      `json:"supremum"`
	// Sum is absent if it is infinite, or out of reach of a simulation.
	Sum    maybe.Number `json:"sum"`
	StdErr maybe.Number `json:"stderr"`
	// Finite is nil where that cannot be told. Reason gives the evidence, which is numerical and no proof.
	Finite *bool  `json:"finite"`
	Reason string `json:"reason"`
	// Critical brackets the κ past which ρ(k) = κᵏ has no finite sum, where that was measured.
	Critical []maybe.Number `json:"critical_rate"`
	// Stationary is π(f) by Kac's formula, where the ball is one state.
	Stationary       maybe.Number `json:"stationary"`
	StationaryStdErr maybe.Number `json:"stationary_stderr"`

	Method string `json:"method"`
	// So many Chains were started, and followed for up to Horizon steps. Extrapolated is the share of the sum that lies beyond all that was simulated.
	Chains       int          `json:"chains"`
	Horizon      int64        `json:"horizon"`
	Extrapolated maybe.Number `json:"extrapolated"`
	Notes        []string     `json:"notes"`
}

// Work, in about nanoseconds. The most is spent only while chains have yet to come back, or the sum is rough.
const usualWork, mostWork = 3e9, 1.5e10

// A task is a request on a chain.
type task struct {
	Request
	chain   *chain.Chain
	verdict stability.Result
	// The growth of ρ and of f.
	rate, weight span
}

// Check refuses a ball that a chain on the model cannot enter.
func (r Request) Check(m *model.Model) error {
	switch step := m.Step(); {
	case !(r.Ball >= 0 && r.Ball <= model.MaxCoordinate):
		return fault.Inputf("the ball's radius must be a number of 0 or more, not %g", r.Ball)
	case step == nil && r.Ball == 0:
		return fault.Inputf("a sampler never lands on a single point, so the ball needs a radius above 0")
	case step != nil && floats.Norm(step.Clamp(make([]float64, m.Dim())), 2) > r.Ball:
		return fault.Inputf("the ball of radius %g holds no state: the nearest is %s", r.Ball, model.FormatVector(step.Clamp(make([]float64, m.Dim()))))
	}
	return nil
}

// Measure answers a checked request, for a chain with that verdict.
func Measure(ctx context.Context, c *chain.Chain, request Request, verdict stability.Result) (r Result, err error) {
	t := &task{Request: request, chain: c, verdict: verdict}
	if err := t.readGrowth(); err != nil {
		return r, err
	}
	start := request.From.Float64s()
	if request.From.Dim() == 0 {
		if start, err = t.worstStart(ctx); err != nil {
			return r, err
		}
	}
	r, s, err := t.from(ctx, start)
	if r.Supremum = request.From.Dim() == 0; err != nil || !c.Model.IsChain() || s.entry.state == nil || s.entry.several {
		return r, err
	}
	return r, t.kac(ctx, s.entry.state, &r)
}

// from estimates the sum from one start.
func (t *task) from(ctx context.Context, start []float64) (Result, *study, error) {
	none := maybe.None()
	r := Result{From: start, Sum: none, StdErr: none, Stationary: none, StationaryStdErr: none, Extrapolated: none, Method: "splitting", Notes: []string{}}
	s, err := t.study(ctx, [][]float64{start})
	if err != nil {
		return r, nil, err
	}
	e, err := t.gather(ctx, s)
	if err != nil {
		return r, nil, err
	}
	r.Finite, r.Reason = e.decide(t.rate, t.weight)
	if r.Chains, r.Horizon = studyCopies*studyChains, s.horizon(); e.measured {
		r.Critical = []maybe.Number{maybe.Number(math.Exp(e.low)), maybe.Number(math.Exp(e.high))}
	}
	if r.Finite != nil && !*r.Finite {
		return r, s, nil
	}
	return r, s, t.estimate(ctx, e, &r)
}

// kac fills in π(f) = E Σ f / E τ, if every return from a state is to that state.
func (t *task) kac(ctx context.Context, state []float64, r *Result) error {
	var sums [2]Result
	for i, weight := range []*model.Observable{nil, t.Weight} {
		plain := &task{Request: Request{From: model.NewPoint(state...), Ball: t.Ball, Weight: weight}, chain: t.chain, verdict: t.verdict}
		if sums[i] = *r; weight == t.Weight && t.Rate == nil && slices.Equal(state, r.From) {
			continue
		} else if sums[i] = sums[0]; i == 1 && weight == nil {
			continue
		}
		if err := plain.readGrowth(); err != nil {
			return err
		}
		var s *study
		var err error
		if sums[i], s, err = plain.from(ctx, state); err != nil || s.entry.several || !slices.Equal(s.entry.state, state) {
			return err
		}
	}
	time, total := sums[0], sums[1]
	if time.Finite == nil || !*time.Finite || total.Finite == nil || !*total.Finite {
		if t.Weight != nil {
			r.Notes = append(r.Notes, "the ball is one state, but π(f) is not known to be finite")
		}
		return nil
	}
	if r.Stationary, r.StationaryStdErr = total.Sum/time.Sum, 0; t.Weight != nil {
		r.StationaryStdErr = maybe.Number(math.Hypot(float64(total.StdErr), float64(r.Stationary*time.StdErr))) / time.Sum
	}
	return nil
}
