// Package distance measures how far a chain's law after n steps is from its stationary law.
//
// In few dimensions it takes powers of the kernel on a grid. Otherwise it gives an
// upper bound, from couplings with a lag (Biswas, Jacob and Vanetti, 2019).
package distance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/sphere"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/returns"
	"github.com/fluidlim/fluidlim/stability"
	"github.com/fluidlim/fluidlim/tail"
)

// The methods.
const (
	Grid     = "grid"
	Coupling = "coupling"
	// None means that there is no answer.
	None = "none"
)

// Limits on a request.
const (
	MaxCounts = 1000 // of Steps
	MaxSteps  = 1e15
)

// A Request says which distances to measure.
type Request struct {
	From  model.Point
	Steps []int64
	// Weight is f, for the norm ∫ f d|Pⁿ(x, ·) − π|. Without it, the distance is half of that for f = 1.
	Weight *model.Observable
	// Method is Grid or Coupling. If empty, it is the grid wherever that resolves the chain.
	Method string
}

// A Result has one distance for each of Steps.
type Result struct {
	Steps []int64        `json:"steps"`
	TV    []maybe.Number `json:"tv"`
	// Error is an estimate from coarser grids, or the standard error of a bound.
	Error  []maybe.Number `json:"error"`
	Method string         `json:"method"`
	// Bound means that TV estimates an upper bound, and not the distance itself.
	Bound bool `json:"bound"`
	// Notes say why a method was passed over, or why there is no answer.
	Notes    []string      `json:"notes"`
	Grid     *GridWork     `json:"grid"`
	Coupling *CouplingWork `json:"coupling"`
	// Predicted is the analysis's rate, and Fitted that of the last distances.
	Predicted stability.Rate `json:"predicted"`
	Fitted    *Fit           `json:"fitted"`
}

// An obstacle is why a method gives no answer.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func obstaclef(format string, args ...any) error { return obstacle(fmt.Sprintf(format, args...)) }

// A task is a request on a chain, with its steps in order.
type task struct {
	Request
	chain *chain.Chain
	start []float64
	modes []tail.Mode
	// mayLackMean means that π(f) is not known to be finite.
	mayLackMean bool
}

// Check refuses a request that makes no sense.
func (r Request) Check() error {
	switch {
	case len(r.Steps) == 0 || len(r.Steps) > MaxCounts:
		return fault.Inputf("give from 1 to the limit of %d numbers of steps, not %d", MaxCounts, len(r.Steps))
	case slices.Min(r.Steps) < 1 || slices.Max(r.Steps) > MaxSteps:
		return fault.Inputf("each number of steps must be from 1 to the limit of %g", float64(MaxSteps))
	case r.Method != "" && r.Method != Grid && r.Method != Coupling:
		return fault.Inputf("unknown method %.40q: the choices are %s and %s", r.Method, Grid, Coupling)
	}
	return nil
}

// Measure answers a checked request, for a chain with that verdict.
func Measure(ctx context.Context, c *chain.Chain, request Request, verdict stability.Result) (Result, error) {
	none := slices.Repeat([]maybe.Number{maybe.None()}, len(request.Steps))
	r := Result{Steps: request.Steps, TV: none, Error: slices.Clone(none), Method: None, Notes: []string{}, Predicted: verdict.Rate}
	if verdict.Ergodicity == stability.NotErgodic {
		r.Notes = append([]string{"the chain is not ergodic, so it has no law to converge to"}, verdict.Reasons...)
		return r, nil
	}
	t := &task{Request: request, chain: c, start: request.From.Float64s()}
	hasMean, err := returns.HasMean(c, t.Weight, verdict)
	if t.mayLackMean = hasMean == nil; err != nil {
		return r, err
	} else if hasMean != nil && !*hasMean {
		r.Notes = append(r.Notes, "the weight has no mean under the stationary law, so the f-norm is infinite")
		return r, nil
	}
	t.Steps = slices.Compact(slices.Sorted(slices.Values(request.Steps)))
	if err := t.findModes(ctx); err != nil {
		return r, err
	}
	for _, method := range []string{Grid, Coupling} {
		if request.Method != "" && request.Method != method {
			continue
		}
		values, errs, err := map[string]func(context.Context, *Result) ([]float64, []float64, error){Grid: t.onGrid, Coupling: t.byCoupling}[method](ctx, &r)
		if _, passed := errors.AsType[obstacle](err); passed || errors.Is(err, chain.ErrOutOfRange) || errors.Is(err, chain.ErrEscaped) {
			if err != errTooManyDimensions || request.Method == Grid {
				r.Notes = append(r.Notes, fmt.Sprintf("no %s: %v", method, err))
			}
			continue
		} else if err != nil {
			return r, err
		}
		r.Method, r.Bound, r.Fitted = method, method == Coupling, fit(verdict.Rate.Kind, t.Steps, values, errs)
		for i, n := range request.Steps {
			k, _ := slices.BinarySearch(t.Steps, n)
			if r.TV[i], r.Error[i] = maybe.Number(values[k]), maybe.Number(errs[k]); t.Weight == nil {
				r.TV[i], r.Error[i] = min(r.TV[i]/2, 1), r.Error[i]/2
			}
		}
		break
	}
	return r, nil
}

// findModes climbs from near and far. A chain that has not yet seen a mode looks settled, and is not.
func (t *task) findModes(ctx context.Context) (err error) {
	c, dim := t.chain, t.chain.Dim()
	if c.Model.IsChain() || c.BlackBox != nil || dim > tail.MaxDimension {
		return nil
	}
	frame := tail.NewFrame(c.Sampler.Scale(), make([]float64, dim), nil)
	frame.Radius = 1e4
	starts, key := [][]float64{t.start, frame.Centre}, c.Key("modes")
	for i := range max(6, min(24, 96/dim)) {
		direction, radius := key.Derive(uint64(i)).Direction(dim), math.Pow(4, float64(i%6))
		starts = append(starts, frame.Along(direction, radius), frame.Along(sphere.Scaled(-1, direction), radius))
	}
	t.modes, err = tail.NewExplorer(c.Model, frame, key, c.Options.Threads).Modes(ctx, starts)
	return err
}

// weigher returns f, which is 1 without a weight. The function is for one goroutine.
func (t *task) weigher() func(x []float64) (float64, error) {
	if t.Weight == nil {
		return func([]float64) (float64, error) { return 1, nil }
	}
	reader := t.chain.NewReader(t.Weight, 8)
	return func(x []float64) (float64, error) {
		f, err := reader.At(x)
		if err == nil && !(f <= math.MaxFloat64) {
			err = obstaclef("the weight passes the range of float64 at %s", model.FormatVector(x))
		}
		return f, err
	}
}
