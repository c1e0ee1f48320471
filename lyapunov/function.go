package lyapunov

import (
	"fmt"
	"math"
	"sync"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/model"
	"github.com/fluidlim/fluidlim/stability"
)

// A function is a V, read through its logarithm. It is safe for concurrent use.
type function struct {
	name string
	// V is a formula, or else the target to the power −s.
	formula *model.Observable
	target  *model.Model
	s       float64

	log, value *graph.Tape
	slope      func() *graph.Tape // the gradient of log V

	// change is that in log V over a step from an anchor. It reads the inputs, which anchor computes.
	change *vm.Program
	step   *graph.Node
	inputs []*graph.Node
	anchor *graph.Tape
}

func newFunction(name string, o *model.Observable) *function {
	v := &function{name: name, formula: o, log: graph.NewTape(o.Log), value: graph.NewTape(o.Value), step: o.Input.Graph().Input("step of V", o.Input.Len)}
	v.slope = sync.OnceValue(func() *graph.Tape { return graph.NewTape(graph.Gradient(o.Log, o.Input)) })
	anchor := graph.NewAnchor(o.Log, o.Input)
	_, change := anchor.At(v.step.Number(0).Repeat(v.step.Len)).Move(v.step, o.Log)
	var sources []*graph.Node
	for _, n := range graph.Order(change) {
		if source := anchor.Source(n); source != nil {
			v.inputs, sources = append(v.inputs, n), append(sources, source)
		}
	}
	v.change, v.anchor = vm.Compile(change), graph.NewTape(sources...)
	return v
}

// height is asinh(log V), which stays in range where log V does not. It is NaN where there is no V, and −∞ where V is 0.
func (v *function) height(at model.Point) float64 {
	if v.formula != nil {
		return math.Asinh(v.log.Evaluate(at.Input, -60)[0][0].Float64())
	}
	switch depth := v.target.Depth(at); {
	case math.IsInf(depth, 1):
		return math.NaN()
	case depth > 100:
		return depth + math.Log(v.s)
	default:
		return math.Asinh(v.s * math.Sinh(depth))
	}
}

func (v *function) logAt(x []float64) float64 { return math.Sinh(v.height(model.NewPoint(x...))) }

// gradient is that of log V, with 0 where it is not defined.
func (v *function) gradient(at model.Point) (gradient []float64) {
	factor := 1.0
	if v.formula == nil {
		_, gradient = v.target.LogDensity(at)
		factor = -v.s
	} else {
		for _, x := range v.slope().Evaluate(at.Input, graph.BelowFloat64)[0] {
			gradient = append(gradient, x.Float64())
		}
	}
	for i, x := range gradient {
		if gradient[i] *= factor; x-x != 0 {
			gradient[i] = 0
		}
	}
	return gradient
}

// check refuses a V that is negative or undefined at a point. It may be 0 near the origin, as |x|² is.
func (v *function) check(at model.Point, isFar bool) error {
	if v.formula == nil {
		return nil
	}
	height := v.height(at)
	if height > math.Inf(-1) || math.IsInf(height, -1) && !isFar {
		return nil
	}
	value := v.value.Evaluate(at.Input, -60)[0][0]
	if value.OutOfRange() || value.Sign() > 0 || !value.IsFinite() && !isFar { // as x/|x| is at 0
		return nil
	}
	return fault.Inputf("V must be positive, and it is %.6g at %v", value.Float64(), at)
}

// power is the p for which to try |x|^p: as high as the tail and the noise allow, since that gives the best rate.
func (t *territory) power() float64 {
	p := 4.0
	if v := t.verdict; v.Rate.Kind == stability.RatePower && v.Beta > -1 {
		p = float64((1 + v.Beta) * (1 + 0.8*v.Rate.Exponent))
	}
	if limit := 0.9 * t.moments(); limit < p {
		p = limit
	}
	return max(math.Floor(20*min(p, 16))/20, 0.05)
}

// candidates are |x|^p, and for a target π^−s.
func (t *territory) candidates() []*function {
	m, p := t.chain.Model, t.power()
	_, x := m.Graph()
	norm := x.Square().Sum().Pow(x.Graph().Exact(graph.Decimal(p / 2)))
	candidates := []*function{newFunction(fmt.Sprintf("|x|^%g", p), model.NewObservable("V", norm, x))}
	if m.IsChain() {
		return candidates
	}
	// A polynomial tail falls like |x|^−(d + α), where the rate is n^−α/2.
	s := 0.5
	if v := t.verdict; v.Rate.Kind == stability.RatePower && v.Beta == 1 {
		s = max(math.Floor(100*p/(float64(m.Dim())+2*float64(v.Rate.Exponent)))/100, 0.01)
	}
	return append(candidates, &function{name: fmt.Sprintf("π^-%g", s), target: m, s: s})
}
