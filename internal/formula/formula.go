// Package formula compiles a syntax tree to the expression graph.
package formula

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/syntax"
)

// Limits on a formula.
const (
	MaxElements = 5_000_000 // numbers computed in one evaluation
	MaxExponent = 1000      // of a decimal literal
)

// A Scope gives names their values.
type Scope map[string]Value

// Compile returns the value of tree, which was parsed from source.
func Compile(g *graph.Graph, source string, tree *syntax.Expr, scope Scope) (v Value, err error) {
	defer syntax.Catch(source, &err)
	return (&compiler{g, scope}).value(tree), nil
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

type compiler struct {
	graph *graph.Graph
	scope Scope
}

func (c *compiler) value(e *syntax.Expr) Value {
	v := c.translate(e)
	c.reserve(e, 0)
	return v
}

// reserve refuses a formula that would outgrow the limit with that many more elements.
func (c *compiler) reserve(e *syntax.Expr, elements int) {
	if c.graph.Size()+elements > MaxElements {
		syntax.Fail(e.Offset, "the formula computes more numbers than the limit of %d", MaxElements)
	}
}

func (c *compiler) values(list []*syntax.Expr) []Value {
	values := make([]Value, len(list))
	for i, e := range list {
		values[i] = c.value(e)
	}
	return values
}

func (c *compiler) translate(e *syntax.Expr) Value {
	switch e.Kind {
	case syntax.Number:
		x, err := ParseDecimal(e.Text)
		if err != nil {
			syntax.Fail(e.Offset, "%v", err)
		}
		return Scalar(c.graph.Exact(x))
	case syntax.Name:
		v, ok := c.scope[e.Text]
		if !ok && e.Text == "pi" {
			return Scalar(c.graph.Pi())
		}
		if !ok {
			syntax.Fail(e.Offset, "%q has no value here", e.Text)
		}
		return v
	case syntax.Call:
		return c.call(e)
	case syntax.Index:
		return c.index(e)
	}

	args := c.values(e.Args)
	switch e.Kind {
	case syntax.Prefix:
		return args[0].with(prefixOperators[e.Text](args[0].Node))
	case syntax.Binary:
		return c.binary(e, args[0], args[1])
	case syntax.Conditional:
		args[0].mustBe(e, scalar)
		return elementwise(e, args, func(x []*graph.Node) *graph.Node { return truth(x[0]).Select(x[1], x[2]) })
	case syntax.Transpose:
		return args[0].transposed()
	}
	return list(e, args)
}
