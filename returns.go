package fluidlim

import (
	"context"

	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/returns"
	"github.com/fluidlim/fluidlim/stability"
)

// An Excursion asks for E Σ ρ(k)·f(Φₖ) over k < τ, where τ is the first k ≥ 1 with Φₖ in the ball.
type Excursion struct {
	// Without From, it asks for the supremum over the starts in the ball.
	From model.Point
	Ball float64
	// Rate is ρ ≥ 0, a formula in k, and Weight is f ≥ 0, a formula in the parameters. "" means 1.
	Rate, Weight string
}

// A ReturnSum is the result of [Returns].
type ReturnSum struct {
	Header
	Ball   float64 `json:"ball"`
	Rate   *string `json:"rate"`
	Weight *string `json:"weight"`
	returns.Result
}

// Returns estimates a sum up to the return to a ball, and says whether it is finite.
func Returns(ctx context.Context, p Problem, e Excursion, s Settings) (ReturnSum, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (ReturnSum, error) { return p.returns(ctx, e, s) })
}

func (p Problem) returns(ctx context.Context, e Excursion, s Settings) (result ReturnSum, err error) {
	request := returns.Request{From: e.From, Ball: e.Ball}
	if request.Weight, result.Weight, err = p.formula("the weight", e.Weight); err != nil {
		return result, err
	}
	if err := request.Check(p.Model); err != nil {
		return result, err
	}
	if e.Rate != "" {
		if request.Rate, err = model.Sequence("the rate", e.Rate); err != nil {
			return result, err
		}
		result.Rate = &e.Rate
	}
	var starts []model.Point
	if e.From.Dim() > 0 {
		starts = append(starts, e.From)
	}
	c, header, err := p.openAt(ctx, s, request.Weight, starts...)
	if err != nil {
		return result, err
	}
	verdict, err := stability.Analyze(ctx, c, 0.5)
	if err != nil {
		return result, err
	}
	result.Header, result.Ball = header, e.Ball
	result.Result, err = returns.Measure(ctx, c, request, verdict)
	return result, err
}
