package lyapunov

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A follower follows fluid limits from the unit sphere. It is for one goroutine.
type follower struct {
	field  *drift.Field
	slider *flow.Slider
}

func (t *territory) newFollower(ctx context.Context) (*follower, error) {
	field, err := drift.Survey(ctx, t.chain)
	if err != nil {
		return nil, err
	}
	return &follower{field, flow.NewSlider(field, flow.Effort{Error: 0.02, Burst: 1e6, Work: 1e8})}, field.FindDensity(ctx)
}

var errLost = errors.New("a fluid limit could not be followed into the ball")

// follow returns every limit from a direction, and none where there is no density.
func (f *follower) follow(ctx context.Context, direction []float64, ball float64) ([]flow.Branch, error) {
	settings := flow.Settings{Ball: ball, Tolerance: 1e-3}
	branches, err := flow.Follow(ctx, f.field, direction, settings)
	if err == nil {
		branches, err = f.slider.Continue(ctx, branches, settings)
	}
	switch {
	case burst.Unreadable(err):
		return nil, nil
	case errors.Is(err, drift.ErrUnreadable), slices.ContainsFunc(branches, func(b flow.Branch) bool { return b.Ending != flow.Arrives }):
		return nil, errLost
	}
	return branches, err
}

// worst returns the direction with the highest score: of the territory's, and then by a search from the best of them.
func (t *territory) worst(score func(direction []float64) (float64, error)) (direction []float64, highest float64, err error) {
	highest = math.Inf(-1)
	tracking := func(start []float64) (float64, error) {
		value, err := score(start)
		if value > highest {
			direction, highest = start, value
		}
		return value, err
	}
	for _, start := range slices.Concat(t.generic, t.special[:min(len(t.special), 32)]) {
		if _, err := tracking(start); err != nil {
			return start, 0, err
		}
	}
	if direction == nil {
		return nil, 0, errLost
	}
	_, err = t.climb(direction, highest, min(20*t.chain.Dim(), 100), tracking)
	return direction, highest, err
}

// powers returns the least and the most power of the radius at which V grows, how much that is still changing, and whether V depends on the radius alone.
func (t *territory) powers(v *function) (least, most, wobble float64, radial bool) {
	var powers, logs []float64
	for _, direction := range slices.Concat(t.generic, t.special) {
		logAt := func(share float64) float64 {
			return v.logAt(sphere.Scaled(t.top*math.Pow(t.top/t.stride, -share), direction))
		}
		top, middle, low := logAt(0), logAt(1.0/6), logAt(1.0/3)
		power := (top - middle) / math.Log(t.top/t.stride) * 6
		if top-middle > 1.3*(middle-low) && top-middle > 1 || math.IsInf(top, 1) {
			power = math.Inf(1)
		} else if change := math.Abs(top-2*middle+low) / math.Log(t.top/t.stride) * 6; change > wobble {
			wobble = change
		}
		if !math.IsNaN(power) {
			powers, logs = append(powers, power), append(logs, top)
		}
	}
	if powers == nil {
		return math.NaN(), math.NaN(), 0, false
	}
	return slices.Min(powers), slices.Max(powers), wobble, slices.Max(logs)-slices.Min(logs) < 1e-6
}

func (t *territory) newStateDependent() StateDependent {
	return StateDependent{undecided(), maybe.None(), t.verdict.Fluid.Lambda, 2 * t.verdict.Fluid.Time}
}

// stateDependent reads the condition off the fluid limits, which the stopped chain follows far out.
func (t *territory) stateDependent(ctx context.Context, v *function, one OneStep) (StateDependent, error) {
	r, verdict := t.newStateDependent(), t.verdict
	least, most, wobble, radial := t.powers(v)
	say := func(holds *bool, format string, args ...any) (StateDependent, error) {
		r.Holds, r.Reason = holds, fmt.Sprintf(format, args...)
		return r, nil
	}
	noise, stable := t.moments(), verdict.Fluid.Stable
	frozen := !verdict.Beta.Known() && slices.ContainsFunc(verdict.Findings, func(f stability.Finding) bool { return f.Kind == stability.Frozen })
	switch r.Where = t.slowestPoint(); {
	case math.IsNaN(least):
		return say(nil, "V cannot be read far out")
	case verdict.Ergodicity == stability.NotErgodic && least > tolerance:
		return say(new(false), "the chain is not ergodic, and does not come in within any such time")
	case stable != nil && !*stable && least > tolerance:
		return say(new(false), "a fluid limit never enters the ball of radius λ, so there is no time within which the chain comes in")
	case frozen && verdict.Ergodicity == stability.Subgeometric && least > tolerance && t.isStuck(ctx, v):
		return say(new(false), "far out the chain all but never moves, and does not come in within any such time")
	case most <= tolerance:
		return say(new(false), "V grows more slowly than any power, so coming a share of the way in does not shrink it by a factor")
	case most > noise*(1+tolerance):
		return say(new(false), "E V(Φ_τ) is infinite: a step has moments only below %.3g, and V grows faster than that power", noise)
	case most > noise*(1-tolerance):
		return say(nil, "a step has moments only below %.3g, too near the power at which V grows", noise)
	case !verdict.Beta.Known() || verdict.Beta > 1 || verdict.Ergodicity == stability.Inconclusive && stable == nil:
		return say(nil, "the analysis gives no time scale on which the chain comes in")
	}

	beta, err := float64(verdict.Beta), error(nil)
	var doubt float64
	if verdict.Fluid.Time.Known() {
		beta = float64(verdict.Fluid.Beta)
		doubt, err = t.contractionOfLimits(ctx, v, radial, &r)
	} else {
		doubt, err = t.contractionOfChains(ctx, v, beta, one.Radius, &r)
	}
	switch rho := float64(r.Contraction); {
	case err == errLost || err == errSlow:
		return say(nil, "%v", err)
	case err != nil:
		return r, err
	case rho-doubt > 1 || rho > 1e3:
		return say(new(false), "from this place V is %.3g times as large when the chain has come in", rho)
	case !(rho+doubt < 1) && !(one.holds() && rho < 1): // V is then a supermartingale
		return say(nil, "from this place V is %.3g times as large when the chain has come in, which cannot be told from 1", rho)
	// The rare paths that are late or go astray count too, unless V is of one degree.
	case !(most-least < 5*tolerance) && !one.holds():
		return say(nil, "V shrinks along the usual paths, but it grows so steeply or unevenly that rare ones may outweigh them")
	case verdict.Beta == 1 && !(least < 2+2*float64(verdict.Rate.Exponent)):
		return say(nil, "V shrinks in the simulation, but grows too fast to have a mean at the stop of such a diffusion")
	}
	// The sum has r^(1+β) terms, each up to V^e.
	exponent := 1 - (1+max(beta, -1))/least
	r.Exponent, r.ExponentError = maybe.Number(exponent), maybe.Number((float64(verdict.BetaError)+(1-exponent)*wobble)/least)
	if r.Rate = t.rate(exponent, 0); math.IsInf(least, 1) {
		r.Rate = one.Rate
	}
	err = t.findStoppedRadius(ctx, v, beta, &r)
	r.Holds, r.Reason = new(true), fmt.Sprintf("far out, V shrinks to %.3g of itself or less by the time that the chain has come in", r.Contraction)
	return r, err
}

// isStuck reports whether no proposal is taken far along the slowest direction. A pole can freeze a chain too, within the ball.
func (t *territory) isStuck(ctx context.Context, v *function) bool {
	if t.verdict.Slowest == nil {
		return false
	}
	r, err := t.newGauge(v).read(ctx, model.NewPoint(t.slowestPoint()...), 0, 0)
	return err == nil && !r.unread && r.moves < 1e-30
}

// contractionOfLimits finds the largest V(end)/V(start) along a fluid limit, and returns its error.
func (t *territory) contractionOfLimits(ctx context.Context, v *function, radial bool, r *StateDependent) (doubt float64, err error) {
	logRatio := func(start, end []float64) float64 {
		ratio := v.logAt(sphere.Scaled(t.top, end)) - v.logAt(sphere.Scaled(t.top, start))
		if math.IsNaN(ratio) { // both are past the range of float64
			ratio = math.Copysign(math.MaxFloat64, t.heightAlong(v, end)-t.heightAlong(v, start))
		}
		return ratio
	}
	if start := t.generic[0]; radial && !math.IsNaN(t.heightAlong(v, start)) {
		r.Contraction = maybe.Number(math.Exp(logRatio(start, sphere.Scaled(r.Lambda, start))))
		return 0, nil
	}
	f, err := t.newFollower(ctx)
	if err != nil {
		return 0, err
	}
	direction, highest, err := t.worst(func(start []float64) (float64, error) {
		branches, err := f.follow(ctx, start, r.Lambda)
		worst := math.Inf(-1)
		for _, b := range branches {
			worst = max(worst, logRatio(start, t.intoSpace(b.Path[len(b.Path)-1])))
		}
		return worst, err
	})
	if r.Where = sphere.Scaled(t.top, direction); err == nil {
		r.Contraction = maybe.Number(math.Exp(highest))
	}
	return 0.03, err
}

func (t *territory) heightAlong(v *function, x []float64) float64 {
	at, _ := t.at(track{direction: x}, t.top)
	return v.height(at)
}

func (t *territory) intoSpace(x []float64) []float64 {
	if step := t.chain.Model.Step(); step != nil {
		return step.Project(x)
	}
	return x
}

// judgeDrainTime takes a power of the time T(x) in which the fluid limit from x drains. It falls at speed 1 along every limit.
func (t *territory) judgeDrainTime(ctx context.Context) (Finding, error) {
	beta := float64(t.verdict.Fluid.Beta)
	power := math.Round(100*t.power()/(1+beta)) / 100
	r := Finding{V: fmt.Sprintf("(time to drain)^%g", power), StateDependent: t.newStateDependent(), Rate: noRate}
	r.OneStep = OneStep{Condition: undecided(), Constant: maybe.None(), LogExponent: maybe.None()}
	r.OneStep.Reason = "this V is known only on the fluid scale, where one step does not show"
	f, err := t.newFollower(ctx)
	if err != nil {
		return r, err
	}
	longest := func(start []float64, ball float64) (time float64, err error) {
		branches, err := f.follow(ctx, start, ball)
		for _, b := range branches {
			time = max(time, float64(b.Time))
		}
		return time, err
	}
	s := &r.StateDependent
	direction, share, err := t.worst(func(start []float64) (float64, error) {
		whole, err := longest(start, 0)
		if err != nil || whole == 0 {
			return math.Inf(-1), err
		}
		part, err := longest(start, s.Lambda)
		return 1 - part/whole, err
	})
	if s.Where = sphere.Scaled(t.top, direction); err == errLost || err == nil && !(share < 1) {
		s.Reason = errLost.Error()
		return r, nil
	}
	s.Holds, s.Contraction, s.Exponent, s.ExponentError = new(true), maybe.Number(math.Pow(max(share, 0), power)), maybe.Number(1-1/power), 0
	s.Reason, s.Rate = fmt.Sprintf("every fluid limit drains, and V shrinks to %.3g of itself or less by the time that it has come in", s.Contraction), t.rate(1-1/power, 0)
	r.Rate = s.Rate
	return r, err
}
