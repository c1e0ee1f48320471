package cli

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/stability"
)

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
	if r.Ergodicity == stability.Subgeometric && r.Serious != nil && !*r.Serious && slices.ContainsFunc(r.Findings, slowsTheChain) {
		headline = "the chain converges, and only a remote region denies it a geometric rate"
	}
	p.row("Verdict", "%s: %s", r.Ergodicity, headline)
	p.rows("Because", nameCoordinates(p.parameters, r.Reasons...)...)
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
		p.rows("Slowest", nameCoordinates(p.parameters, "along "+drift.FormatDirection(r.Slowest))...)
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

func slowsTheChain(f stability.Finding) bool {
	return f.Kind == stability.Frozen || f.Kind == stability.SlowRidge
}

var numberedCoordinate = regexp.MustCompile(`\d in coordinate \d+`)

// nameCoordinates puts names in place of the numbers that [drift.FormatDirection] gives to the coordinates of a long vector.
func nameCoordinates(names []string, lines ...string) (named []string) {
	for _, line := range lines {
		named = append(named, numberedCoordinate.ReplaceAllStringFunc(line, func(match string) string {
			before, number, _ := strings.Cut(match, "coordinate ")
			if i, _ := strconv.Atoi(number); 0 < i && i <= len(names) {
				return before + names[i-1]
			}
			return match
		}))
	}
	return named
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
