package graph

import (
	"math"
	"sync"

	"github.com/fluidlim/fluidlim/internal/wide"
)

// A Tape evaluates nodes one number at a time, in as many digits as they need.
// It is safe for concurrent use.
type Tape struct {
	order     []*Node
	args      [][]int // places in order
	outputs   []int
	constants sync.Map // by precision: the values of the constant nodes
}

// NewTape prepares to evaluate the outputs.
func NewTape(outputs ...*Node) *Tape {
	t := &Tape{order: Order(outputs...)}
	places := map[*Node]int{}
	place := func(n *Node) int { return places[n] }
	for i, n := range t.order {
		places[n] = i
		t.args = append(t.args, Map(n.Args, place))
	}
	t.outputs = Map(outputs, place)
	return t
}

// BelowFloat64 is a floor for [Tape.Evaluate] under which no float64 can show an error.
const BelowFloat64 = -1080

// IsWhole reports whether n is a literal whole number.
func (n *Node) IsWhole() bool { return n.isRational() && n.Rat.IsInt() }

// Elements returns each element of n. Those of a constant that come to whole numbers become literals.
func (n *Node) Elements() []*Node {
	elements := make([]*Node, n.Len)
	for i := range elements {
		elements[i] = n.At(i)
	}
	if !n.IsConstant() || n.Op == Const {
		return elements
	}
	nearest := make([]float64, n.Len)
	for i, x := range NewTape(n).Evaluate(nil, -60)[0] {
		if rounded := math.Round(x.Float64()); math.Abs(rounded) < 1e12 {
			nearest[i] = rounded
		}
	}
	for i, rest := range NewTape(n.Sub(n.graph.Data(nearest))).Evaluate(nil, -120)[0] {
		if math.Abs(rest.Float64()) < 1e-30 {
			elements[i] = n.Number(nearest[i])
		}
	}
	return elements
}

// accurateBits is what Evaluate asks of each output: nearly all of a float64.
const accurateBits = 44

// Evaluate returns the outputs, raising the precision until each is accurate or
// has an error below 2^floor. If the highest precision is not enough, as for a
// difference that is exactly 0, it returns the best that it has.
//
// No precision mends a black box. Each is called once, the precision rises only
// for the arithmetic around it, and its error shows in that of the outputs.
func (t *Tape) Evaluate(input func(*Node) []wide.Number, floor float64) [][]wide.Number {
	var outputs [][]wide.Number
	var p wide.Precision
	bare, withErrors := map[*Node][]wide.Number{}, map[*Node][]wide.Number{}
	for rung := range wide.Ladder {
		p = wide.Ladder[rung]
		outputs = t.run(p, input, func(n *Node, argument []wide.Number) []wide.Number {
			if bare[n] == nil && (settled(BelowFloat64, argument) || rung == len(wide.Ladder)-1) {
				bare[n], withErrors[n] = n.exactCall(argument)
			}
			return bare[n]
		})
		if outputs != nil && settled(floor, outputs...) {
			break
		}
	}
	if len(withErrors) == 0 {
		return outputs
	}
	return t.run(p, input, func(n *Node, _ []wide.Number) []wide.Number { return withErrors[n] })
}

func settled(floor float64, arrays ...[]wide.Number) bool {
	for _, array := range arrays {
		for _, x := range array {
			if !x.Accurate(accurateBits, floor) && !x.OutOfRange() {
				return false
			}
		}
	}
	return true
}

// run returns the outputs at one precision, or nil if call does.
func (t *Tape) run(p wide.Precision, input func(*Node) []wide.Number, call func(n *Node, argument []wide.Number) []wide.Number) [][]wide.Number {
	values := make([][]wide.Number, len(t.order))
	if constants, ok := t.constants.Load(p); ok {
		copy(values, constants.([][]wide.Number))
	} else {
		for i, n := range t.order {
			if n.IsConstant() {
				values[i] = evaluate(p, n, pick(values, t.args[i]))
			}
		}
		t.constants.Store(p, append([][]wide.Number{}, values...))
	}
	for i, n := range t.order {
		if n.Op == Input {
			values[i] = input(n)
		} else if n.Op == Call {
			if values[i] = call(n, values[t.args[i][0]]); values[i] == nil {
				return nil
			}
		} else if values[i] == nil {
			values[i] = evaluate(p, n, pick(values, t.args[i]))
		}
	}
	return pick(values, t.outputs)
}

var (
	exactUnary = map[Op]func(wide.Precision, wide.Number) wide.Number{
		Neg:  func(_ wide.Precision, x wide.Number) wide.Number { return x.Neg() },
		Abs:  func(_ wide.Precision, x wide.Number) wide.Number { return x.Abs() },
		Sqrt: wide.Precision.Sqrt, Exp: wide.Precision.Exp, Expm1: wide.Precision.Expm1,
		Log: wide.Precision.Log, Log1p: wide.Precision.Log1p, Logistic: wide.Precision.Logistic,
		Sin: wide.Precision.Sin, Cos: wide.Precision.Cos, Atan: wide.Precision.Atan,
	}
	exactBinary = map[Op]func(wide.Precision, wide.Number, wide.Number) wide.Number{
		Add: wide.Precision.Add, Mul: wide.Precision.Mul, Div: wide.Precision.Quo, LogAddExp: wide.Precision.LogAddExp,
	}
)

func evaluate(p wide.Precision, n *Node, args [][]wide.Number) []wide.Number {
	result := make([]wide.Number, n.Len)
	switch n.Op {
	case Gather:
		return pick(args[0], n.Index)
	case Scatter:
		for i, place := range n.Index {
			result[place] = p.Add(result[place], args[0][i])
		}
		return result
	case Concat:
		result = result[:0]
		for _, part := range args {
			result = append(result, part...)
		}
		return result
	}
	for i := range result {
		arg := func(k int) wide.Number { return args[k][i%len(args[k])] }
		switch {
		case n.isRational():
			result[i] = p.FromRat(n.Rat)
		case n.Op == Const:
			result[i] = wide.FromFloat(n.Values[0])
		case n.Op == Pi:
			result[i] = p.Pi()
		case n.Op == Data:
			result[i] = p.FromRat(Decimal(n.Values[i]))
		case n.Op == Pow:
			result[i] = p.Pow(arg(0), p.FromRat(n.Rat))
		case n.Op == Select:
			result[i] = p.Select(arg(0), arg(1), arg(2))
		case len(args) == 1:
			result[i] = exactUnary[n.Op](p, arg(0))
		default:
			result[i] = exactBinary[n.Op](p, arg(0), arg(1))
		}
	}
	return result
}
