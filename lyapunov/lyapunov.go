// Package lyapunov checks drift conditions for a function V, outside a ball.
//
// The one-step condition is PV ≤ V − φ(V). The state-dependent one lets the chain run until it has
// come a share of the way in. Both are read at sampled places, so what is found is evidence and no proof.
package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A Condition is what was found of one drift condition.
type Condition struct {
	// Holds is nil where that cannot be told. Reason gives the evidence.
	Holds  *bool  `json:"holds"`
	Reason string `json:"reason"`
	// Exponent is the e in φ(V) = c·Vᵉ, in the worst place, and ExponentError what it may still change by further out.
	Exponent      maybe.Number `json:"exponent"`
	ExponentError maybe.Number `json:"exponent_error"`
	// Radius is that from which it was seen to hold.
	Radius maybe.Number `json:"radius"`
	// Where is a point at which it fails or is in doubt, and otherwise one at which it is weakest.
	Where []float64 `json:"where"`
	// Rate is the convergence that follows, if the ball is petite and the chain irreducible and aperiodic.
	Rate stability.Rate `json:"rate"`
}

// OneStep is PV ≤ V − φ(V), for φ(V) = Constant·V^Exponent/(log V)^LogExponent.
type OneStep struct {
	Condition
	Constant    maybe.Number `json:"constant"`
	LogExponent maybe.Number `json:"log_exponent"`
	// Places is the number of rays, ridges and faces that were read, out to the radius Reach.
	Places int     `json:"places"`
	Reach  float64 `json:"reach"`
}

// StateDependent is E V(Φ_τ) ≤ ρ·V(x) with E Σ_{k<τ} c·V(Φₖ)^Exponent ≤ (1 − ρ)·V(x).
// Here τ is the first k with |Φₖ| ≤ λ|x|, cut off at Cutoff·|x|^(1+β).
type StateDependent struct {
	Condition
	// Contraction is the least ρ far out.
	Contraction maybe.Number `json:"contraction"`
	Lambda      float64      `json:"lambda"`
	Cutoff      maybe.Number `json:"cutoff"`
}

// A Finding is about one V.
type Finding struct {
	V              string         `json:"v"`
	OneStep        OneStep        `json:"one_step"`
	StateDependent StateDependent `json:"state_dependent"`
	// Rate is the better of the two.
	Rate stability.Rate `json:"rate"`
}

// A Result is the finding for the user's V, or else the best of those that were Tried.
type Result struct {
	Finding
	Tried []Finding `json:"tried"`
}

var noRate = stability.Rate{Kind: stability.RateUnknown, Exponent: maybe.None(), TheoremExponent: maybe.None()}

func undecided() Condition {
	return Condition{Exponent: maybe.None(), ExponentError: maybe.None(), Radius: maybe.None(), Rate: noRate}
}

// Check judges V on a chain with that verdict. If V is nil it tries the usual functions.
func Check(ctx context.Context, c *chain.Chain, v *model.Observable, name string, verdict stability.Result) (Result, error) {
	t, err := newTerritory(ctx, c, verdict)
	if err != nil {
		return Result{}, err
	}
	if v != nil {
		finding, err := t.judge(ctx, newFunction(name, v))
		return Result{finding, []Finding{}}, err
	}
	var r Result
	for _, f := range t.candidates() {
		finding, err := t.judge(ctx, f)
		if err != nil {
			return r, err
		}
		r.Tried = append(r.Tried, finding)
	}
	if verdict.Fluid.Time.Known() {
		finding, err := t.judgeDrainTime(ctx)
		if err != nil {
			return r, err
		}
		r.Tried = append(r.Tried, finding)
	}
	r.Finding = slices.MaxFunc(r.Tried, func(a, b Finding) int {
		return cmp.Or(compareRates(a.Rate, b.Rate), a.OneStep.rank()-b.OneStep.rank(), a.StateDependent.rank()-b.StateDependent.rank())
	})
	return r, nil
}

func (t *territory) judge(ctx context.Context, v *function) (f Finding, err error) {
	f.V = v.name
	if err := t.checkPositive(v); err != nil {
		return f, err
	}
	if f.OneStep, err = t.oneStep(ctx, v); err != nil {
		return f, err
	}
	f.StateDependent, err = t.stateDependent(ctx, v, f.OneStep)
	f.Rate = slices.MaxFunc([]stability.Rate{f.OneStep.Rate, f.StateDependent.Rate}, compareRates)
	return f, err
}

func (c Condition) holds() bool { return c.Holds != nil && *c.Holds }

func (c Condition) rank() int {
	if c.holds() {
		return 1
	}
	return 0
}

// compareRates puts the faster last. Exponents within 5% are a tie.
func compareRates(a, b stability.Rate) int {
	kinds := []string{stability.RateUnknown, stability.RatePower, stability.RateStretched, stability.RateGeometric}
	if order := slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind); order != 0 || !(math.Abs(float64(a.Exponent/b.Exponent)-1) > 0.05) {
		return order
	}
	return cmp.Compare(a.Exponent, b.Exponent)
}

// rate is what φ(V) = Vᵉ/(log V)ᵐ gives (Douc, Fort, Moulines and Soulier, 2004).
func (t *territory) rate(e, m float64) stability.Rate {
	rate := noRate
	switch {
	case e < tolerance:
	case e < 1:
		rate.Kind, rate.Exponent = stability.RatePower, maybe.Number(e/(1-e))
	case m > 0:
		rate.Kind, rate.Exponent = stability.RateStretched, maybe.Number(1/(1+m))
	case t.verdict.Ergodicity != stability.Subgeometric: // at a pole, the ball is not petite
		rate.Kind = stability.RateGeometric
	}
	return rate
}

// tolerance is the least difference between exponents that counts.
const tolerance = 0.02
