package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/burnin"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

func burninCommand() *cobra.Command {
	var request burnin.Request
	j := newJob(&cobra.Command{
		Use:   "burnin [MODEL] [--from X] [--ball R]",
		Short: "Count the steps from a start to a ball, or to the bulk of the target",
		Example: `  fluidlim burnin weibull-mixture --from 3e8,1e9 --ball 100
  fluidlim burnin model.stan --data data.json`,
	}, func(ctx context.Context, j *job) (err error) {
		if err := j.readGoal(&request); err != nil {
			return err
		}
		var result fluidlim.Wait
		err = j.withTable([]string{"steps", "radius", "low", "high"}, func(out *csvFile) (err error) {
			result, err = fluidlim.BurnIn(ctx, j.problem, request, j.settings)
			for _, point := range result.Curve {
				err = cmp.Or(err, out.write("", point.Steps, point.Radius, point.Low, point.High))
			}
			return err
		})
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeBurnIn(p, result.Result) })
	})
	j.addBurnInFlags(&request)
	j.Flags().String("out", "", "write the radius against the steps, with its 90% range, to this CSV `file`")
	return j.withSharedFlags()
}

func (j *job) addBurnInFlags(request *burnin.Request) {
	flags := j.Flags()
	flags.String("from", "", "the starting `point` (default: the worst of Stan's default starts)")
	flags.Float64("ball", 0, "stop in the ball of this `radius` about the origin (default: in the bulk)")
	flags.StringVar((*string)(&request.Mode), "method", string(burnin.Auto), "`name` one: simulate, predict, or auto to simulate where that is cheap")
	flags.Var(&count[int]{&request.Chains}, "chains", "simulate this many chains in full")
	j.complete("method", []string{string(burnin.Auto), string(burnin.Simulate), string(burnin.Predict)})
}

// readGoal takes the start and the ball from their flags, if they were given.
func (j *job) readGoal(request *burnin.Request) (err error) {
	if ball, _ := j.Flags().GetFloat64("ball"); j.Flags().Changed("ball") {
		request.Ball = &ball
	}
	if j.Flags().Changed("from") {
		request.From, err = j.point("from")
	}
	return err
}

// stepCount writes a number of steps: whole while that is short, and then to four digits.
func stepCount(steps maybe.Number) string {
	if steps < 1e6 {
		return fmt.Sprintf("%.0f", steps)
	}
	return fmt.Sprintf("%.4g", steps)
}

func stepsWithError(steps, stdErr maybe.Number) string {
	switch {
	case !stdErr.Known():
		return stepCount(steps)
	case stdErr < 10 || steps >= 1e6:
		return fmt.Sprintf("%s ± %.1g", stepCount(steps), stdErr)
	}
	return stepCount(steps) + " ± " + stepCount(stdErr)
}

var burnInMethods = map[burnin.Method]string{
	burnin.BySimulation:    "a simulation of the last stretch",
	burnin.ByDrift:         "the drift at the real radius",
	burnin.ByBursts:        "bursts of the chain along its path",
	burnin.ByExtrapolation: "a power law through bursts further in, since moves are too rare to see out there",
	burnin.ByDiffusion:     "the diffusion that the chain follows",
}

var burnInOutcomes = map[burnin.Outcome]string{
	burnin.Never:    "none: the chain does not come back",
	burnin.Frozen:   "none: the chain is frozen",
	burnin.Stranded: "none: the chain settles elsewhere",
	burnin.Unknown:  "unknown",
}

func describeBurnIn(p *page, r burnin.Result) {
	if s := r.Starts; s == nil {
		p.row("From", "%s", model.FormatVector(r.From))
	} else {
		p.row("From", "%s, the worst of %s in Stan's box (−2, 2)", model.FormatVector(r.From), fault.Count(s.Tried, "start"))
	}
	switch b := r.Bulk; {
	case b == nil:
		p.row("To", "the ball of radius %g", r.Ball)
	case b.LogDensity.Known():
		p.row("To", "the bulk: a box with %.0f%% of the mass, where log π is at least %.6g", 100*b.Mass, b.LogDensity)
	default:
		p.row("To", "the bulk: a box with %.0f%% of the mass, from %s to %s", 100*b.Mass, model.FormatVector(b.Lower), model.FormatVector(b.Upper))
	}
	if r.Outcome == burnin.Arrives {
		describeSteps(p, r)
	} else {
		p.rows("Steps", burnInOutcomes[r.Outcome])
		p.rows("Because", nameCoordinates(p.parameters, r.Reason)...)
	}
	if s := r.Starts; s != nil && s.Arrived < 1 {
		p.row("Any start", "%.0f%% of the chains from random starts arrived within %d steps", 100*s.Arrived, s.Followed)
	}
	if s := r.Starts; s != nil && s.Median.Known() {
		p.row("Typical", "a median of %s steps from a random start", stepCount(s.Median))
	}
	var methods []string
	for _, method := range r.Methods {
		methods = append(methods, burnInMethods[method])
	}
	if !r.Predicted {
		p.row("Method", "%s, simulated in full; ± is a standard error", fault.Count(r.Chains, "chain"))
	} else if methods != nil {
		p.row("Method", "predicted from %s; ± is a standard error", strings.Join(methods, ", and "))
	}
}

func describeSteps(p *page, r burnin.Result) {
	s := r.Steps
	if s.High.Known() {
		p.row("Steps", "%s at the median; 90%% of runs take from %s to %s", stepsWithError(s.Median, s.MedianStdErr), stepCount(s.Low), stepCount(s.High))
	} else {
		p.row("Steps", "%s at the median; 5%% of runs take under %s, and only %.0f%% were seen to arrive", stepsWithError(s.Median, s.MedianStdErr), stepCount(s.Low), 100*r.Arrived)
	}
	if s.Mean.Known() {
		p.row("Mean", "%s", stepsWithError(s.Mean, s.MeanStdErr))
	} else {
		p.row("Mean", "none: %s", r.Reason)
	}
	if r.Evaluations > s.Median {
		p.row("Cost", "%s evaluations of the gradient, at the median", stepCount(r.Evaluations))
	}
}
