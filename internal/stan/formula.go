package stan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// A Free name of a formula is a parameter: a number, or a vector if it has a size.
type Free struct {
	Name string
	Size int
	// Dims, if there are two or more, arrange its Size cells as a matrix, or an array of them.
	Dims []int
}

func newFormulaInterpreter(exact bool) *interpreter {
	in := newInterpreter(0)
	in.formula, in.KeepExact, in.block = true, exact, syntax.Model
	return in
}

// A Formula is an expression for a log density, or for a density.
type Formula struct {
	Source    string
	Tree      *syntax.Expr
	IsDensity bool
	// Free are the names that the position holds, in order.
	Free []Free
	Set  map[string]string
}

// Compile returns the log density.
func (f Formula) Compile(g *graph.Graph) (*graph.Node, error) {
	in := newFormulaInterpreter(true)
	result, err := in.runFormula(f)
	if err != nil {
		return nil, err
	}
	return in.Build(g, []cell{result})[0], nil
}

// Written is for a formula that compiles.
func (f Formula) Written() *Written {
	in := newFormulaInterpreter(true)
	result, _ := in.runFormula(f)
	return &Written{Written: in.AsWritten(result), place: func(offset int) syntax.Place { return syntax.PlaceIn(f.Source, min(offset, len(f.Source))) }}
}

func (in *interpreter) runFormula(formula Formula) (cell, error) {
	scope := map[string]value{"pi": in.scalar(in.apply("pi"))}
	for _, name := range slices.Sorted(maps.Keys(formula.Set)) {
		v, err := in.constant(name, formula.Set[name])
		if err != nil {
			return 0, err
		}
		scope[name] = v
	}
	for _, f := range formula.Free {
		in.Next()
		v := vectorOf(mapped(max(f.Size, 1), func(int) cell { return in.Input(PositionInput) }))
		if f.Size == 0 {
			v.shape = shape{}
		} else if len(f.Dims) > 1 {
			v.shape = shape{kind: matrixKind, dims: f.Dims}
		}
		scope[f.Name] = v
	}
	v, err := in.evaluateFormula(formula.Source, formula.Tree, scope)
	switch {
	case err != nil:
		return 0, err
	case !v.isScalar():
		return 0, fault.Inputf("the formula gives %v, and a density is one number: use sum(…) or prod(…)", v.shape)
	case len(in.target) > 0: // an argument out of its domain
		v.cells = []cell{in.Select(in.Add(one, in.Sum(in.target)), v.cells[0], notANumber)}
	}
	if formula.IsDensity {
		in.at(ofDensity)
		return in.apply("log", v.cells[0]), nil
	}
	return v.cells[0], nil
}

func (in *interpreter) evaluateFormula(source string, tree *syntax.Expr, scope map[string]value) (_ value, err error) {
	defer syntax.Catch(source, &err)
	in.frame = &frame{context: in.frame.context + 1}
	tree.Walk(func(e *syntax.Expr) {
		if e.Kind != syntax.Name {
			return
		}
		for len(in.frame.variables) <= e.Slot {
			in.frame.variables = append(in.frame.variables, nil)
		}
		if v, ok := scope[e.Text]; ok {
			in.frame.variables[e.Slot] = &variable{value: v, name: e.Text}
		}
	})
	return in.evaluate(tree), nil
}

// constant evaluates what --set gives to a name. 1,2,3 is a vector.
func (in *interpreter) constant(name, source string) (value, error) {
	if strings.Contains(source, ",") && !strings.ContainsAny(source, "([{") {
		source = "{" + source + "}"
	}
	var v value
	tree, err := syntax.Parse(source)
	if err == nil {
		v, err = in.evaluateFormula(source, tree, map[string]value{"pi": in.scalar(in.apply("pi"))})
	}
	if err != nil {
		return v, fmt.Errorf("the value of %s: %w", name, err)
	}
	for _, x := range v.cells {
		if rounded, _ := in.Known(x); math.IsNaN(rounded) || math.IsInf(rounded, 0) && !strings.ContainsAny(source, "eE") {
			return v, fault.Inputf("the value of %s is not a finite number", name)
		}
	}
	return v, nil
}
