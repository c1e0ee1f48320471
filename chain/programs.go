package chain

import (
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/sampler"
)

// programs holds the sampler's step, traced and compiled for each arithmetic on first use.
type programs struct {
	sampler    sampler.Sampler
	step       func(sampler.Site) sampler.Move // the sampler's, or one leapfrog step of it
	logDensity *graph.Node
	gradient   func() *graph.Node

	position, offset, noise     *graph.Node // inputs
	knownDensity, knownGradient *graph.Node // inputs: what Plain carries from step to step
	metric, stepSize            *graph.Node // inputs: what a warm-up adapts

	near       func() nearPrograms
	far        func() farPrograms
	exact      func() exactPrograms
	trajectory func() *graph.Tape // the whole of a step of hmc
}

func newPrograms(m *model.Model, s sampler.Sampler) *programs {
	p := &programs{sampler: s}
	p.logDensity, p.position = m.Graph()
	g := p.position.Graph()
	p.offset, p.noise = g.Input("offset", m.Dim()), g.Input("noise", s.Noise().Len())
	p.metric, p.stepSize = g.Input("metric", m.Dim()), g.Input("step size", 1)
	p.step = func(from sampler.Site) sampler.Move { return s.Step(from, p.noise) }
	if s.Traits().Hamiltonian() {
		draw := p.noise
		p.noise = g.Input("momentum", 2*m.Dim())
		p.step = func(from sampler.Site) sampler.Move { return sampler.Leapfrog(s.Scale(), from, p.noise) }
		p.trajectory = sync.OnceValue(func() *graph.Tape { return graph.NewTape(moveOutputs(s.Step(p.plainSite(p.position), draw))...) })
	}
	p.knownDensity, p.knownGradient = g.Input("density", 1), g.Input("gradient", m.Dim())
	p.gradient = sync.OnceValue(func() *graph.Node { return graph.Gradient(p.logDensity, p.position) })
	p.near, p.far, p.exact = sync.OnceValue(p.traceNear), sync.OnceValue(p.traceFar), sync.OnceValue(p.traceExact)
	return p
}

// roundingError is 0 for a [BlackBox], which is judged by the radius instead.
func (p *programs) roundingError(n *graph.Node, underflow bool) *graph.Node {
	if p.logDensity.Op == graph.Call {
		return n.Number(0)
	}
	return graph.RoundingError(n, underflow)
}

// A plainSite subtracts log densities.
type plainSite struct {
	*programs
	at, density *graph.Node
	slope       func() *graph.Node
}

func (p *programs) plainSite(at *graph.Node) plainSite {
	there := graph.Substitute(p.position, at)
	return plainSite{p, at, there(p.logDensity), func() *graph.Node { return there(p.gradient()) }}
}

func (s plainSite) Position() *graph.Node { return s.at }
func (s plainSite) Gradient() *graph.Node { return s.slope() }

func (s plainSite) Move(step *graph.Node) (sampler.Site, *graph.Node) {
	return s.Jump(s.at.Add(step))
}

func (s plainSite) Jump(to *graph.Node) (sampler.Site, *graph.Node) {
	end := s.plainSite(to)
	return end, end.density.Sub(s.density)
}

// A farSite computes increments from an anchor.
type farSite struct {
	*programs
	at    *graph.Node
	place *graph.Place
}

func (s farSite) Position() *graph.Node { return s.at }
func (s farSite) Gradient() *graph.Node { return s.place.Evaluate(s.gradient()) }

func (s farSite) Move(step *graph.Node) (sampler.Site, *graph.Node) {
	end, increment := s.place.Move(step, s.logDensity)
	return farSite{s.programs, s.at.Add(step), end}, increment
}

func (s farSite) Jump(to *graph.Node) (sampler.Site, *graph.Node) {
	return plainSite{programs: s.programs, density: s.place.Evaluate(s.logDensity)}.Jump(to)
}

// What Plain carries is log π, then ∇log π if the sampler uses it.
type nearPrograms struct {
	step    *vm.Program // log ratio, proposal, what is carried there, and any impulse
	review  *vm.Program // error in log π, and what is carried
	carried int         // rows
}

func (p *programs) traceNear() nearPrograms {
	move := p.step(plainSite{p, p.position, p.knownDensity, func() *graph.Node { return p.knownGradient }})
	end := move.End.(plainSite)
	step := []*graph.Node{move.LogRatio, end.at, end.density}
	branches := graph.BranchDoubt(p.logDensity, func(n *graph.Node) *graph.Node { return n })
	review := []*graph.Node{p.roundingError(p.logDensity, true).Add(branches), p.logDensity}
	carried := 1
	if p.sampler.Traits().Gradient {
		step, review, carried = append(step, end.Gradient()), append(review, p.gradient()), 1+p.position.Len
	}
	if move.Impulse != nil {
		step = append(step, move.Impulse)
	}
	return nearPrograms{vm.Compile(step...), vm.Compile(review...), carried}
}

type farPrograms struct {
	anchorInputs, exponentInputs []*graph.Node
	anchor                       *graph.Tape // the values of all but the first, which is the position
	// By arithmetic. A step gives the outputs of a move. A review gives the
	// relative error of its log ratio, whether that and log π are finite, and the direction of ascent.
	step, review [Exact]func() *vm.Program
}

func moveOutputs(move sampler.Move) []*graph.Node {
	outputs := []*graph.Node{move.Kick, move.Pull, move.Increment, move.LogRatio}
	if move.Impulse != nil {
		outputs = append(outputs, move.Impulse)
	}
	return outputs
}

func (p *programs) traceFar() farPrograms {
	anchor := graph.NewAnchor(p.logDensity, p.position)
	site := farSite{p, anchor.Position().Add(p.offset), anchor.At(p.offset)}
	move := p.step(site)
	ratio := move.LogRatio
	if p.sampler.Traits().Unadjusted { // the increment stands in, since it depends on the whole step
		ratio = move.Increment
	}
	// A log ratio that cancels to nothing need only be small beside the increment.
	scale := ratio.Abs().Add(move.Increment.Abs().Smaller(p.noise.Number(1))).Plus(1e-290)
	checks := []*graph.Node{graph.BoundedIfFinite(ratio), graph.BoundedIfFinite(site.place.Rough(p.logDensity)), p.ascent(site)}

	far := farPrograms{anchorInputs: []*graph.Node{anchor.Position()}}
	var sources []*graph.Node
	branches := graph.BranchDoubt(p.logDensity, site.place.Evaluate)
	for _, n := range graph.Order(slices.Concat(moveOutputs(move), checks, []*graph.Node{branches})...) {
		if source := anchor.Source(n); source != nil && source != p.position {
			far.anchorInputs, sources = append(far.anchorInputs, n), append(sources, source)
		}
	}
	far.anchor, far.exponentInputs = graph.NewTape(sources...), graph.Map(far.anchorInputs, graph.ExponentInput)
	for _, arithmetic := range []Arithmetic{Anchored, Extended} {
		compile := func(outputs []*graph.Node) *vm.Program {
			if arithmetic == Extended {
				outputs = graph.Widen(outputs, func(n *graph.Node) bool { return anchor.Source(n) != nil })
			}
			return vm.Compile(outputs...)
		}
		far.step[arithmetic] = sync.OnceValue(func() *vm.Program { return compile(moveOutputs(move)) })
		far.review[arithmetic] = sync.OnceValue(func() *vm.Program {
			doubt := p.roundingError(ratio, arithmetic == Anchored).Div(scale)
			if arithmetic == Anchored {
				doubt = doubt.Add(branches)
			}
			return compile(append([]*graph.Node{doubt}, checks...))
		})
	}
	return far
}

// ascent is the direction of the noise in which log π rises fastest, scaled into range.
func (p *programs) ascent(site sampler.Site) *graph.Node {
	slope := p.sampler.Scale().ApplyTranspose(site.Gradient())
	size := slope.Abs().Sum()
	return size.Select(slope.Div(size), size)
}

type exactPrograms struct{ step, review *graph.Tape }

func (p *programs) traceExact() exactPrograms {
	site := p.plainSite(p.position)
	return exactPrograms{graph.NewTape(moveOutputs(p.step(site))...), graph.NewTape(p.logDensity, p.ascent(site))}
}
