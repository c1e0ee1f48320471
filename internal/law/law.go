// Package law holds Stan's univariate distributions.
//
// Each is written once, with all its constants, as an elementwise function of
// nodes that are scalars or of one length. After [graph.ToLogSpace] the forms
// stay accurate where a scale is e^±5000.
package law

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

type (
	node  = graph.Node
	tails = scalar.Tails
	form  = func(y *node, p []*node) *node
)

// A Domain is the set of values that Stan accepts for an argument.
type Domain int

// The domains.
const (
	Real            Domain = iota
	Positive               // x > 0
	NonNegative            // x ≥ 0
	Probability            // 0 ≤ x ≤ 1
	OpenProbability        // 0 < x < 1
	Count                  // 0, 1, 2, …
	Binary                 // 0 or 1
	Integer
	PositiveCount // 1, 2, 3, …
)

// Bounds returns the ends of the domain, and whether the finite ones are left out.
func (d Domain) Bounds() (low, high float64, open bool) {
	low, high = 0, math.Inf(1)
	switch d {
	case Real, Integer:
		low = math.Inf(-1)
	case Probability, OpenProbability, Binary:
		high = 1
	case PositiveCount:
		low = 1
	}
	return low, high, d == Positive || d == OpenProbability
}

// IsWhole reports whether the domain holds integers only.
func (d Domain) IsWhole() bool { return d >= Count }

// An Argument is a parameter of a law.
type Argument struct {
	Name   string
	Domain Domain
}

// A Law is a family of distributions. Its functions assume that the parameters
// are in their domains, and LogDensity that the outcome is. Where the support
// depends on the parameters, LogDensity is −∞ outside it.
type Law struct {
	Name       string
	Discrete   bool
	Outcome    Domain
	Parameters []Argument

	// LogCDF is log P(Y ≤ y) and LogCCDF is log P(Y > y), also for a y outside
	// the domain. These two are nil if they are not supported.
	LogDensity, LogCDF, LogCCDF func(y *graph.Node, p []*graph.Node) *graph.Node

	// One of these draws from the law, given a uniform u in (0, 1) or a standard normal z.
	Quantile       func(u *graph.Node, p []*graph.Node) *graph.Node
	FromNormal     func(z *graph.Node, p []*graph.Node) *graph.Node
	QuantileOnData func(u float64, p []float64) float64

	tails func(y *node, p []*node) tails // for a y with mass possible on both sides, as far as Outcome shows
}

var all = complete(slices.Concat(unbounded, skewed, gammas, hazards, bounded, circular, trials, counts))

// All lists the laws.
func All() []*Law { return slices.Clone(all) }

// Find returns the law of that name, or nil.
func Find(name string) *Law {
	for _, l := range all {
		if l.Name == name {
			return l
		}
	}
	return nil
}

func complete(laws []*Law) []*Law {
	for _, l := range laws {
		l.Discrete = l.Outcome.IsWhole()
		if l.tails != nil {
			l.LogCDF = func(y *node, p []*node) *node { return l.tailsAnywhere(y, p).Lower }
			l.LogCCDF = func(y *node, p []*node) *node { return l.tailsAnywhere(y, p).Upper }
		}
		for _, f := range []*form{&l.LogDensity, &l.LogCDF, &l.LogCCDF, &l.Quantile, &l.FromNormal} {
			if build := *f; build != nil { // a simplification may have dropped the only array
				*f = func(y *node, p []*node) *node { return build(y, p).Repeat(scalar.Length(append([]*node{y}, p...)...)) }
			}
		}
	}
	return laws
}

// tailsAnywhere answers for a y at or past an end of the domain. The law sees an
// ordinary outcome in its place, since a NaN casts doubt even in an untaken branch.
func (l *Law) tailsAnywhere(y *node, p []*node) tails {
	low, high, _ := l.Outcome.Bounds()
	ordinary, below, above := y.Number(0.5), y, scalar.BelowInfinity(y)
	switch {
	case math.IsInf(low, 0):
		below = scalar.BelowInfinity(y.Neg())
	case l.Discrete:
		ordinary, below = y.Number(low), y.Plus(1-low)
	}
	if high == 1 {
		above = scalar.Complement(y)
	}
	return l.tails(scalar.Where(below, scalar.Where(above, y, ordinary), ordinary), p).Below(above).Above(below)
}

// total adds the terms in the order that leaves least to do for each row at each
// step: the scalars, then the arrays of data, then the rest.
func total(terms ...*node) *node {
	cost := func(n *node) int {
		rank := 0
		if !scalar.IsScalar(n) {
			rank = 2
		}
		if !n.IsConstant() {
			rank++
		}
		return rank
	}
	var sums [4]*node
	for i := range sums {
		sums[i] = terms[0].Number(0)
	}
	for _, term := range terms {
		sums[cost(term)] = sums[cost(term)].Add(term)
	}
	return sums[0].Add(sums[2]).Add(sums[1]).Add(sums[3])
}

// over returns x/y, with one division if y is a scalar.
func over(x, y *node) *node {
	if scalar.IsScalar(y) && !scalar.IsScalar(x) {
		return x.Mul(y.Inverse())
	}
	return x.Div(y)
}

// within is the log density where the condition is positive, and −∞ elsewhere.
func within(condition, logDensity *node) *node {
	return scalar.Where(condition, logDensity, condition.Number(math.Inf(-1)))
}

// unless is −∞ where the condition is positive, and the log density elsewhere.
func unless(condition, logDensity *node) *node {
	if condition.IsConstant() {
		return within(condition.Select(condition.Number(0), condition.Number(1)), logDensity)
	}
	return condition.Select(condition.Number(math.Inf(-1)), condition.IfDefined(logDensity, condition))
}

func logTwo(like *node) *node { return like.Number(2).Log() }
func logPi(like *node) *node  { return like.Graph().Pi().Log() }

// terms splits a sum, so that [total] can order it anew with others.
func terms(sum *node) []*node {
	if sum.Op != graph.Add || scalar.IsScalar(sum) || sum.IsConstant() {
		return []*node{sum}
	}
	return slices.Clone(sum.Args)
}

// difference returns x − y. A bounded parameter is its bound plus a distance, which may be too small for the sum to show.
func difference(x, y *node) *node {
	for i := range 2 {
		switch {
		case x.Op == graph.Add && x.Args[i] == y:
			return x.Args[1-i].Repeat(x.Len)
		case y.Op == graph.Add && y.Args[i] == x:
			return y.Args[1-i].Neg().Repeat(y.Len)
		}
	}
	return x.Sub(y)
}
