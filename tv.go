package fluidlim

import (
	"context"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/distance"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A Decay asks how far the chain from a point is from its stationary law, after each number of steps.
type Decay struct {
	From  model.Point
	Steps []int64
	// Weight, if given, is a formula f ≥ 0 in the parameters. The distance is then the
	// largest gap between the means of a function with |g| ≤ f, which for f = 1 is twice the usual one.
	Weight string
	// Method is [distance.Grid] or [distance.Coupling]; "" means the grid wherever it resolves the chain.
	Method string
}

// Distances is the result of [TV].
type Distances struct {
	Header
	From   []float64 `json:"from"`
	Weight *string   `json:"weight"`
	distance.Result
}

// TV measures the distance in total variation, or bounds it from above.
func TV(ctx context.Context, p Problem, d Decay, s Settings) (Distances, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (Distances, error) { return p.tv(ctx, d, s) })
}

func (p Problem) tv(ctx context.Context, d Decay, s Settings) (result Distances, err error) {
	request := distance.Request{From: d.From, Steps: d.Steps, Method: d.Method}
	if err := request.Check(); err != nil {
		return result, err
	}
	if request.Weight, result.Weight, err = p.formula("the weight", d.Weight); err != nil {
		return result, err
	}
	c, header, err := p.openAt(ctx, s, request.Weight, d.From)
	if err != nil {
		return result, err
	}
	verdict, err := stability.Analyze(ctx, c, 0.5)
	if err != nil {
		return result, err
	}
	result.Header, result.From = header, d.From.Float64s()
	result.Result, err = distance.Measure(ctx, c, request, verdict)
	return result, err
}

// formula compiles a formula in the parameters, and returns it with its text. Both are nil for none.
func (p Problem) formula(role, source string) (*model.Observable, *string, error) {
	if p.Model == nil {
		return nil, nil, errNoModel
	} else if source == "" {
		return nil, nil, nil
	}
	o, err := p.Model.Observable(role, source)
	return o, &source, err
}

// openAt is open, for starts at which a chain can stand and any weight is not negative.
func (p Problem) openAt(ctx context.Context, s Settings, weight *model.Observable, starts ...model.Point) (*chain.Chain, Header, error) {
	c, header, err := p.open(ctx, s, starts...)
	for i := 0; i < len(starts) && err == nil; i++ {
		if err = c.NewRunner(8).Start(starts[i:i+1], 0, 0); err == nil && weight != nil {
			_, err = c.NewReader(weight, 8).At(starts[i].Float64s())
		}
	}
	return c, header, err
}
