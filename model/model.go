// Package model describes a target density, and points in its space.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fluidlim/fluidlim/internal/draw"
	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/syntax"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// MaxDimension is the largest number of parameters.
const MaxDimension = stan.MaxDimension

// An UnknownNameError says that Set has a name which the model does not.
type UnknownNameError = stan.UnknownNameError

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
	parameters  []string
	position    *graph.Node
	logDensity  *graph.Node
	fromStan    bool
	variables   []stan.Parameter     // of a Stan program
	written     func() *stan.Written // nil if there is no source
	step        *draw.Step           // of a chain of the user's own
	meter       *Meter
	transformed func() (names []string, values *graph.Node)

	alone, withGradient func() *graph.Tape   // log π in exact arithmetic
	inFloat64           func() *vm.Evaluator // log π and its gradient; nil for a small model
}

func newModel(parameters []string, position, logDensity *graph.Node) *Model {
	m := &Model{parameters: parameters, position: position, logDensity: logDensity}
	gradient := sync.OnceValue(func() *graph.Node { return graph.Gradient(logDensity, position) })
	m.alone = sync.OnceValue(func() *graph.Tape { return graph.NewTape(logDensity) })
	m.withGradient = sync.OnceValue(func() *graph.Tape { return graph.NewTape(logDensity, gradient()) })
	m.inFloat64 = sync.OnceValue(func() *vm.Evaluator {
		if m.Size() <= smallSize || graph.Functions(logDensity) != nil {
			return nil
		}
		return vm.NewEvaluator(logDensity, gradient())
	})
	return m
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
	parameters, free, err := f.declare(namesIn(tree))
	if err != nil {
		return nil, err
	}
	g := graph.New()
	formula := stan.Formula{Source: source, Tree: tree, IsDensity: f.PDF != "", Free: free, Set: maps.Clone(f.Set)}
	value, err := formula.Compile(g)
	if err != nil {
		return nil, err
	}
	m := newModel(parameters, g.Input(stan.PositionInput, len(parameters)), graph.ToLogSpace(value))
	m.written = formula.Written
	return m, nil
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

// declare makes parameters of the names that are not set.
func (f Formula) declare(names []string) (parameters []string, free []stan.Free, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.Set)) {
		if !slices.Contains(names, name) {
			return nil, nil, stan.UnknownName(name, "the formula has no such name", names)
		}
	}
	hasVector := false
	for _, name := range names {
		if _, bound := f.Set[name]; bound {
			continue
		}
		if name != "x" || f.Dim == 0 {
			parameters, free = append(parameters, name), append(free, stan.Free{Name: name})
			continue
		}
		hasVector, free = true, append(free, stan.Free{Name: name, Size: f.Dim})
		for i := range f.Dim {
			parameters = append(parameters, fmt.Sprintf("x[%d]", i+1))
		}
	}
	switch {
	case len(parameters) == 0:
		return nil, nil, fault.Inputf("the formula has no parameter: every name in it is a constant")
	case f.Dim > 0 && !hasVector:
		return nil, nil, fault.Inputf("a dimension (--dim) makes x a vector, but the parameters are %s", ListNames(parameters))
	case len(parameters) > MaxDimension:
		return nil, nil, fault.Inputf("the formula has %d parameters, and the limit of the dimension is %d", len(parameters), MaxDimension)
	}
	return parameters, free, nil
}

// ListNames joins names for a message, and shortens each long run of a vector's elements.
func ListNames(names []string) string {
	inVector := func(i int) bool { return i >= 0 && i < len(names) && strings.Contains(names[i], "[") }
	stem := func(i int) string { return names[i][:strings.Index(names[i], "[")] }
	sameStem := func(i, j int) bool { return inVector(j) && stem(i) == stem(j) }
	var shown []string
	for i, name := range names {
		if len(names) > 6 && inVector(i) && sameStem(i, i-1) && sameStem(i, i+1) || i >= 40 && i < len(names)-1 && !inVector(i-1) {
			name = "…"
		}
		shown = append(shown, name)
	}
	return strings.Join(slices.Compact(shown), ", ")
}
