package draw

import (
	"math"
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A Form is one way to compute a step from the position and the noise.
type Form struct {
	Next *node
	// Allowed is positive unless the step is rejected.
	Allowed *node
}

// A Step is the rule of a chain. It is immutable and safe for concurrent use.
type Step struct {
	Position, Noise *node
	// Law is that of the noise: normals, and then uniforms.
	Law noise.Law
	// Lower and Upper bound each coordinate, and may be infinite.
	Lower, Upper []float64

	// Random is the form for simulation, and Average that for means.
	Random  func() Form
	Average func() *Average

	marked Form
}

// NewStep returns the step of a form that reads the inputs [NormalInput] and [UniformInput], of those lengths.
func NewStep(position *node, form Form, normals, uniforms int, lower, upper []float64) *Step {
	s := &Step{Position: position, Lower: lower, Upper: upper, Law: noise.Law{Family: noise.Normal, Dim: normals, Uniforms: uniforms}}
	if s.Law.Len() == 0 { // no array is empty
		s.Law.Uniforms = 1
	}
	s.Noise = position.Graph().Input("noise", s.Law.Len())
	first := map[string]int{NormalInput: 0, UniformInput: normals}
	s.marked = form.through(graph.Rewrite(func(n *node, _ func(*node) *node) *node {
		if from, ok := first[n.Name]; ok && n.Op == graph.Input {
			return s.Noise.Gather(graph.Span(from, from+n.Len))
		}
		return nil
	}))
	s.Random = sync.OnceValue(func() Form { return s.lowered(func(_ *node, m mark) *node { return m.onKernels() }) })
	s.Average = sync.OnceValue(func() *Average {
		if a := s.newAverage(mostOutcomes); a.Sampled == nil {
			return a
		}
		return s.newAverage(mostOutcomesBesideSamples)
	})
	return s
}

func (f Form) through(image func(*node) *node) Form { return Form{image(f.Next), image(f.Allowed)} }

// lowered replaces each marked call for which lower does not return nil.
func (s *Step) lowered(lower func(call *node, m mark) *node) Form {
	return s.marked.through(graph.Rewrite(func(n *node, image func(*node) *node) *node {
		if m, ok := markOf(n); ok {
			return lower(n, m.through(image))
		}
		return nil
	}))
}

// Clamp returns the nearest point within the bounds.
func (s *Step) Clamp(x []float64) []float64 {
	clamped := make([]float64, len(x))
	for i := range x {
		clamped[i] = max(s.Lower[i], min(x[i], s.Upper[i]))
	}
	return clamped
}

// Side is the sign with which coordinate i can grow without bound, 0 if it can
// have either, and NaN if it is bounded. These signs make the chain's cone.
func (s *Step) Side(i int) float64 {
	switch below, above := math.IsInf(s.Lower[i], -1), math.IsInf(s.Upper[i], 1); {
	case below && above:
		return 0
	case above:
		return 1
	case below:
		return -1
	}
	return math.NaN()
}

// Bound is the one bound of a coordinate whose Side is 1 or −1.
func (s *Step) Bound(i int) float64 {
	if s.Side(i) > 0 {
		return s.Lower[i]
	}
	return s.Upper[i]
}

// Fold reflects a direction into the cone.
func (s *Step) Fold(direction []float64) []float64 {
	folded := slices.Clone(direction)
	for i, x := range folded {
		if s.Side(i)*x < 0 {
			folded[i] = -x
		}
	}
	return folded
}

// Project returns the nearest point of the cone.
func (s *Step) Project(direction []float64) []float64 {
	projected := slices.Clone(direction)
	for i, x := range projected {
		if s.Side(i)*x < 0 {
			projected[i] = 0
		}
	}
	return projected
}

// InCone reports whether the bounds let the state go far in a direction.
func (s *Step) InCone(direction []float64) bool {
	for i, x := range direction {
		if x != 0 && !(s.Side(i)*x >= 0) {
			return false
		}
	}
	return true
}

// Faces lists the coordinates with a bound in which a direction is within tolerance of 0.
func (s *Step) Faces(direction []float64, tolerance float64) []int {
	var faces []int
	for i, x := range direction {
		if s.Side(i) != 0 && math.Abs(x) <= tolerance {
			faces = append(faces, i)
		}
	}
	return faces
}

// IsBlackBox reports whether the step is a function that can only be called.
func (s *Step) IsBlackBox() bool { return slices.ContainsFunc(graph.Order(s.marked.Next), isBlackBox) }

func isBlackBox(n *node) bool {
	_, marked := markOf(n)
	return n.Op == graph.Call && !marked && !isRounding(n)
}

// Creases returns the expressions of the position at whose zeros the step may change its nature.
func (s *Step) Creases() []*node { return s.withoutNoise(graph.Creases) }

// Switches returns the conditions among them.
func (s *Step) Switches() []*node {
	return s.withoutNoise(func(step *node) (conditions []*node) {
		for _, n := range graph.Order(step) {
			if n.Op == graph.Select && n.Args[0].CanVanish() && !slices.Contains(conditions, n.Args[0]) {
				conditions = append(conditions, n.Args[0])
			}
		}
		return conditions
	})
}

// withoutNoise sets the noise to 0 in what find picks from the step, and keeps those that depend on the position.
func (s *Step) withoutNoise(find func(*node) []*node) []*node {
	a := s.Average()
	found := graph.Map(find(graph.Join(a.Next, a.Weight)), graph.Substitute(s.Noise, s.Noise.Number(0).Repeat(s.Noise.Len)))
	moves := s.moving(found...)
	return slices.DeleteFunc(found, func(n *node) bool { return !moves[n] })
}

// Cost is about the work of one step, in operations of a kernel.
func (s *Step) Cost() int {
	const search, lookUp = 5000, 100
	cost := 0
	for _, n := range graph.Order(s.Random().Next) {
		switch m, marked := markOf(n); {
		case marked && !isTabulated(m.law, m.parameters):
			cost += search * n.Len
		case n.Op == graph.Call:
			cost += lookUp * n.Len
		default:
			cost += n.Len
		}
	}
	return cost
}

// moving returns the nodes that depend on the position.
func (s *Step) moving(outputs ...*node) map[*node]bool {
	return graph.Dependents(func(n *node) bool { return n == s.Position }, outputs...)
}

// Oscillates reports whether the step rounds the state or takes its sine. Far out,
// every float64 is whole, so no ladder of radii would show what that does.
func (s *Step) Oscillates() bool {
	moves := s.moving(s.marked.Next)
	return slices.ContainsFunc(graph.Order(s.marked.Next), func(n *node) bool {
		return moves[n] && (n.Op == graph.Sin || n.Op == graph.Cos || isRounding(n))
	})
}

// IsAffine reports whether the next state is Ax + b, where A does not depend on x, and b is bounded in x.
func (s *Step) IsAffine() bool {
	const bounded, affine, other = 0, 1, 2
	moves, degrees := s.moving(s.marked.Next), map[*node]int{s.Position: affine}
	for _, n := range graph.Order(s.marked.Next) {
		if !moves[n] || n == s.Position {
			continue
		}
		u, v := n.Args[0], n.Args[len(n.Args)-1]
		highest := slices.Max(graph.Map(n.Args, func(arg *node) int { return degrees[arg] }))
		switch {
		case n.Op == graph.Sin, n.Op == graph.Cos, n.Op == graph.Atan, n.Op == graph.Logistic:
		case n.Op == graph.Select && max(degrees[n.Args[1]], degrees[v]) == bounded:
		case n.Op == graph.Add, n.Op == graph.Neg, n.Op == graph.Gather, n.Op == graph.Scatter, n.Op == graph.Concat, isRounding(n),
			n.Op == graph.Mul && (!moves[u] || !moves[v] || highest == bounded), n.Op == graph.Div && !moves[v], n.Op == graph.Select && !moves[u]:
			degrees[n] = highest
		default:
			degrees[n] = other
		}
	}
	return degrees[s.marked.Next] <= affine
}
