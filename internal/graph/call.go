package graph

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
)

// A Callback fills results from a batch of finite points. Both are stored by
// coordinate: element i of point k is at i·count + k. It must be pure and safe
// for concurrent use, and must neither change nor keep the points.
type Callback func(points, results []float64, count int) error

// A Function is a black box: Go code, accurate to float64 and no further, that a graph can call.
type Function struct {
	// Check, if set before any call, sees each batch after the callback, and may refuse it.
	Check Callback
	// Cost is that of a call, in the units of [Cost].
	Cost float64

	graph              *Graph
	name               string // unique in the graph
	arguments, results int
	callback           Callback
	exactSlopes        bool
	roundings          float64 // the relative error of a result, in units of Epsilon

	// Each gives the results, and then their slopes or their errors.
	withSlopes, withErrors func() *Function
}

// callRoundings is what a short formula, evaluated with ordinary care, loses.
const callRoundings = 8

// NewFunction returns a function from so many arguments to so many results.
//
// withSlopes gives the results and then the Jacobian: the slope of result j in
// argument i is row results + j·arguments + i. If it is nil, central differences
// stand in. An error or a panic in either callback becomes the graph's [Graph.Err].
func (g *Graph) NewFunction(name string, arguments, results int, values, withSlopes Callback) *Function {
	g.mutex.Lock()
	name = fmt.Sprintf("%s#%d", name, g.functions)
	g.functions++
	g.mutex.Unlock()
	return g.function(name, arguments, results, callRoundings, values, withSlopes)
}

func (g *Graph) function(name string, arguments, results int, roundings float64, values, withSlopes Callback) *Function {
	f := &Function{graph: g, name: name, arguments: arguments, results: results, callback: values, exactSlopes: withSlopes != nil, roundings: roundings}
	f.withSlopes = sync.OnceValue(func() *Function {
		if withSlopes == nil {
			return g.function(name+" slopes", arguments, results*(1+arguments), roundings/differenceStep, f.differences, nil)
		}
		both := g.function(name+" slopes", arguments, results*(1+arguments), roundings, withSlopes, nil)
		both.Check = f.Check
		return both
	})
	f.withErrors = sync.OnceValue(func() *Function {
		return g.function(name+" errors", 2*arguments, 2*results, roundings, f.errors, nil)
	})
	return f
}

// HasSlopes reports whether f has a Jacobian of its own, and not central differences.
func (f *Function) HasSlopes() bool { return f.exactSlopes }

// Results is the number of results at a point.
func (f *Function) Results() int { return f.results }

// WithSlopes returns the function that gives f's results, and then its Jacobian.
func (f *Function) WithSlopes() *Function { return f.withSlopes() }

// WithErrors returns the function that takes f's arguments and then their
// errors, and gives its results and then theirs. Errors are in units of [Epsilon].
func (f *Function) WithErrors() *Function { return f.withErrors() }

// Call returns f of the argument. It is never a constant.
//
// A longer argument holds k points, by coordinate, and so does the result: a
// function of two numbers applies to two arrays as f.Call(Join(a, b)).
func (f *Function) Call(argument *Node) *Node {
	if argument.Len%f.arguments != 0 {
		panic("graph: a call with the wrong number of arguments")
	}
	return f.graph.intern(Node{Op: Call, Args: []*Node{argument}, Len: argument.Len / f.arguments * f.results, Name: f.name, Function: f})
}

// WithSlopes returns the call that gives the elements of the call n, and then its Jacobian.
func (n *Node) WithSlopes() *Node { return n.Function.withSlopes().Call(n.Args[0]) }

// Functions lists the black boxes that the outputs call.
func Functions(outputs ...*Node) []*Function {
	var functions []*Function
	for _, n := range Order(outputs...) {
		if n.Op == Call && !slices.Contains(functions, n.Function) {
			functions = append(functions, n.Function)
		}
	}
	return functions
}

// Evaluate fills results from points, in one callback. They are NaN at a point
// that is not finite, and everywhere once the graph has failed.
func (f *Function) Evaluate(points, results []float64) {
	count := len(points) / f.arguments
	if !slices.ContainsFunc(points, notFinite) {
		f.invoke(points, results, count)
		return
	}
	kept := slices.DeleteFunc(Span(0, count), func(k int) bool { return slices.ContainsFunc(column(points, count, k), notFinite) })
	fill(results, math.NaN())
	if len(kept) == 0 {
		return
	}
	var finite []float64
	for row := range slices.Chunk(points, count) {
		finite = append(finite, pick(row, kept)...)
	}
	answers := make([]float64, f.results*len(kept))
	f.invoke(finite, answers, len(kept))
	for i, x := range answers {
		results[i/len(kept)*count+kept[i%len(kept)]] = x
	}
}

func (f *Function) invoke(points, results []float64, count int) {
	defer func() {
		if cause := recover(); cause != nil {
			f.graph.fail(fmt.Errorf("a function of the model panicked: %v", cause))
		}
		if f.graph.failed.Err() != nil {
			fill(results, math.NaN())
		}
	}()
	for _, callback := range []Callback{f.callback, f.Check} {
		if callback != nil && f.graph.failed.Err() == nil {
			if err := callback(points, results, count); err != nil {
				f.graph.fail(err)
			}
		}
	}
}

// Err returns the first failure of a callback. A graph that has failed stays so.
func (g *Graph) Err() error { return context.Cause(g.failed) }

// Guard runs work that evaluates g. If a callback fails, that cancels the
// work's context, and is returned in place of whatever the work made of its NaNs.
func Guard[T any](ctx context.Context, g *Graph, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.failed, cancel)()
	result, err := work(ctx)
	if failure := g.Err(); failure != nil {
		var none T
		return none, failure
	}
	return result, err
}

func notFinite(x float64) bool { return x-x != 0 }

func fill(row []float64, x float64) {
	for i := range row {
		row[i] = x
	}
}
