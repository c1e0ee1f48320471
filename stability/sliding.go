package stability

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// The efforts are for all the flows of an analysis together. The verdict on a sampler does not rest on them.
var (
	ownEffort     = flow.Effort{Error: 0.01, Burst: 2e6, Work: 2e8}
	samplerEffort = flow.Effort{Error: 0.01, Burst: 1e6, Work: 4e7}
)

// slideTolerance is that of the ODE between slides, which are known less well.
const slideTolerance = 1e-3

// mostBounds is the most coordinates with a bound for which every face is visited.
const mostBounds = 6

// follow returns the fluid limits from the starts, along faces and jumps too once there is a slider.
func (e *evidence) follow(ctx context.Context, starts [][]float64, ball float64) ([]flow.Branch, error) {
	if e.slider == nil {
		return followAll(ctx, e.field, starts, ball)
	}
	if step := e.field.Chain.Model.Step(); step != nil {
		starts = slices.Clone(starts)
		for i, start := range starts {
			starts[i] = sphere.Unit(step.Project(start))
		}
		starts = slices.DeleteFunc(starts, func(start []float64) bool { return !slices.ContainsFunc(start, func(x float64) bool { return x != 0 }) })
	}
	settings := flow.Settings{Ball: ball, Tolerance: slideTolerance}
	branches, err := followWith(ctx, e.field, starts, settings)
	if err != nil {
		return nil, err
	}
	return e.slider.Continue(ctx, branches, settings)
}

// slideOwn takes the flows of a user's own chain on along faces and jumps. It
// adds a start on each face, since a face that no flow meets may still lead out, and returns those.
func (e *evidence) slideOwn(ctx context.Context) (starts [][]float64, err error) {
	if e.field.Own == nil || e.bounded() == nil && e.singular == nil && !slices.ContainsFunc(e.branches, flow.Branch.Held) {
		return nil, nil
	}
	if e.slider = flow.NewSlider(e.field, ownEffort); e.slider == nil {
		return nil, nil
	}
	for _, held := range e.faces() {
		starts = append(starts, e.onFace(held, 2)...)
	}
	settings := flow.Settings{Tolerance: slideTolerance}
	pending, err := followWith(ctx, e.field, starts, settings)
	if err != nil {
		return nil, err
	}
	// Faces first, since they are where a chain most often leaves. One escape settles it.
	pending, e.branches = append(pending, e.branches...), nil
	for i := 0; i < len(pending) && e.escape == nil; i++ {
		branches, err := e.slider.Continue(ctx, pending[i:i+1], settings)
		if err != nil {
			return nil, err
		}
		tested := slices.ContainsFunc(e.branches, escapes)
		e.branches = append(e.branches, branches...)
		if k := slices.IndexFunc(branches, escapes); k >= 0 && !tested {
			if err := e.testEscape(ctx, branches[k]); err != nil {
				return nil, err
			}
		}
	}
	if e.slider.Spent() {
		e.doubt(nil, "the work allowed for bursts along the faces and jumps ran out")
	}
	return starts, nil
}

// bounded lists the coordinates that have a bound.
func (e *evidence) bounded() []int {
	return e.field.Chain.Model.Step().Faces(make([]float64, e.field.Chain.Dim()), 0)
}

// faces lists the sets of coordinates that can be on their bounds far out. Past mostBounds, it has only the edges and the facets.
func (e *evidence) faces() (faces [][]int) {
	bounded := e.bounded()
	if len(bounded) > mostBounds {
		for k := range bounded {
			faces = append(faces, bounded[k:k+1], slices.Delete(slices.Clone(bounded), k, k+1))
		}
		return faces
	}
	for set := 1; set < 1<<len(bounded); set++ {
		var held []int
		for k, i := range bounded {
			if set>>k&1 == 1 {
				held = append(held, i)
			}
		}
		if len(held) < e.field.Chain.Dim() {
			faces = append(faces, held)
		}
	}
	return faces
}

// onFace returns up to count generic directions within a face, in pairs that are opposite in each coordinate with no bound.
func (e *evidence) onFace(held []int, count int) (directions [][]float64) {
	c := e.field.Chain
	for k := range count {
		direction := sphere.Scaled(float64(1-k%2*2), c.Key("faces").Derive(uint64(k/2)).Direction(c.Dim()))
		for _, i := range held {
			direction[i] = 0
		}
		directions = sphere.AddNew(directions, sphere.Unit(c.Model.Step().Fold(direction)), 1e-9)
	}
	return directions
}

// slideSampler finishes the fluid limits of a sampler that faces or jumps hold. It runs once
// no ridge has proved slow, since the limit stands still on one. A black box would need too many calls.
func (e *evidence) slideSampler(ctx context.Context, r *Result) error {
	if r.Ergodicity != Geometric || e.field.Chain.BlackBox != nil || r.Fluid.Time.Known() || r.Fluid.Stable != nil && !*r.Fluid.Stable || !slices.ContainsFunc(e.branches, flow.Branch.Held) {
		return nil
	}
	// A verdict is not worth losing for a time.
	if l, _ := ctx.Value(ledgerKey{}).(*ledger); l != nil && l.meter.Limit > 0 && float64(l.meter.Limit-l.meter.Count()) < 2*samplerEffort.Work {
		return nil
	}
	slid := &evidence{field: e.field, singular: e.singular, decays: e.decays, slider: flow.NewSlider(e.field, samplerEffort), time: math.NaN()}
	if slid.slider == nil {
		return nil
	}
	// From every start, since the search stops early once flows are held.
	for batch := range slices.Chunk(e.starts, 4) {
		branches, err := slid.follow(ctx, batch, 0)
		if slid.branches = append(slid.branches, branches...); err != nil || branches != nil && !all(branches, arrives) {
			return unlessUnreadable(err)
		}
	}
	if err := slid.findLongestTime(ctx, e.starts, r.Fluid.Lambda); err != nil || !all(slid.branches, arrives) || math.IsNaN(slid.time) {
		return unlessUnreadable(err)
	}
	r.Fluid.Stable, r.Fluid.Time, r.Fluid.Conditions = new(true), maybe.Number(slid.time), slid.conditions()
	r.Slowest, r.Measured.Flows = slid.slowest, len(slid.branches)
	return nil
}
