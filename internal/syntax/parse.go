// Package syntax parses Stan programs, and formulas in Stan's expression language.
package syntax

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// Limits on a source text.
const (
	MaxLength        = 100_000   // bytes of a formula
	MaxProgramLength = 1_000_000 // bytes of a program, with all that it includes
	MaxDepth         = 200       // nested brackets, operators and statements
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
	List                    // "[", "{" or "(" for a tuple, and the elements
	Member                  // the position, from 1, in the tuple Args[0]
	String                  // the text, in print and reject
)

// An Expr is a node of the syntax tree.
type Expr struct {
	Kind   Kind
	Text   string
	Args   []*Expr
	Offset int
	// Slot numbers the names within one function, or within the rest of the program.
	Slot int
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
	var s scanner
	s.scan(source, 0)
	p := newParser(s.tokens, len(source))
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
	slots  map[string]int
}

func newParser(tokens []token, end int) *parser {
	return &parser{tokens: append(tokens, token{endToken, "", end}), slots: map[string]int{}}
}

// name returns the expression for a variable.
func (p *parser) name(t token) *Expr {
	if _, known := p.slots[t.text]; !known {
		p.slots[t.text] = len(p.slots)
	}
	return &Expr{Kind: Name, Text: t.text, Offset: t.offset, Slot: p.slots[t.text]}
}

func (p *parser) peek() token { return p.tokens[p.next] }

func (p *parser) at(symbols ...string) bool {
	return slices.Contains(symbols, p.peek().text)
}

// accept consumes the next token if it is one of the symbols or words.
func (p *parser) accept(symbols ...string) (token, bool) {
	t, ok := p.peek(), p.at(symbols...)
	if ok {
		p.next++
	}
	return t, ok
}

func (p *parser) expect(symbol string) {
	if t, ok := p.accept(symbol); !ok {
		if symbol == ";" && !p.at("i") { // the fault is at the end of the statement, often a line earlier
			previous := p.tokens[p.next-1]
			Fail(previous.offset+len(previous.text), `expected ";" before %v`, t)
		}
		Fail(t.offset, "expected %q, found %v%s", symbol, t, p.hint())
	}
}

// hint explains two operands side by side.
func (p *parser) hint() string {
	if kind := p.peek().kind; kind == numberToken || kind == nameToken || p.at("(") {
		if previous := p.tokens[max(p.next-1, 0)]; p.at("i") && previous.kind == numberToken {
			return "; complex numbers are not supported"
		}
		return `; a product needs "*"`
	}
	return ""
}

// nested runs parse one level down.
func nested[T any](p *parser, parse func() T) T {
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
	then := nested(p, p.expression)
	p.expect(":")
	return &Expr{Kind: Conditional, Text: t.text, Args: []*Expr{condition, then, nested(p, p.expression)}, Offset: t.offset}
}

// precedence lists the left-associative operators, loosest first.
var precedence = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", ".*", "./", "%"}, {`\`, "%/%"}}

// sumLevel is where a bound starts, since a comparison would swallow its closing bracket.
const sumLevel = 4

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
		left = &Expr{Kind: Binary, Text: t.text, Args: []*Expr{left, p.binary(level + 1)}, Offset: t.offset}
	}
}

// unary also reads powers, which bind tighter than a sign on their left: −x² is −(x²).
func (p *parser) unary() *Expr {
	if t, ok := p.accept("-", "+", "!"); ok {
		return &Expr{Kind: Prefix, Text: t.text, Args: []*Expr{nested(p, p.unary)}, Offset: t.offset}
	}
	base := p.postfix()
	if t, ok := p.accept("^", ".^"); ok {
		return &Expr{Kind: Binary, Text: t.text, Args: []*Expr{base, nested(p, p.unary)}, Offset: t.offset}
	}
	return base
}

func (p *parser) postfix() *Expr {
	e := p.primary()
	for {
		t, ok := p.accept("'", "[")
		switch {
		case t.kind == numberToken && t.text[0] == '.':
			e = &Expr{Kind: Member, Text: t.text[1:], Args: []*Expr{e}, Offset: t.offset}
			p.next++
		case !ok:
			return e
		case t.text == "'":
			e = &Expr{Kind: Transpose, Text: t.text, Args: []*Expr{e}, Offset: t.offset}
		default:
			e = &Expr{Kind: Index, Text: t.text, Args: append([]*Expr{e}, p.list(p.index, "]", ",")...), Offset: t.offset}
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
	return &Expr{Kind: Range, Text: ":", Args: bounds, Offset: offset}
}

func (p *parser) list(element func() *Expr, closer string, separators ...string) []*Expr {
	var elements []*Expr
	for more := !p.at(closer); more; _, more = p.accept(separators...) {
		elements = append(elements, nested(p, element))
		if p.at("|") && p.tokens[p.next+1].text == closer { // std_normal_lpdf(y | )
			p.next++
		}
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
		return &Expr{Kind: Number, Text: strings.ReplaceAll(t.text, "_", ""), Offset: t.offset}
	case t.kind == nameToken:
		if _, ok := p.accept("("); ok {
			return &Expr{Kind: Call, Text: t.text, Args: p.list(p.expression, ")", ",", "|"), Offset: t.offset}
		}
		return p.name(t)
	case t.kind == stringToken:
		return &Expr{Kind: String, Text: t.text[1 : len(t.text)-1], Offset: t.offset}
	case t.text == "(" && !p.at(")"):
		elements := p.list(p.expression, ")", ",")
		if len(elements) == 1 {
			return elements[0]
		}
		return &Expr{Kind: List, Text: t.text, Args: elements, Offset: t.offset}
	case t.text == "[":
		return &Expr{Kind: List, Text: t.text, Args: p.list(p.expression, "]", ","), Offset: t.offset}
	case t.text == "{":
		return &Expr{Kind: List, Text: t.text, Args: p.list(p.expression, "}", ","), Offset: t.offset}
	case t.text == "|":
		Fail(t.offset, "write abs(x) in place of |x|")
	}
	Fail(t.offset, "expected a number, a name or \"(\", found %v", t)
	panic("unreachable")
}
