package stability

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/tail"
)

// An inquiry takes the verdict of the flows, and goes on to the places that they cannot see.
type inquiry struct {
	*evidence
	*terrain
	*Result
	trials []trial
	calm   bool // chains that are not skip-free ran from far out, and none was thrown or trapped
}

// refine adds propriety and findings, and settles what the fluid limit left open.
func (e *evidence) refine(ctx context.Context, r *Result) error {
	t := e.explored
	if t == nil {
		var err error
		if t, err = explore(ctx, e.field.Chain); err != nil {
			return err
		}
	}
	q := &inquiry{evidence: e, terrain: t, Result: r}
	if err := q.settleMass(ctx); err != nil {
		return err
	}
	if q.endStage(ctx, false); r.Proper == nil || *r.Proper {
		for _, step := range []func(context.Context) error{q.settleVerdict, q.findHeavyTails, q.findTransformedTails, q.findModes, q.findRounding} {
			if err := step(ctx); err != nil {
				return err
			}
			q.endStage(ctx, true)
		}
	}
	r.Measured.Ridges = len(t.Ridges)
	r.Assumed = append(r.Assumed, fmt.Sprintf("no ridge was missed by %d searches for the highest points on spheres, and each goes on as it was last seen", t.Searches))
	r.sortFindings()
	return nil
}

func (r *Result) decide(verdict Ergodicity, slowest []float64, format string, args ...any) {
	none := maybe.None()
	r.Ergodicity, r.Slowest, r.Reasons = verdict, slowest, []string{fmt.Sprintf(format, args...)}
	r.Beta, r.BetaError, r.Rate, r.CLT.Growth = none, none, Rate{RateUnknown, none, none}, none
	r.Measured.Halvings = nil
}

// holdFluid records a direction in which a fluid limit never enters the ball.
func (r *Result) holdFluid(evidence string, direction []float64) {
	if !r.Fluid.Beta.Known() {
		return
	}
	r.Fluid.Stable, r.Fluid.Time = new(false), maybe.None()
	for i, c := range r.Fluid.Conditions {
		if c.Name == "1-reaches-cone" {
			r.Fluid.Conditions[i] = Condition{c.Name, Fails, evidence + " " + drift.FormatDirection(direction)}
		}
	}
}

// releaseFluid records that the chain itself came in where the ODE could not be followed. The numbered conditions are only sufficient.
func (r *Result) releaseFluid() {
	if r.Fluid.Beta != 0 || r.Fluid.Stable != nil {
		return
	}
	r.Fluid.Stable = new(true)
	for i, c := range r.Fluid.Conditions {
		if c.Status != Holds && c.Name[1] == '-' {
			r.Fluid.Conditions[i].Evidence += "; but runs of the chain come in, in a time of order r"
		}
	}
}

// settleMass decides whether the target is proper.
func (q *inquiry) settleMass(ctx context.Context) error {
	// A formula can be read much further out along a ray, which overrules a cone that only seems flat or heavy.
	for i, r := range q.Ridges {
		if r.Trend == tail.Light || !isWide(r) || q.chain.BlackBox != nil {
			continue
		}
		power := 1.5*(max(r.Exponent, 0)+float64(q.chain.Dim())) + 1
		far := q.chain.Model.Depth(model.NewPoint(sphere.Scaled(drift.UsualTop, r.Direction())...))
		if far > math.Asinh(power*math.Log(drift.UsualTop)-r.Sections[0].LogDensity) {
			q.Ridges[i].Decay = tail.Decay{Trend: tail.Light, Exponent: math.Inf(1)}
		}
	}
	if err := q.seekHidden(ctx); err != nil {
		return err
	}
	switch q.Result.Proper = q.Map.Proper(); {
	case q.poleMass == infiniteMass:
		q.Result.Proper = new(false)
		q.add(Finding{
			Kind: Improper, Serious: true, Where: "near " + formatPlace(q.pole), From: q.pole,
			Evidence: "the density grows so fast toward that place that the mass around it is infinite", Remedy: "add a proper prior that vanishes there, or a bound that keeps clear of it",
		})
		q.decide(NotErgodic, nil, "the target has infinite mass near %s, so there is nothing to converge to", formatPlace(q.pole))
	case q.escape != nil && !q.chain.Sampler.Traits().Unadjusted && q.Result.Proper == nil:
		q.Result.Proper = new(false)
		q.add(q.improper(q.escape, "the density rises or stays level as far as it was read"))
	case q.Result.Proper != nil && !*q.Result.Proper:
		r := q.Heaviest()
		growth := "stays level"
		if r.Exponent < -100 {
			growth = "grows"
		} else if math.Abs(r.Exponent+1) > 0.05 {
			growth = fmt.Sprintf("goes like r^%.2g", -r.Exponent-1)
		}
		evidence := fmt.Sprintf("the mass for each unit of distance %s, out to %.2g", growth, floats.Distance(r.Top().Point, q.Centre, 2))
		if q.add(q.improper(r.Direction(), evidence)); q.Ergodicity != NotErgodic {
			q.decide(NotErgodic, r.Direction(), "the target has infinite mass along %s, so there is nothing to converge to", drift.FormatDirection(r.Direction()))
			if q.Fluid.Stable == nil || *q.Fluid.Stable {
				q.holdFluid("a limit does not come in along", r.Direction())
			}
		}
	case q.escape != nil, q.poleMass == unknownMass, q.heavyStrip && !slices.ContainsFunc(q.Ridges, holdsMass), q.hasDoubt(risesAgain):
		q.Result.Proper = nil
	case q.Walled && q.chain.BlackBox != nil && q.chain.OnlyFloat64(): // that may be overflow, on a level density
		q.Result.Proper = nil
	case q.Result.Proper == nil && (q.Ergodicity == Geometric || q.Ergodicity == Subgeometric) && !slices.ContainsFunc(q.Ridges, isThin):
		q.Result.Proper = new(true)
	}
	return nil
}

// holdsMass reports whether the density on a ridge falls no faster than a power.
func holdsMass(r tail.Ridge) bool {
	return r.Top().LogDensity-r.Sections[0].LogDensity > -200*math.Log(r.Top().Radius/r.Sections[0].Radius)
}

func isThin(r tail.Ridge) bool { return !isWide(r) }

func (e *evidence) hasDoubt(kind string) bool {
	return slices.ContainsFunc(e.doubts, func(d doubt) bool { return d.kind == kind })
}
