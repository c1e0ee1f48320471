package flow

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
)

// MaxRadius bounds the start of a flow, so that its times stay in range.
const MaxRadius = 1e100

// Settings say how far and how finely to follow a flow.
type Settings struct {
	// Ball is the radius at which a branch arrives; 0 follows it to the origin.
	Ball float64
	// Tolerance bounds the error of each step, in proportion; 0 means 1e-6.
	Tolerance float64
	// Fine reads a rough field with more proposals.
	Fine bool
	// Odds asks for the probability of each branch, which takes bursts of simulation.
	Odds bool
	// Slide goes on along faces and attracting jumps, which takes bursts too.
	Slide bool
}

// singleEffort gives the time of one flow to about 0.3%.
var singleEffort = Effort{Error: 0.002, Burst: 2e7, Work: 2e8}

// Follow returns every fluid limit from x, for a field whose β is known.
func Follow(ctx context.Context, field *drift.Field, x []float64, settings Settings) ([]Branch, error) {
	branches, err := integrate(ctx, field, x, settings)
	if err != nil || !settings.Slide || !slices.ContainsFunc(branches, Branch.Held) {
		return branches, err
	}
	return NewSlider(field, singleEffort).Continue(ctx, branches, settings)
}

// integrate follows the ODE as far as it says anything.
func integrate(ctx context.Context, field *drift.Field, x []float64, settings Settings) ([]Branch, error) {
	radius, direction, rough := floats.Norm(x, 2), sphere.Unit(x), field
	if settings.Fine {
		field = field.Refined()
	}
	begin := func() *tracer { return newTracer(field, settings, x) }
	if radius <= settings.Ball {
		return []Branch{begin().end(Arrives, direction)}, nil
	}
	if radius < 1/MaxRadius || radius > MaxRadius {
		return nil, fault.Inputf("a flow must start at a radius within the limits %g and %g, not %g", 1/MaxRadius, MaxRadius, radius)
	}
	if err := checkCone(field, direction); err != nil {
		return nil, err
	}
	if faces(field, direction) != nil {
		return begin().traceFromFace(ctx, direction)
	}
	around, err := field.Sides(direction)
	if err != nil {
		return nil, err
	}
	if around.Centre.Outside && len(around.Sides) == 1 && around.Sides[0].Outside {
		return nil, fault.Inputf("%w far out along %s", chain.ErrNoDensity, drift.FormatDirection(direction))
	}
	exits := []drift.Velocity{around.Centre}
	if !around.Regular {
		if exits, err = field.Exits(around); err != nil {
			return nil, err
		}
		decay, err := field.Decay(direction)
		if err != nil {
			return nil, err
		}
		// A ridge too thin to bend the field around it still holds a chain that is on it.
		if len(exits) == 0 || decay.Trend == drift.Frozen {
			return []Branch{begin().end(Singular, direction)}, nil
		}
	}

	branches := make([]Branch, len(exits))
	for i, exit := range exits {
		if branches[i], err = begin().trace(ctx, exit); err != nil {
			return nil, err
		}
		if times := branches[i].Times; math.IsInf(times[len(times)-1], 0) {
			return nil, fault.Inputf("the flow's time passes the range of float64: start nearer, or rescale the target")
		}
		if len(exits) > 1 {
			branches[i].Probability, branches[i].ProbabilityStdErr = maybe.None(), maybe.None()
		}
	}
	if len(exits) > 1 && settings.Odds {
		return withOdds(ctx, rough, x, exits, branches)
	}
	return branches, nil
}

// A tracer follows one branch. The field is homogeneous, so the state is a
// direction and the logarithm of a radius, and the parameter is the length of
// path in units of the current radius. Draining then has no singularity.
type tracer struct {
	field     *drift.Field
	tolerance float64
	target    float64 // the logRadius of the ball

	here      drift.Velocity
	logRadius float64 // relative to the start
	time      float64 // as if the start were at radius 1
	stalled   bool

	radius float64 // of the start
	branch Branch
	stepper
}

const (
	// A branch whose radius has changed by this logarithm has shown where it goes.
	logHorizon     = 40
	maxSteps       = 3000
	maxCostlySteps = 10
	maxCrossings   = 100
)

func newTracer(field *drift.Field, settings Settings, x []float64) *tracer {
	t := &tracer{field: field, radius: floats.Norm(x, 2), tolerance: settings.Tolerance}
	if t.tolerance == 0 {
		t.tolerance = 1e-6
	}
	t.tolerance = max(t.tolerance, field.Threshold*field.Threshold/4) // no finer than the field is known
	t.target = math.Log(settings.Ball) - math.Log(t.radius)
	t.branch = Branch{Probability: 1, Cycle: maybe.None(), Path: [][]float64{x}, Times: []float64{0}, beta: field.Beta}
	return t
}

func (t *tracer) trace(ctx context.Context, from drift.Velocity) (Branch, error) {
	if err := t.enter(from); err != nil {
		return Branch{}, err
	}
	for steps := 0; steps < maxSteps; steps++ {
		if t.here.Costly {
			steps += maxSteps / maxCostlySteps
		}
		switch climb := t.here.Climb(); {
		case ctx.Err() != nil:
			return Branch{}, ctx.Err()
		case !t.here.Moves():
			return t.end(Stalls, t.here.Direction), nil
		case t.logRadius <= t.target+1e-7,
			t.logRadius*math.Copysign(1, climb) > logHorizon,
			floats.Norm(t.here.Turning(), 2) < 1e-7:
			return t.finishAlongRay()
		}
		jump, err := t.advance()
		if err != nil {
			return Branch{}, err
		}
		if jump == nil {
			continue
		}
		if crossed, err := t.cross(*jump); err != nil || !crossed {
			return t.end(Singular, jump.Direction), err
		}
	}
	return t.end(Unresolved, t.here.Direction), nil
}

// enter starts a smooth piece.
func (t *tracer) enter(v drift.Velocity) error {
	t.here, t.stepper = v, stepper{size: 0.05}
	decay, err := t.field.Decay(v.Direction)
	t.branch.Decays = append(t.branch.Decays, decay)
	t.stalled = t.stalled || decay.SlowerThan(t.field.Beta)
	return err
}

// cross passes a jump, given the field just beyond it, unless that leads back.
func (t *tracer) cross(beyond drift.Velocity) (bool, error) {
	exits, err := t.field.Exits(drift.Neighbourhood{Sides: []drift.Velocity{t.here, beyond}})
	if err != nil || len(t.branch.Crossings) == maxCrossings {
		return false, err
	}
	for _, exit := range exits {
		if exit.Difference(beyond) < exit.Difference(t.here) {
			t.branch.Crossings = append(t.branch.Crossings, beyond.Direction)
			return true, t.enter(exit)
		}
	}
	return false, nil
}

// finishAlongRay ends a branch that has stopped turning, by the closed form
// d|x|^(1+β)/dt = ±(1 + β)|Δ∞|.
func (t *tracer) finishAlongRay() (Branch, error) {
	if t.logRadius > t.target+1e-7 {
		// A path can close in on a jump without ever stepping over it.
		around, err := t.field.Sides(t.here.Direction)
		if err != nil {
			return Branch{}, err
		}
		if exits, err := t.field.Exits(around); err != nil || len(around.Sides) > 1 && len(exits) == 0 {
			return t.end(Singular, t.here.Direction), err
		}
		if err := t.enter(t.here); err != nil {
			return Branch{}, err
		}
	}

	climb, power := t.here.Climb(), 1+t.field.Beta
	goTo := func(logRadius float64) {
		t.time += (math.Exp(power*logRadius) - math.Exp(power*t.logRadius)) / (power * climb * math.Exp(t.here.LogSpeed))
		t.logRadius = logRadius
		t.record()
	}
	if climb > 0 && t.logRadius > t.target+1e-7 {
		goTo(max(t.logRadius, logHorizon) + 1)
		return t.end(Escapes, t.here.Direction), nil
	}
	if t.logRadius > t.target+1e-7 {
		goTo(t.target)
	}
	return t.end(Arrives, t.here.Direction), nil
}

// record adds the current state to the path.
func (t *tracer) record() {
	if !t.stalled {
		t.branch.Path = append(t.branch.Path, sphere.Scaled(t.radius*math.Exp(t.logRadius), t.here.Direction))
		t.branch.Times = append(t.branch.Times, t.time*math.Pow(t.radius, 1+t.field.Beta))
	}
}

func (t *tracer) end(fate Ending, direction []float64) Branch {
	if fate == Singular && faces(t.field, direction) != nil {
		fate = Face
	}
	b := t.branch
	b.Fate, b.Ending, b.Heading, b.Time, b.TimeStdErr = fate, fate, direction, maybe.None(), maybe.None()
	if t.stalled {
		b.Ending = Stalls
	}
	if b.Ending == Arrives {
		b.Time, b.TimeStdErr = maybe.Number(b.Times[len(b.Times)-1]), 0
	}
	return b
}
