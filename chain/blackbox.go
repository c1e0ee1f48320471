package chain

import (
	"cmp"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/fluidlim/fluidlim/internal/box"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/noise"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// ErrUntrusted means that a chain stands where float64 cannot resolve a step on a black box.
var ErrUntrusted = errors.New("a black box is trusted only as far as float64 allows")

// A BlackBox is a model with no formula, as one sampler finds it.
//
// No arithmetic makes it more accurate. So in place of a bound at each point,
// its accuracy is measured once, and a chain must keep within a radius.
type BlackBox struct {
	*box.Box
	box.Trust
	model *model.Model // as it was given
}

// trusting returns the chain of a model and a sampler, with the trust of any black box measured.
func (c *Chain) trusting(m *model.Model, s sampler.Sampler) (*Chain, error) {
	b := box.Of(m)
	if b == nil {
		return c.With(m, s), nil
	}
	if s.Traits().Gradient && !b.HasGradient() && !c.differences {
		return nil, fault.Inputf("this sampler needs the gradient of the log density, and the black box gives none: supply one, or use rwm, mwg or independence")
	}
	if s.Traits().Gradient && b.HasGradient() {
		if err := b.CheckGradient(); err != nil {
			return nil, cmp.Or(m.Err(), err)
		}
	}
	trust := b.Trust(box.Steps{Sizes: s.Scale().Sizes(), Singly: s.Noise().Family == noise.Coordinate})
	// A trajectory that diverges will overflow, and is refused like any other.
	c = c.With(m.WithFunction(m.Function().CheckedWithin(max(trust.Radius, box.ExcusedBeyond))), s)
	c.BlackBox = &BlackBox{b, trust, m}
	return c, m.Err()
}

// WithDifferences returns a chain whose later samplers take central differences, where a black box has no gradient.
func (c *Chain) WithDifferences() *Chain {
	lenient := *c
	lenient.differences = true
	return &lenient
}

// WithSampler returns the chain of another sampler on the same model.
func (c *Chain) WithSampler(s sampler.Sampler) (*Chain, error) {
	m := c.Model
	if c.BlackBox != nil {
		m = c.BlackBox.model
	}
	return c.trusting(m, s)
}

// checkReach returns an error if the model is a black box, and x lies past its limit.
func (c *Chain) checkReach(x []float64) error {
	if c.BlackBox == nil || floats.Norm(x, 2) <= box.Slack*c.BlackBox.Limit {
		return nil
	}
	return fault.Inputf("%w: rounding spoils a step past radius %g, and the chain is at %s. A formula or a Stan program has no such limit",
		ErrUntrusted, c.BlackBox.Limit, model.FormatVector(x))
}

func (t *Tile) checkReach() error {
	if t.chain.BlackBox == nil || t.chain.warming {
		return nil
	}
	x := make([]float64, t.chain.Dim())
	for lane := range t.starts {
		t.Position(lane, x)
		if err := t.chain.checkReach(x); err != nil {
			return err
		}
	}
	return nil
}
