package stan

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

func (in *interpreter) evaluate(e *syntax.Expr) value {
	if in.work++; in.work > in.budget {
		in.offset = e.Offset
		in.spend(1)
	}
	switch e.Kind {
	case syntax.Number:
		return in.literal(e)
	case syntax.Name:
		return in.lookUp(e).value
	case syntax.Call:
		return in.evaluateCall(e)
	case syntax.Index:
		return in.index(e)
	case syntax.Binary:
		return in.evaluateBinary(e)
	case syntax.Conditional:
		return in.conditional(e)
	}
	args := in.evaluateAll(e.Args)
	in.at(e.Offset)
	switch e.Kind {
	case syntax.Prefix:
		return in.prefix(e.Text, args[0])
	case syntax.Transpose:
		if args[0].arrayRank() > 0 || args[0].kind == tupleKind {
			in.fail("%v cannot be transposed", args[0].shape)
		}
		in.spend(len(args[0].cells))
		return args[0].transposed()
	case syntax.Member:
		return in.member(args[0], e, 0)
	case syntax.String:
		in.fail("a string belongs only in print and reject")
	}
	return in.list(e.Text, args)
}

func (in *interpreter) evaluateAll(list []*syntax.Expr) []value {
	values := make([]value, len(list))
	for i, e := range list {
		values[i] = in.evaluate(e)
	}
	return values
}

// evaluateScalar also makes e the place of what follows.
func (in *interpreter) evaluateScalar(e *syntax.Expr, role string) value {
	v := in.evaluate(e)
	if in.at(e.Offset); !v.isScalar() {
		in.fail("%s must be a number, not %v", role, v.shape)
	}
	return v
}

func (in *interpreter) evaluateWhole(e *syntax.Expr, role string) int {
	v := in.evaluateScalar(e, role)
	in.mustBeInteger(v, role)
	return in.whole(v.cells[0], role)
}

// ParseDecimal reads a signed decimal number exactly.
func ParseDecimal(text string) (*big.Rat, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	power, _ := strconv.ParseFloat(exponent, 64)
	if power > MaxExponent || power < -MaxExponent || len(text) > MaxExponent {
		return nil, fault.Inputf("the number %.40q is past the limit of %d for its digits and its exponent", text, MaxExponent)
	}
	if strings.Trim(text, "0123456789+-.eE") == "" {
		if x, ok := new(big.Rat).SetString(text); ok {
			return x, nil
		}
	}
	return nil, fault.Inputf("%.40q is not a number", text)
}

func (in *interpreter) literal(e *syntax.Expr) value {
	in.at(e.Offset)
	x, err := strconv.ParseFloat(e.Text, 64)
	v := in.scalar(number(x))
	if err != nil || in.KeepExact {
		exact, err := ParseDecimal(e.Text)
		if err != nil {
			in.fail("%v", err)
		}
		v.cells[0] = in.Exact(exact)
	}
	v.integer = !in.formula && !strings.ContainsAny(e.Text, ".eE")
	return v
}

func (in *interpreter) lookUp(name *syntax.Expr) *variable {
	v := in.frame.variables[name.Slot]
	if v == nil {
		var names []string
		for _, other := range in.frame.variables {
			if other != nil {
				names = append(names, other.name)
			}
		}
		syntax.Fail(name.Offset, "%.40q has no value here%s", name.Text, fault.Suggest(name.Text, names))
	}
	return v
}

// condition is positive where e is not 0.
func (in *interpreter) condition(e *syntax.Expr) cell {
	return in.Apply(isTrue, in.evaluateScalar(e, "a condition").cells[0])
}

func (in *interpreter) conditional(e *syntax.Expr) value {
	return in.either(in.condition(e.Args[0]), e.Offset,
		func() value { return in.evaluate(e.Args[1]) }, func() value { return in.evaluate(e.Args[2]) }, e.Args[1:]...)
}

// either evaluates only the side that a known condition picks. The written sides decide whether the result is real.
func (in *interpreter) either(condition cell, offset int, then, otherwise func() value, written ...*syntax.Expr) value {
	var a, b value
	in.at(offset)
	in.branch(condition, func() { a = then() }, func() { b = otherwise() })
	in.at(offset)
	if x, known := in.Known(condition); known {
		skipped := 1
		if x <= 0 {
			a, skipped = b, 0
		}
		if written != nil && (a.integer || a.kind == tupleKind) {
			return a.widened(in.outline(written[skipped]))
		}
		return a
	}
	return in.merge(condition, a, b)
}

// merge returns a where the condition is positive, and b elsewhere.
func (in *interpreter) merge(condition cell, a, b value) value {
	if likeTuples(a, b) {
		return a.mapMembers(a.dims, func(i int, member value) value { return in.merge(condition, member, (*b.members)[i]) })
	}
	return in.generate(in.commonShape("a condition", a, b), func(i int) cell { return in.Select(condition, a.at(i), b.at(i)) })
}

// list builds [a, b], a row vector or a matrix of such rows; {a, b}, an array; or (a, b), a tuple.
func (in *interpreter) list(bracket string, elements []value) value {
	switch {
	case bracket == "(":
		return tupleOf(elements...)
	case len(elements) == 0 && bracket == "[":
		return listOf(rowKind, nil)
	case len(elements) == 0:
		in.fail("this list is empty")
	case bracket == "{" && elements[0].kind == tupleKind && !in.formula:
		return in.arrayOfTuples(elements)
	}
	first := elements[0]
	v := value{shape: shape{first.kind, true, append([]int{len(elements)}, first.dims...)}}
	in.spend(v.dims...)
	for _, element := range elements {
		if !element.same(first.shape) {
			in.fail("this list mixes %v with %v", first.shape, element.shape)
		}
		v.cells, v.integer = append(v.cells, element.cells...), v.integer && element.integer
	}
	switch {
	case bracket == "{" && !in.formula:
	case first.is(rowKind):
		v.kind = matrixKind
	case !first.isScalar():
		in.fail("this list holds numbers or row vectors, not %v", first.shape)
	case bracket == "{":
		v.kind = vectorKind
	default:
		v.kind, v.integer = rowKind, false
	}
	return v
}
