package cli

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/lyapunov"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

func lyapunovCommand() *cobra.Command {
	var v string
	j := newJob(&cobra.Command{
		Use:   "lyapunov [MODEL] [--v F]",
		Short: "Check the drift conditions for a function V outside a ball",
		Example: `  fluidlim lyapunov wedge --v 'x1^2 + x2^2'
  fluidlim lyapunov weibull-mixture`,
	}, func(ctx context.Context, j *job) error {
		result, err := fluidlim.Lyapunov(ctx, j.problem, v, j.settings)
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeConditions(p, result) })
	})
	j.Flags().Var(&formulaText{&v}, "v", "V > 0 in the parameters (default: the best of |x|^p, π^-s and the time to drain)")
	j.Flags().Var(&positive{&j.settings.Lambda}, "lambda", "the share of its radius at which the chain has come in (default 0.5)")
	return j.withSharedFlags()
}

func describeConditions(p *page, r fluidlim.DriftConditions) {
	p.row("V", "%s", shorten(r.V, 70))
	one, stopped := r.OneStep, r.StateDependent
	phi := fmt.Sprintf("%.3g·V^%.3g", one.Constant, rounded(one.Exponent))
	if one.LogExponent > 0 {
		phi = fmt.Sprintf("%.3g·V/(log V)^%.3g", one.Constant, one.LogExponent)
	}
	describeCondition(p, "One step", one.Condition, "PV ≤ V − "+phi)
	describeCondition(p, "Stopped", stopped.Condition, fmt.Sprintf("E V(Φ_τ) ≤ ρV for any ρ > %.3g, with a sum of c·V^%.3g,", stopped.Contraction, rounded(stopped.Exponent)))
	p.row("Rate", "%s", impliedRate(r.Rate))
	label := "Tried"
	for _, f := range r.Tried {
		p.row(label, "%s: one step %s, stopped %s; rate %s", f.V, answer(f.OneStep.Holds, "holds", "fails"), answer(f.StateDependent.Holds, "holds", "fails"), impliedRate(f.Rate))
		label = ""
	}
	p.row("Method", "V is read at sampled places and along fluid limits: this is evidence, not a proof")
}

func describeCondition(p *page, label string, c lyapunov.Condition, statement string) {
	p.row(label, "%s: %s", answer(c.Holds, "holds", "fails"), c.Reason)
	switch {
	case c.Holds == nil || !*c.Holds:
		if c.Where != nil {
			p.row("", "at %s", model.FormatVector(c.Where))
		}
	case c.Radius.Known():
		p.row("", "%s from radius %.3g; the exponent is ± %.1g", statement, c.Radius, c.ExponentError)
	default:
		p.row("", "%s from a radius that was not measured; the exponent is ± %.1g", statement, c.ExponentError)
	}
}

// rounded keeps three decimals, so that an exponent of 0 shows as that.
func rounded(exponent maybe.Number) float64 { return math.Round(1000*float64(exponent))/1000 + 0 }

func impliedRate(rate stability.Rate) string {
	if rate.Kind == stability.RateUnknown {
		return "none follows"
	}
	return "at least " + decayFormula(rate.Kind, float64(rate.Exponent), "c")
}
