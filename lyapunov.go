package fluidlim

import (
	"context"

	"github.com/fluidlim/fluidlim/lyapunov"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// DriftConditions is the result of [Lyapunov].
type DriftConditions struct {
	Header
	lyapunov.Result
}

// Lyapunov checks the one-step and the state-dependent drift conditions for V, a formula in the parameters.
// If that is empty, it tries |x|^p, π^−s and the fluid limit's time to drain, and gives the best.
func Lyapunov(ctx context.Context, p Problem, v string, s Settings) (DriftConditions, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (DriftConditions, error) { return p.lyapunov(ctx, v, s) })
}

func (p Problem) lyapunov(ctx context.Context, source string, s Settings) (result DriftConditions, err error) {
	v, _, err := p.formula("V", source)
	if err != nil {
		return result, err
	}
	lambda, err := s.lambda()
	if err != nil {
		return result, err
	}
	c, header, err := p.open(ctx, s)
	if err != nil {
		return result, err
	}
	verdict, err := stability.Analyze(ctx, c, lambda)
	if err != nil {
		return result, err
	}
	result.Header = header
	result.Result, err = lyapunov.Check(ctx, c, v, source, verdict)
	return result, err
}
