package draw

import (
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/scalar"
)

// The most joint outcomes that an average goes through, alone and beside sampled noise.
const mostOutcomes, mostOutcomesBesideSamples = 4096, 64

// outcomes are the whole numbers that a discrete draw can take.
type outcomes struct {
	first float64
	count int
	// probability is that of first + k. It is a law even where the parameters are
	// not valid, since a draw in a branch that is not taken must weigh 1 in all.
	probability func(k *node) *node
	truncated   bool // tails below 2⁻⁵³ are left out
}

// outcomes lists them, if that can be done once for every state.
func (m mark) outcomes() (o outcomes, ok bool) {
	if !m.isDiscrete() {
		return o, false
	}
	p, zero, one := slices.Clone(m.parameters), m.noise.Number(0), m.noise.Number(1)
	clamped := func(chance *node) *node { return chance.Select(chance.Smaller(one), zero) }
	defined := func(x *node) *node { return graph.BoundedIfFinite(x).Plus(1).Select(x, zero) }
	switch {
	case m.law == nil:
		return categories(graph.Map(p, clamped)), true
	case m.law.Name == "bernoulli":
		return outcomes{0, 2, func(k *node) *node { return k.Select(clamped(p[0]), one.Sub(clamped(p[0]))) }, false}, true
	case m.law.Name == "bernoulli_logit":
		return outcomes{0, 2, func(k *node) *node { return k.Select(defined(p[0]), defined(p[0]).Neg()).Logistic() }, false}, true
	}

	first, last := math.Inf(1), 0.0
	switch fixedTrials := p[0].IsConstant() && scalar.IsScalar(p[0]); {
	case m.law.Name == "binomial" && fixedTrials:
		first, last, p[1] = 0, scalar.Values(p[0])[0], clamped(p[1])
	case m.law.Name == "binomial_logit" && fixedTrials:
		first, last, p[1] = 0, scalar.Values(p[0])[0], defined(p[1])
	case slices.ContainsFunc(p, isVariable):
		return o, false
	default:
		values, quantile := graph.Map(p, scalar.Values), quantiles[m.law]()
		last, o.truncated = math.Inf(-1), true
		for i := range m.noise.Len {
			numbers := make([]float64, len(p))
			for j := range numbers {
				numbers[j] = values[j][i]
			}
			first, last = min(first, quantile(0x1p-53, numbers)), max(last, quantile(1-0x1p-53, numbers))
		}
	}
	if !(last-first < mostOutcomes) {
		return o, false
	}
	o.first, o.count = first, int(last-first)+1
	o.probability = func(k *node) *node { return m.law.LogDensity(k.Plus(first), p).Exp() }
	return o, true
}

func categories(odds []*node) outcomes {
	total := odds[0].Number(0)
	for _, x := range odds {
		total = total.Add(x)
	}
	return outcomes{first: 1, count: len(odds), probability: func(k *node) *node {
		chosen := odds[0]
		for i, x := range odds[1:] {
			chosen = k.Plus(float64(-i)).Select(x, chosen)
		}
		return total.Select(chosen.Div(total), k.Select(k.Number(0), k.Number(1)))
	}}
}

// An Average is a step in the form that suits a mean. An element of its noise
// that is listed holds the number of an outcome, counted from 0.
type Average struct {
	Form
	// Weight is the probability of the listed outcomes.
	Weight *node
	// Listed and Sampled are the elements of the noise that are in use, and Counts the outcomes of each listed one.
	Listed, Counts, Sampled []int
	// Truncated means that a listed law has more outcomes, in tails below 2⁻⁵³.
	Truncated bool

	firsts map[*node]float64 // the first outcome of each listed call
}

// HasFewOutcomes reports whether each can have arithmetic of its own.
func (a *Average) HasFewOutcomes() bool { return a.Outcomes() <= 32 }

// Outcomes is the number of joint outcomes.
func (a *Average) Outcomes() int {
	product := 1
	for _, count := range a.Counts {
		product *= count
	}
	return product
}

// Outcome sets the listed elements of the noise to a joint outcome.
func (a *Average) Outcome(number int, noise []float64) {
	for k, i := range a.Listed {
		noise[i], number = float64(number%a.Counts[k]), number/a.Counts[k]
	}
}

// newAverage lists the outcomes of as many draws as the limit on their product allows.
func (s *Step) newAverage(limit int) *Average {
	a := &Average{Weight: s.Noise.Number(1), firsts: map[*node]float64{}}
	a.Form = s.lowered(func(n *node, m mark) *node {
		o, ok := m.outcomes()
		elements := s.elementsOf(m.noise)
		if !ok || elements == nil || float64(a.Outcomes())*math.Pow(float64(o.count), float64(n.Len)) > float64(limit) {
			return m.onKernels()
		}
		a.Listed, a.Counts = append(a.Listed, elements...), append(a.Counts, slices.Repeat([]int{o.count}, n.Len)...)
		a.Weight, a.Truncated = a.Weight.Mul(o.probability(m.noise).Repeat(n.Len).Fold((*node).Mul)), a.Truncated || o.truncated
		a.firsts[n] = o.first
		return m.noise.Plus(o.first)
	})
	used := make([]bool, s.Noise.Len)
	for _, n := range graph.Order(a.Next.Sub(s.Position), a.Weight) {
		for _, i := range s.elementsRead(n) {
			used[i] = true
		}
	}
	for i := range used {
		if used[i] && !slices.Contains(a.Listed, i) {
			a.Sampled = append(a.Sampled, i)
		}
	}
	return a
}

// elementsOf returns the elements of the noise that n is, or nil if it is anything else.
func (s *Step) elementsOf(n *node) []int {
	switch {
	case n == s.Noise:
		return graph.Span(0, n.Len)
	case n.Op == graph.Gather && n.Args[0] == s.Noise:
		return n.Index
	}
	return nil
}

// elementsRead returns the elements of the noise among n's own arguments.
func (s *Step) elementsRead(n *node) []int {
	switch {
	case !slices.Contains(n.Args, s.Noise):
		return nil
	case n.Op == graph.Gather:
		return n.Index
	}
	return graph.Span(0, s.Noise.Len)
}
