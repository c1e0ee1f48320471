package sampler

import "gonum.org/v1/gonum/floats"

// A span is a stretch of a trajectory, in the order of its growth: the momenta at its ends, and the sum of them all.
type span struct{ first, last, sum []float64 }

func (s *span) reverse() {
	s.first, s.last = s.last, s.first
	for _, momentum := range [][]float64{s.first, s.last, s.sum} {
		floats.Scale(-1, momentum)
	}
}

// push adds the span of one point, in memory that earlier spans have left.
func (t *Tree) push(point []float64) {
	top := len(t.spans)
	if top == cap(t.spans) {
		t.spans = append(t.spans, span{})
	}
	t.spans = t.spans[:top+1]
	s := &t.spans[top]
	if s.sum == nil {
		*s = span{make([]float64, t.dim), make([]float64, t.dim), make([]float64, t.dim)}
	}
	for i, drawn := range point[:t.dim] {
		momentum := drawn + point[t.dim+i]
		s.first[i], s.last[i], s.sum[i] = momentum, momentum, momentum
	}
}

// mergeTurns joins the last two spans, and reports whether they make a U-turn: as
// a whole, or either one with the next point of the other. Without those two
// checks, a trajectory of nearly a whole period would pass.
func (t *Tree) mergeTurns() bool {
	top := len(t.spans) - 1
	a, b := &t.spans[top-1], &t.spans[top]
	turned := turns(a.first, b.last, a.sum, b.sum) || turns(a.first, b.first, a.sum, b.first) || turns(a.last, b.last, a.last, b.sum)
	floats.Add(a.sum, b.sum)
	a.last, b.last, t.spans = b.last, a.last, t.spans[:top]
	return turned
}

// turns reports whether the momentum at either end fails to point along the sum of two parts.
func turns(first, last, part, rest []float64) bool {
	var leading, trailing float64
	for i, x := range part {
		sum := x + rest[i]
		leading += float64(last[i] * sum)
		trailing += float64(first[i] * sum)
	}
	return !(leading > 0 && trailing > 0)
}
