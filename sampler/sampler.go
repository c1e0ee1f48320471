// Package sampler has the Markov chain Monte Carlo samplers, each written once.
//
// A step is a pure function of the state and of the noise that it is given,
// built as an expression graph. The same step then runs near the origin, far
// out, on random noise for simulation, and on quasi-random noise for the drift.
package sampler

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/noise"
)

// A Site is the target as a sampler sees it from one state. It shows no log
// density, because the difference of two would lose every digit far out.
type Site interface {
	// Position is the state, which far out is rounded by more than a step.
	Position() *graph.Node
	// Gradient is ∇log π here.
	Gradient() *graph.Node
	// Move returns the site one step on, and the increment of log π over that step.
	Move(step *graph.Node) (end Site, increment *graph.Node)
	// Jump is Move to a position that has nothing to do with this one.
	Jump(to *graph.Node) (end Site, increment *graph.Node)
}

// A Move is a proposal. Its displacement is Kick + Pull, kept apart so that a
// pull of 1e-20 is not lost in a kick of 1.
type Move struct {
	Kick      *graph.Node // has a mean of exactly 0
	Pull      *graph.Node // the rest
	End       Site
	Increment *graph.Node // of log π
	LogRatio  *graph.Node // the move is accepted with probability min(1, exp(LogRatio))
	Impulse   *graph.Node // the change in momentum, of a leapfrog step only
}

// Traits are what the engine and the analyses may assume of a sampler.
type Traits struct {
	// Symmetric means a random walk: a kick alone, with LogRatio = Increment.
	Symmetric bool
	// Gradient means that the step reads ∇log π.
	Gradient bool
	// Bounded means that no state makes a step much longer than its noise.
	Bounded bool
	// Unadjusted means that every move is taken, so the chain settles on a law other than π.
	Unadjusted bool
	// Fresh means that the kick is the new position itself.
	Fresh bool
	// Leapfrogs is the length of a fixed trajectory, and MaxDepth bounds one that a [Tree] grows.
	Leapfrogs, MaxDepth int
	// Acceptance is what a warm-up aims for.
	Acceptance float64
}

// Hamiltonian reports whether a step is a trajectory, which the engine runs by repeating [Leapfrog].
func (t Traits) Hamiltonian() bool { return t.Leapfrogs > 0 || t.MaxDepth > 0 }

// A Sampler is an immutable rule for one step.
type Sampler interface {
	// Step proposes a move from a site, for a draw z of the noise. A sampler with a MaxDepth has none.
	Step(from Site, z *graph.Node) Move
	// Noise is the law of z.
	Noise() noise.Law
	Traits() Traits
	// Scale turns noise into a kick.
	Scale() Scale
	// Diffusion is the scale of the Langevin step that the sampler amounts to on a gentle slope.
	Diffusion() Scale
	// WithScale returns the same sampler at another scale.
	WithScale(Scale) Sampler
	String() string
}

// A rule is a sampler made of its parts.
type rule struct {
	name, detail string
	step         func(scale Scale, from Site, z *graph.Node) Move
	law          noise.Law
	traits       Traits
	scale        Scale
	stride       float64 // the root mean square number of kicks in a step on a flat target; 0 means 1
}

func (r rule) Step(from Site, z *graph.Node) Move { return r.step(r.scale, from, z) }
func (r rule) Noise() noise.Law                   { return r.law }
func (r rule) Traits() Traits                     { return r.traits }
func (r rule) Scale() Scale                       { return r.scale }
func (r rule) Diffusion() Scale {
	return r.scale.timesColumns(r.law.Deviations()).Times(max(r.stride, 1))
}

func (r rule) WithScale(scale Scale) Sampler {
	r.scale = scale
	return r
}

func (r rule) String() string {
	return strings.Join(slices.DeleteFunc([]string{r.name, r.detail, r.scale.String()}, func(part string) bool { return part == "" }), ", ")
}
