package draw

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// rare is the probability of each tail of the noise that a [Reach] leaves out.
const rare = 0x1p-50

// A Reach bounds the steps from a point, by interval arithmetic. It sees events too rare for any sample.
type Reach struct {
	// Length bounds the step, and Width its range in any coordinate.
	Length, Width float64
	// Nearest is a lower bound on the radius after the step.
	Nearest float64
	// Jumps means that the step is not continuous in the noise, and Unseen that this is so in noise that is sampled.
	Jumps, Unseen bool
}

// Reach bounds the steps from a point.
func (s *Step) Reach(from []wide.Number) Reach {
	step := s.marked.Next.Sub(s.Position)
	known := s.enclose(graph.Join(step, s.marked.Next), graph.Exactly(from), rare)
	r := Reach{Length: length(known[step]), Width: known[step].Width()}
	for i := range from {
		low, high := known[s.marked.Next].Ends(i)
		r.Nearest = math.Hypot(r.Nearest, max(low, -high, 0))
	}

	sampled := s.Average().Sampled
	unseen := graph.Dependents(func(n *node) bool {
		return slices.ContainsFunc(s.elementsRead(n), func(i int) bool { _, is := slices.BinarySearch(sampled, i); return is })
	}, step)
	reached := map[*node]bool{step: true}
	for _, n := range slices.Backward(graph.Order(step)) {
		if !reached[n] {
			continue
		}
		args, jumps := n.Args, false
		switch m, marked := markOf(n); {
		case n.Op == graph.Select:
			then, otherwise, undecided := known[args[0]].Sides()
			reached[args[1]], reached[args[2]] = reached[args[1]] || then, reached[args[2]] || otherwise
			if r.Jumps, r.Unseen = r.Jumps || undecided, r.Unseen || undecided && unseen[args[0]]; !undecided {
				continue
			}
		case n.Op == graph.Call:
			jumps = !marked || m.isDiscrete()
		}
		r.Jumps, r.Unseen = r.Jumps || jumps, r.Unseen || jumps && unseen[n]
		for _, arg := range args {
			reached[arg] = true
		}
	}
	return r
}

func length(e graph.Enclosure) float64 {
	sizes := make([]float64, len(e.Low))
	for i := range sizes {
		low, high := e.Ends(i)
		sizes[i] = max(-low, high)
	}
	return floats.Norm(sizes, 2)
}

// BoundedWithin reports whether the steps are bounded over all states with no coordinate past the radius.
func (s *Step) BoundedWithin(radius float64) bool {
	const work, mostBoxes = 20_000, 400
	dim, boxes := s.Position.Len, min(work/s.Cost()+1, mostBoxes)
	// Intervals forget a condition within its branches, so a box that fails is halved.
	var bounded func(low, high []float64) bool
	bounded = func(low, high []float64) bool {
		next := s.enclose(s.marked.Next, graph.Between(low, high), rare)[s.marked.Next]
		if !slices.ContainsFunc(slices.Concat(next.Low, next.High), func(x wide.Number) bool { return !x.IsFinite() }) {
			return true
		}
		i, upper, lower := floats.MaxIdx(floats.SubTo(make([]float64, dim), high, low)), slices.Clone(high), slices.Clone(low)
		upper[i], lower[i], boxes = (low[i]+high[i])/2, (low[i]+high[i])/2, boxes-2
		return boxes > 0 && bounded(low, upper) && bounded(lower, high)
	}
	return bounded(s.Clamp(slices.Repeat([]float64{-radius}, dim)), s.Clamp(slices.Repeat([]float64{radius}, dim)))
}

// enclose leaves out tails of the noise that have the given probability, which may be 0.
func (s *Step) enclose(output *node, states graph.Enclosure, tail float64) map[*node]graph.Enclosure {
	return graph.Enclose(output, func(n *node, known map[*node]graph.Enclosure) graph.Enclosure {
		switch n {
		case s.Position:
			return states
		case s.Noise:
			high := slices.Concat(slices.Repeat([]float64{-distuv.UnitNormal.Quantile(tail)}, s.Law.Dim), slices.Repeat([]float64{1 - 2*max(tail, 0x1p-53)}, s.Law.Uniforms))
			return graph.Between(floats.ScaleTo(make([]float64, n.Len), -1, high), high)
		}
		low, high := make([]float64, n.Len), make([]float64, n.Len)
		m, marked := markOf(n)
		switch {
		case marked && m.law == nil:
			for i := range low {
				low[i], high[i] = 1, float64(len(m.parameters))
			}
		case marked && (m.law.Name == "bernoulli" || m.law.Name == "bernoulli_logit"):
			floats.AddConst(1, high)
		case marked && tail == 0 && tailsOf[m.law.Name] != nil:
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
