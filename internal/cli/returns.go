package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
)

func returnsCommand() *cobra.Command {
	var excursion fluidlim.Excursion
	j := newJob(&cobra.Command{
		Use:   "returns [MODEL] --ball R [--from X]",
		Short: "Estimate a sum of rate times weight up to the return to a ball, and whether it is finite",
		Example: `  fluidlim returns wedge --from 10,10 --ball 2 --rate '1.02^k'
  fluidlim returns queue --from 0 --ball 0 --weight waiting`,
	}, func(ctx context.Context, j *job) (err error) {
		if j.Flags().Changed("from") {
			if excursion.From, err = j.point("from"); err != nil {
				return err
			}
		}
		result, err := fluidlim.Returns(ctx, j.problem, excursion, j.settings)
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeReturns(p, result) })
	})
	flags := j.Flags()
	flags.String("from", "", "the `point` to start from (default: the worst in the ball)")
	flags.Float64Var(&excursion.Ball, "ball", 0, "the `radius` of the ball to return to")
	flags.Var(&formulaText{&excursion.Rate}, "rate", "ρ ≥ 0 in the step k (default 1)")
	flags.Var(&formulaText{&excursion.Weight}, "weight", "f ≥ 0 in the parameters (default 1)")
	cobra.CheckErr(j.MarkFlagRequired("ball"))
	return j.withSharedFlags()
}

// answer words a finding that may be undecided.
func answer(known *bool, yes, no string) string {
	switch {
	case known == nil:
		return "cannot be told"
	case *known:
		return yes
	}
	return no
}

func describeReturns(p *page, r fluidlim.ReturnSum) {
	orOne := func(formula *string) string {
		if formula == nil {
			return "1"
		}
		return shorten(*formula, 30)
	}
	p.row("Asked", "E Σ ρ(k)·f(Φₖ) before the return to the ball of radius %g, for ρ = %s and f = %s", r.Ball, orOne(r.Rate), orOne(r.Weight))
	p.row("From", "%s%s", model.FormatVector(r.From), map[bool]string{true: ", the worst start that a search of the ball found"}[r.Supremum])
	p.row("Finite", "%s: %s", answer(r.Finite, "yes", "no"), r.Reason)
	if r.Sum.Known() {
		p.row("Sum", "%s%s", withError(float64(r.Sum), r.StdErr), map[bool]string{true: ", as far as was simulated: the true sum may be infinite"}[r.Finite == nil])
	}
	if r.Extrapolated > 0.001 {
		p.row("", "%.2g%% of it is extrapolated", 100*r.Extrapolated)
	}
	if r.Stationary.Known() && r.Weight != nil {
		p.row("Stationary", "π(f) = %s, by Kac's formula", withError(float64(r.Stationary), r.StationaryStdErr))
	}
	p.row("Method", "%d chains, split as they grow rare, for up to %d steps; ± is a standard error, and none of this is a proof", r.Chains, r.Horizon)
	p.rows("Note", r.Notes...)
}
