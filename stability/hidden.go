package stability

import (
	"context"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/parallel"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
	"github.com/fluidlim/fluidlim/tail"
)

// A chain can fail on a set that no ray meets and no flow runs into. The checks
// here look where the formula's own structure points.

// affordable cuts the number of checks for a large formula, each of which evaluates all of it.
func (e *evidence) affordable(checks int) int {
	const ordinarySize = 250
	m := e.field.Chain.Model
	return max(4, min(checks, checks*(ordinarySize+10*m.Dim())/m.Size()))
}

// inspectTerms follows each term of a mixture on its own, since one can hold a
// ridge or a narrow cone that draws in no flow of the whole. It returns the
// directions in which the terms reach furthest.
func (e *evidence) inspectTerms(ctx context.Context) ([][]float64, error) {
	c := e.field.Chain
	walk, err := sampler.Settings{}.New(c.Dim())
	if err != nil || c.Dim() == 1 {
		return nil, err
	}
	var landmarks [][]float64
	for _, term := range c.Model.Terms(e.affordable(32)) {
		field, err := drift.Survey(ctx, c.With(term, walk.WithScale(c.Sampler.Scale())))
		if err != nil {
			return nil, err
		}
		if math.IsNaN(field.Beta) { // no mass in the tails, or no drift there
			continue
		}
		starts := surveyed(field)
		branches, err := followAll(ctx, field, [][]float64{starts[0], starts[len(starts)/4], starts[len(starts)/2], starts[3*len(starts)/4]}, 0)
		if err != nil {
			return nil, err
		}
		for _, b := range branches {
			if isLost(b) {
				e.doubt(b.Heading, "one term of the mixture has a ridge or face along %s, which may hold the chain", drift.FormatDirection(b.Heading))
				continue
			}
			landmarks = sphere.AddNew(sphere.AddNew(landmarks, b.Heading, 1e-4), sphere.Scaled(-1, b.Heading), 1e-4)
		}
	}
	return landmarks, nil
}

// inspectCreases goes far out along the zeros that the formula shows, and sees
// whether the chain can move there, and whether the density stands above that of the rays around.
func (e *evidence) inspectCreases(ctx context.Context) error {
	c, starts := e.field.Chain, surveyed(e.field)
	// Each named parameter brings squares and sums of its own.
	creases, step := c.Model.Creases(e.affordable(48+3*min(c.Dim(), 100))), slices.Min(c.Sampler.Scale().Sizes())
	starts = [][]float64{starts[0], starts[len(starts)/2]}
	doubts, err := parallel.Map(ctx, c.Options.Threads, len(creases)*len(starts), func(i int) ([]*doubt, error) {
		start := model.NewPoint(sphere.Scaled(e.field.Radius, starts[i%len(starts)])...)
		point, exists := creases[i/len(starts)].Find(start, 1e-30*step, e.field.Radius/1e3)
		if !exists {
			return nil, nil
		}
		direction, across := sphere.Unit(point.Float64s()), sphere.Unit(start.Minus(point))
		depth := func(distance float64) float64 {
			return min(c.Model.Depth(point.Plus(sphere.Scaled(distance, across))), c.Model.Depth(point.Plus(sphere.Scaled(-distance, across))))
		}
		var found []*doubt
		if onStrip := min(depth(0), depth(1e-6*step)); onStrip < depth(1e-9*e.field.Radius)-0.01 {
			if found = append(found, strip(direction)); onStrip < math.Asinh(float64(c.Dim()+10)*math.Log(e.field.Radius)) {
				found[0].kind = heavyStrip
			}
		}
		d, err := e.inspectRidge(point, direction)
		if d == nil && err == nil && e.fearsCusps() {
			d, err = e.inspectBeside(creases[i/len(starts)], starts[i%len(starts)], direction)
		}
		return append(found, d), err
	})
	for _, d := range slices.Concat(doubts...) {
		if d != nil {
			e.noteCrease(*d)
		}
	}
	return err
}

// mostLeadSize is the most values that a model may compute for the zeros of its formula to be sought near the bulk.
const mostLeadSize = 8000

// seekHidden looks where the formula points, for what the searches on spheres may have missed.
func (q *inquiry) seekHidden(ctx context.Context) error {
	err := unlessUnreadable(q.inspectStructure(ctx))
	if q.chain.BlackBox != nil || q.chain.Model.Size() > mostLeadSize || err != nil {
		return err
	}
	// In a program the arguments of logarithms mostly vanish at infinity, where Newton's method would chase them in exact arithmetic.
	if m := q.chain.Model; q.chain.OnlyFloat64() && (!m.FromStan() || m.Size() <= mostNutsSize) {
		err = q.inspectHazards(ctx)
	}
	if q.HasPole = q.pole != nil; err == nil && q.HasPole && q.poleMass == finiteMass && q.Map.Proper() == nil {
		q.Map, err = q.Explore(ctx, searchAxes(q.chain.Model.Parameters()))
	}
	if err != nil || q.pole != nil || q.chain.Dim() == 1 {
		return err
	}
	return q.pursueCreases(ctx)
}

// pursueCreases follows each crease of the formula on which the target narrows, from two opposite sides of the bulk.
func (q *inquiry) pursueCreases(ctx context.Context) error {
	c := q.chain
	creases, step := c.Model.Creases(q.affordable(48+3*c.Dim())), slices.Min(q.Scale.Sizes())
	direction := sphere.Scaled(math.Sqrt(float64(c.Dim())), c.Key("leads").Direction(c.Dim())) // each coordinate is about 1
	leads, err := parallel.Map(ctx, c.Options.Threads, 2*len(creases), func(i int) (lead tail.Lead, _ error) {
		for _, span := range []float64{0.5, 4} {
			start := q.Along(direction, float64(1-i%2*2)*span*q.Radius)
			root, found := creases[i/2].Find(model.NewPoint(start...), 1e-9*step, 0)
			if !found {
				return tail.Lead{}, nil
			}
			lead = tail.Lead{Near: lead.Far, Far: root.Float64s(), Beside: start}
		}
		return lead, nil
	})
	if err != nil {
		return err
	}
	return q.Pursue(ctx, &q.Map, slices.DeleteFunc(leads, func(lead tail.Lead) bool { return lead.Near == nil }))
}

// inspectBeside looks at distances r^−k from a crease, where the gradient can be huge although it vanishes on the crease itself.
func (e *evidence) inspectBeside(crease model.ZeroSet, from, direction []float64) (d *doubt, err error) {
	step := slices.Min(e.field.Chain.Sampler.Scale().Sizes())
	radii := []float64{min(e.field.Radius/1e3, 1e10*step), min(e.field.Radius, 1e20*step)}
	var roots []model.Point
	var across []float64
	for _, radius := range radii {
		start := model.NewPoint(sphere.Scaled(radius, from)...)
		root, found := crease.Find(start, 1e-170*step, radius/1e3)
		if !found {
			if root, found = crease.Find(start, 1e-30*step, radius/1e3); !found {
				return nil, nil
			}
		}
		roots, across = append(roots, root), sphere.Unit(start.Minus(root))
	}
	for _, k := range []float64{0.4, 1.2, 2, 3, 5, 8} {
		for i, root := range roots {
			if d, err = e.inspectRidge(root.Plus(sphere.Scaled(step*math.Pow(radii[i]/step, -k), across)), direction); d == nil {
				break
			}
		}
		if d != nil || err != nil {
			break
		}
	}
	return d, unlessUnreadable(err)
}

func strip(direction []float64) *doubt {
	return &doubt{"strip", "the density is of a higher order on a strip along " + drift.FormatDirection(direction) + " than on the rays around it", direction}
}

// Kinds of doubt: a thin ridge on which the gradient has grown without bound, and a strip that may hold infinite mass.
const steepRidge, heavyStrip = "steep ridge", "heavy strip"

func (e *evidence) noteCrease(d doubt) {
	switch d.kind {
	case heavyStrip:
		d.kind, e.heavyStrip = "strip", true
	case steepRidge:
		if d.kind = "ridge"; !e.field.Chain.Sampler.Traits().Unadjusted {
			e.frozenCrease = d.direction
		}
	}
	e.doubts = append(e.doubts, d)
}

// inspectRidge sees whether the chain sticks at a far point, or without a Metropolis test is thrown from it.
func (e *evidence) inspectRidge(at model.Point, direction []float64) (*doubt, error) {
	fails, how := e.field.FrozenAt, "the acceptance falls toward zero"
	if e.field.Chain.Sampler.Traits().Unadjusted {
		fails, how = e.field.ThrownFrom, "the gradient throws the chain far off"
	}
	if failed, err := fails(at); !failed {
		return nil, err
	}
	kind := "ridge"
	if e.fearsCusps() && isSteep(e.field.Chain.Model, at) {
		kind = steepRidge
	}
	return &doubt{kind, "on a thin ridge along " + drift.FormatDirection(direction) + " " + how, direction}, nil
}
