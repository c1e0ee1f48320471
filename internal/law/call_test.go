package law

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/scalar"
	"github.com/fluidlim/fluidlim/internal/vm"
	"github.com/fluidlim/fluidlim/internal/wide"
)

// A call is a function at a point, written as in testdata/points.txt.
type call struct {
	name  string
	words []string
}

func parseCall(text string) call {
	fields := strings.Fields(text)
	return call{fields[0], fields[1:]}
}

func number(word string) float64 {
	x, err := strconv.ParseFloat(strings.TrimLeft(word, "EL"), 64)
	if err != nil {
		panic(err)
	}
	return x
}

func isInt(word string) bool { return strings.Trim(word, "-0123456789inf") == "" }

func (c call) isFar() bool { return strings.ContainsAny(strings.Join(c.words, ""), "EL") }

func (c call) apply(g *graph.Graph, x []*node) *node {
	if f := scalar.Find(c.name, len(x)); f != nil {
		return f.Build(g, x)
	}
	cut := strings.LastIndex(c.name, "_")
	l := Find(c.name[:cut])
	f := map[string]form{"_lpdf": l.LogDensity, "_lpmf": l.LogDensity, "_lcdf": l.LogCDF, "_lccdf": l.LogCCDF}[c.name[cut:]]
	return f(x[0], x[1:])
}

// point returns the parameters. The ints are data.
func (c call) point() []float64 {
	point := []float64{}
	for _, word := range c.words {
		if !isInt(word) {
			point = append(point, number(word))
		}
	}
	return point
}

// build returns the value and its gradient.
func (c call) build() []*node {
	g := graph.New()
	input, used := g.Input("x", len(c.words)+1), 0
	var x []*node
	for _, word := range c.words {
		if isInt(word) {
			x = append(x, g.Number(number(word)))
			continue
		}
		free := input.At(used)
		switch used++; word[0] {
		case 'E':
			free = free.Exp()
		case 'L':
			free = free.Logistic()
		}
		x = append(x, free)
	}
	value := graph.ToLogSpace(c.apply(g, x))
	return []*node{value, graph.Gradient(value, input)}
}

// programs holds what is compiled, by the call with its parameters left out.
var programs = map[string]func(values func(input *node) []float64) []float64{}

// onKernels evaluates in 53 bits, with an extended range if the point is far.
func (c call) onKernels() []float64 {
	key := c.name
	for _, word := range c.words {
		if key += " "; isInt(word) {
			key += word
		} else {
			key += strings.Trim(word, "-.e0123456789")
		}
	}
	if programs[key] == nil {
		outputs := c.build()
		if c.isFar() {
			outputs = graph.Widen(outputs, func(*node) bool { return false })
		}
		programs[key] = compile(outputs)
	}
	return programs[key](c.inputs)[:1+len(c.point())]
}

func (c call) inputs(*node) []float64 { return c.point() }

func compile(outputs []*node) func(values func(input *node) []float64) []float64 {
	program := vm.Compile(outputs...)
	return func(values func(*node) []float64) []float64 { return runProgram(program, outputs, values) }
}

// run returns the outputs one after another.
func run(outputs []*node, values func(input *node) []float64) []float64 {
	return compile(outputs)(values)
}

func runProgram(program *vm.Program, outputs []*node, values func(input *node) []float64) (results []float64) {
	const lanes = kernel.Vector
	newRows := func(n *node) []float64 { return kernel.NewRows(n.Len * lanes) }
	input := func(n *node) []float64 {
		rows := newRows(n)
		for i, x := range values(n) {
			kernel.Fill(rows[i*lanes:][:lanes], x)
		}
		return rows
	}
	rows := graph.Map(outputs, newRows)
	program.Bind(kernel.Available()[0], lanes, input, rows...).Run()
	for lane := range slices.Chunk(slices.Concat(rows...), lanes) {
		results = append(results, lane[0])
	}
	return results
}

// onTape evaluates as a model does at an exact point.
func (c call) onTape() (results []float64) {
	outputs, point := c.build(), c.point()
	input := make([]wide.Number, outputs[1].Len)
	for i, x := range point {
		input[i] = wide.FromFloat(x)
	}
	for _, x := range slices.Concat(graph.NewTape(outputs...).Evaluate(func(*node) []wide.Number { return input }, -60)...) {
		results = append(results, x.Float64())
	}
	return results[:1+len(point)]
}

// onData evaluates with every argument a constant.
func (c call) onData() []float64 {
	g := graph.New()
	var x []*node
	for _, word := range c.words {
		x = append(x, g.Number(number(word)))
	}
	return scalar.Values(graph.ToLogSpace(c.apply(g, x)))
}
