package stan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fluidlim/fluidlim/internal/syntax"
)

// scope runs statements, and then forgets the variables that they declare.
func (in *interpreter) scope(list []*syntax.Statement) {
	in.run(list)
	for _, s := range list {
		if s.Kind == syntax.Declare {
			in.frame.variables[s.Target.Slot] = nil
		}
	}
}

func (in *interpreter) run(list []*syntax.Statement) {
	for i, s := range list {
		if in.execute(s); in.frame.skip != 0 {
			if rest := list[i+1:]; len(rest) > 0 {
				in.at(s.Offset)
				in.unlessLeft(in.frame.skip, func() { in.run(rest) })
			}
			return
		}
	}
}

func (in *interpreter) execute(s *syntax.Statement) {
	f := in.frame
	in.offset = s.Offset
	switch s.Kind {
	case syntax.Declare:
		in.declareLocal(s)
	case syntax.Assign:
		v := in.evaluate(s.Value)
		if s.Operator != "" {
			old := in.evaluate(s.Target)
			in.at(s.Offset)
			v = in.binary(s.Operator, old, v)
		}
		in.assign(s.Target, v)
	case syntax.Increment:
		v := in.evaluate(s.Value)
		in.at(s.Offset)
		in.increment(v)
	case syntax.Sample:
		in.sample(s)
	case syntax.If:
		condition := in.condition(s.Value)
		in.at(s.Offset)
		in.branch(condition, func() { in.execute(s.Body[0]) }, func() { in.run(s.Body[1:]) })
	case syntax.For, syntax.ForEach, syntax.While:
		in.executeLoop(s)
	case syntax.Scope:
		in.scope(s.Body)
	case syntax.Break, syntax.Continue:
		if f.loops == 0 {
			in.fail("break and continue belong in a loop")
		}
		if f.skip = one; s.Kind == syntax.Break {
			f.stop = one
		}
	case syntax.Return:
		in.executeReturn(s)
	case syntax.Reject:
		message := in.message(s.Args)
		in.offset = s.Offset
		in.reject("the program rejects whatever the parameters are: %.300s", message)
	case syntax.Evaluate:
		if in.functions[s.Value.Text] == nil {
			in.evaluate(s.Value)
			syntax.Fail(s.Offset, "the value of %s is not used; write \"target +=\" or \"~\" to add it to the log density", s.Value.Text)
		}
		args := in.evaluateAll(s.Value.Args)
		in.at(s.Offset)
		in.invoke(s.Value.Text, args)
	}
}

// increment adds each cell to the log density.
func (in *interpreter) increment(v value) {
	switch {
	case in.block != syntax.Model && in.block != syntax.TransformedParameters:
		in.fail("the log density cannot be changed in the %v block", in.block)
	case v.kind == tupleKind:
		in.fail("a tuple cannot be added to the log density")
	}
	if i := slices.IndexFunc(v.cells, func(x cell) bool { return x.IsNumber() && !(x.Float() > math.Inf(-1)) }); i >= 0 && in.guards == 0 {
		in.fail("this adds %v to the log density whatever the parameters are", v.cells[i].Float())
	}
	in.spend(len(v.cells))
	in.target = append(in.target, v.cells...)
}

func (in *interpreter) message(args []*syntax.Expr) string {
	var text strings.Builder
	for _, arg := range args {
		if arg.Kind == syntax.String {
			text.WriteString(arg.Text)
		} else if v := in.evaluate(arg); v.isScalar() && v.cells[0].IsNumber() {
			fmt.Fprint(&text, v.cells[0].Float())
		} else {
			text.WriteString("…")
		}
	}
	return text.String()
}
