package scalar

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// Values returns the elements of a constant in float64. They must not be changed.
func Values(n *node) []float64 {
	if n.Values != nil {
		return n.Values
	}
	if IsScalar(n) && n.Len > 1 {
		return slices.Repeat(Values(n.Args[0]), n.Len)
	}
	rows, values := kernel.NewRows(n.Len*kernel.Vector), make([]float64, n.Len)
	vm.Compile(n).Bind(kernel.Available()[0], kernel.Vector, nil, rows).Run()
	for i := range values {
		values[i] = rows[i*kernel.Vector]
	}
	return values
}

// IsScalar reports whether n is one number, perhaps repeated.
func IsScalar(n *node) bool { return n.Len == 1 || n.Op == graph.Gather && n.Args[0].Len == 1 }

// Length is the common length of nodes that are scalars or of one length.
func Length(nodes ...*node) int {
	return slices.Max(graph.Map(nodes, func(n *node) int { return n.Len }))
}

// literal is [graph.Graph.Data] for values that need not be finite.
func literal(g *graph.Graph, values []float64) *node {
	first := slices.IndexFunc(values, func(x float64) bool { return x-x != 0 })
	if first < 0 {
		return g.Data(values)
	}
	special, mask, rest := values[first], make([]float64, len(values)), slices.Clone(values)
	for i, x := range values {
		if math.Float64bits(x) == math.Float64bits(special) {
			mask[i], rest[i] = 1, 0
		}
	}
	return g.Data(mask).Select(g.Number(special), literal(g, rest))
}

// A Routine is an elementwise function that is compiled when it first meets
// plain numbers. It is safe for concurrent use.
type Routine struct {
	build   func(x []*node) []*node
	compile func() (inputs []*node, outputs int, program *vm.Program)
}

// NewRoutine prepares a function of that many arguments.
func NewRoutine(arity int, build func(x []*node) []*node) *Routine {
	r := &Routine{build: build}
	var once sync.Once
	var inputs, outputs []*node
	var program *vm.Program
	r.compile = func() ([]*node, int, *vm.Program) {
		once.Do(func() {
			g := graph.New()
			for i := range arity {
				inputs = append(inputs, g.Input(strconv.Itoa(i), 1))
			}
			outputs = build(inputs)
			program = vm.Compile(outputs...)
		})
		return inputs, len(outputs), program
	}
	return r
}

// A Batch runs a routine on rows of numbers. It is for one goroutine.
type Batch struct {
	Arguments, Results [][]float64
	*vm.Machine
}

// NewBatch returns a batch whose rows hold at least that many numbers.
func (r *Routine) NewBatch(size int) *Batch {
	inputs, outputs, program := r.compile()
	lanes, rows := kernel.Pad(size), make([][]float64, len(inputs)+outputs)
	for i := range rows {
		rows[i] = kernel.NewRows(lanes)
	}
	input := func(n *node) []float64 { return rows[slices.Index(inputs, n)] }
	return &Batch{rows[:len(inputs)], rows[len(inputs):], program.Bind(kernel.Available()[0], lanes, input, rows[len(inputs):]...)}
}

// Apply builds the function. Of constants it returns data, and leaves the graph small.
func (r *Routine) Apply(x ...*node) []*node {
	arguments, ok := plainNumbers(x...)
	if !ok {
		return r.build(x)
	}
	const tile = 256
	length := 1
	for _, values := range arguments {
		length = max(length, len(values))
	}
	batch := r.NewBatch(min(length, tile))
	results := make([][]float64, len(batch.Results))
	for from := 0; from < length; from += tile {
		size := min(tile, length-from)
		for k, values := range arguments {
			for i := range size {
				batch.Arguments[k][i] = values[(from+i)%len(values)]
			}
		}
		batch.Run()
		for k, row := range batch.Results {
			results[k] = append(results[k], row[:size]...)
		}
	}
	nodes := make([]*node, len(results))
	for k, values := range results {
		nodes[k] = literal(x[0].Graph(), values).Repeat(Length(x...))
	}
	return nodes
}

// plainNumbers returns the values of the nodes, if they are constants that a float64 can hold.
func plainNumbers(nodes ...*node) (values [][]float64, ok bool) {
	if slices.ContainsFunc(nodes, func(n *node) bool { return !n.IsConstant() }) {
		return nil, false
	}
	for _, n := range nodes {
		if IsScalar(n) {
			n = n.At(0)
		}
		elements := Values(n)
		if slices.ContainsFunc(elements, func(x float64) bool { return math.IsInf(x, 0) || x == 0 && !n.CanVanish() }) {
			return nil, false
		}
		values = append(values, elements)
	}
	return values, true
}

// folding returns f, which now gives data for constant arguments.
func folding(f func(x, y *node) *node) func(x, y *node) *node {
	r := NewRoutine(2, func(x []*node) []*node { return []*node{f(x[0], x[1])} })
	return func(x, y *node) *node { return r.Apply(x, y)[0] }
}

// onDistinct returns f(x), computed once for each value if x is data that repeats itself, as counts do.
func onDistinct(x *node, f func(x *node) *node) *node {
	values, ok := plainNumbers(x)
	if !ok || IsScalar(x) {
		return f(x)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(values[0])))
	if 2*len(distinct) > x.Len {
		return f(x)
	}
	index := make([]int, x.Len)
	for i, value := range values[0] {
		index[i], _ = slices.BinarySearch(distinct, value)
	}
	return f(literal(x.Graph(), distinct)).Gather(index)
}

// isNonNegative reports whether the form or the data of n show that n ≥ 0.
func isNonNegative(n *node) bool {
	return n.Abs() == n || holds(n, func(x float64) bool { return x >= 0 })
}

func isNonZero(n *node) bool {
	return !n.CanVanish() || holds(n, func(x float64) bool { return x != 0 })
}

// holds reports whether n is a constant, and each element passes the test.
func holds(n *node, test func(float64) bool) bool {
	values, ok := plainNumbers(n)
	return ok && !slices.ContainsFunc(values[0], func(x float64) bool { return !test(x) })
}

// Where is condition.Select, without the branch if the condition is known to be
// positive throughout. A branch slows the gradient of all that leads to it.
func Where(condition, then, otherwise *node) *node {
	if holds(condition, func(x float64) bool { return x > 0 }) || !condition.CanVanish() && condition.Abs() == condition {
		return then.Repeat(Length(condition, then, otherwise))
	}
	return condition.Select(then, otherwise)
}
