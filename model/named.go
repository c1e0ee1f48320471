package model

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// ParsePoint reads a point of the model's space: its coordinates, or names with
// values, as in "tau=0.1,theta[2]=3". A name is a parameter on the model's own
// scale, or a coordinate such as log(tau). A container takes one value for all
// its cells, or a list such as [1,2,3]. What is not named has the coordinate 0.
func (m *Model) ParsePoint(text string) (Point, error) {
	parse := ParsePoint
	if strings.Contains(text, "=") {
		parse = m.parseNamed
	}
	p, err := parse(text)
	if err != nil {
		return Point{}, err
	}
	return p, m.Check(p)
}

// splitOutsideBrackets cuts text at the commas that no bracket encloses.
func splitOutsideBrackets(text string) []string {
	var fields []string
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case strings.ContainsRune("([{", c):
			depth++
		case strings.ContainsRune(")]}", c):
			depth--
		case c == ',' && depth <= 0 || i == len(text):
			fields, start = append(fields, text[start:i]), i+1
		}
	}
	return fields
}

// A slot is a coordinate, or else a cell of a Stan parameter.
type slot struct{ variable, index int }

const coordinateSlot = -1

// slots maps each name that a point may use to what it sets.
func (m *Model) slots() map[string][]slot {
	slots := map[string][]slot{}
	for i, name := range m.parameters {
		slots[name] = []slot{{coordinateSlot, i}}
		if vector, _, indexed := strings.Cut(name, "["); indexed && m.variables == nil {
			slots[vector] = append(slots[vector], slot{coordinateSlot, i})
		}
	}
	for k, v := range m.variables {
		var all []slot
		for i := 0; v.Values != nil && i < v.Values.Len; i++ {
			all = append(all, slot{k, i})
			slots[v.Name+v.Subscript(i)] = []slot{{k, i}}
		}
		slots[v.Name] = all
	}
	return slots
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func (m *Model) readNames(text string) (map[slot]*big.Rat, error) {
	given, slots := map[slot]*big.Rat{}, m.slots()
	for _, field := range splitOutsideBrackets(text) {
		name, list, named := strings.Cut(field, "=")
		if name, list = strings.TrimSpace(name), withoutSpaces(list); slots[name] == nil { // a black box's names may have spaces
			name = withoutSpaces(name)
		}
		targets, known := slots[name]
		values := strings.Split(strings.NewReplacer("[", "", "]", "", "{", "", "}", "").Replace(list), ",")
		switch {
		case !named:
			return nil, fault.Inputf("%.40q has no name: name every value or none, and put a list in brackets", field)
		case !known:
			names := m.variableNames()
			return nil, fault.Inputf("the model has no parameter %.40q%s", name, cmp.Or(fault.Suggest(name, names), ": it has "+ListNames(names)))
		case len(values) != 1 && len(values) != len(targets):
			return nil, fault.Inputf("%s has %s, not %d", name, fault.Count(len(targets), "element"), len(values))
		}
		for i, target := range targets {
			x, err := stan.ParseDecimal(values[i%len(values)])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			} else if given[target] != nil {
				return nil, fault.Inputf("%s is given twice", name)
			}
			given[target] = x
		}
	}
	return given, nil
}

func (m *Model) variableNames() []string {
	if m.variables == nil {
		return m.parameters
	}
	names := make([]string, len(m.variables))
	for i, v := range m.variables {
		names[i] = v.Name
	}
	return names
}

func (m *Model) parseNamed(text string) (Point, error) {
	given, err := m.readNames(text)
	if err != nil {
		return Point{}, err
	}
	exact := make([]*big.Float, m.Dim())
	for i := range exact {
		if exact[i] = new(big.Float).SetPrec(pointBits); given[slot{coordinateSlot, i}] != nil {
			exact[i].SetRat(given[slot{coordinateSlot, i}])
		}
	}
	for k, v := range m.variables { // in order, since a bound may depend on an earlier parameter
		var cells []int
		var values []*big.Rat
		for i := 0; v.Values != nil && i < v.Values.Len; i++ {
			if x := given[slot{k, i}]; x != nil {
				cells, values = append(cells, i), append(values, x)
			}
		}
		if cells == nil {
			continue
		}
		for i := range v.Count {
			if given[slot{coordinateSlot, v.First + i}] != nil && (v.Coordinates == nil || slices.Contains(cells, slices.Index(v.Coordinates, v.First+i))) {
				return Point{}, fault.Inputf("%s is given twice, once as %s", v.Name, m.parameters[v.First+i])
			}
		}
		set := m.unconstrainCells
		if v.Coordinates == nil {
			set = m.unconstrainStructure
		}
		if err := set(exact, v, cells, values); err != nil {
			return Point{}, err
		}
	}
	return fromExact(exact), nil
}

func (m *Model) unconstrainCells(exact []*big.Float, v stan.Parameter, cells []int, values []*big.Rat) error {
	before := fromExact(slices.Clone(exact))
	for k, i := range cells {
		coordinate := v.Unconstrain(i, m.position.Graph().Exact(values[k]))
		if coordinate.Op == graph.Const && coordinate.Rat != nil {
			exact[v.Coordinates[i]] = new(big.Float).SetPrec(pointBits).SetRat(coordinate.Rat)
			continue
		}
		outputs := graph.NewTape(coordinate, v.Lower.At(i), v.Upper.At(i)).Evaluate(before.Input, graph.BelowFloat64)
		if x := outputs[0][0].Float64(); x-x == 0 {
			exact[v.Coordinates[i]] = big.NewFloat(x)
			continue
		}
		rounded, _ := values[k].Float64()
		return fault.Inputf("%s%s is %g, but must lie strictly between %g and %g", v.Name, v.Subscript(i), rounded, outputs[1][0].Float64(), outputs[2][0].Float64())
	}
	return nil
}

// maxSolved is the most coordinates of a simplex or another structure that can be set by name.
const maxSolved = 500

// unconstrainStructure inverts the transform by the damped Gauss-Newton method,
// which needs no inverse of its own and allows some cells to be left out.
func (m *Model) unconstrainStructure(exact []*big.Float, v stan.Parameter, cells []int, values []*big.Rat) error {
	if v.Count > maxSolved {
		return fault.Inputf("%s has %d coordinates, and the limit for setting such a type by name is %d", v.Name, v.Count, maxSolved)
	}
	position, picked := fromExact(slices.Clone(exact)).rounded, vm.NewEvaluator(v.Values.Gather(cells))
	misses := func(y []float64) []float64 { // relative, so that a tiny probability counts
		copy(position[v.First:], y)
		reached := slices.Clone(picked.Evaluate(position, 0)[0])
		for i, x := range values {
			wanted, _ := x.Float64()
			unit := cmp.Or(math.Abs(wanted), 1)
			reached[i] = math.Asinh(1e3*reached[i]/unit) - math.Asinh(1e3*wanted/unit)
		}
		return reached
	}
	y := make([]float64, v.Count)
	if floats.HasNaN(misses(y)) { // a unit vector has no value at 0
		floats.AddConst(1, y)
	}
	for damping, round := 1e-3, 0; round < 400 && v.Count > 0 && damping < 1e12 && floats.Norm(misses(y), 2) > 1e-13; round++ {
		slopes, miss := mat.NewDense(len(cells), len(y), nil), misses(y)
		fd.Jacobian(slopes, func(out, y []float64) { copy(out, misses(y)) }, y, &fd.JacobianSettings{Formula: fd.Central})
		var normal mat.Dense
		var pull, step mat.VecDense
		normal.Mul(slopes.T(), slopes)
		pull.MulVec(slopes.T(), mat.NewVecDense(len(miss), miss))
		for i := range y {
			normal.Set(i, i, normal.At(i, i)+damping)
		}
		_ = step.SolveVec(&normal, &pull) // a poor step is refused below
		if next := floats.SubTo(make([]float64, len(y)), y, step.RawVector().Data); floats.Norm(misses(next), 2) < floats.Norm(miss, 2) {
			y, damping = next, max(damping/10, 1e-12)
		} else {
			damping *= 10
		}
	}
	if !(floats.Norm(misses(y), math.Inf(1)) < 1e-5) {
		return fault.Inputf("no point was found at which %s has those values: they must meet the constraints of its type, to six digits", v.Name)
	}
	for i, x := range y {
		exact[v.First+i] = big.NewFloat(x)
	}
	return nil
}
