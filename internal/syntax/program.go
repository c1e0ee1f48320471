package syntax

import (
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/fault"
)

// A Block is one part of a program, after its functions.
type Block int

// The blocks, in the order that they are written.
const (
	Data Block = iota
	TransformedData
	Parameters
	TransformedParameters
	Model
	GeneratedQuantities
	blockCount
)

var blockNames = []string{"data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities"}

func (b Block) String() string { return blockNames[b] }

// A Program is a parsed Stan program.
type Program struct {
	Functions []*Function
	Blocks    [blockCount][]*Statement
	Slots     int // the number of names in the blocks

	files files
}

// A Function is one that the program defines.
type Function struct {
	Name      string
	Offset    int
	Result    *Type // nil for void
	Arguments []*Statement
	Body      *Statement
	Slots     int
}

// Catch, when deferred, stores in err the failure of the work on the program.
func (p *Program) Catch(err *error) { p.files.store(recover(), err) }

// An Includer returns the path and the text of a file that the file at from includes.
type Includer func(name, from string) (path, text string, err error)

// ParseProgram reads a Stan program. Without an includer, #include is refused.
func ParseProgram(path, text string, include Includer) (_ *Program, err error) {
	if len(text) > MaxProgramLength {
		return nil, fault.Inputf("%s is longer than the limit of %d bytes for a program", path, MaxProgramLength)
	}
	program := &Program{}
	defer program.Catch(&err)
	p := newParser(program.scan(path, text, include), len(text))
	if _, ok := p.accept("functions"); ok {
		for p.expect("{"); !p.at("}"); {
			if f := p.function(); f.Body != nil {
				program.Functions = append(program.Functions, f)
			}
		}
		p.next++
	}
	p.slots = map[string]int{}
	for first := Data; p.peek().kind != endToken; {
		block := p.blockName(first)
		program.Blocks[block], first = p.statements(), block+1
		for _, s := range program.Blocks[block] {
			if (block == Data || block == Parameters) && (s.Kind != Declare || s.Value != nil) {
				Fail(s.Offset, "the %v block holds only declarations, without values", block)
			}
		}
	}
	program.Slots = len(p.slots)
	return program, nil
}

// scan returns the tokens of a file and of those that it includes.
func (p *Program) scan(path, text string, include Includer) []token {
	const maxIncludes = 1000
	var s scanner
	var open []string // the files being read, outermost first
	end := 0
	read := func(path, text string) {
		base := end
		p.files, open, end = append(p.files, file{path, text, base}), append(open, path), end+len(text)+1
		s.scan(text, base)
		open = open[:len(open)-1]
	}
	s.include = func(name string, offset int) {
		if include == nil {
			Fail(offset, "cannot include %.80q: this program was not read from a file", name)
		}
		path, text, err := include(name, open[len(open)-1])
		switch {
		case err != nil:
			Fail(offset, "cannot include %.80q: %v", name, err)
		case slices.Contains(open, path):
			Fail(offset, "%.80q includes itself", name)
		case end+len(text) > MaxProgramLength || len(p.files) > maxIncludes:
			Fail(offset, "the program and what it includes pass the limit of %d bytes or %d files", MaxProgramLength, maxIncludes)
		}
		read(path, text)
	}
	read(path, text)
	return s.tokens
}

// blockName reads the heading of a block, which may not come before first.
func (p *parser) blockName(first Block) Block {
	start := p.peek()
	var words []string
	for p.peek().kind == nameToken && len(words) < 2 {
		words = append(words, p.peek().text)
		p.next++
	}
	name := strings.Join(words, " ")
	block := Block(slices.Index(blockNames, name))
	order := "functions, " + strings.Join(blockNames, ", ")
	switch {
	case block >= first:
	case block >= 0 || name == "functions":
		Fail(start.offset, "the %s block is out of place: each comes once, in the order %s", name, order)
	default:
		Fail(start.offset, "expected a block (%s), found %v%s", order, start, fault.Suggest(name, blockNames))
	}
	return block
}

// function reads a definition, or a forward declaration, which has no body.
func (p *parser) function() *Function {
	f := &Function{}
	p.slots = map[string]int{}
	if _, void := p.accept("void"); !void {
		f.Result = p.unsizedType()
	}
	name := p.identifier()
	f.Name, f.Offset = name.text, name.offset
	p.expect("(")
	for more := !p.at(")"); more; _, more = p.accept(",") {
		p.accept("data")
		argumentType := p.unsizedType()
		argument := p.name(p.identifier())
		f.Arguments = append(f.Arguments, &Statement{Kind: Declare, Offset: argument.Offset, Type: argumentType, Target: argument})
	}
	p.expect(")")
	if _, forward := p.accept(";"); !forward {
		if f.Body = p.statement(); f.Result != nil && !f.Body.alwaysReturns() {
			Fail(f.Offset, "%s can reach its end without returning a value", f.Name)
		}
	}
	f.Slots = len(p.slots)
	return f
}

func (p *parser) identifier() token {
	t := p.peek()
	if t.kind != nameToken {
		Fail(t.offset, "expected a name, found %v", t)
	}
	p.next++
	return t
}
