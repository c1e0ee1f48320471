package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/burnin"
	"github.com/fluidlim/fluidlim/distance"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/figure"
	"github.com/fluidlim/fluidlim/internal/fault"
)

func burninPlot() *cobra.Command {
	var request burnin.Request
	j := newPlot("burnin", "Draw the way from a start to a ball or the bulk, with its 90% range", "  fluidlim plot burnin wedge --from 600,800 --ball 10 --out burnin.svg",
		func(ctx context.Context, j *job) (f figure.Figure, err error) {
			if err := j.readGoal(&request); err != nil {
				return f, err
			}
			result, err := fluidlim.BurnIn(ctx, j.problem, request, j.settings)
			if err == nil && len(result.Curve) < 2 {
				err = fault.Inputf("there is no curve to draw: %s", cmp.Or(result.Reason, "the start is within the goal"))
			}
			return figure.Of(figure.BurnIn)(result.Result, err)
		})
	j.addBurnInFlags(&request)
	return j.withSharedFlags()
}

func tvPlot() *cobra.Command {
	const intervals = 16
	var decay fluidlim.Decay
	j := newPlot("tv", "Draw the distance to the stationary law against the steps", "  fluidlim plot tv queue --from 20 --steps 400 --out tv.svg",
		func(ctx context.Context, j *job) (f figure.Figure, err error) {
			if decay.From, err = j.point("from"); err != nil {
				return f, err
			}
			if len(decay.Steps) == 1 {
				decay.Steps = ensemble.EvenSteps(decay.Steps[0], intervals)[1:]
			}
			result, err := fluidlim.TV(ctx, j.problem, decay, j.settings)
			if err != nil {
				return f, err
			} else if result.Method == distance.None {
				return f, fault.Inputf("no distance is known, so there is nothing to draw: %s", strings.Join(result.Notes, "; "))
			}
			f = figure.TV(result.Result, result.Weight != nil)
			for _, note := range result.Notes {
				f.Caption += " Note: " + note + "."
			}
			return f, nil
		})
	j.addDecayFlags(&decay)
	j.Flag("steps").Usage += "; one number stands for 16 even ones up to it"
	return j.withSharedFlags()
}
