package graph

import (
	"math"
	"math/bits"
	"slices"

	"github.com/fluidlim/fluidlim/internal/wide"
)

// pullBack is the derivative in a call's argument, given that in its result.
func (n *Node) pullBack(weight *Node, times func(weight, slope *Node) *Node) *Node {
	f, both := n.Function, n.WithSlopes()
	points, slopes := n.Len/f.results, both.Gather(Span(n.Len, both.Len))
	results, arguments := make([]int, slopes.Len), make([]int, slopes.Len)
	for place := range slopes.Len {
		row, point := place/points, place%points
		results[place], arguments[place] = row/f.arguments*points+point, row%f.arguments*points+point
	}
	return times(weight.Gather(results), slopes).Scatter(arguments, n.Args[0].Len)
}

// callError is the error of a call given that of its argument, both in units of Epsilon.
func (n *Node) callError(argumentError *Node) *Node {
	u := n.Args[0]
	return n.Function.withErrors().Call(Join(u, argumentError.Repeat(u.Len))).Gather(Span(n.Len, 2*n.Len))
}

// exactCall returns a call at the nearest float64 point: the results as they
// came, and the same with their errors.
func (n *Node) exactCall(argument []wide.Number) (bare, withErrors []wide.Number) {
	point, results := make([]float64, 2*len(argument)), make([]float64, 2*n.Len)
	for i, x := range argument {
		point[i], point[len(argument)+i] = x.Float64(), x.Float64Error()/Epsilon
	}
	n.Function.withErrors().Evaluate(point, results)
	for i, x := range results[:n.Len] {
		bare, withErrors = append(bare, wide.FromFloat(x)), append(withErrors, wide.WithError(x, results[n.Len+i]*Epsilon))
	}
	return bare, withErrors
}

// differenceStep is the step of a central difference, beside the largest
// coordinate. The slopes of a smooth function come out to about eight digits.
const differenceStep = 0x1p-22

// differences is the callback for the results and their slopes, of a function
// that has none of its own. Beside a value that is not finite, it looks one way only.
func (f *Function) differences(points, results []float64, count int) error {
	values, steps := results[:f.results*count], make([]float64, count)
	f.Evaluate(points, values)
	for i, x := range points {
		steps[i%count] = max(steps[i%count], differenceStep*max(math.Abs(x), 1))
	}
	shift := func(variant, i, k int) float64 { // up and then down, in each argument
		if i != variant/2 {
			return 0
		}
		return steps[k] * float64(1-2*(variant%2))
	}
	slopes, sides := results[len(values):], make([]float64, len(results)-len(values))
	clear(slopes)
	f.around(points, 2*f.arguments, shift, func(variant, j, k int, value float64) {
		i := variant / 2
		x, place := points[i*count+k], (j*f.arguments+i)*count+k
		if slope := (value - values[j*count+k]) / (x + shift(variant, i, k) - x); !notFinite(slope) {
			slopes[place], sides[place] = slopes[place]+slope, sides[place]+1
		}
	})
	for place := range slopes {
		slopes[place] /= sides[place]
	}
	return nil
}

// errors is the callback for the results and their errors, from the arguments
// and theirs, in units of Epsilon.
//
// It moves each point by a multiple of its error: outward, and then with the
// signs that each bit of an argument's index gives. So any two arguments move
// both together and apart, in a logarithmic number of calls and with no Jacobian.
func (f *Function) errors(arguments, results []float64, count int) error {
	const magnified = 256 // so that the function's own rounding does not show
	points, pointErrors := arguments[:f.arguments*count], arguments[f.arguments*count:]
	values, errors := results[:f.results*count], results[f.results*count:]
	variants := 1
	if slices.Max(pointErrors) > 0 {
		variants = 2 + bits.Len(uint(f.arguments-1))
	}
	shift := func(variant, i, k int) float64 {
		if variant == 0 {
			return 0
		}
		sign := float64(1 - 2*(i<<2>>variant&1))
		return sign * math.Copysign(magnified*Epsilon*pointErrors[i*count+k], points[i*count+k])
	}
	clear(errors)
	f.around(points, variants, shift, func(variant, j, k int, value float64) {
		place := j*count + k
		if variant == 0 {
			values[place] = value
		} else if change := math.Abs(value - values[place]); !notFinite(change) {
			errors[place] = max(errors[place], change/(magnified*Epsilon))
		}
	})
	for place, value := range values {
		errors[place] += f.roundings * math.Abs(value)
	}
	return nil
}

// around evaluates f at variants of the points, in batches of bounded size. Argument
// i of point k moves by shift. It visits each result j, one variant after another.
func (f *Function) around(points []float64, variants int, shift func(variant, i, k int) float64, visit func(variant, j, k int, value float64)) {
	const batchNumbers = 1 << 20
	count := len(points) / f.arguments
	for batch := range slices.Chunk(Span(0, variants), max(1, batchNumbers/count/(f.arguments+f.results))) {
		moved, values := make([]float64, 0, len(batch)*len(points)), make([]float64, len(batch)*count*f.results)
		for i := range f.arguments {
			for _, variant := range batch {
				for k, x := range points[i*count:][:count] {
					moved = append(moved, x+shift(variant, i, k))
				}
			}
		}
		f.Evaluate(moved, values)
		for place, value := range values {
			row := place / count
			visit(batch[row%len(batch)], row/len(batch), place%count, value)
		}
	}
}
