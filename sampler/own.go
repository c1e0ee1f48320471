package sampler

import (
	"reflect"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/model"
)

// own describes the step of a user's own chain, which the model holds and the engine runs.
type own struct{ rule }

func (own) String() string { return "none: the chain takes its own step" }

// On returns the sampler for a model. On a user's own chain the settings must be empty, and what it
// returns has no Step: its scale is the usual size of the chain's own step, near the origin.
func (s Settings) On(m *model.Model) (Sampler, error) {
	if !m.IsChain() {
		return s.New(m.Dim())
	}
	if !reflect.ValueOf(s).IsZero() {
		return nil, fault.Inputf("the model is a chain of your own, with its own step: --sampler, --scale and the other settings of a sampler do not go with it")
	}
	scale, err := newScale(m.Step().Strides(), nil, m.Dim())
	return own{rule{scale: scale, law: m.Step().Law, traits: Traits{Unadjusted: true}}}, err
}
