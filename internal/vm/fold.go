package vm

import (
	"slices"

	"github.com/fluidlim/fluidlim/internal/graph"
	"github.com/fluidlim/fluidlim/internal/kernel"
)

// constants holds what depends on data alone, computed once with the rows as lanes.
type constants map[*graph.Node][]float64

func (known constants) of(n *graph.Node) []float64 {
	if n.Values != nil {
		return n.Values
	}
	if known[n] == nil {
		known[n] = fold(n, graph.Map(n.Args, known.of))
	}
	return known[n]
}

func fold(n *graph.Node, args [][]float64) []float64 {
	lanes := kernel.Pad(n.Len)
	result := make([]float64, lanes)
	switch {
	case n.Op == graph.Concat:
		return slices.Concat(args...)
	case n.Op == graph.Gather:
		for i, place := range n.Index {
			result[i] = args[0][place]
		}
	case isScatter(n):
		kernel.Fill(result, neutral(n))
		for i, place := range n.Index {
			if n.Op == graph.Scatter {
				result[place] += args[0][i]
			} else {
				result[place] = max(result[place], args[0][i])
			}
		}
	default:
		for i, arg := range args {
			if len(arg) == 1 {
				args[i] = kernel.Constant(arg[0])
			} else {
				args[i] = append(slices.Clip(arg), make([]float64, lanes-len(arg))...)
			}
		}
		call := kernel.Available()[0].Bind(kernelOf(n), lanes, append(args, result)...)
		call.Run()
	}
	return result[:n.Len]
}
