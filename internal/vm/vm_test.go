package vm

import (
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/wide"
)

var graphs = flag.Int("graphs", 150, "the number of generated graphs")

// matrixProduct multiplies b by a matrix of data with that many rows, whose terms are laid out by row or by column.
func matrixProduct(random *rand.Rand, b *graph.Node, rows int, byRow bool) *graph.Node {
	size := rows * b.Len
	data, row, column := make([]float64, size), make([]int, size), make([]int, size)
	for i := range data {
		if data[i], row[i], column[i] = float64(random.IntN(19)-9)/100, i%rows, i/rows; byRow {
			row[i], column[i] = i/b.Len, i%b.Len
		}
	}
	return b.Graph().Data(data).Mul(b.Gather(column)).Scatter(row, rows)
}

// randomGraph mixes arrays of several lengths, so that loops, stages and reused memory all occur.
func randomGraph(random *rand.Rand, x *graph.Node) []*graph.Node {
	indices := func(count, limit int) []int {
		index := make([]int, count)
		for i := range index {
			index[i] = random.IntN(limit)
		}
		return index
	}
	nodes := []*graph.Node{x}
	for range 25 {
		length := []int{1, 2, 5, 70}[random.IntN(4)]
		any := func() *graph.Node { return nodes[random.IntN(len(nodes))] }
		a, b := any(), any()
		if b.Len != a.Len && b.Len != 1 {
			b = b.Gather(indices(a.Len, b.Len))
		}
		data := make([]float64, a.Len)
		for i := range data {
			data[i] = float64(random.IntN(19)-9) / 10
		}
		constants := x.Graph().Data(data)
		nodes = append(nodes, []*graph.Node{
			a.Add(b), a.Sub(b), a.Mul(b.Logistic()), a.Mul(constants).Sub(b), b.Sub(a.Mul(constants.Exp())), a.Logistic().Square().Add(b),
			a.Plus(0.37).Select(b, constants), a.LogAddExp(b), a.Sum().Times(0.1), a.Gather(indices(length, a.Len)),
			a.Scatter(indices(a.Len, length), length).Times(0.3), graph.Join(b.At(0), a.Gather(indices(length, a.Len)), constants.Sum()),
			blackBox(a), blackBox(graph.Join(a, b.Repeat(a.Len))).Sum().Times(0.1),
			matrixProduct(random, a, length, random.IntN(2) == 0), a.Mul(constants).Sub(a.Softplus().Times(0.5)).Sum().Times(0.1),
			a.Square().Plus(1).Log().Add(graph.Apply(graph.Atan, b)), a.Gather(graph.Span(a.Len/2, a.Len)).Abs().Plus(1).Sqrt(),
		}[random.IntN(18)])
	}
	return append(nodes[len(nodes)-3:], nodes[10], nodes[10], graph.Gradient(nodes[len(nodes)-1].Sum(), x))
}

func TestMachinesAgreeWithExactEvaluation(t *testing.T) {
	const lanes = 16
	for seed := range uint64(*graphs) {
		random := rand.New(rand.NewPCG(seed, 1))
		x := graph.New().Input("x", 5)
		outputs := randomGraph(random, x)
		input, point := kernel.NewRows(5*lanes), make([]wide.Number, 5)
		for i := range input {
			input[i] = random.NormFloat64()
			point[i/lanes] = wide.FromFloat(input[i]) // the last lane
		}
		want := graph.NewTape(outputs...).Evaluate(func(*graph.Node) []wide.Number { return point }, -60)
		for form, nodes := range [][]*graph.Node{outputs, graph.Widen(outputs, func(*graph.Node) bool { return false })} {
			rows := graph.Map(nodes, func(n *graph.Node) []float64 { return kernel.NewRows(n.Len * lanes) })
			machine := Compile(nodes...).Bind(kernel.Available()[0], lanes, func(*graph.Node) []float64 { return input }, rows...)
			machine.Run()
			machine.Run() // nothing may be left over from a run
			for k, output := range want {
				for i, exact := range output {
					if got := rows[k][i*lanes+lanes-1]; !(math.Abs(got-exact.Float64()) < 1e-9) {
						t.Fatalf("seed %d, form %d, output %d[%d]: got %g, want %g", seed, form, k, i, got, exact.Float64())
					}
				}
			}
		}
	}
}

func TestALoopOverDataStaysALoop(t *testing.T) {
	g := graph.New()
	dose := make([]float64, 100_000)
	for i := range dose {
		dose[i] = float64(i)
	}
	b := g.Input("b", 2)
	program := Compile(b.At(0).Add(g.Data(dose).Mul(b.At(1))).Exp().Sum())
	const want = `1 times:
  out0 = Copy 0
100000 times:
  r0 = MulAdd data[i] b[1] b[0]
  r0 = Exp r0
  out0 = Add r0 out0
`
	// The graph orders factors by a hash.
	if got := strings.Replace(program.String(), "b[1] data[i]", "data[i] b[1]", 1); got != want || program.Rows() != 1 {
		t.Errorf("%d rows of memory, and\n%s", program.Rows(), got)
	}
}
