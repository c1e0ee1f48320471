package syntax

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A StatementKind is the form of a statement.
type StatementKind int

// The forms, with the fields that each uses.
const (
	Declare   StatementKind = iota // Type Target = Value; Value may be nil
	Assign                         // Target = Value, or Target Operator= Value
	Increment                      // target += Value, or jacobian += Value
	Sample                         // Target ~ Value T[Args[0], Args[1]]; Args, and either bound, may be nil
	If                             // if (Value) Body[0] else Body[1]; the second may be missing
	For                            // for (Target in Args[0]:Args[1]) Body[0]
	ForEach                        // for (Target in Value) Body[0]
	While                          // while (Value) Body[0]
	Scope                          // { Body }
	Break
	Continue
	Return   // Value, which may be nil
	Reject   // Args
	Evaluate // Value, a call made for its effect
)

// A Statement is one step of a program.
type Statement struct {
	Kind          StatementKind
	Offset        int
	Operator      string
	Type          *Type
	Target, Value *Expr
	Args          []*Expr
	Body          []*Statement
}

// alwaysReturns reports whether every way through s ends in return or reject. As in Stan, only while (1) is known to run its body.
func (s *Statement) alwaysReturns() bool {
	switch s.Kind {
	case Return, Reject:
		return true
	case If:
		return len(s.Body) == 2 && s.Body[0].alwaysReturns() && s.Body[1].alwaysReturns()
	case Scope:
		return slices.ContainsFunc(s.Body, (*Statement).alwaysReturns)
	case While:
		return s.Value.Kind == Number && strings.Trim(s.Value.Text, "0.") != "" && !s.Body[0].breaks()
	}
	return false
}

// breaks reports whether s can leave the loop around it.
func (s *Statement) breaks() bool {
	return s.Kind == Break || (s.Kind == If || s.Kind == Scope) && slices.ContainsFunc(s.Body, (*Statement).breaks)
}

// statements reads a list in braces.
func (p *parser) statements() []*Statement {
	var list []*Statement
	opening := p.peek().offset
	for p.expect("{"); !p.at("}"); {
		switch {
		case p.peek().kind == endToken:
			Fail(opening, `this "{" lacks its "}"`)
		case p.at(";"):
			p.next++
		case p.atType():
			list = append(list, p.declarations()...)
		default:
			list = append(list, nested(p, p.statement))
		}
	}
	p.next++
	return list
}

// declarations reads one or more names of one type. Sizes after a name are the older form of an array.
func (p *parser) declarations() []*Statement {
	shared := p.sizedType()
	var list []*Statement
	for more := true; more; _, more = p.accept(",") {
		name := p.name(p.identifier())
		s := &Statement{Kind: Declare, Offset: name.Offset, Type: shared, Target: name}
		if p.at("[") {
			own := *shared
			own.ArraySizes = append(p.sizes(), shared.ArraySizes...)
			s.Type = &own
		}
		if _, ok := p.accept("="); ok {
			s.Value = p.expression()
		}
		list = append(list, s)
	}
	p.expect(";")
	return list
}

func (p *parser) statement() *Statement {
	s := &Statement{Offset: p.peek().offset}
	body := func() { s.Body = append(s.Body, nested(p, p.statement)) }
	switch word := p.peek().text; {
	case word == "profile" && p.tokens[p.next+1].text == "(":
		p.expression()
		fallthrough
	case word == "{" && !p.atArrayExpression():
		s.Kind, s.Body = Scope, p.statements()
	case p.atType():
		s.Kind, s.Body = Scope, p.declarations()
	case word == "if":
		p.next++
		s.Kind, s.Value = If, p.parenthesised()
		body()
		if _, ok := p.accept("else"); ok {
			body()
		}
	case word == "while":
		p.next++
		s.Kind, s.Value = While, p.parenthesised()
		body()
	case word == "for":
		p.next++
		p.loopHeading(s)
		body()
	default:
		p.simpleStatement(s)
		p.expect(";")
	}
	return s
}

// atArrayExpression tells {0, 1} ~ bernoulli(p) from a block.
func (p *parser) atArrayExpression() bool {
	for i, depth := p.next, 0; p.tokens[i].kind != endToken && p.tokens[i].text != ";" && depth <= MaxDepth; i++ {
		switch p.tokens[i].text {
		case "{":
			depth++
		case "}":
			if depth--; depth == 0 {
				return p.tokens[i+1].text == "~"
			}
		}
	}
	return false
}

func (p *parser) parenthesised() *Expr {
	p.expect("(")
	e := p.expression()
	p.expect(")")
	return e
}

func (p *parser) loopHeading(s *Statement) {
	p.expect("(")
	s.Target = p.name(p.identifier())
	p.expect("in")
	s.Kind, s.Value = ForEach, p.expression()
	if _, ok := p.accept(":"); ok {
		s.Kind, s.Args, s.Value = For, []*Expr{s.Value, p.expression()}, nil
	}
	p.expect(")")
}

// simpleStatement reads one that ends in a semicolon.
func (p *parser) simpleStatement(s *Statement) {
	switch word := p.peek().text; {
	case word == ";":
		s.Kind = Scope
	case word == "break":
		s.Kind, p.next = Break, p.next+1
	case word == "continue":
		s.Kind, p.next = Continue, p.next+1
	case word == "return":
		if s.Kind, p.next = Return, p.next+1; !p.at(";") {
			s.Value = p.expression()
		}
	case (word == "target" || word == "jacobian") && p.tokens[p.next+1].text == "+=" && !p.isVariable(word):
		p.next += 2
		s.Kind, s.Value = Increment, p.expression()
	case p.atArrow():
		s.Kind, s.Target = Assign, p.postfix()
		p.next += 2
		s.Value = p.expression()
	default:
		p.afterExpression(s, p.expression())
	}
}

func (p *parser) isVariable(name string) bool {
	_, declared := p.slots[name]
	return declared
}

// atArrow reports whether this statement is an assignment in the older form x[i] <- y.
func (p *parser) atArrow() bool {
	if p.peek().kind != nameToken {
		return false
	}
	i := p.next + 1
	for depth := 0; p.tokens[i].kind != endToken && (depth > 0 || p.tokens[i].text == "["); i++ {
		switch p.tokens[i].text {
		case "[":
			depth++
		case "]":
			depth--
		}
	}
	return p.tokens[i].text == "<" && p.tokens[i+1].text == "-"
}

func (p *parser) afterExpression(s *Statement, e *Expr) {
	if t, ok := p.accept("=", "+=", "-=", "*=", "/=", ".*=", "./="); ok {
		s.Kind, s.Target, s.Operator, s.Value = Assign, e, t.text[:len(t.text)-1], p.expression()
		return
	}
	if _, ok := p.accept("~"); ok {
		if s.Kind, s.Target, s.Value = Sample, e, p.primary(); s.Value.Kind != Call {
			Fail(s.Value.Offset, "expected a distribution with its arguments, such as normal(0, 1)")
		}
		if _, ok := p.accept("T"); ok {
			s.Args = p.truncation()
		}
		return
	}
	switch {
	case e.Kind == Name && (p.peek().kind == nameToken || p.at("[")), e.Kind == Index && p.peek().kind == nameToken && e.Args[0].Kind == Name:
		word := e.Text
		if e.Kind == Index {
			word = e.Args[0].Text
		}
		Fail(s.Offset, "unknown type %.40q%s", word, fault.Suggest(word, TypeNames()))
	case e.Kind != Call:
		Fail(p.peek().offset, `expected "=" or "~", found %v`, p.peek())
	case e.Text == "print":
		s.Kind = Scope
	case e.Text == "reject" || e.Text == "fatal_error":
		s.Kind, s.Args = Reject, e.Args
	case e.Text == "increment_log_prob" && len(e.Args) == 1:
		s.Kind, s.Value = Increment, e.Args[0]
	default:
		s.Kind, s.Value = Evaluate, e
	}
}

func (p *parser) truncation() []*Expr {
	bounds := make([]*Expr, 2)
	p.expect("[")
	for i, closer := range []string{",", "]"} {
		if !p.at(closer) {
			bounds[i] = p.expression()
		}
		p.expect(closer)
	}
	return bounds
}
