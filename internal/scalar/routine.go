package scalar

import (
	"slices"
	"strconv"
	"sync"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
	"github.com/fluidlim/fluidlim/internal/vm"
)

// A Routine is an elementwise function that is compiled when it first meets
// plain numbers. It is safe for concurrent use.
type Routine struct {
	arity int
	build func(x []*node) []*node

	compile         sync.Once
	inputs, outputs []*node
	program         *vm.Program
	batches         sync.Pool
}

// NewRoutine prepares a function of that many arguments.
func NewRoutine(arity int, build func(x []*node) []*node) *Routine {
	return &Routine{arity: arity, build: build}
}

// A Batch runs a routine on rows of numbers.
type Batch struct {
	Arguments, Results [][]float64
	*vm.Machine
}

// With lends a batch, whose first rows of arguments repeat the given numbers.
func (r *Routine) With(numbers []float64, use func(*Batch)) {
	batch, ok := r.batches.Get().(*Batch)
	if !ok {
		batch = r.newBatch()
	}
	defer r.batches.Put(batch)
	for i, x := range numbers {
		kernel.Fill(batch.Arguments[i], x)
	}
	use(batch)
}

func (r *Routine) newBatch() *Batch {
	r.compile.Do(func() {
		g := graph.New()
		for i := range r.arity {
			r.inputs = append(r.inputs, g.Input(strconv.Itoa(i), 1))
		}
		r.outputs = r.build(r.inputs)
		r.program = vm.Compile(r.outputs...)
	})
	lanes := kernel.Pad(16)
	row := func(*node) []float64 { return kernel.NewRows(lanes) }
	batch := &Batch{Arguments: graph.Map(r.inputs, row), Results: graph.Map(r.outputs, row)}
	input := func(n *node) []float64 { return batch.Arguments[slices.Index(r.inputs, n)] }
	batch.Machine = r.program.Bind(kernel.Available()[0], lanes, input, batch.Results...)
	return batch
}

// Apply builds the function. Of constants it returns data, and leaves the graph small.
func (r *Routine) Apply(x ...*node) []*node {
	arguments, ok := plainNumbers(x...)
	if !ok {
		return r.build(x)
	}
	length := 1
	for _, values := range arguments {
		length = max(length, len(values))
	}
	var nodes []*node
	r.With(nil, func(batch *Batch) {
		results, lanes := make([][]float64, len(batch.Results)), len(batch.Results[0])
		for from := 0; from < length; from += lanes {
			for k, values := range arguments {
				for i := range lanes {
					batch.Arguments[k][i] = values[(from+i)%len(values)]
				}
			}
			batch.Run()
			for k, row := range batch.Results {
				results[k] = append(results[k], row...)
			}
		}
		for _, values := range results {
			nodes = append(nodes, literal(x[0].Graph(), values[:length]).Repeat(Length(x...)))
		}
	})
	return nodes
}

// folding returns f, which now gives data for constant arguments.
func folding(f func(x, y *node) *node) func(x, y *node) *node {
	r := NewRoutine(2, func(x []*node) []*node { return []*node{f(x[0], x[1])} })
	return func(x, y *node) *node { return r.Apply(x, y)[0] }
}
