// Package syntax parses Stan's expression language.
package syntax

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// Limits on a source text.
const (
	MaxLength = 100_000 // bytes
	MaxDepth  = 200     // nested brackets and operators
)

// A Kind is the form of an expression.
type Kind int

// The forms, with what Text and Args hold.
const (
	Number      Kind = iota // the literal
	Name                    // the name
	Call                    // the function and its arguments
	Prefix                  // the operator and its operand
	Binary                  // the operator and its operands
	Conditional             // Args[0] ? Args[1] : Args[2]
	Transpose               // Args[0]'
	Index                   // Args[0][Args[1], …]
	Range                   // Args[0]:Args[1] as an index; either may be nil
	List                    // "[" or "{", and the elements
)

// An Expr is a node of the syntax tree.
type Expr struct {
	Kind   Kind
	Text   string
	Args   []*Expr
	Offset int
}

// Walk calls visit on e and on everything within it, in the order written.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Parse reads one expression.
func Parse(source string) (tree *Expr, err error) {
	if len(source) > MaxLength {
		return nil, fault.Inputf("the formula has %d bytes, and the limit is %d", len(source), MaxLength)
	}
	defer Catch(source, &err)
	p := &parser{tokens: scan(source)}
	tree = p.expression()
	if t := p.peek(); t.kind != endToken {
		Fail(t.offset, "unexpected %v%s", t, p.hint())
	}
	return tree, nil
}

type parser struct {
	tokens []token
	next   int
	depth  int
}

func (p *parser) peek() token { return p.tokens[p.next] }

func (p *parser) at(symbols ...string) bool {
	return p.peek().kind == symbolToken && slices.Contains(symbols, p.peek().text)
}

// accept consumes the next token if it is one of the symbols.
func (p *parser) accept(symbols ...string) (token, bool) {
	t, ok := p.peek(), p.at(symbols...)
	if ok {
		p.next++
	}
	return t, ok
}

func (p *parser) expect(symbol string) {
	if t, ok := p.accept(symbol); !ok {
		Fail(t.offset, "expected %q, found %v%s", symbol, t, p.hint())
	}
}

// hint explains two operands side by side.
func (p *parser) hint() string {
	if kind := p.peek().kind; kind == numberToken || kind == nameToken || p.at("(") {
		return `; a product needs "*"`
	}
	return ""
}

// nested runs parse one level down.
func (p *parser) nested(parse func() *Expr) *Expr {
	if p.depth++; p.depth > MaxDepth {
		Fail(p.peek().offset, "the nesting is deeper than the limit of %d", MaxDepth)
	}
	defer func() { p.depth-- }()
	return parse()
}

func (p *parser) expression() *Expr {
	condition := p.binary(0)
	t, ok := p.accept("?")
	if !ok {
		return condition
	}
	then := p.nested(p.expression)
	p.expect(":")
	return &Expr{Conditional, t.text, []*Expr{condition, then, p.nested(p.expression)}, t.offset}
}

// precedence lists the left-associative operators, loosest first.
var precedence = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", ".*", "./"}}

func (p *parser) binary(level int) *Expr {
	if level == len(precedence) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		t, ok := p.accept(precedence[level]...)
		if !ok {
			return left
		}
		left = &Expr{Binary, t.text, []*Expr{left, p.binary(level + 1)}, t.offset}
	}
}

// unary also reads powers, which bind tighter than a sign on their left: −x² is −(x²).
func (p *parser) unary() *Expr {
	if t, ok := p.accept("-", "+", "!"); ok {
		return &Expr{Prefix, t.text, []*Expr{p.nested(p.unary)}, t.offset}
	}
	base := p.postfix()
	if t, ok := p.accept("^", ".^"); ok {
		return &Expr{Binary, t.text, []*Expr{base, p.nested(p.unary)}, t.offset}
	}
	return base
}

func (p *parser) postfix() *Expr {
	e := p.primary()
	for {
		t, ok := p.accept("'", "[")
		switch {
		case !ok:
			return e
		case t.text == "'":
			e = &Expr{Transpose, t.text, []*Expr{e}, t.offset}
		default:
			e = &Expr{Index, t.text, append([]*Expr{e}, p.list(p.index, "]", ",")...), t.offset}
		}
	}
}

func (p *parser) index() *Expr {
	bounds, offset := make([]*Expr, 2), p.peek().offset
	if !p.at(":", ",", "]") {
		if bounds[0] = p.expression(); !p.at(":") {
			return bounds[0]
		}
	}
	if _, ok := p.accept(":"); ok && !p.at(",", "]") {
		bounds[1] = p.expression()
	}
	return &Expr{Range, ":", bounds, offset}
}

func (p *parser) list(element func() *Expr, closer string, separators ...string) []*Expr {
	var elements []*Expr
	for more := !p.at(closer); more; _, more = p.accept(separators...) {
		elements = append(elements, p.nested(element))
	}
	p.expect(closer)
	return elements
}

func (p *parser) primary() *Expr {
	t := p.peek()
	if t.kind != endToken {
		p.next++
	}
	switch {
	case t.kind == numberToken:
		return &Expr{Number, t.text, nil, t.offset}
	case t.kind == nameToken:
		if _, ok := p.accept("("); ok {
			return &Expr{Call, t.text, p.list(p.expression, ")", ",", "|"), t.offset}
		}
		return &Expr{Name, t.text, nil, t.offset}
	case t.text == "(":
		e := p.nested(p.expression)
		p.expect(")")
		return e
	case t.text == "[":
		return &Expr{List, t.text, p.list(p.expression, "]", ","), t.offset}
	case t.text == "{":
		return &Expr{List, t.text, p.list(p.expression, "}", ","), t.offset}
	case t.text == "|":
		Fail(t.offset, "write abs(x) in place of |x|")
	}
	Fail(t.offset, "expected a number, a name or \"(\", found %v", t)
	panic("unreachable")
}
