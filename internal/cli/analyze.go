package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluidlim/fluidlim"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/stability"
)

// requirements are what --require can ask. An undecided answer meets none.
var requirements = map[string]func(stability.Result) bool{
	"geometric": func(r stability.Result) bool { return r.Ergodicity == stability.Geometric },
	"ergodic": func(r stability.Result) bool {
		return r.Ergodicity == stability.Geometric || r.Ergodicity == stability.Subgeometric
	},
	"proper":     func(r stability.Result) bool { return r.Proper != nil && *r.Proper },
	"no-serious": func(r stability.Result) bool { return r.Serious != nil && !*r.Serious },
}

func analyzeCommand() *cobra.Command {
	var required []string
	choices := slices.Sorted(maps.Keys(requirements))
	j := newJob(&cobra.Command{
		Use:   "analyze [MODEL] [CHANGED MODEL]",
		Short: "Say whether the chain comes back from the tails, how fast, and where not",
		Example: `  fluidlim analyze weibull-mixture --set delta=0.3
  fluidlim analyze --pdf='(1 + x^2) * exp(-x^2 - y^2)' --proposal student-t --df 3
  fluidlim analyze --logpdf='-dot_self(x)/2' --dim 20 --require geometric
  fluidlim analyze model.stan changed.stan --data data.json --require no-serious`,
	}, func(ctx context.Context, j *job) error {
		for _, name := range required {
			if requirements[name] == nil {
				return fault.Inputf("--require takes %s, not %.40q%s", strings.Join(choices, ", "), name, fault.Suggest(name, choices))
			}
		}
		analyze := j.analyze
		if j.second != nil {
			analyze = j.compare
		}
		result, err := analyze(ctx)
		for _, name := range required {
			err = cmp.Or(err, require(name, result))
		}
		return err
	})
	j.analyzes = true
	j.settings.Lambda = 0.5
	j.Flags().StringSliceVar(&required, "require", nil, "exit with status 3 unless the chain is this: "+strings.Join(choices, ", "))
	j.Flags().Var(&positive{&j.settings.Lambda}, "lambda", "the radius, below 1, that stable limits must reach")
	j.Flags().Var(&count[int64]{&j.settings.Budget}, "budget", "stop after so many evaluations of the density, with what is settled by then")
	j.Flags().String("out", "", "write the drift along the slowest direction, by radius, to this CSV `file`")
	j.complete("require", choices)
	return j.withSharedFlags()
}

func (j *job) analyze(ctx context.Context) (stability.Result, error) {
	var result fluidlim.Analysis
	err := j.withTable([]string{"radius", "speed", "acceptance"}, func(out *csvFile) (err error) {
		result, err = fluidlim.Analyze(ctx, j.problem, j.settings)
		for _, rung := range result.Measured.Ladder {
			err = cmp.Or(err, out.write("", rung.Radius, float64(rung.Speed), rung.Acceptance))
		}
		return err
	})
	if err != nil {
		return result.Result, err
	}
	return result.Result, j.show(result.Header, result, func(p *page) {
		if describeAnalysis(p, result.Result); result.Budget.Limit.Known() {
			p.row("Budget", "%d of %.0f evaluations were used", result.Budget.Used, result.Budget.Limit)
		}
	})
}

func require(name string, r stability.Result) error {
	switch {
	case requirements[name](r):
		return nil
	case name == "proper" && r.Proper == nil, name == "no-serious" && r.Serious == nil:
		return fmt.Errorf("%w: %s is undecided", errUnmet, name)
	case (name == "proper" || name == "no-serious") && len(r.Findings) > 0:
		return fmt.Errorf("%w: there is a serious finding (%s), and %s was required", errUnmet, r.Findings[0].Kind, name)
	}
	return fmt.Errorf("%w: the verdict is %s, and %s was required", errUnmet, r.Ergodicity, name)
}

var headlines = map[stability.Ergodicity]string{
	stability.Geometric:    "the chain comes back, geometrically",
	stability.Subgeometric: "the chain comes back, subgeometrically",
	stability.NotErgodic:   "the chain does not converge",
	stability.Inconclusive: "this method cannot tell whether the chain comes back",
}

func describeAnalysis(p *page, r stability.Result) {
	headline := headlines[r.Ergodicity]
	if p.own && r.Ergodicity == stability.NotErgodic { // which may be null recurrent
		headline = "the chain does not settle down"
	}
	p.row("Verdict", "%s: %s", r.Ergodicity, headline)
	p.rows("Because", r.Reasons...)
	describeFindings(p, r)
	if r.Beta == -1 {
		p.row("Exponent", "β = -1: halving the distance takes a fixed number of steps")
	} else if r.Beta.Known() {
		p.row("Exponent", "β = %s: from radius r, halving the distance takes of order %s steps", formatBeta(r), radiusTo(1+r.Beta))
	}
	if r.Fluid.Time.Known() {
		goal := "half the distance"
		if r.Fluid.Lambda != 0.5 {
			goal = fmt.Sprintf("reaching radius %g·r", r.Fluid.Lambda)
		}
		p.row("Return", "for large r, %s takes at most %.4g·%s steps", goal, r.Fluid.Time, radiusTo(1+r.Fluid.Beta))
	}
	if r.Beta.Known() && len(r.Slowest) > 0 {
		p.row("Slowest", "along %s", drift.FormatDirection(r.Slowest))
	}
	describeRate(p, r)
	if r.Fluid.Beta.Known() && r.Measured.Flows > 0 {
		p.row("Field", "%s", describeJumps(r.Fluid.Singular))
	}

	p.blank()
	label := "Conditions"
	for _, c := range r.Fluid.Conditions {
		if c.Name != "small-sets" && r.Measured.Flows > 0 && r.Fluid.Beta.Known() { // that one is among the assumptions
			p.row(label, "%-7s %-16s %s", c.Status, c.Name, c.Evidence)
			label = ""
		}
	}
	if r.Measured.Radius == 0 { // the budget ran out first
		return
	}
	p.row("Measured", "%s out to radius %g, %s and %s: numerical evidence, not a proof",
		fault.Count(r.Measured.Rays, "ray"), r.Measured.Radius, fault.Count(r.Measured.Flows, "flow"), fault.Count(r.Measured.Ridges, "ridge"))
	if r.Ergodicity != stability.Inconclusive {
		p.rows("Assumed", r.Assumed...)
	}
}

func formatBeta(r stability.Result) string {
	switch {
	case r.BetaError > 1e-4:
		return withError(float64(r.Beta), r.BetaError)
	case math.Abs(math.Remainder(float64(r.Beta), 0.01)) > 1e-6:
		return fmt.Sprintf("%.4g", r.Beta)
	}
	return fmt.Sprintf("%.2f", r.Beta)
}

func describeRate(p *page, r stability.Result) {
	distance := "after n steps, the distance to the target falls"
	if p.own {
		distance = "after n steps, the distance to the stationary law falls"
	}
	switch r.Rate.Kind {
	case stability.RateGeometric:
		p.row("Rate", "%s like exp(-c·n)", distance)
	case stability.RateStretched:
		p.row("Rate", "%s like exp(-c·n^%.3g)", distance, r.Rate.Exponent)
	case stability.RatePower:
		p.row("Rate", "%s at least like n^-%.3g", distance, r.Rate.Exponent)
	}
	if r.Rate.TheoremExponent.Known() {
		p.row("", "the theorem alone gives n^-%.3g, as p/(1 + β) − 1 with p up to %g", r.Rate.TheoremExponent, r.Noise.P)
	}
	if r.CLT.Growth > 0 {
		p.row("", "averages of functions below |x|^%.3g obey a central limit theorem", r.CLT.Growth)
	}
}

func describeJumps(singular [][]float64) string {
	if len(singular) == 0 {
		return "the limit field shows no jump"
	}
	const most = 4
	var directions []string
	diagonals := len(singular) == 4
	for _, direction := range singular {
		directions = append(directions, drift.FormatDirection(direction))
		diagonals = diagonals && len(direction) == 2 && math.Abs(math.Abs(direction[0])-math.Abs(direction[1])) < 1e-6
	}
	switch {
	case diagonals:
		return "the limit field jumps on the diagonals"
	case len(singular[0]) > 2:
		return "the limit field jumps on cones, one of them through " + directions[0]
	case len(directions) > most:
		directions = append(directions[:most], fmt.Sprintf("and %d more", len(directions)-most))
	}
	return "the limit field jumps along " + strings.Join(directions, ", ")
}
