package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
)

func flowCommand() *cobra.Command {
	var ball float64
	j := newJob(&cobra.Command{
		Use:   "flow [MODEL] --from X",
		Short: "Follow every fluid limit from a point",
		Example: `  fluidlim flow wedge --from 0.6,0.8
  fluidlim flow weibull-mixture --set alpha=0.2 --from 1,1 --ball 0.1 --out branches.csv`,
	}, func(ctx context.Context, j *job) error {
		from, err := j.point("from")
		if err != nil {
			return err
		}
		var result fluidlim.Limits
		err = j.withTable(j.thenParameters("branch", "probability", "time"), func(out *csvFile) (err error) {
			result, err = fluidlim.Flow(ctx, j.problem, from, ball, j.settings)
			for i, b := range result.Branches {
				for k, position := range b.Path {
					err = cmp.Or(err, out.write(strconv.Itoa(i+1), append([]float64{float64(b.Probability), b.Times[k]}, position...)...))
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeFlow(p, result) })
	})
	j.Flags().String("from", "", "the starting `point`, with commas between its coordinates")
	j.Flags().Float64Var(&ball, "ball", 0, "stop in the ball of this `radius` (default: drain to the origin)")
	j.Flags().String("out", "", "write the paths to this CSV `file`")
	cobra.CheckErr(j.MarkFlagRequired("from"))
	return j.withSharedFlags()
}

func describeFlow(p *page, r fluidlim.Limits) {
	if len(r.Branches) == 0 {
		p.row("Limit", "none: %s", r.Reason)
		return
	}
	p.row("Time scale", "β = %.4g: from r times this start, time t is t·%s steps", r.Beta, radiusTo(1+r.Beta))
	for i, b := range r.Branches {
		switch label := fmt.Sprint("Branch ", i+1); {
		case len(r.Branches) == 1:
			p.row("Limit", "%s", describeBranch(b, r.Ball))
		case b.Probability.Known():
			p.row(label, "with probability %.3f ± %.3f, %s", b.Probability, b.ProbabilityStdErr, describeBranch(b, r.Ball))
		default:
			p.row(label, "with a probability too costly to measure, %s", describeBranch(b, r.Ball))
		}
	}
}

func describeBranch(b flow.Branch, ball float64) string {
	heading, last := drift.FormatDirection(b.Heading), b.Times[len(b.Times)-1]
	when := fmt.Sprintf("%.5g", last)
	if b.TimeStdErr > 0 {
		when = withError(last, b.TimeStdErr)
	}
	if b.Cycle.Known() {
		heading += fmt.Sprintf(", in cycles that each multiply the radius by %.3g", b.Cycle)
	} else if b.Slides && !b.Held() {
		heading += ", after sliding on a face or a jump"
	}
	switch {
	case b.Ending == flow.Escapes:
		return "leaves for infinity along " + heading
	case b.Ending == flow.Singular:
		return fmt.Sprintf("ends at time %.5g on the singular direction %s, which attracts: no steady speed along it was measured", last, heading)
	case b.Ending == flow.Face:
		return fmt.Sprintf("ends at time %.5g on a face of the state's cone, along %s: no steady speed along it was measured", last, heading)
	case b.Ending == flow.Stalls:
		return fmt.Sprintf("stands still from time %.5g: the drift there is of lower order", last)
	case b.Ending == flow.Unresolved:
		return fmt.Sprintf("could not be followed past time %.5g, along %s", last, heading)
	case ball > 0:
		return fmt.Sprintf("enters the ball of radius %g at time %s, along %s", ball, when, heading)
	}
	return fmt.Sprintf("drains to the origin at time %s, along %s", when, heading)
}
