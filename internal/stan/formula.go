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
}

func newFormulaInterpreter(exact bool) *interpreter {
	in := newInterpreter(0)
	in.formula, in.KeepExact, in.block = true, exact, syntax.Model
	return in
}

// CompileFormula returns the value of tree, which was parsed from source. The position holds the free names in order.
func CompileFormula(g *graph.Graph, source string, tree *syntax.Expr, free []Free, set map[string]string) (*graph.Node, error) {
	in := newFormulaInterpreter(true)
	scope := map[string]value{"pi": in.scalar(in.apply("pi"))}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		v, err := in.constant(name, set[name])
		if err != nil {
			return nil, err
		}
		scope[name] = v
	}
	for _, f := range free {
		in.Next()
		v := vectorOf(mapped(max(f.Size, 1), func(int) cell { return in.Input(PositionInput) }))
		if f.Size == 0 {
			v.shape = shape{}
		}
		scope[f.Name] = v
	}
	v, err := in.evaluateFormula(source, tree, scope)
	switch {
	case err != nil:
		return nil, err
	case !v.isScalar():
		return nil, fault.Inputf("the formula gives %v, and a density is one number: use sum(…) or prod(…)", v.shape)
	case len(in.target) > 0: // an argument out of its domain
		v.cells = []cell{in.Select(in.Add(one, in.Sum(in.target)), v.cells[0], notANumber)}
	}
	return in.Build(g, v.cells)[0], nil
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
