package stability

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/internal/parallel"
)

// A trend is the growth from one direction, at radii up to the top of the ladder.
type trend struct {
	chain.Growth // at the top
	// These hold at every radius, beyond the error, and no less so further out.
	shrinks, grows bool
}

// judgeGrowth decides a chain whose steps are in proportion to its state, by the mean of log(|Φₖ₊₁|/|Φₖ|).
//
// On a line, the two ends are all the starts there are. For an affine step a generic start shows the
// top Lyapunov exponent. Anything else may hide a cone that grows, so it gets no verdict.
func (e *evidence) judgeGrowth(ctx context.Context, r *Result) error {
	f, step := e.field, e.field.Chain.Model.Step()
	switch {
	case step.IsAffine():
	case f.Chain.Dim() > 1:
		r.Reasons = append(r.Reasons, "its growth is judged only on a line, or for a step that is affine in the state")
		return nil
	case step.Oscillates():
		r.Reasons = append(r.Reasons, "the step rounds the state or takes its sine, so its growth need not have a limit")
		return nil
	}
	rays := f.Own.Rays[:min(len(f.Own.Rays), 2)]
	trends, err := parallel.Map(ctx, f.Chain.Options.Threads, len(rays), func(i int) (trend, error) { return e.trendFrom(ctx, rays[i]) })
	if errors.Is(err, chain.ErrEscaped) || errors.Is(err, chain.ErrOutOfRange) {
		r.Reasons = append(r.Reasons, fmt.Sprintf("its growth cannot be measured: %v", err))
		return nil
	} else if err != nil {
		return err
	}

	r.Measured.Rays = len(rays)
	worst, shrinks := 0, true
	for i, t := range trends {
		if shrinks = shrinks && t.shrinks; t.Rate > trends[worst].Rate {
			worst = i
		}
	}
	factor := fmt.Sprintf("far out, a step multiplies the radius by %.4g in the geometric mean", math.Exp(trends[worst].Rate))
	switch doubts := e.homeDoubts(); {
	case trends[worst].grows && e.cannotCollapse():
		r.Ergodicity, r.Slowest, r.Reasons = NotErgodic, trends[worst].Heading, []string{factor + ", from a start along " + drift.FormatDirection(rays[worst])}
	case trends[worst].grows:
		r.Reasons = append(r.Reasons, factor+", but a rare step may lead all the way home")
	case !shrinks:
		r.Reasons = append(r.Reasons, factor+", which is too near 1, or changes too much with the radius, to decide")
	case f.Moments() == 0:
		r.Reasons = append(r.Reasons, factor+", but no moment of the step could be bounded")
	case doubts != nil:
		r.Reasons = append([]string{factor}, doubts...)
	default: // then |x|ˢ is a geometric drift function over several steps, for a small s
		r.Ergodicity, r.Rate.Kind, r.Beta, r.BetaError, r.Slowest = Geometric, RateGeometric, -1, 0, trends[worst].Heading
		r.Reasons = []string{factor + ", from the worst start"}
	}
	return nil
}

func (e *evidence) trendFrom(ctx context.Context, ray []float64) (trend, error) {
	const work, mostSteps = 1 << 21, 1 << 12
	c, step := e.field.Chain, e.field.Chain.Model.Step()
	t, steps := trend{shrinks: true, grows: true}, max(min(work/step.Cost(), mostSteps), 64)
	var stretch float64 // the most that a step multiplies the radius by
	for i, power := range []float64{0.25, 0.5, 1} {
		radius := e.field.Stride() * math.Pow(e.field.Radius/e.field.Stride(), power)
		g, err := c.Growth(ctx, ray, radius, steps)
		if err != nil {
			return t, err
		}
		nearer := stretch
		reach := step.Reach(e.field.OwnState(ray, radius).Wide())
		stretch = 1 + reach.Length/radius
		// The ends of a run, and in more dimensions a skew basis or a Jordan block, add a bounded amount to the sum.
		ends := 2*g.Largest + float64(min(c.Dim()-1, 1)*(20+2*c.Dim()))
		margin, slack := 6*g.StdErr+ends/float64(steps)+1e-9, 1e-3*math.Abs(g.Rate)
		t.shrinks = t.shrinks && g.Rate+margin+math.Log(stretch)/float64(steps) < 0 && (i == 0 || g.Rate <= t.Rate+slack && stretch <= 1.01*nearer)
		if reach.Jumps && reach.Nearest > 0 { // as with the stretch, an outcome too rare to be seen counts once
			margin += max(math.Log(radius/reach.Nearest), 0) / float64(steps)
		}
		t.grows = t.grows && g.Rate > margin && (i == 0 || g.Rate >= t.Rate-slack)
		t.Growth = g
	}
	return t, nil
}

// cannotCollapse reports whether no outcome too rare to be seen can take a far chain home in one step.
func (e *evidence) cannotCollapse() bool {
	f, negligible := e.field, 1e-9*e.field.Radius
	for _, ray := range f.Own.Rays {
		reach := f.Chain.Model.Step().Reach(f.OwnState(ray, f.Radius).Wide())
		if reach.Jumps && reach.Width > negligible && (f.Chain.Dim() > 1 || reach.Nearest < negligible) {
			return false
		}
	}
	return true
}
