// Package draw holds the step of a user's own chain: a pure function of the state and of noise.
//
// In the graph as it is built, each draw is a marked call that remembers its law.
// From that one graph come the forms for simulation and for averages, and the
// bounds on the size and the tails of a step.
package draw

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/law"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

type node = graph.Node

// The names of the inputs that a step reads: standard normal draws, and draws that are uniform on (−1, 1).
const NormalInput, UniformInput = "normal noise", "uniform noise"

// The names of marked calls that are no law's.
const (
	drawPrefix      = "draw "
	categoricalName = drawPrefix + "categorical"
	roundingName    = "rounding"
)

// isSymmetric lists the laws whose draws change sign with their noise, at location 0.
var isSymmetric = map[string]bool{"cauchy": true, "student_t": true, "logistic": true, "double_exponential": true}

// From returns the draws from a law for the uniform noise s. A symmetric law must have location 0.
func From(l *law.Law, s *node, parameters []*node) *node {
	quantile := quantiles[l]()
	if isTabulated(l, parameters) {
		numbers, exact := graph.Map(parameters, func(p *node) float64 { return scalar.Values(p)[0] }), quantile
		t := &table{quantile: func(u float64) float64 { return exact(u, numbers) }}
		quantile = func(u float64, _ []float64) float64 { return t.at(u) }
	}
	return elementwise(drawPrefix+l.Name, append([]*node{s}, parameters...), func(x []float64) float64 {
		for i, parameter := range l.Parameters {
			if !admits(parameter.Domain, x[1+i]) {
				return math.NaN()
			}
		}
		s := max(-1+0x1p-52, min(x[0], 1-0x1p-52))
		if isSymmetric[l.Name] {
			return math.Copysign(quantile((1+math.Abs(s))/2, x[1:]), s)
		}
		return quantile((1+s)/2, x[1:])
	})
}

// isTabulated reports whether all the draws are from one continuous law, whose quantile takes a search.
func isTabulated(l *law.Law, parameters []*node) bool {
	return !l.Discrete && l.Quantile == nil && !slices.ContainsFunc(parameters, func(p *node) bool { return !p.IsConstant() || !scalar.IsScalar(p) })
}

// quantiles has each law's quantile for plain numbers.
var quantiles = func() map[*law.Law]func() func(u float64, p []float64) float64 {
	byLaw := map[*law.Law]func() func(float64, []float64) float64{}
	for _, l := range law.All() {
		byLaw[l] = sync.OnceValue(func() func(float64, []float64) float64 {
			if l.Quantile == nil {
				return l.QuantileOnData
			}
			routine := scalar.NewRoutine(1+len(l.Parameters), func(x []*node) []*node { return []*node{l.Quantile(x[0], x[1:])} })
			return func(u float64, p []float64) (y float64) {
				routine.With(append([]float64{u}, p...), func(batch *scalar.Batch) {
					batch.Run()
					y = batch.Results[0][0]
				})
				return y
			}
		})
	}
	return byLaw
}()

func admits(domain law.Domain, x float64) bool {
	low, high, open := domain.Bounds()
	return (low < x && x < high || !open && low <= x && x <= high) && (!domain.IsWhole() || x == math.Trunc(x))
}

// Category returns draws from 1 to the number of odds, for the uniform noise s.
func Category(s *node, odds []*node) *node {
	return elementwise(categoricalName, append([]*node{s}, odds...), nil)
}

// Rounded returns round(x), for an increasing function to the whole numbers.
func Rounded(round func(float64) float64, x *node) *node {
	return elementwise(roundingName, []*node{x}, func(x []float64) float64 {
		// The graph divides by a constant through its inverse, which leaves 49/49 just below 1.
		if half := math.Round(2*x[0]) / 2; math.Abs(x[0]-half) <= 0x1p-52*math.Abs(half) {
			return round(half)
		}
		return round(x[0])
	})
}

func elementwise(name string, args []*node, f func(x []float64) float64) *node {
	length := scalar.Length(args...)
	function := args[0].Graph().NewFunction(name, len(args), 1, func(points, results []float64, count int) error {
		x := make([]float64, len(args))
		for k := range count {
			for i := range x {
				x[i] = points[i*count+k]
			}
			results[k] = f(x)
		}
		return nil
	}, nil)
	return function.Call(graph.Join(graph.Map(args, func(arg *node) *node { return arg.Repeat(length) })...))
}

// A mark is what a call remembers of its draws.
type mark struct {
	law        *law.Law // nil for a category
	noise      *node
	parameters []*node
}

func nameOf(call *node) string {
	name, _, _ := strings.Cut(call.Name, "#")
	return name
}

func markOf(n *node) (m mark, ok bool) {
	name, ok := strings.CutPrefix(nameOf(n), drawPrefix)
	if n.Op != graph.Call || !ok {
		return mark{}, false
	}
	parts := n.Args[0].Args
	return mark{law.Find(name), parts[0], parts[1:]}, true
}

func isRounding(n *node) bool { return n.Op == graph.Call && nameOf(n) == roundingName }

func (m mark) isDiscrete() bool { return m.law == nil || m.law.Discrete }

// through returns the mark with the image of each of its nodes.
func (m mark) through(image func(*node) *node) mark {
	return mark{m.law, image(m.noise), graph.Map(m.parameters, image)}
}

// mostThresholds is the most outcomes among which comparing with the cdf beats a callback.
const mostThresholds = 48

// onKernels returns the draws as operations of the graph, or nil if they need their callback.
func (m mark) onKernels() *node {
	uniform := func(s *node) *node { return s.Plus(1).Times(0.5) }
	switch {
	case m.law != nil && m.law.Quantile != nil && isSymmetric[m.law.Name]:
		size := m.law.Quantile(uniform(m.noise.Abs()), m.parameters)
		return m.noise.Select(size, size.Neg())
	case m.law != nil && m.law.Quantile != nil:
		return m.law.Quantile(uniform(m.noise), m.parameters)
	}
	o, ok := m.outcomes()
	if !ok || m.law != nil && (o.count > mostThresholds || slices.ContainsFunc(m.parameters, isVariable)) {
		return nil
	}
	number := m.noise.Number
	draw, below := number(o.first), number(0)
	for k := range o.count - 1 {
		below = below.Add(o.probability(number(float64(k))))
		draw = uniform(m.noise).Sub(below).Select(number(o.first+float64(k+1)), draw)
	}
	return draw
}

func isVariable(n *node) bool { return !n.IsConstant() }
