package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/model"
)

func logpCommand() *cobra.Command {
	j := newJob(&cobra.Command{
		Use:   "logp [MODEL] --at X",
		Short: "Evaluate the log density and its gradient, with constants and Jacobian",
		Example: `  fluidlim logp wedge --at 3,1
  fluidlim logp eight-schools --at mu=4,tau=0.1`,
	}, func(ctx context.Context, j *job) error {
		at, err := j.point("at")
		if err != nil {
			return err
		}
		result, err := fluidlim.LogDensity(ctx, j.problem.Model, at)
		if err != nil {
			return err
		}
		return show(j.OutOrStdout(), j.json, result, func(p *page) {
			p.row("Target", "%s", shorten(j.title, 70))
			p.row("Parameters", "%s", model.ListNames(result.Parameters))
			p.blank()
			p.row("At", "%s", model.FormatVector(result.At))
			if result.Reason != "" {
				p.row("log π", "none: %s", result.Reason)
				return
			}
			p.row("log π", "%.12g", result.LogP)
			if box := j.problem.Model.Function(); box == nil || box.HasSlopes() {
				p.row("Gradient", "%s", model.FormatVector(plain(result.Gradient)))
			}
		})
	})
	j.Flags().String("at", "", "the `point`: coordinates with commas between them, or names such as tau=0.1,mu=3")
	cobra.CheckErr(j.MarkFlagRequired("at"))
	return j.withSharedFlags()
}
