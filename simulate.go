package fluidlim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/ensemble"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/maybe"
	"github.com/fluidlim/fluidlim/model"
)

// Defaults of a [Run].
const (
	DefaultChains    = 256
	DefaultIntervals = 100
)

// A Run describes a simulation. Give Steps for plain chains, or Time for the
// rescaled process Φ(⌊t·r^(1+β)⌋)/r.
type Run struct {
	// Chains start at Radius·From. Without From they are spread over the sphere of that radius.
	From   model.Point
	Radius float64 // 0 means 1
	Chains int     // 0 means DefaultChains

	Steps int64
	Time  float64
	Beta  *float64 // of the time scale; nil means the chain's own

	// Record, if given, receives each chain's path in turn, at the ends of so many
	// even Intervals. The position is valid only during the call.
	Record    func(chain int, step int64, time float64, position []float64) error
	Intervals int // 0 means DefaultIntervals
}

// A Simulation is the result of [Simulate]. For the rescaled process, lengths are divided by Radius.
type Simulation struct {
	Header
	Chains int              `json:"chains"`
	Steps  int64            `json:"steps"`
	Radius float64          `json:"radius"`
	Time   maybe.Number     `json:"time"`
	Beta   maybe.Number     `json:"beta"`
	Final  ensemble.Summary `json:"final"`
	// Trees is nil unless the sampler is nuts.
	Trees *ensemble.Trees `json:"trees"`
	// Gap is the median, over chains, of the largest distance from the nearest fluid limit.
	Gap       maybe.Number `json:"gap"`
	GapStdErr maybe.Number `json:"gap_stderr"`
	// GapReason says why a rescaled process has no gap.
	GapReason string `json:"gap_reason,omitempty"`
}

// Simulate runs many chains.
func Simulate(ctx context.Context, p Problem, run Run, s Settings) (Simulation, error) {
	return model.Guard(ctx, p.Model, func(ctx context.Context) (Simulation, error) { return p.simulate(ctx, run, s) })
}

func (p Problem) simulate(ctx context.Context, run Run, s Settings) (Simulation, error) {
	run.Radius, run.Chains, run.Intervals = cmp.Or(run.Radius, 1), cmp.Or(run.Chains, DefaultChains), cmp.Or(run.Intervals, DefaultIntervals)
	if err := run.check(); err != nil {
		return Simulation{}, err
	}
	var given []model.Point
	if run.From.Dim() > 0 {
		given = append(given, run.From)
	}
	c, header, err := p.open(ctx, s, given...)
	if err != nil {
		return Simulation{}, err
	}
	plan := ensemble.Plan{Key: c.Key("simulate"), Task: "simulating", Chains: run.Chains, Steps: run.Steps}
	if plan.Start, err = run.starts(c); err != nil {
		return Simulation{}, err
	}

	result := Simulation{Header: header, Chains: run.Chains, Radius: run.Radius, Time: maybe.None(), Beta: maybe.None()}
	length, duration := 1.0, 1.0 // the units of the result
	if run.Time > 0 {
		if err := run.rescale(ctx, c, &plan, &result); err != nil {
			return Simulation{}, err
		}
		length, duration = run.Radius, math.Pow(run.Radius, 1+float64(result.Beta))
	}
	if run.Record != nil {
		plan.Record = ensemble.EvenSteps(plan.Steps, run.Intervals)
	}

	var tally ensemble.Tally
	err = ensemble.Run(ctx, c, plan, func(o ensemble.Outcome) error {
		tally.Add(o)
		for i := range o.Path {
			o.Path[i] /= length
		}
		for i, step := range plan.Record {
			if err := run.Record(o.Index, step, float64(step)/duration, o.Path[i*c.Dim():][:c.Dim()]); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, chain.ErrNoDensity) && run.From.Dim() == 0 {
		err = fmt.Errorf("%w: give a start (--from) in place of the whole sphere", err)
	}
	if err != nil {
		return Simulation{}, err
	}
	gap, gapStdErr := tally.MedianGap()
	result.Steps, result.Final, result.Trees = plan.Steps, tally.Summary(length), tally.Trees()
	result.Gap, result.GapStdErr = maybe.Number(gap/length), maybe.Number(gapStdErr/length)
	return result, nil
}

func (run Run) check() error {
	switch {
	case run.Steps < 0 || !(run.Time >= 0):
		return fault.Inputf("the steps or the time must be positive")
	case (run.Steps > 0) == (run.Time > 0):
		return fault.Inputf("give either a number of steps (--steps), or a time on the fluid scale (--time)")
	case !(run.Radius >= 1/flow.MaxRadius && run.Radius <= model.MaxCoordinate):
		return fault.Inputf("the radius must be positive, within the limits %g and %g, not %g", 1/flow.MaxRadius, model.MaxCoordinate, run.Radius)
	case run.Beta != nil && run.Steps > 0:
		return fault.Inputf("beta scales a time (--time), not a number of steps")
	case run.Beta != nil && !(-1 <= *run.Beta && *run.Beta <= 10):
		return fault.Inputf("beta must be from -1 to 10, not %g", *run.Beta)
	case run.Intervals < 0 || run.Intervals > ensemble.MaxRecorded:
		return fault.Inputf("the number of recorded intervals must be from 1 to the limit of %d, not %d", ensemble.MaxRecorded, run.Intervals)
	}
	return ensemble.Check(run.Chains, float64(run.Steps), 1)
}

// starts returns where each chain begins.
func (run Run) starts(c *chain.Chain) (func(int) model.Point, error) {
	if run.From.Dim() == 0 {
		return ensemble.OnSphere(c, run.Chains, run.Radius), nil
	}
	start := run.From.Times(run.Radius)
	return func(int) model.Point { return start }, c.Model.Check(start)
}

// rescale turns the run's time into steps, and finds the fluid limits to compare with.
func (run Run) rescale(ctx context.Context, c *chain.Chain, plan *ensemble.Plan, result *Simulation) error {
	field, err := drift.Survey(ctx, c)
	if err != nil {
		return err
	}
	beta := field.Beta
	if run.Beta != nil {
		beta = *run.Beta
	} else if math.IsNaN(beta) {
		return fault.Inputf("there is no time scale to use, so give one with --beta, or give --steps: %s", field.Obstacle)
	}
	duration := math.Pow(run.Radius, 1+beta)
	steps := math.Floor(run.Time * duration * (1 + 1e-12)) // 0.29 × 100 is 29
	if err := ensemble.Check(run.Chains, steps, c.Dim()); err != nil {
		return err
	}
	plan.Steps, result.Time, result.Beta = int64(steps), maybe.Number(run.Time), maybe.Number(beta)

	from := run.From.Float64s()
	const sameScale = 0.005
	switch {
	case len(from) == 0:
		result.GapReason = "the chains have no common start"
	case field.Unfollowable() != "":
		result.GapReason = field.Unfollowable()
	case beta > field.Beta+sameScale:
		result.GapReason = "above the chain's own β there is no continuous limit"
	case beta < field.Beta-sameScale: // the limit stands still
		plan.References = append(plan.References, func(_ int64, position []float64) { floats.ScaleTo(position, run.Radius, from) })
	default:
		branches, err := flow.Follow(ctx, field, from, flow.Settings{Fine: true, Slide: true})
		if errors.Is(err, ErrInput) {
			result.GapReason = err.Error()
			break
		} else if err != nil {
			return err
		}
		if slices.ContainsFunc(branches, func(b flow.Branch) bool { return !b.Covers(run.Time) }) {
			result.GapReason = "before this time a fluid limit meets a singular direction that attracts, or cannot be followed"
			break
		}
		for _, b := range branches {
			plan.References = append(plan.References, func(step int64, position []float64) {
				b.At(float64(step)/math.Pow(run.Radius, 1+field.Beta), position)
				floats.Scale(run.Radius, position)
			})
		}
	}
	return nil
}
