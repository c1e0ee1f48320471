package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

func driftCommand() *cobra.Command {
	j := newJob(&cobra.Command{
		Use:   "drift [MODEL] --at X",
		Short: "Measure the mean step from a point, and the limit field there",
		Example: `  fluidlim drift wedge --at 3,1
  fluidlim drift weibull-mixture --at 3e13,1e14 --json`,
	}, func(ctx context.Context, j *job) error {
		at, err := j.point("at")
		if err != nil {
			return err
		}
		var result fluidlim.MeanStep
		err = j.withTable([]string{"parameter", "at", "drift", "stderr", "limit"}, func(out *csvFile) (err error) {
			result, err = fluidlim.Drift(ctx, j.problem, at, j.settings)
			for i := 0; i < at.Dim() && err == nil; i++ {
				limit := maybe.None()
				if result.Field != nil {
					limit = result.Field[i]
				}
				err = out.write(result.Parameters[i], at.At(i), float64(result.Drift[i]), float64(result.Estimate.StdErr[i]), float64(limit))
			}
			return err
		})
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeDrift(p, result) })
	})
	j.Flags().String("at", "", "the `point`, with commas between its coordinates")
	j.Flags().String("out", "", "write a row for each parameter to this CSV `file`")
	cobra.CheckErr(j.MarkFlagRequired("at"))
	return j.withSharedFlags()
}

func describeDrift(p *page, r fluidlim.MeanStep) {
	p.row("At", "%s", model.FormatVector(r.At))
	if r.Drift[0].Known() || r.Caveat == "" {
		p.row("Drift", "Δ = %s", vectorWithError(plain(r.Drift), r.Estimate.StdErr))
	}
	if r.Caveat != "" {
		p.row("Caveat", "%s", r.Caveat)
	}
	p.row(p.acceptance(), "%s", withError(r.Acceptance, maybe.Number(r.AcceptanceStdErr)))
	if r.Field == nil {
		p.row("Limit", "none: %s", r.Reason)
	} else {
		p.row("Limit", "h = %s, for β = %.4g", vectorWithError(plain(r.Field), r.Limit.StdErr), r.Beta)
	}
	if r.Listed {
		p.row("Measured", "all %d outcomes of a step, in %s arithmetic; ± is for rounding", r.Proposals, r.Arithmetic)
		return
	}
	p.row("Measured", "%d quasi-random proposals, in %s arithmetic; ± is a standard error", r.Proposals, r.Arithmetic)
}
