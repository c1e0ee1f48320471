package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/internal/fault"
)

func simulateCommand() *cobra.Command {
	run := fluidlim.Run{Radius: 1, Chains: fluidlim.DefaultChains, Intervals: fluidlim.DefaultIntervals}
	var beta float64
	j := newJob(&cobra.Command{
		Use:   "simulate [MODEL] (--steps N | --from X --radius r --time T)",
		Short: "Run many chains, as they are or rescaled beside their fluid limit",
		Example: `  fluidlim simulate wedge --from 0.6,0.8 --radius 10000 --time 1
  fluidlim simulate weibull-mixture --radius 1000 --steps 2000 --chains 16 --out paths.csv`,
	}, func(ctx context.Context, j *job) (err error) {
		given := j.Flags().Changed
		if given("from") {
			if run.From, err = j.point("from"); err != nil {
				return err
			}
		}
		if given("beta") {
			run.Beta = &beta
		}
		if given("time") && !given("steps") && !given("radius") {
			return fault.Inputf("--time needs --radius, the r by which space and time are rescaled")
		}
		clocks := []string{"step", "time"}
		if !given("time") {
			clocks = clocks[:1]
		}
		var result fluidlim.Simulation
		err = j.withTable(j.thenParameters(append([]string{"chain"}, clocks...)...), func(out *csvFile) (err error) {
			if out != nil {
				run.Record = func(chain int, step int64, time float64, position []float64) error {
					return out.write(strconv.Itoa(chain+1), append([]float64{float64(step), time}[:len(clocks)], position...)...)
				}
			}
			result, err = fluidlim.Simulate(ctx, j.problem, run, j.settings)
			return err
		})
		if err != nil {
			return err
		}
		return j.show(result.Header, result, func(p *page) { describeSimulation(p, result) })
	})
	flags := j.Flags()
	flags.String("from", "", "start at radius times this `point` (default: spread over the sphere)")
	flags.Var(&positive{&run.Radius}, "radius", "the scale r of the start")
	flags.Var(&count[int64]{&run.Steps}, "steps", "run plain chains for this many steps")
	flags.Var(&positive{&run.Time}, "time", "run the rescaled process for time·r^(1+beta) steps")
	flags.Float64Var(&beta, "beta", 0, "the `exponent` of the time scale (default: the chain's own)")
	flags.Var(&count[int]{&run.Chains}, "chains", "the number of chains")
	flags.String("out", "", "write the paths to this CSV `file`")
	flags.Var(&count[int]{&run.Intervals}, "intervals", "how many even intervals of each path --out records")
	return j.withSharedFlags()
}

func describeSimulation(p *page, r fluidlim.Simulation) {
	p.row("Run", "%s of %s, in %s arithmetic", fault.Count(r.Chains, "chain"), fault.Count(int(r.Steps), "step"), r.Final.Arithmetic)
	if r.Time.Known() {
		p.row("Rescaled", "to time %g, with β = %.4g and lengths divided by %g", r.Time, r.Beta, r.Radius)
	}
	p.row("Mean", "%s", vectorWithError(r.Final.Mean, r.Final.MeanStdErr))
	p.row("Mean norm", "%s", withError(r.Final.MeanNorm, r.Final.MeanNormStdErr))
	p.row("Moved by", "%s", vectorWithError(r.Final.Displacement, r.Final.DisplacementStdErr))
	p.row(p.acceptance(), "%.3g at the last step", r.Final.Acceptance)
	if t := r.Trees; t != nil {
		p.row("Tree depth", "%s on average, with %s leapfrog steps", withError(t.Depth, t.DepthStdErr), withError(t.Leapfrogs, t.LeapfrogsStdErr))
		p.row("Accept stat", "%s on average", withError(t.Acceptance, t.AcceptanceStdErr))
		p.row("Divergent", "%s of all steps", withError(t.Divergent, t.DivergentStdErr))
	}
	if r.Gap.Known() {
		p.row("Gap", "%s: the median of each path's largest distance from its fluid limit", withError(float64(r.Gap), r.GapStdErr))
	} else if r.GapReason != "" {
		p.row("Gap", "none: %s", r.GapReason)
	}
}
