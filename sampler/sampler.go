// Package sampler has the Markov chain Monte Carlo samplers, each written once.
//
// A step is a pure function of the state and of the noise that it is given,
// built as an expression graph. The same step then runs near the origin, far
// out, on random noise for simulation, and on quasi-random noise for the drift.
package sampler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A Site is the target as a sampler sees it from one state. It shows no log
// density, because the difference of two would lose every digit far out.
type Site interface {
	// Gradient is ∇log π here.
	Gradient() *graph.Node
	// Move returns the site one step on, and the increment of log π over that step.
	Move(step *graph.Node) (end Site, increment *graph.Node)
}

// A Move is a proposal. Its displacement is Kick + Pull, kept apart so that a
// pull of 1e-20 is not lost in a kick of 1.
type Move struct {
	Kick      *graph.Node // odd in the noise, so its mean is exactly 0
	Pull      *graph.Node // the rest
	End       Site
	Increment *graph.Node // of log π
	LogRatio  *graph.Node // the move is accepted with probability min(1, exp(LogRatio))
}

// A Sampler is an immutable rule for one step.
type Sampler interface {
	// Step proposes a move from a site, for a draw z of the noise.
	Step(from Site, z *graph.Node) Move
	// Noise is the law of z.
	Noise() noise.Law
	// Symmetric reports whether the step is a random walk: a kick alone, with LogRatio = Increment.
	Symmetric() bool
	// Scale turns noise into a kick.
	Scale() Scale
	// WithScale returns the same sampler at another scale.
	WithScale(Scale) Sampler
	String() string
}

// Settings choose a sampler. The zero value is random-walk Metropolis with N(0, I) proposals.
type Settings struct {
	// Name is "rwm" or "mala".
	Name string
	// Scale is σ: one number, or one for each coordinate.
	Scale []float64
	// Covariance, if given, shapes the kick; a single Scale still multiplies it.
	Covariance [][]float64
	// Proposal is rwm's noise: "normal", "uniform" or "student-t".
	Proposal string
	// DF is the degrees of freedom of "student-t".
	DF float64
}

var constructors = map[string]func(Settings, Scale) (Sampler, error){"rwm": newRandomWalk, "mala": newLangevin}

// Names lists the samplers.
func Names() []string { return slices.Sorted(maps.Keys(constructors)) }

// New returns the sampler for a target of that dimension.
func (s Settings) New(dim int) (Sampler, error) {
	construct, ok := constructors[cmp.Or(s.Name, "rwm")]
	if !ok {
		return nil, unknown("sampler", s.Name, Names())
	}
	scale, err := newScale(s.Scale, s.Covariance, dim)
	if err != nil {
		return nil, err
	}
	return construct(s, scale)
}

func unknown(what, name string, known []string) error {
	return fault.Inputf("unknown %s %.40q: the choices are %s%s", what, name, strings.Join(known, ", "), fault.Suggest(name, known))
}
