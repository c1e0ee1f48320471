package chain

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
	"github.com/fluidlim/fluidlim/model"
)

// ErrBadStep means that a user's own chain rejects a step, or takes it to NaN or outside its bounds.
var ErrBadStep = errors.New("the chain cannot take a step")

var errUnresolved = outOfRange("float64, in which Go functions, rounding and some draws are computed, cannot resolve a step")

// stepTolerance bounds the error of a far step, beside an ordinary one.
const stepTolerance = 1e-4

// ownPrograms holds the step of a user's own chain, compiled for each use on demand.
//
// Far out, the state and the noise together are the offset from an anchor.
// So next − x is its exact value there plus an increment, and neither loses a digit.
type ownPrograms struct {
	*draw.Step
	model *model.Model
	// Inputs. The joint one is the position and then the noise, and the opposite one is a second noise.
	joint, offset, noiseOffset, opposite *graph.Node

	plainStep func() *vm.Program     // the next state, and whether that is bad
	farStep   func() anchoredProgram // the next offset, and whether that is bad, too large or inaccurate
	plainMean func() *vm.Program     // the step, its weight, and whether it is bad
	farMean   func() anchoredProgram // the same, with the anchor's own step taken off
	// These give the next state, whether the step is allowed, and the step.
	exactStep, exactAverage func() *graph.Tape
	exactPair               func() *graph.Tape // the sum of the weighted steps for both noises
	// exactMean gives the drift, and is nil unless a few outcomes are all the noise.
	exactMean func() *graph.Tape
}

func newOwnPrograms(m *model.Model, strides []float64) *ownPrograms {
	s := m.Step()
	if s == nil {
		return nil
	}
	g := s.Position.Graph()
	p := &ownPrograms{Step: s, model: m, joint: g.Input("position and noise", m.Dim()+s.Noise.Len), offset: g.Input("offset", m.Dim())}
	p.noiseOffset, p.opposite = g.Input("noise offset", s.Noise.Len), g.Input("opposite noise", s.Noise.Len)
	p.exactPair = sync.OnceValue(func() *graph.Tape {
		return graph.NewTape(p.weightedStep().Add(graph.Substitute(s.Noise, p.opposite)(p.weightedStep())))
	})
	exactly := func(f draw.Form) *graph.Tape { return graph.NewTape(f.Next, f.Allowed, f.Next.Sub(s.Position)) }
	p.exactStep = sync.OnceValue(func() *graph.Tape { return exactly(s.Random()) })
	p.exactAverage = sync.OnceValue(func() *graph.Tape { return exactly(s.Average().Form) })
	p.plainStep = sync.OnceValue(func() *vm.Program { return vm.Compile(s.Random().Next, p.isBad(s.Random())) })
	p.plainMean = sync.OnceValue(func() *vm.Program {
		a := s.Average()
		return vm.Compile(a.Next.Sub(s.Position), a.Weight, p.isBad(a.Form))
	})
	p.farStep = sync.OnceValue(func() anchoredProgram { return p.traceFarStep(g.Data(strides)) })
	p.farMean, p.exactMean = sync.OnceValue(p.traceFarMean), sync.OnceValue(p.traceExactMean)
	return p
}

// isBad is positive where a step is rejected, or leads to NaN, outside the bounds or out of range, and 0 elsewhere.
func (p *ownPrograms) isBad(f draw.Form) *graph.Node {
	const limit = 2 * model.MaxCoordinate
	g, dim := f.Next.Graph(), f.Next.Len
	zero, one := g.Number(0), g.Number(1)
	lower, upper := g.Data(p.Clamp(slices.Repeat([]float64{-limit}, dim))), g.Data(p.Clamp(slices.Repeat([]float64{limit}, dim)))
	bad := g.Number(limit).Sub(f.Next.Abs()).Select(zero, one)
	if slices.Max(p.Lower) > -limit {
		bad = lower.Sub(f.Next).Select(one, bad)
	}
	if slices.Min(p.Upper) < limit {
		bad = f.Next.Sub(upper).Select(one, bad)
	}
	return f.Allowed.Select(bad.Sum(), one)
}

// An anchoredProgram reads values that were computed at an anchor.
type anchoredProgram struct {
	*vm.Program
	inputs []*graph.Node
	values *graph.Tape // the step there, and then each of the inputs
}

// anchored prepares a form and a weight to be read near an anchor. It returns them as functions of the joint input, with the step.
func (p *ownPrograms) anchored(f draw.Form, weight *graph.Node) (anchor *graph.Anchor, joint draw.Form, jointWeight, step *graph.Node) {
	dim := p.Position.Len
	image := graph.Rewrite(func(n *graph.Node, _ func(*graph.Node) *graph.Node) *graph.Node {
		return map[*graph.Node]*graph.Node{p.Position: p.joint.Gather(graph.Span(0, dim)), p.Noise: p.joint.Gather(graph.Span(dim, p.joint.Len))}[n]
	})
	joint, jointWeight, step = draw.Form{Next: image(f.Next), Allowed: image(f.Allowed)}, image(weight), image(p.Move(f))
	return graph.NewAnchor(graph.Join(step, joint.Next, joint.Allowed, jointWeight), p.joint), joint, jointWeight, step
}

func compileAnchored(anchor *graph.Anchor, step *graph.Node, outputs ...*graph.Node) anchoredProgram {
	program, sources := anchoredProgram{Program: vm.Compile(outputs...)}, []*graph.Node{step}
	for _, n := range graph.Order(outputs...) {
		if source := anchor.Source(n); source != nil {
			program.inputs, sources = append(program.inputs, n), append(sources, source)
		}
	}
	program.values = graph.NewTape(sources...)
	return program
}

// evaluate returns the step from an anchor at some noise, and then the value of each input.
func (a anchoredProgram) evaluate(anchor model.Point, noise []float64) [][]wide.Number {
	joint := append(anchor.Wide(), model.NewPoint(noise...).Wide()...)
	return a.values.Evaluate(func(*graph.Node) []wide.Number { return joint }, graph.BelowFloat64)
}

// traceFarStep gives a coordinate whose anchor is 0 its next value, and not a step, so that it lands on a face exactly.
func (p *ownPrograms) traceFarStep(strides *graph.Node) anchoredProgram {
	anchor, f, _, step := p.anchored(p.Random(), p.offset.Number(1))
	place, isFar := anchor.At(graph.Join(p.offset, p.Noise)), anchor.Position().Gather(graph.Span(0, p.offset.Len)).Abs()
	f = draw.Form{Next: place.Evaluate(f.Next), Allowed: place.Evaluate(f.Allowed)}
	move := place.Evaluate(step)
	offset := isFar.Select(p.offset.Add(move), f.Next)
	room := isFar.Select(strides.Times(offsetReach), strides.Times(2*plainReach)).Sub(offset.Abs())
	sound := isFar.Select(strides.Times(10*stepTolerance).Sub(graph.RoundingError(move, false)), room)
	zero, one := room.Number(0), room.Number(1)
	return compileAnchored(anchor, step, offset, room.Select(sound.Select(zero, one), one).Sum().Add(p.isBad(f)))
}

func (p *ownPrograms) traceFarMean() anchoredProgram {
	anchor, f, weight, step := p.anchored(p.Average().Form, p.Average().Weight)
	zero := p.offset.Number(0)
	end, kick := anchor.At(zero.Repeat(p.joint.Len)).Move(graph.Join(zero.Repeat(p.offset.Len), p.noiseOffset), step)
	bad := p.isBad(draw.Form{Next: end.Evaluate(f.Next), Allowed: end.Evaluate(f.Allowed)})
	return compileAnchored(anchor, step, kick, end.Evaluate(weight), bad)
}

// weightedStep is 0 for an outcome that cannot occur, whose step may be NaN.
func (p *ownPrograms) weightedStep() *graph.Node {
	a := p.Average()
	return a.Weight.Select(a.Weight.Mul(a.Next.Sub(p.Position)), a.Weight.Number(0))
}

// traceExactMean keeps a drift that is hidden in the probabilities, as that of ½ − c/x is.
func (p *ownPrograms) traceExactMean() *graph.Tape {
	const mostOutcomes = 64
	a, g := p.Average(), p.Position.Graph()
	if a.Sampled != nil || a.Truncated || a.Outcomes() > mostOutcomes {
		return nil
	}
	term, mean := p.weightedStep(), g.Number(0).Repeat(p.Position.Len)
	for k := range a.Outcomes() {
		noise := make([]float64, p.Noise.Len)
		a.Outcome(k, noise)
		mean = mean.Add(graph.Substitute(p.Noise, g.Data(noise))(term))
	}
	return graph.NewTape(mean)
}

// stepExactly takes one step in exact arithmetic, or says why that cannot be done.
func (p *ownPrograms) stepExactly(tape *graph.Tape, from model.Point, noise []float64) (next []float64, step []wide.Number, err error) {
	outputs := tape.Evaluate(func(n *graph.Node) []wide.Number {
		if n == p.Position {
			return from.Wide()
		}
		return model.NewPoint(noise...).Wide()
	}, graph.BelowFloat64)
	refuse := func(format string, args ...any) error {
		return fault.Inputf("%w from %v: %s", ErrBadStep, from, fmt.Sprintf(format, args...))
	}
	for i, x := range outputs[0] {
		if next = append(next, x.Float64()); math.Abs(next[i]) > 2*model.MaxCoordinate && (x.IsFinite() || x.OutOfRange() || p.IsBlackBox()) {
			return nil, nil, fault.Inputf("%w in a step from %v", ErrEscaped, from)
		}
	}
	if err := p.model.CheckState(next); err != nil {
		return nil, nil, refuse("after it, %v", err)
	}
	if outputs[1][0].Sign() <= 0 {
		return nil, nil, refuse("the program rejects it, through reject, the constraint of a variable, or an argument outside its domain")
	}
	if i := slices.IndexFunc(next, func(x float64) bool { return x-x != 0 }); i >= 0 {
		return nil, nil, refuse("after it, %s is %v", p.model.Parameters()[i], next[i])
	}
	return next, outputs[2], nil
}
