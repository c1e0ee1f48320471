package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/fluidlim/fluidlim/internal/kernel/lane"
)

// opTable declares the Op constants and their operand counts.
func opTable(kernels []kernel) string {
	var out strings.Builder
	out.WriteString(header + "package kernel\n\n// The kernels, each with what it writes to a lane.\nconst (\n")
	for i, k := range kernels {
		start := ""
		if i == 0 {
			start = " Op = iota"
		}
		fmt.Fprintf(&out, "%s%s // %s\n", k.name, start, k.doc)
	}
	out.WriteString("opCount\n)\n\nvar signatures = [opCount]signature{\n")
	for _, k := range kernels {
		fmt.Fprintf(&out, "%s: {%[1]q, %d, %d},\n", k.name, k.inputs, k.outputs)
	}
	return out.String() + "}\n"
}

func setLiteral(name, descriptions string, kernels []kernel) string {
	var out strings.Builder
	fmt.Fprintf(&out, "var %s = &Set{name: %[1]q, descriptions: %s, functions: [opCount]func(*frame){\n", name, descriptions)
	for _, k := range kernels {
		fmt.Fprintf(&out, "%s: %s%[1]s,\n", k.name, name)
	}
	return out.String() + "}}\n\n"
}

// portable writes the kernels as Go loops.
func portable(kernels []kernel) string {
	var out strings.Builder
	out.WriteString(header + "package kernel\n\nimport \"math\"\n\n" + setLiteral("portable", "nil", kernels))
	for _, k := range kernels {
		fmt.Fprintf(&out, "func portable%s(f *frame) {\n", k.name)
		for i := range k.inputs + k.outputs {
			fmt.Fprintf(&out, "p%d := f.operands[%[1]d]\n", i)
		}
		out.WriteString("for i := range f.lanes {\n")
		if k.guard != nil {
			var guard, shortcut block
			holds := k.guard(&guard)
			k.shortcut(&shortcut)
			fmt.Fprintf(&out, "%sif g%d {\n%scontinue\n}\n", goStatements(guard, "g", holds), holds, goStatements(shortcut, "v"))
		}
		var body block
		k.body(&body)
		out.WriteString(goStatements(body, "v") + "}\n}\n\n")
	}
	return out.String()
}

// A goForm spells a primitive: ~ stands for a float argument, @ for an integer
// one, ? for a mask and # for the immediate.
type goForm struct {
	template string
	integer  bool // the type of the result
}

var goForms = map[lane.Primitive]goForm{
	lane.Load:       {template: "*p#.at(i)"},
	lane.Store:      {template: "*p#.at(i) = ~"},
	lane.Add:        {template: "~ + ~"},
	lane.Sub:        {template: "~ - ~"},
	lane.Mul:        {template: "float64(~ * ~)"}, // the conversion stops the compiler from fusing
	lane.Div:        {template: "~ / ~"},
	lane.Sqrt:       {template: "math.Sqrt(~)"},
	lane.Round:      {template: "math.RoundToEven(~)"},
	lane.Min:        {template: "lesser(~, ~)"},
	lane.Max:        {template: "greater(~, ~)"},
	lane.MulAdd:     {template: "math.FMA(~, ~, ~)"},
	lane.MulSub:     {template: "math.FMA(~, ~, -(~))"},
	lane.NegMulAdd:  {template: "math.FMA(-(~), ~, ~)"},
	lane.And:        {"@ & @", true},
	lane.Or:         {"@ | @", true},
	lane.Xor:        {"@ ^ @", true},
	lane.AddInt:     {"@ + @", true},
	lane.ShiftLeft:  {"@ << #", true},
	lane.ShiftRight: {"@ >> #", true},
	lane.Less:       {template: "~ < ~"},
	lane.Equal:      {template: "~ == ~"},
	lane.Both:       {template: "? && ?"},
	lane.Select:     {template: "choose(?, ~, ~)"},
}

func goStatements(b block, prefix string, results ...value) string {
	var out strings.Builder
	lastUse := b.lastUses(results...)
	for v, in := range b.code {
		if in.op == lane.Constant || lastUse[v] < 0 {
			continue
		}
		if in.op != lane.Store {
			fmt.Fprintf(&out, "%s%d := ", prefix, v)
		}
		args := in.args
		for _, c := range goForms[in.op].template {
			switch c {
			case '~', '@', '?':
				out.WriteString(goArgument(b.code[args[0]], fmt.Sprint(prefix, args[0]), c == '@'))
				args = args[1:]
			case '#':
				fmt.Fprint(&out, in.immediate)
			default:
				out.WriteRune(c)
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// goArgument spells the result of source as an integer or a float.
func goArgument(source instruction, name string, integer bool) string {
	isInteger := goForms[source.op].integer
	if source.op == lane.Constant {
		name, isInteger = fmt.Sprintf("%#x", source.immediate), true
		if x := math.Float64frombits(source.immediate); !integer && x-x == 0 {
			return fmt.Sprint(x)
		}
	}
	switch {
	case integer == isInteger:
		return name
	case integer:
		return "math.Float64bits(" + name + ")"
	}
	return "math.Float64frombits(" + name + ")"
}
