package draw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// Rare is the probability of each tail of the noise that a [Reach] leaves out.
const Rare = 0x1p-50

// remote stands for no tail at all, while it keeps a normal draw finite.
const remote = 1e-300

// A Reach bounds the steps from a point, by interval arithmetic. It sees events too rare for any sample.
type Reach struct {
	// Length bounds the step, and Width its range in any coordinate.
	Length, Width float64
	// Nearest is a lower bound on the radius after the step.
	Nearest float64
	// Jumps means that the step is not continuous in the noise, and Unseen that this is so in noise that is sampled.
	Jumps, Unseen bool
	// Remote means that it may be so in the tails that were left out, as for a test of log u against −1/x.
	Remote bool
}

// Reach bounds the steps from a point. It takes a few outcomes one by one, since intervals forget that two conditions are the same.
func (s *Step) Reach(from []wide.Number) Reach { return s.reach(graph.Exactly(from)) }

// ReachWithin bounds the steps from a box. Its length may be too great by the box's diagonal, since intervals forget that the state is the same before and after.
func (s *Step) ReachWithin(low, high []float64) Reach { return s.reach(graph.Between(low, high)) }

func (s *Step) reach(states graph.Enclosure) Reach {
	dim := s.Position.Len
	a, step := s.Average(), s.marked.Next.Sub(s.Position)
	var outcomes [][]float64
	for k := 0; k < a.Outcomes() && a.HasFewOutcomes(); k++ {
		outcomes = append(outcomes, make([]float64, s.Noise.Len))
		a.Outcome(k, outcomes[k])
	}
	if outcomes == nil {
		outcomes = [][]float64{nil}
	}
	sampled := graph.Dependents(func(n *node) bool {
		return slices.ContainsFunc(s.elementsRead(n), func(i int) bool { _, is := slices.BinarySearch(a.Sampled, i); return is })
	}, step)

	r, lows, highs := Reach{Nearest: infinity}, slices.Repeat([]float64{infinity}, dim), slices.Repeat([]float64{-infinity}, dim)
	for _, outcome := range outcomes {
		known, nearest := s.enclose(graph.Join(step, s.marked.Next), states, Rare, outcome), 0.0
		for i := range dim {
			low, high := known[s.marked.Next].Ends(i)
			nearest = math.Hypot(nearest, max(low, -high, 0))
			if low, high = known[step].Ends(i); low <= high {
				lows[i], highs[i] = min(lows[i], low), max(highs[i], high)
			}
		}
		if math.IsNaN(nearest) { // an outcome that cannot occur, or else one that the mean will report
			continue
		}
		jumps, unseen := findJumps(step, known, sampled)
		r.Length, r.Nearest, r.Jumps, r.Unseen = max(r.Length, length(known[step])), min(r.Nearest, nearest), r.Jumps || jumps, r.Unseen || unseen
		if !r.Unseen && !r.Remote && a.Sampled != nil {
			_, r.Remote = findJumps(step, s.enclose(step, states, remote, outcome), sampled)
		}
	}
	r.Width = slices.Max(floats.SubTo(highs, highs, lows))
	return r
}

// findJumps reports whether the step takes a value from a discrete draw or a condition that can go either way, and whether one of those is sampled.
func findJumps(step *node, known map[*node]graph.Enclosure, sampled map[*node]bool) (jumps, unseen bool) {
	reached := map[*node]bool{step: true}
	for _, n := range slices.Backward(graph.Order(step)) {
		if !reached[n] {
			continue
		}
		switch m, marked := markOf(n); {
		case n.Op == graph.Select:
			then, otherwise, undecided := known[n.Args[0]].Sides()
			reached[n.Args[1]], reached[n.Args[2]] = reached[n.Args[1]] || then, reached[n.Args[2]] || otherwise
			jumps, unseen = jumps || undecided, unseen || undecided && sampled[n.Args[0]]
			reached[n.Args[0]] = reached[n.Args[0]] || undecided || !sampled[n.Args[0]] // which may hold a listed draw
			continue
		case n.Op == graph.Call && (!marked || m.isDiscrete()):
			jumps, unseen = true, unseen || sampled[n]
		}
		for _, arg := range n.Args {
			reached[arg] = true
		}
	}
	return jumps, unseen
}

func length(e graph.Enclosure) float64 {
	sizes := make([]float64, len(e.Low))
	for i := range sizes {
		low, high := e.Ends(i)
		sizes[i] = max(-low, high)
	}
	return floats.Norm(sizes, 2)
}

// enclose leaves out tails of the noise that have the given probability, which may be 0. An outcome, if given, fixes the listed draws.
func (s *Step) enclose(output *node, states graph.Enclosure, tail float64, outcome []float64) map[*node]graph.Enclosure {
	return graph.Enclose(output, func(n *node, known map[*node]graph.Enclosure) graph.Enclosure {
		switch n {
		case s.Position:
			return states
		case s.Noise:
			high := slices.Concat(slices.Repeat([]float64{-distuv.UnitNormal.Quantile(tail)}, s.Law.Dim), slices.Repeat([]float64{1 - 2*tail}, s.Law.Uniforms))
			return graph.Between(floats.ScaleTo(make([]float64, n.Len), -1, high), high)
		}
		low, high := make([]float64, n.Len), make([]float64, n.Len)
		m, marked := markOf(n)
		switch first, listed := s.Average().firsts[n]; {
		case listed && outcome != nil:
			for k, i := range s.elementsOf(m.noise) {
				low[k], high[k] = first+outcome[i], first+outcome[i]
			}
		case marked && m.law == nil:
			floats.AddConst(1, low)
			floats.AddConst(float64(len(m.parameters)), high)
		case marked && (m.law.Name == "bernoulli" || m.law.Name == "bernoulli_logit"):
			floats.AddConst(1, high)
		case marked && tail < Rare && tailsOf[m.law.Name] != nil:
			least, most, _ := m.law.Outcome.Bounds()
			floats.AddConst(least, low)
			floats.AddConst(most, high)
		default:
			low, high = overCorners(n, known[n.Args[0]])
		}
		return graph.Between(low, high)
	})
}

// overCorners is the range of a call that is monotone in each argument, as
// quantiles are. Of a black box with many arguments it sees only some corners.
func overCorners(call *node, argument graph.Enclosure) (low, high []float64) {
	const mostBits = 8
	points := call.Len / call.Function.Results()
	bits, varying := make([]int, len(argument.Low)/points), 0
	for i := range argument.Low {
		if a, b := argument.Ends(i); a != b && bits[i/points] == 0 {
			bits[i/points], varying = 1<<(varying%mostBits), varying+1
		}
	}
	low, high = slices.Repeat([]float64{math.Inf(1)}, call.Len), slices.Repeat([]float64{math.Inf(-1)}, call.Len)
	x, results := make([]float64, len(argument.Low)), make([]float64, call.Len)
	for corner := range 1 << min(varying, mostBits) {
		for i := range x {
			a, b := argument.Ends(i)
			if x[i] = a; corner&bits[i/points] != 0 {
				x[i] = b
			}
		}
		call.Function.Evaluate(x, results)
		for i, y := range results {
			if y != y {
				low[i], high[i] = math.Inf(-1), math.Inf(1)
			} else {
				low[i], high[i] = min(low[i], y), max(high[i], y)
			}
		}
	}
	return low, high
}
