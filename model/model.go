// Package model describes a target density, and points in its space.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/formula"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// MaxDimension is the largest number of parameters.
const MaxDimension = 10_000

// A Formula is a density in Stan's expression syntax. Give one of LogPDF and
// PDF; neither need be normalised. Its free names are the parameters.
type Formula struct {
	LogPDF string
	PDF    string
	// Set binds names to constant expressions, such as "0.4", "1/3" or "[1, 2]'".
	// "1,2,3" is a vector.
	Set map[string]string
	// Dim, if not 0, makes x a vector of that size.
	Dim int
}

// A Model is a compiled target. It is immutable and safe for concurrent use.
type Model struct {
	parameters []string
	position   *graph.Node
	logDensity *graph.Node
	fromStan   bool

	alone, withGradient func() *graph.Tape // log π in exact arithmetic
}

func newModel(parameters []string, position, logDensity *graph.Node) *Model {
	return &Model{
		parameters: parameters, position: position, logDensity: logDensity,
		alone:        sync.OnceValue(func() *graph.Tape { return graph.NewTape(logDensity) }),
		withGradient: sync.OnceValue(func() *graph.Tape { return graph.NewTape(logDensity, graph.Gradient(logDensity, position)) }),
	}
}

// Parameters returns the names of the coordinates, in order.
func (m *Model) Parameters() []string { return slices.Clone(m.parameters) }

// Dim is the number of coordinates.
func (m *Model) Dim() int { return len(m.parameters) }

// FromStan reports whether the model is the target of a Stan program.
func (m *Model) FromStan() bool { return m.fromStan }

// Graph returns log π and the input that it depends on, for the packages of this module.
func (m *Model) Graph() (logDensity, position *graph.Node) { return m.logDensity, m.position }

// Compile returns the model that f describes.
func (f Formula) Compile() (*Model, error) {
	source := f.LogPDF + f.PDF
	switch {
	case f.LogPDF != "" && f.PDF != "":
		return nil, fault.Inputf("give a density or a log density, not both")
	case strings.TrimSpace(source) == "":
		return nil, fault.Inputf("the formula is empty")
	case f.Dim < 0 || f.Dim > MaxDimension:
		return nil, fault.Inputf("the dimension must be from 1 to the limit of %d, not %d", MaxDimension, f.Dim)
	}
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	g, names := graph.New(), namesIn(tree)
	scope, err := f.constants(g, names)
	if err != nil {
		return nil, err
	}
	parameters, position, err := f.declare(g, names, scope)
	if err != nil {
		return nil, err
	}
	value, err := formula.Compile(g, source, tree, scope)
	if err != nil {
		return nil, err
	}
	if !value.IsScalar() {
		return nil, fault.Inputf("the formula gives %v, and a density is one number: use sum(…) or prod(…)", value.Shape)
	}
	if f.PDF != "" {
		value.Node = value.Node.Log()
	}
	return newModel(parameters, position, graph.ToLogSpace(value.Node)), nil
}

// namesIn lists the variables of a formula in natural order.
func namesIn(tree *syntax.Expr) []string {
	names := map[string]bool{}
	tree.Walk(func(e *syntax.Expr) {
		if e.Kind == syntax.Name && e.Text != "pi" {
			names[e.Text] = true
		}
	})
	return slices.SortedFunc(maps.Keys(names), compareNaturally)
}

// compareNaturally reads each run of digits as a number, so that x2 precedes x10.
func compareNaturally(a, b string) int {
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	for x, y := a, b; x != "" && y != ""; {
		i, j := digits(x), digits(y)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if order := cmp.Or(i-j, strings.Compare(x[:i], y[:j])); order != 0 {
			return order
		}
		x, y = x[i:], y[j:]
	}
	return len(a) - len(b)
}

func (f Formula) constants(g *graph.Graph, names []string) (formula.Scope, error) {
	scope := formula.Scope{}
	for _, name := range slices.Sorted(maps.Keys(f.Set)) {
		if !slices.Contains(names, name) {
			return nil, fault.Inputf("cannot set %.40q: the formula has no such name%s", name, fault.Suggest(name, names))
		}
		source := f.Set[name]
		if strings.Contains(source, ",") && !strings.ContainsAny(source, "([{") {
			source = "{" + source + "}"
		}
		tree, err := syntax.Parse(source)
		if err == nil {
			scope[name], err = formula.Compile(g, source, tree, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("the value of %s: %w", name, err)
		}
		if slices.ContainsFunc(graph.NewTape(scope[name].Node).Evaluate(nil, 0)[0], func(x wide.Number) bool { return !x.IsFinite() }) {
			return nil, fault.Inputf("the value of %s is not a finite number", name)
		}
	}
	return scope, nil
}

// declare makes parameters of the names that scope lacks, and adds them to it.
func (f Formula) declare(g *graph.Graph, names []string, scope formula.Scope) (parameters []string, position *graph.Node, err error) {
	starts := map[string]int{}
	for _, name := range names {
		if _, bound := scope[name]; bound {
			continue
		}
		if starts[name] = len(parameters); name != "x" || f.Dim == 0 {
			parameters = append(parameters, name)
			continue
		}
		for i := range f.Dim {
			parameters = append(parameters, fmt.Sprintf("x[%d]", i+1))
		}
	}
	switch _, hasVector := starts["x"]; {
	case len(parameters) == 0:
		return nil, nil, fault.Inputf("the formula has no parameter: every name in it is a constant")
	case f.Dim > 0 && !hasVector:
		return nil, nil, fault.Inputf("a dimension (--dim) makes x a vector, but the parameters are %s", ListNames(parameters))
	case len(parameters) > MaxDimension:
		return nil, nil, fault.Inputf("the formula has %d parameters, and the limit of the dimension is %d", len(parameters), MaxDimension)
	}
	position = g.Input("position", len(parameters))
	for name, start := range starts {
		scope[name] = formula.Scalar(position.At(start))
		if name == "x" && f.Dim > 0 {
			scope[name] = formula.Vector(position.Gather(graph.Span(start, start+f.Dim)))
		}
	}
	return parameters, position, nil
}

// ListNames joins names for a message, and shortens each long run of a vector's elements.
func ListNames(names []string) string {
	inVector := func(i int) bool { return i >= 0 && i < len(names) && strings.HasSuffix(names[i], "]") }
	var shown []string
	for i, name := range names {
		if len(names) > 6 && inVector(i-1) && inVector(i) && inVector(i+1) || i >= 40 && i < len(names)-1 && !inVector(i-1) {
			name = "…"
		}
		shown = append(shown, name)
	}
	return strings.Join(slices.Compact(shown), ", ")
}
