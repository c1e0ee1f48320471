// Package stability turns the drift and the flows of a chain into a verdict and a rate.
package stability

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/tail"
)

// flowTolerance gives times to about four digits.
const flowTolerance = 2e-5

// evidence is what was measured, and what stands in the way of a verdict.
type evidence struct {
	field    *drift.Field
	singular [][]float64
	decays   []drift.Decay
	branches []flow.Branch
	starts   [][]float64
	slider   *flow.Slider // nil until flows go on along faces and jumps
	crests   [][]float64  // of a black box

	// doubts are the things seen that no verdict here accounts for.
	doubts []doubt
	// obstacleToRate says why flows that slide home are not known to give a geometric rate.
	obstacleToRate string
	// escape is an outward ray that attracts its neighbours.
	escape []float64
	// sticky says where, at a finite distance, acceptance falls to zero although the density is bounded.
	sticky string
	// pole and cusp are where the density, and its gradient, grow without bound.
	pole, cusp []float64
	poleMass   poleMass
	// frozenCrease is a thin ridge on which a huge gradient stops every move, and thrown means that one makes steps of any length.
	frozenCrease []float64
	thrown       bool
	heavyStrip   bool     // far out, the density on some strip is as high as a power of the radius
	explored     *terrain // nil until the ridges are sought
	inspected    bool     // the formula's own structure

	time    float64 // the longest to enter the ball, or NaN
	slowest []float64
}

type doubt struct {
	kind, reason string
	direction    []float64
}

func (e *evidence) doubt(direction []float64, format string, args ...any) {
	e.doubts = append(e.doubts, doubt{format, fmt.Sprintf(format, args...), direction})
}

// Analyze judges a chain by whether its fluid limits enter the ball of radius lambda.
func Analyze(ctx context.Context, c *chain.Chain, lambda float64) (Result, error) {
	traits := c.Sampler.Traits()
	searchable := c.Model.Step() == nil && c.Dim() <= tail.MaxDimension && !traits.Unadjusted
	asInStan := c.Model.FromStan() && traits.MaxDepth > 0
	if size := c.Model.Size(); searchable && (size > mostFlowSize || asInStan && size > mostNutsSize) {
		return analyzeInFloat64(ctx, c, lambda)
	}
	result, e, err := analyzeFarOut(ctx, c, lambda)
	if err != nil {
		return Result{}, err
	}
	// A program's checks, and the long trajectories of nuts, can defeat the far arithmetic on a target that is plain to see.
	// So can the overflow of a black box, as each with a scale parameter has.
	overflows := c.BlackBox != nil && e.field.Radius == 0 && c.BlackBox.Radius < c.BlackBox.Limit
	if searchable && (asInStan || overflows) && result.Ergodicity == Inconclusive && e.pole == nil && e.sticky == "" && e.frozenCrease == nil && !e.heavyStrip {
		nearer, err := analyzeInFloat64(ctx, c, lambda)
		if overflows && nearer.Ergodicity == Inconclusive {
			nearer.Reasons = append(result.Reasons, nearer.Reasons...)
		}
		return nearer, err
	}
	return result, nil
}

func analyzeFarOut(ctx context.Context, c *chain.Chain, lambda float64) (Result, *evidence, error) {
	field, err := drift.Survey(ctx, c)
	if err == nil {
		err = field.FindDensity(ctx)
	}
	if err == nil && field.Own != nil {
		err = tryNearOrigin(ctx, c)
	}
	if err != nil {
		return Result{}, nil, err
	}
	e := &evidence{field: field, decays: field.Decays, time: math.NaN()}
	if field.Obstacle != "" {
		e.doubts = append(e.doubts, doubt{"obstacle", field.Obstacle, nil})
	}
	searchable := field.Own == nil && c.Dim() <= tail.MaxDimension
	if e.inspectSampler() && field.Beta <= 1 { // at β = 1 the flows still show whether the drift points home
		err = e.gather(ctx, lambda)
	}
	if err == nil && field.Own != nil && field.Obstacle == "" {
		err = e.inspectOwn(ctx)
	}
	if errors.Is(err, drift.ErrUnreadable) || errors.Is(err, chain.ErrOutOfRange) {
		e.doubt(nil, "the flows cannot be followed: %v", err)
		e.branches, err = nil, nil
	}
	if err != nil {
		return Result{}, nil, err
	}

	result := e.judge(lambda)
	if field.Own != nil {
		err = e.finishOwn(ctx, &result)
	} else if searchable && len(field.Decays) > 0 {
		err = e.refine(ctx, &result)
	}
	if err == nil && field.Own == nil {
		err = e.slideSampler(ctx, &result)
	}
	if err != nil {
		return Result{}, nil, err
	}
	if result.Slowest != nil {
		if result.Measured.Ladder, err = field.Ladder(result.Slowest); errors.Is(err, chain.ErrOutOfRange) {
			result.Measured.Ladder, err = []drift.Rung{}, nil
		}
	}
	return result, e, err
}

func (e *evidence) gather(ctx context.Context, lambda float64) error {
	landmarks, err := e.inspectTerms(ctx)
	if err != nil {
		return err
	}
	if e.field.Chain.BlackBox != nil {
		landmarks = e.findCrests(ctx)
	}
	scan, err := e.field.Scan(ctx, landmarks)
	if err != nil {
		return err
	}
	e.singular = scan.Singular
	if err := e.inspectRays(ctx, scan.Grid); err != nil {
		return err
	}

	starts := slices.Concat(surveyed(e.field), landmarks, scan.Singular[:min(len(scan.Singular), 64)], axes(e.field.Chain.Dim(), 8))
	batches := slices.Collect(slices.Chunk(starts, 8))
	if first := batches[0]; e.field.Own == nil && e.field.Chain.Dim() > 3 { // one lost flow is enough to stop
		batches = slices.Replace(batches, 0, 1, first[:1], first[1:])
	}
	for _, batch := range batches {
		branches, err := followAll(ctx, e.field, batch, 0)
		if err != nil {
			return err
		}
		e.branches = append(e.branches, branches...)
		// Flows that end badly are the costly ones, and in many dimensions more of them add nothing.
		if e.field.Chain.Dim() > 3 && slices.ContainsFunc(branches, isLost) {
			break
		}
	}
	onFaces, err := e.slideOwn(ctx)
	if err != nil {
		return err
	}
	if e.starts = append(starts, onFaces...); e.field.Obstacle == "" && all(e.branches, arrives) {
		if err := e.findLongestTime(ctx, e.starts, lambda); err != nil {
			return err
		}
	}
	if err := e.inspectBranches(ctx); err != nil {
		return err
	}
	if e.doubts != nil || e.field.Own != nil {
		return nil
	}
	return e.inspectStructure(ctx)
}

// inspectStructure looks once at the places that the formula itself points to.
func (e *evidence) inspectStructure(ctx context.Context) error {
	if e.inspected {
		return nil
	}
	if e.inspected = true; e.field.Chain.BlackBox != nil {
		return e.inspectBlackBox(ctx)
	}
	e.inspectBeyondLadder()
	if err := e.inspectCreases(ctx); err != nil {
		return err
	}
	return e.inspectHazards(ctx)
}

// all reports whether there is a branch, and each one has the property.
func all(branches []flow.Branch, holds func(flow.Branch) bool) bool {
	return len(branches) > 0 && !slices.ContainsFunc(branches, func(b flow.Branch) bool { return !holds(b) })
}

// A branch arrives on the fluid time scale, and comes home on any.
func arrives(b flow.Branch) bool   { return b.Ending == flow.Arrives }
func comesHome(b flow.Branch) bool { return b.Fate == flow.Arrives }
func escapes(b flow.Branch) bool   { return b.Fate == flow.Escapes }
func isLost(b flow.Branch) bool {
	return b.Fate == flow.Singular || b.Fate == flow.Face || b.Fate == flow.Unresolved
}

func surveyed(field *drift.Field) [][]float64 {
	var directions [][]float64
	for _, d := range field.Decays {
		directions = append(directions, d.Direction)
	}
	return directions
}

// axes returns both ends of up to limit axes. In one dimension the survey has them.
func axes(dim, limit int) [][]float64 {
	var directions [][]float64
	for i := 0; i < min(dim, limit) && dim > 1; i++ {
		directions = append(directions, sphere.Axis(dim, i), sphere.Axis(dim, i))
		directions[len(directions)-1][i] = -1
	}
	return directions
}

// followAll returns the fluid limits from each start that has density.
func followAll(ctx context.Context, field *drift.Field, starts [][]float64, ball float64) ([]flow.Branch, error) {
	return followWith(ctx, field, starts, flow.Settings{Ball: ball, Tolerance: flowTolerance})
}

func followWith(ctx context.Context, field *drift.Field, starts [][]float64, settings flow.Settings) ([]flow.Branch, error) {
	branches, err := parallel.Map(ctx, field.Chain.Options.Threads, len(starts), func(i int) ([]flow.Branch, error) {
		defer field.Chain.Options.Progress("following flows", int64(i+1), int64(len(starts)))
		branches, err := flow.Follow(ctx, field, starts[i], settings)
		if errors.Is(err, chain.ErrNoDensity) {
			return nil, nil
		}
		return branches, err
	})
	return slices.Concat(branches...), err
}
