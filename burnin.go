package fluidlim

import (
	"context"

	"github.com/fluidlim/fluidlim/burnin"
	"github.com/fluidlim/fluidlim/model"
)

// A Wait is the result of [BurnIn].
type Wait struct {
	Header
	burnin.Result
}

// BurnIn finds the steps from a start to a ball, or to the bulk of the target.
func BurnIn(ctx context.Context, p Problem, r burnin.Request, s Settings) (Wait, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (Wait, error) { return p.burnIn(ctx, r, s) })
}

func (p Problem) burnIn(ctx context.Context, r burnin.Request, s Settings) (Wait, error) {
	if err := r.Check(); err != nil {
		return Wait{}, err
	}
	var given []model.Point
	if r.From.Dim() > 0 {
		given = append(given, r.From)
	}
	c, header, err := p.open(ctx, s, given...)
	if err != nil {
		return Wait{}, err
	}
	result, err := burnin.Estimate(ctx, c, r)
	return Wait{header, result}, err
}
