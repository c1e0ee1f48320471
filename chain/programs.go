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
	logDensity *graph.Node
	gradient   func() *graph.Node

	position, offset, noise     *graph.Node // inputs
	knownDensity, knownGradient *graph.Node // inputs: what Plain carries from step to step

	near  func() nearPrograms
	far   func() farPrograms
	exact func() exactPrograms
}

func newPrograms(m *model.Model, s sampler.Sampler) *programs {
	p := &programs{sampler: s}
	p.logDensity, p.position = m.Graph()
	g := p.position.Graph()
	p.offset, p.noise = g.Input("offset", m.Dim()), g.Input("noise", s.Noise().Dim)
	p.knownDensity, p.knownGradient = g.Input("density", 1), g.Input("gradient", m.Dim())
	p.gradient = sync.OnceValue(func() *graph.Node { return graph.Gradient(p.logDensity, p.position) })
	p.near, p.far, p.exact = sync.OnceValue(p.traceNear), sync.OnceValue(p.traceFar), sync.OnceValue(p.traceExact)
	return p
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

func (s plainSite) Gradient() *graph.Node { return s.slope() }

func (s plainSite) Move(step *graph.Node) (sampler.Site, *graph.Node) {
	end := s.plainSite(s.at.Add(step))
	return end, end.density.Sub(s.density)
}

// A farSite computes increments from an anchor.
type farSite struct {
	*programs
	place *graph.Place
}

func (s farSite) Gradient() *graph.Node { return s.place.Evaluate(s.gradient()) }

func (s farSite) Move(step *graph.Node) (sampler.Site, *graph.Node) {
	end, increment := s.place.Move(step, s.logDensity)
	return farSite{s.programs, end}, increment
}

// What Plain carries is log π, then ∇log π if the sampler uses it.
type nearPrograms struct {
	step    *vm.Program // log ratio, proposal, and what is carried there
	review  *vm.Program // error in log π, and what is carried
	carried int         // rows
}

func (p *programs) traceNear() nearPrograms {
	usesGradient := false
	move := p.sampler.Step(plainSite{p, p.position, p.knownDensity, func() *graph.Node {
		usesGradient = true
		return p.knownGradient
	}}, p.noise)
	end := move.End.(plainSite)
	step := []*graph.Node{move.LogRatio, end.at, end.density}
	branches := graph.BranchDoubt(p.logDensity, func(n *graph.Node) *graph.Node { return n })
	review := []*graph.Node{graph.RoundingError(p.logDensity, true).Add(branches), p.logDensity}
	carried := 1
	if usesGradient {
		step, review, carried = append(step, end.Gradient()), append(review, p.gradient()), 1+p.position.Len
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
	return []*graph.Node{move.Kick, move.Pull, move.Increment, move.LogRatio}
}

func (p *programs) traceFar() farPrograms {
	anchor := graph.NewAnchor(p.logDensity, p.position)
	site := farSite{p, anchor.At(p.offset)}
	move := p.sampler.Step(site, p.noise)
	// A log ratio that cancels to nothing need only be small beside the increment.
	scale := move.LogRatio.Abs().Add(move.Increment.Abs().Smaller(p.noise.Number(1))).Plus(1e-290)
	checks := []*graph.Node{graph.BoundedIfFinite(move.LogRatio), graph.BoundedIfFinite(site.place.Rough(p.logDensity)), p.ascent(site)}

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
			doubt := graph.RoundingError(move.LogRatio, arithmetic == Anchored).Div(scale)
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
	return exactPrograms{graph.NewTape(moveOutputs(p.sampler.Step(site, p.noise))...), graph.NewTape(p.logDensity, p.ascent(site))}
}
