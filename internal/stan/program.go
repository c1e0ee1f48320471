package stan

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A Result is a compiled program.
type Result struct {
	Coordinates []string // their names
	Parameters  []Parameter
	Position    *graph.Node
	// LogDensity is as written, with all constants and Jacobians. It is nil for a chain of the user's own.
	LogDensity *graph.Node
	// Step is that of such a chain, and nil for a target.
	Step *draw.Step
	// Notes tell the user what was skipped in the data.
	Notes []string
	// Written runs a target's program again, which spares keeping its tape.
	Written func() *Written
	// Transformed does likewise, for the cells of the transformed parameters.
	Transformed func() (names []string, values *graph.Node)
}

// nextSuffix marks the generated quantity that is a parameter's next value.
const nextSuffix = "_next"

// Compile runs a program on its data.
func Compile(g *graph.Graph, program *syntax.Program, d Data) (result Result, err error) {
	defer program.Catch(&err)
	r, err := runProgram(program, d)
	if err != nil {
		return Result{}, err
	}
	result = r.build(g, r.parameters, r.next)
	result.Transformed = func() ([]string, *graph.Node) { return transformed(program, d) }
	result.Notes, result.Written = r.notes, func() *Written {
		again, _ := runProgram(program, d) // it has succeeded once
		again.at(ofTarget)
		w := &Written{again.AsWritten(again.Sum(again.target)), program.Place, program.Place(0).File, map[int]string{}}
		for _, s := range program.Blocks[syntax.Parameters] {
			w.declared[s.Type.Offset] = s.Target.Text
		}
		return w
	}
	return result, nil
}

// A finished run has its results on the tape.
type finished struct {
	*interpreter
	parameters []declared
	next       []cell
	notes      []string
}

func runProgram(program *syntax.Program, d Data) (finished, error) {
	in := newInterpreter(program.Slots)
	for _, f := range program.Functions {
		in.functions[f.Name] = append(in.functions[f.Name], f)
	}
	found, notes, err := d.resolve(program.Blocks[syntax.Data])
	if err != nil {
		return finished{}, err
	}
	for _, v := range found {
		in.budget = min(in.budget+WorkPerDatum*len(v.Values), MaxWork)
	}
	for _, s := range program.Blocks[syntax.Data] {
		in.declareData(s, found, d.Files)
	}
	in.runBlock(program, syntax.TransformedData)

	ownChain := isChain(program)
	var parameters []declared
	in.block = syntax.Parameters
	for _, s := range program.Blocks[syntax.Parameters] {
		parameters = append(parameters, in.declareParameter(s, !ownChain))
	}
	if in.InputLength(PositionInput) == 0 {
		return finished{}, fault.Inputf("the program has no parameter, so there is no chain to study")
	}
	in.runBlock(program, syntax.TransformedParameters)
	var next []cell
	if ownChain {
		in.runBlock(program, syntax.GeneratedQuantities)
		next = in.nextState(program, parameters)
	} else {
		notes = append(notes, ignoredNext(program)...)
		in.runBlock(program, syntax.Model)
		if origin, found := in.Undefined(in.target); found {
			syntax.Fail(origin, "this uses a NaN whatever the parameters are: one in the data, a variable that was never assigned, or a function of data outside its domain")
		}
	}
	return finished{in, parameters, next, notes}, nil
}

// runBlock holds the block's variables to their constraints at its end, as Stan does.
func (in *interpreter) runBlock(program *syntax.Program, block syntax.Block) {
	for _, v := range in.frame.variables {
		if v != nil {
			v.fixed = true
		}
	}
	in.block = block
	in.run(program.Blocks[block])
	for _, s := range program.Blocks[block] {
		if s.Kind == syntax.Declare {
			v := in.lookUp(s.Target)
			in.validate(s.Type, v.value, func(i int) string { return v.name + subscript(v.dims, i) })
		}
	}
}

func nextOf(program *syntax.Program, name string) *syntax.Statement {
	for _, s := range program.Blocks[syntax.GeneratedQuantities] {
		if s.Kind == syntax.Declare && s.Target.Text == name+nextSuffix {
			return s
		}
	}
	return nil
}

// isChain tells a chain from a posterior that merely forecasts: it has no model.
func isChain(program *syntax.Program) bool {
	return len(program.Blocks[syntax.Model]) == 0 &&
		slices.ContainsFunc(program.Blocks[syntax.Parameters], func(s *syntax.Statement) bool { return nextOf(program, s.Target.Text) != nil })
}

// ignoredNext speaks of a program that may have been meant as a chain, and is read as a target.
func ignoredNext(program *syntax.Program) (notes []string) {
	var generated []string
	for _, s := range program.Blocks[syntax.GeneratedQuantities] {
		if s.Kind == syntax.Declare {
			generated = append(generated, s.Target.Text)
		}
	}
	for _, s := range program.Blocks[syntax.Parameters] {
		switch next := s.Target.Text + nextSuffix; {
		case slices.Contains(generated, next):
			return []string{"the program has a model block, so it is read as a target and " + next + " is not used; a chain of your own has no model block"}
		case fault.Suggest(next, generated) != "" && len(program.Blocks[syntax.Model])+len(program.Blocks[syntax.TransformedParameters]) == 0:
			syntax.Fail(s.Offset, "the program has no model, and to be a chain its generated quantities must declare %s; they declare %.200s", next, strings.Join(generated, ", "))
		}
	}
	return nil
}

func (in *interpreter) nextState(program *syntax.Program, parameters []declared) []cell {
	next := make([]cell, in.InputLength(PositionInput))
	for i, s := range program.Blocks[syntax.Parameters] {
		declaration := nextOf(program, s.Target.Text)
		if declaration == nil {
			syntax.Fail(s.Offset, "%s is part of the chain's state, but generated quantities declares no %[1]s%s", s.Target.Text, nextSuffix)
		}
		if in.offset = s.Offset; !in.AllKnown(parameters[i].lower) || !in.AllKnown(parameters[i].upper) {
			in.fail("the bounds of a chain's state cannot depend on the state")
		}
		for k, lower := range parameters[i].lower {
			if upper := parameters[i].upper[k]; !(lower.Float() < upper.Float()) {
				in.fail("the lower bound, %g, must be below the upper bound, %g", lower.Float(), upper.Float())
			}
		}
		state, v := in.lookUp(s.Target), in.lookUp(declaration.Target)
		if in.offset = declaration.Offset; !v.same(state.shape) {
			in.fail("%s is %v, but %s is %v", v.name, v.shape, state.name, state.shape)
		}
		for k, x := range v.cells {
			if next[parameters[i].Coordinates[k]] = x; x == notANumber {
				in.fail("%s%s is never given a value", v.name, subscript(v.dims, k))
			}
		}
	}
	return next
}

func (in *interpreter) build(g *graph.Graph, parameters []declared, next []cell) Result {
	in.At(0)
	outputs := [][]cell{{in.Sum(in.target)}, next}
	for _, p := range parameters {
		outputs = append(outputs, p.values, p.lower, p.upper, p.shift, p.multiplier)
	}
	nodes := in.Build(g, outputs...)
	result := Result{Position: g.Input(PositionInput, in.InputLength(PositionInput)), LogDensity: nodes[0]}
	if next != nil {
		result.LogDensity, result.Step = nil, in.step(result.Position, parameters, nodes[1], nodes[0])
	}
	for i, p := range parameters {
		own, parameter := nodes[2+5*i:], p.Parameter
		parameter.Values, parameter.Lower, parameter.Upper, parameter.shift, parameter.multiplier = own[0], own[1], own[2], own[3], own[4]
		result.Parameters, result.Coordinates = append(result.Parameters, parameter), append(result.Coordinates, p.coordinateNames...)
	}
	return result
}

// step takes the next state, and a penalty that is 0 unless the step is rejected.
func (in *interpreter) step(position *node, parameters []declared, next, penalty *node) *draw.Step {
	lower, upper := make([]float64, position.Len), make([]float64, position.Len)
	for _, p := range parameters {
		for k, i := range p.Coordinates {
			lower[i], upper[i] = p.lower[k].Float(), p.upper[k].Float()
		}
	}
	form := draw.Form{Next: next, Allowed: penalty.Plus(1)}
	return draw.NewStep(position, form, in.InputLength(draw.NormalInput), in.InputLength(draw.UniformInput), lower, upper)
}
