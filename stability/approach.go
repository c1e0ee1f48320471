package stability

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// A Run is the draws of a finished run, after its warm-up, with the chains one after another.
type Run struct {
	// Values are on the model's own scale, under the names of [model.Quantities]. Each is as long as Divergent.
	Values    map[string][]float64
	Divergent []bool
}

// An Approach says how near a run came to a finding, in the one parameter that leads there.
type Approach struct {
	Parameter string `json:"parameter"`
	// The finding lies on this Side of Edge: "below" or "above". Edge is absent if it has no beginning, as a heavy tail has none.
	Side string       `json:"side"`
	Edge maybe.Number `json:"edge"`
	// Nearest is the value that went furthest to that side.
	Nearest float64 `json:"nearest"`
	Draws   int     `json:"draws"`
	// Inside counts the draws in the finding's region.
	Inside      maybe.Number `json:"inside"`
	Divergences int          `json:"divergences"`
	// DivergencesNear counts those in the tenth of the draws that went furthest to that side.
	DivergencesNear int `json:"divergences_near"`
}

// warmsUp reports whether a warm-up, ours or that of a finished run, comes before the user's chain.
func (t *terrain) warmsUp() bool { return t.chain.Adapted || t.chain.Fitted }

// A bound is one side of a value of a quantity. The edge may be NaN.
type bound struct {
	name       string
	sign, edge float64
}

// findBounds puts the region of each finding on the model's own scale, with the leading parameter first.
func (q *inquiry) findBounds() {
	for i := range q.Findings {
		f := &q.Findings[i]
		inner, edge, direction := q.Centre, f.From, f.Direction
		if f.firstMode != nil { // the edge is half way between the modes
			inner, direction = f.firstMode, floats.SubTo(make([]float64, len(edge)), f.From, f.firstMode)
			edge = floats.AddScaledTo(make([]float64, len(edge)), inner, 0.5, direction)
		}
		if f.bounds != nil || direction == nil || !(floats.Norm(direction, 2) > 0) {
			continue
		}
		leading := q.leading(direction)
		if leading = leading[:min(len(leading), sidesNamed)]; f.Kind != Rounding {
			leading = leading[:1]
		}
		outer := edge
		if edge == nil {
			outer = floats.AddTo(make([]float64, len(inner)), inner, sphere.Unit(direction))
		}
		before, after := q.quantities.At(inner), q.quantities.At(outer)
		for _, coordinate := range leading {
			k := q.quantities.Of[coordinate]
			if f.Tails != nil && !f.Tails[0].Transformed {
				k = slices.Index(q.quantities.Names, f.Tails[0].Name)
			} else if k < 0 { // within a simplex or another structure, the cell that changes by the largest factor
				change := func(k int) float64 {
					return math.Abs(after[k]-before[k]) / (math.Abs(after[k]) + math.Abs(before[k]) + 1e-300)
				}
				k = slices.MaxFunc(graph.Span(0, len(after)), func(a, b int) int { return cmp.Compare(change(a), change(b)) })
			}
			b := bound{q.quantities.Names[k], math.Copysign(1, after[k]-before[k]), math.NaN()}
			if edge != nil {
				b.edge = after[k]
			}
			f.bounds = append(f.bounds, b)
		}
	}
}

// Approached says for each finding how near a run came to it, if the run has the parameters that describe it.
func (r *Result) Approached(run Run) {
	for i, f := range r.Findings {
		if f.bounds != nil && !slices.ContainsFunc(f.bounds, func(b bound) bool { return len(run.Values[b.name]) == 0 }) {
			r.Findings[i].Fit = run.approach(f.bounds)
		}
	}
}

func (run Run) approach(bounds []bound) *Approach {
	lead, values := bounds[0], run.Values[bounds[0].name]
	order := graph.Span(0, len(values))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(lead.sign*values[j], lead.sign*values[i]) })
	a := &Approach{Parameter: lead.name, Side: "above", Edge: maybe.Number(lead.edge), Nearest: values[order[0]], Draws: len(values), Divergences: count(run.Divergent)}
	if lead.sign < 0 {
		a.Side = "below"
	}
	for rank, i := range order {
		if !slices.ContainsFunc(bounds, func(b bound) bool { return b.sign*run.Values[b.name][i] < b.sign*b.edge }) {
			a.Inside++
		}
		if run.Divergent[i] && 10*rank < len(order) {
			a.DivergencesNear++
		}
	}
	if !a.Edge.Known() {
		a.Inside = maybe.None()
	}
	return a
}
