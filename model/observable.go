package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/stan"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// An Observable is a user's formula beside the model: a weight, a drift function or a rate.
type Observable struct {
	// Role says in messages what the formula is for.
	Role string
	// Value and its Log are functions of Input. The logarithm stays in range where the value does not.
	Value, Log, Input *graph.Node
}

// NewObservable wraps an expression, for the packages of this module.
func NewObservable(role string, value, input *graph.Node) *Observable {
	return &Observable{role, graph.ToLogSpace(value), graph.ToLogSpace(value.Log()), input}
}

// A symbol is a name that a formula may use, with its cells.
type symbol struct {
	dims  []int
	cells *graph.Node
}

// Observable compiles a formula in the parameters. Those of a Stan program are on the model's own scale.
func (m *Model) Observable(role, source string) (*Observable, error) {
	return observe(role, source, m.position, m.symbols())
}

// Sequence compiles a formula in the step k.
func Sequence(role, source string) (*Observable, error) {
	k := graph.New().Input("step", 1)
	return observe(role, source, k, map[string]symbol{"k": {nil, k}})
}

// symbols gathers coordinates such as x[1] and x[2] under one name.
func (m *Model) symbols() map[string]symbol {
	symbols := map[string]symbol{}
	for _, v := range m.variables {
		if v.Values != nil {
			symbols[v.Name] = symbol{v.Dims, v.Values}
		}
	}
	if m.variables != nil {
		return symbols
	}
	members := map[string]map[int][]int{} // the subscripts of each coordinate
	for i, name := range m.parameters {
		stem, rest, _ := strings.Cut(name, "[")
		if members[stem] == nil {
			members[stem] = map[int][]int{}
		}
		members[stem][i] = nil
		for field := range strings.SplitSeq(strings.TrimSuffix(rest, "]"), ",") {
			if index, err := strconv.Atoi(strings.TrimSpace(field)); err == nil {
				members[stem][i] = append(members[stem][i], index)
			}
		}
	}
	for stem, subscripts := range members {
		order := slices.SortedFunc(maps.Keys(subscripts), func(a, b int) int { return cmp.Or(slices.Compare(subscripts[a], subscripts[b]), a-b) })
		dims, size := subscripts[order[len(order)-1]], 1
		for _, length := range dims {
			size *= length
		}
		if size == len(order) { // a black box may number from 0, or leave gaps
			symbols[stem] = symbol{dims, m.position.Gather(order)}
		}
	}
	return symbols
}

func observe(role, source string, input *graph.Node, symbols map[string]symbol) (*Observable, error) {
	if strings.TrimSpace(source) == "" {
		return nil, fault.Inputf("%s is an empty formula", role)
	}
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	formula, cells := stan.Formula{Source: source, Tree: tree}, []*graph.Node{}
	for _, name := range namesIn(tree) {
		s, known := symbols[name]
		if !known {
			names := slices.SortedFunc(maps.Keys(symbols), compareNaturally)
			return nil, fault.Inputf("%s has the unknown name %.40q%s", role, name, cmp.Or(fault.Suggest(name, names), ": it is a formula in "+ListNames(names)))
		}
		free := stan.Free{Name: name, Dims: s.dims}
		if len(s.dims) > 0 || s.cells.Len > 1 {
			free.Size = s.cells.Len
		}
		formula.Free, cells = append(formula.Free, free), append(cells, s.cells)
	}
	value, err := formula.Compile(input.Graph())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", role, err)
	}
	if len(cells) > 0 {
		all := graph.Join(cells...)
		value = graph.Substitute(input.Graph().Input(stan.PositionInput, all.Len), all)(value)
	}
	return NewObservable(role, value, input), nil
}

// Creases returns up to limit sets on which the formula has a kink, or a valley.
func (o *Observable) Creases(limit int) []ZeroSet {
	return (&Model{position: o.Input}).zeroSets(graph.Creases(o.Value), limit)
}
