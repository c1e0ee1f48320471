// Package scene measures what a figure shows: level curves, fields, paths and ladders, in a plane of the state space.
// Its results are plain numbers, and it draws nothing.
package scene

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/fluidlim/fluidlim/burst"
	"github.com/fluidlim/fluidlim/chain"
	"github.com/fluidlim/fluidlim/drift"
	"github.com/fluidlim/fluidlim/flow"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// A Stage is a chain, with what its scenes share. It is safe for concurrent use.
type Stage struct {
	// Sampler describes the sampler, after any warm-up.
	Sampler string

	chain   *chain.Chain
	bulk    func() (bulk, error)
	field   func() (*drift.Field, error)
	density func() *vm.Program

	sliding sync.Mutex
	slider  *flow.Slider
}

// NewStage measures nothing until a scene needs it. The stage serves until ctx ends.
func NewStage(ctx context.Context, c *chain.Chain, sampler string) *Stage {
	s := &Stage{Sampler: sampler, chain: c}
	s.bulk = sync.OnceValues(func() (bulk, error) { return findBulk(ctx, c) })
	s.field = sync.OnceValues(func() (*drift.Field, error) { return survey(ctx, c) })
	s.density = sync.OnceValue(func() *vm.Program {
		logDensity, _ := c.Model.Graph()
		return vm.Compile(logDensity)
	})
	return s
}

// HasDensity is false for a chain of the user's own.
func (s *Stage) HasDensity() bool { return !s.chain.Model.IsChain() }

// largeModel is the number of values in one evaluation past which a model is not read far out.
const largeModel = 1500

func survey(ctx context.Context, c *chain.Chain) (*drift.Field, error) {
	if c.Model.Size() > largeModel && !c.Model.IsChain() {
		return &drift.Field{Chain: c, Beta: math.NaN(), Obstacle: "a model of this size is read in float64 only"}, nil
	}
	field, err := drift.Survey(ctx, c)
	if err != nil {
		return nil, err
	}
	return field, field.FindDensity(ctx)
}

// A bulk is a box about most of the mass.
type bulk struct{ centre, low, high []float64 }

func (b bulk) spread(i int) float64 { return (b.high[i] - b.low[i]) / 2 }

const (
	bulkSteps, bulkWork, bulkDepth = 120, 4e8, 6
	// The box is the draws less this share on each side, stretched about their median. Further quantiles would be too noisy.
	bulkTail, bulkStretch = 0.06, 1.8
	// Without draws, it reaches this many steps from the origin.
	nearSteps = 8
)

// findBulk samples the target. A chain of the user's own, or a target on which no warm-up settles, gets the first few steps around the origin.
func findBulk(ctx context.Context, c *chain.Chain) (bulk, error) {
	b := bulk{centre: make([]float64, c.Dim())}
	sizes := c.Sampler.Scale().Sizes()
	if step := c.Model.Step(); step != nil {
		b.centre = step.Clamp(b.centre)
	} else if c.Adapted { // an unsettled warm-up leaves steps of any size
		sizes = slices.Repeat([]float64{1}, c.Dim())
	}
	draws, err := sample(ctx, c)
	if err != nil && !errors.Is(err, fault.ErrInput) && !burst.Unreadable(err) {
		return b, err
	}
	for i, size := range sizes {
		low, high := b.centre[i]-nearSteps*size, b.centre[i]+nearSteps*size
		if err == nil && draws != nil {
			slices.Sort(draws[i])
			if quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, draws[i], nil) }; quantile(1-bulkTail) > quantile(bulkTail) {
				median := quantile(0.5)
				low, b.centre[i], high = median+bulkStretch*(quantile(bulkTail)-median), median, median+bulkStretch*(quantile(1-bulkTail)-median)
			}
		}
		b.low, b.high = append(b.low, low), append(b.high, high)
	}
	return b, nil
}

// sample returns draws by coordinate, or none if no warm-up settles.
func sample(ctx context.Context, c *chain.Chain) ([][]float64, error) {
	if c.Model.IsChain() {
		return nil, nil
	}
	settings := sampler.Settings{Name: "nuts", MaxDepth: bulkDepth}
	if c.BlackBox != nil { // which may have no gradient
		settings = sampler.Settings{}
	}
	explorer, err := settings.New(c.Dim())
	if err != nil {
		return nil, err
	}
	settled := c.Bulk
	reuse := c.Adapted && c.Sampler.Traits().MaxDepth > 0
	if c, err = c.WithSampler(explorer.WithScale(c.Sampler.Scale())); err == nil && !reuse {
		if c, _, err = c.WarmedUp(ctx, !c.Sampler.Scale().IsDiagonal()); err == nil {
			settled = c.Bulk
		}
	}
	if err != nil || settled == nil {
		return nil, err
	}
	var starts []model.Point
	for _, end := range slices.Repeat(settled.Ends, 4) {
		starts = append(starts, model.NewPoint(end...))
	}
	draws := make([][]float64, c.Dim())
	return draws, burst.Visit(ctx, c.InFloat64(), starts, bulkSteps, bulkWork, c.Key("bulk"), func(_ int, _ int64, position []float64) {
		for i, x := range position {
			draws[i] = append(draws[i], x)
		}
	})
}

// offLimits reports whether err only says that the chain cannot be, or cannot be computed, at a point.
func offLimits(err error) bool { return burst.Unreadable(err) || errors.Is(err, chain.ErrBadStep) }
